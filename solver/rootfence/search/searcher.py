"""The unit of work: advance some boxes for about so long."""

import importlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import load
from rootfence.compiled.machine import clock
from rootfence.interval.rounding import check_environment
from rootfence.search.boxes import SHARE, TAG, TAIL, boxes_of, ranges_within, searched_form
from rootfence.search.findings import Findings, Pieces, Regions, Roots, joined, no_findings
from rootfence.search.harvest import take
from rootfence.search.loop import Stack
from rootfence.search.settings import Settings
from rootfence.search.settle import merged_regions
from rootfence.search.sobol import Opening
from rootfence.search.tails import ordinary_boxes, packed, unpacked
from rootfence.search.wide import BATCH, HANDED_ON, WideStage, wide_stage
from rootfence.search.workspace import new_workspace
from rootfence.system.form import Form, Lifted
from rootfence.system.homogeneous import homogeneous_form

_SPARE_ROWS = 32
_LEFTOVER_SHARE = 1e-9  # of the boxes lent, for what a sieve or a tail hands on


class Advance(NamedTuple):
    findings: Findings
    left: np.ndarray


class FormSearcher:
    """Runs a strategy's compiled loop on one form. It stops at `deadline[0]`."""

    def __init__(self, form: Form, settings: Settings, deadline: np.ndarray) -> None:
        strategy = importlib.import_module(f"rootfence.search.{settings.strategy}")
        self._kernel, self.tools = strategy.advance, strategy.new_tools(form)
        self.form, self._work = form, new_workspace(form, settings, deadline)
        self._opening = Opening(self._work) if settings.strategy == "hiba" else None
        self._wide = wide_stage(form) if settings.strategy == "auto" else None

    def load(self) -> None:
        if self._opening:
            self._opening.load()
        stack = Stack(np.empty((0, 0)), np.zeros(1, np.int64))
        load(self._kernel, self._work, self.tools, stack, 0.0)

    def advance(self, boxes: np.ndarray, pause_at: float) -> Advance:
        if self._opening and boxes[:, TAG].any():
            boxes = self._opening.advance(boxes, pause_at)
            if boxes[:, TAG].any():
                return Advance(take(self._work.harvest), boxes)
        if self._wide:
            return self._advance_in_stages(self._wide, boxes, pause_at)
        return self._advance_compiled(boxes, pause_at)

    def _advance_in_stages(self, wide: WideStage, boxes: np.ndarray, pause_at: float) -> Advance:
        parts, deadline = [take(self._work.harvest)], self._work.deadline
        counts = np.zeros_like(parts[0].counts)
        while len(boxes) and clock() < deadline[0]:
            is_narrow = boxes[:, TAG] == HANDED_ON
            if is_narrow.any():
                findings, left = self._advance_compiled(boxes[is_narrow], pause_at)
                parts.append(findings)
                boxes = np.concatenate([boxes[~is_narrow], left])
            else:
                boxes = np.concatenate([boxes[:-BATCH], wide.step(boxes[-BATCH:], counts)])
            if clock() >= pause_at:
                break
        findings = joined(parts)
        return Advance(findings._replace(counts=findings.counts + counts), boxes)

    def _advance_compiled(self, boxes: np.ndarray, pause_at: float) -> Advance:
        parts = []
        while True:
            room = np.empty((len(boxes) + _SPARE_ROWS, boxes.shape[1]))
            room[: len(boxes)] = boxes
            stack = Stack(room, np.array([len(boxes)], np.int64))
            self._kernel(self._work, self.tools, stack, pause_at)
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
        pause_at, is_tail = clock() + seconds, boxes[:, TAG] == TAIL
        if is_tail.any():
            tails, boxes = boxes[is_tail], boxes[~is_tail]
            if len(boxes):
                findings, left = self._advance_ordinary(boxes, pause_at)
                return Advance(findings, np.concatenate([tails, left]))
            return self._advance_tails(tails, pause_at)
        return self._advance_ordinary(boxes, pause_at)

    def _advance_ordinary(self, boxes: np.ndarray, pause_at: float) -> Advance:
        findings, left = self._searcher.advance(boxes, pause_at)
        if self._lifted.sieve is not None:
            findings, unfinished = self._decide_sifted(self._lifted.sieve, findings)
            unfinished[:, SHARE] = _LEFTOVER_SHARE * boxes[:, SHARE].sum()
            left = np.concatenate([left, unfinished])
        return Advance(_with_mirror_images(findings) if self._lifted.odd else findings, left)

    @cached_property
    def _exact(self) -> FormSearcher:
        return FormSearcher(self._lifted.form, self._settings, self._deadline)

    def _decide_sifted(self, sieve: Form, sifted: Findings) -> Advance:
        """Search in the exact form whatever the sieve did not exclude."""
        form, count = self._lifted.form, sieve.unknowns
        parts, left = [self._counts_only(sifted)], [np.empty((0, *sieve.bounds.shape))]
        spots = _not_excluded(sifted, count)
        for lower, upper in zip(spots.lower[:, None], spots.upper[:, None], strict=True):
            if clock() < self._deadline[0]:
                ranges = ranges_within(form, lower[:, count:], upper[:, count:])
                found, unfinished = self._exact.advance(boxes_of(ranges, 0.0), np.inf)
                parts.append(found)
                if not len(unfinished):
                    continue
            left.append(ranges_within(sieve, lower[:, :count], upper[:, :count]))
        return Advance(joined(parts), boxes_of(np.concatenate(left), 0.0))

    @cached_property
    def _at_infinity(self) -> FormSearcher:
        return FormSearcher(homogeneous_form(self._searcher.form), Settings(), self._deadline)

    def _advance_tails(self, tails: np.ndarray, pause_at: float) -> Advance:
        form, searcher = self._searcher.form, self._at_infinity
        found, left = searcher.advance(unpacked(searcher.form, tails), pause_at)
        spots = _not_excluded(found, searcher.form.unknowns)
        share = _LEFTOVER_SHARE * tails[:, SHARE].sum()
        returned = ordinary_boxes(form, spots.lower, spots.upper, share)
        return Advance(self._counts_only(found), np.concatenate([packed(form, left), returned]))

    def _counts_only(self, findings: Findings) -> Findings:
        form = self._lifted.form
        return no_findings(form.unknowns, len(form.outputs))._replace(counts=findings.counts)


def _not_excluded(findings: Findings, unknowns: int) -> Regions:
    lower, upper = (np.concatenate([table[side] for table in findings[:3]]) for side in (0, 1))
    return merged_regions(Regions(lower, upper, np.zeros(len(lower), np.int64)), unknowns)


def _with_mirror_images(findings: Findings) -> Findings:
    roots, pieces, regions, counts = findings
    images = Findings(
        Roots(0.0 - roots.upper, 0.0 - roots.lower, -roots.unique_upper, -roots.unique_lower),
        Pieces(-pieces.upper, -pieces.lower, pieces.free),
        Regions(-regions.upper, -regions.lower, regions.reason),
        0 * counts,
    )
    return joined([findings, images])
