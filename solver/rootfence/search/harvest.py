"""Where the compiled search writes what it decides."""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.search.boxes import shown_nodes
from rootfence.search.findings import Count, Findings, Pieces, Regions, Roots
from rootfence.system.form import Form

ROOT, PIECE = -1, -2  # labels; an undecided box has its `Reason`
_NUMBERS = 2**15


class Harvest(NamedTuple):
    shown: np.ndarray
    label: np.ndarray
    bounds: np.ndarray  # (2, capacity, shown nodes): lower, then upper
    extra: np.ndarray  # (2, capacity, unknowns): a root's uniqueness box, or a piece's free marks
    size: np.ndarray  # one counter
    counts: np.ndarray  # by `Count`


def new_harvest(form: Form) -> Harvest:
    shown = shown_nodes(form)
    capacity = 4 + _NUMBERS // len(shown)
    return Harvest(
        shown,
        np.empty(capacity, np.int64),
        np.empty((2, capacity, len(shown))),
        np.empty((2, capacity, form.unknowns)),
        np.zeros(1, np.int64),
        np.zeros(len(Count), np.int64),
    )


@kernel
def record(harvest: Harvest, label: int, ranges: np.ndarray, extra: np.ndarray) -> None:
    entry = harvest.size[0]
    harvest.size[0], harvest.label[entry] = entry + 1, label
    for side in range(2):
        for column in range(len(harvest.shown)):
            harvest.bounds[side, entry, column] = ranges[harvest.shown[column], side]
        for unknown in range(harvest.extra.shape[2]):
            harvest.extra[side, entry, unknown] = extra[unknown, side]


def take(harvest: Harvest) -> Findings:
    """Empty the harvest."""
    label, bounds, extra = harvest.label[: harvest.size[0]], harvest.bounds, harvest.extra
    (roots,), (pieces,), (regions,) = map(np.nonzero, (label == ROOT, label == PIECE, label >= 0))
    findings = Findings(
        Roots(*bounds[:, roots], *extra[:, roots]),
        Pieces(bounds[0, pieces], bounds[1, pieces], extra[0, pieces] != 0),
        Regions(bounds[0, regions], bounds[1, regions], label[regions]),
        harvest.counts.copy(),
    )
    harvest.size[0] = harvest.counts[:] = 0
    return findings
