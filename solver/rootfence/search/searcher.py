"""The unit of work: advance some boxes for about so long."""

import importlib
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import load
from rootfence.compiled.machine import clock
from rootfence.interval.rounding import check_environment
from rootfence.search.boxes import SHARE, boxes_of, ranges_from_sieve, searched_form
from rootfence.search.findings import Findings, Pieces, Regions, Roots, joined, no_findings
from rootfence.search.harvest import take
from rootfence.search.loop import Stack
from rootfence.search.settings import Settings
from rootfence.search.settle import merged_regions
from rootfence.search.workspace import new_workspace
from rootfence.system.form import Form, Lifted

_SPARE_ROWS = 32


class Advance(NamedTuple):
    findings: Findings
    left: np.ndarray


class FormSearcher:
    """Runs a strategy's compiled loop on one form. It stops at `deadline[0]`."""

    def __init__(self, form: Form, settings: Settings, deadline: np.ndarray) -> None:
        strategy = importlib.import_module(f"rootfence.search.{settings.strategy}")
        self._kernel, self._tools = strategy.advance, strategy.new_tools(form)
        self._work = new_workspace(form, settings, deadline)

    def load(self) -> None:
        stack = Stack(np.empty((0, 0)), np.zeros(1, np.int64))
        load(self._kernel, self._work, self._tools, stack, 0.0)

    def advance(self, boxes: np.ndarray, pause_at: float) -> Advance:
        parts = []
        while True:
            room = np.empty((len(boxes) + _SPARE_ROWS, boxes.shape[1]))
            room[: len(boxes)] = boxes
            stack = Stack(room, np.array([len(boxes)], np.int64))
            self._kernel(self._work, self._tools, stack, pause_at)
            parts.append(take(self._work.harvest))
            boxes = room[: stack.size[0]]
            if not len(boxes) or clock() >= min(pause_at, self._work.deadline[0]):
                return Advance(joined(parts) if len(parts) > 1 else parts[0], boxes)


class Searcher:
    """Searches boxes of one problem. Each thread or actor needs its own."""

    def __init__(self, lifted: Lifted, settings: Settings) -> None:
        self._lifted, self._settings = lifted, settings
        self._deadline, self._stopped = np.zeros(1), False
        self._searcher = FormSearcher(searched_form(lifted), settings, self._deadline)
        self._exact: FormSearcher | None = None

    def load(self) -> None:
        """Load or compile the kernels now."""
        self._searcher.load()

    def stop(self) -> None:
        """From any thread: the running `advance`, and every later one, returns at once."""
        self._stopped = True
        self._deadline[0] = 0.0

    def advance(self, boxes: np.ndarray, seconds: float, stop_at: float = np.inf) -> Advance:
        """Search the boxes, last first. Every solution in them ends up found or in what is left.

        Once `seconds` are up the box in hand is finished; at `stop_at` it is put back.
        """
        check_environment()
        self._deadline[0] = stop_at
        if self._stopped:
            self._deadline[0] = 0.0
        pause_at = clock() + seconds
        if self._lifted.sieve is None:
            findings, left = self._searcher.advance(boxes, pause_at)
        else:
            findings, left = self._sift(self._lifted.sieve, boxes, pause_at)
        return Advance(_with_mirror_images(findings) if self._lifted.odd else findings, left)

    def _sift(self, sieve: Form, boxes: np.ndarray, pause_at: float) -> Advance:
        """Advance the sieve, and search in the exact form whatever the sieve did not exclude."""
        form, count = self._lifted.form, sieve.unknowns
        sifted, left = self._searcher.advance(boxes, pause_at)
        parts = [no_findings(form.unknowns, len(form.outputs))._replace(counts=sifted.counts)]
        lower, upper = (np.concatenate([table[side] for table in sifted[:3]]) for side in (0, 1))
        spots = merged_regions(Regions(lower, upper, np.zeros(len(lower), np.int64)), count)
        for low, high in zip(spots.lower[:, None], spots.upper[:, None], strict=True):
            if clock() < self._deadline[0]:
                self._exact = self._exact or FormSearcher(form, self._settings, self._deadline)
                ranges = ranges_from_sieve(form, low[:, count:], high[:, count:])
                found, unfinished = self._exact.advance(boxes_of(ranges, 0.0), np.inf)
                parts.append(found)
                if not len(unfinished):
                    continue
            ranges = ranges_from_sieve(sieve, low[:, :count], high[:, :count])
            ranges[0, sieve.outputs] = np.column_stack([low[0, count:], high[0, count:]])
            left = np.concatenate([left, boxes_of(ranges, 1e-9 * boxes[:, SHARE].sum())])
        return Advance(joined(parts), left)


def _with_mirror_images(findings: Findings) -> Findings:
    roots, pieces, regions, counts = findings
    images = Findings(
        Roots(0.0 - roots.upper, 0.0 - roots.lower, -roots.unique_upper, -roots.unique_lower),
        Pieces(-pieces.upper, -pieces.lower, pieces.free),
        Regions(-regions.upper, -regions.lower, regions.reason),
        0 * counts,
    )
    return joined([findings, images])
