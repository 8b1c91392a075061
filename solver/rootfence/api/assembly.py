"""Turn the findings of a search into a result in the user's coordinates."""

from dataclasses import replace

import numpy as np

from rootfence.fibers.verdict import NOT_EXAMINED
from rootfence.networks.cycles import Cycles
from rootfence.results.boxes import UNKNOWN, BoxList, PieceList, RegionList, RootList, middle
from rootfence.results.result import Continuation, Result
from rootfence.results.stats import Stats
from rootfence.search.boxes import SHARE, shown_bounds
from rootfence.search.findings import Count, Pieces, Roots, rows
from rootfence.search.ledger import State
from rootfence.search.settings import Settings
from rootfence.system.form import Form, Lifted
from rootfence.system.problem import Problem

_MOST_PENDING_BOXES = 1_000
_MOST_PENDING_BOUNDS = 50_000
_CACHED_ENTRIES = 2**14
_COUNT_NAMES = [count.name.lower() for count in Count]


def assembled(
    problem: Problem,
    lifted: Lifted,
    settings: Settings,
    state: State,
    unstable_directions: np.ndarray,
    stats: Stats,
) -> Result:
    """The findings must be settled. The counts and the share done are filled into `stats`."""
    form, (boxes, findings) = lifted.form, state
    shown = np.s_[:, form.unknowns :]
    points = _points(findings.roots.lower[shown], findings.roots.upper[shown])
    order = _lexicographic_order(points)
    roots, regions = rows(findings.roots, order), findings.regions
    counts = dict(zip(_COUNT_NAMES, findings.counts.tolist(), strict=True))
    unfinished = len(boxes) or (unstable_directions == NOT_EXAMINED).any()
    left = Continuation(lifted, boxes, findings._replace(roots=roots)) if unfinished else None
    unstable_directions = np.maximum(unstable_directions, UNKNOWN)
    return Result(
        problem=problem,
        roots=_root_list(problem, roots, points[order], unstable_directions[order]),
        pieces=_piece_list(form, findings.pieces),
        undecided=RegionList(regions.lower[shown], regions.upper[shown], regions.reason),
        pending=len(boxes),
        pending_boxes=_pending_cover(lifted, boxes),
        settings=settings,
        stats=replace(stats, share_done=max(0.0, 1.0 - float(boxes[:, SHARE].sum())), **counts),
        continuation=left,
    )


def _points(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """A point of each box. Roots often tie in a coordinate; where their ranges share a number they
    all get that one, so that rounding noise does not decide their order."""
    points, step = np.empty(lower.shape), 1 + _CACHED_ENTRIES // max(1, len(lower))
    for start in range(0, lower.shape[1] if len(lower) else 0, step):
        columns = np.s_[:, start : start + step]
        points[columns] = _shared_values(lower[columns].T.copy(), upper[columns].T.copy()).T
    return points


def _shared_values(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """For bounds with a row for each coordinate."""
    width, count = lower.shape
    places = (np.argsort(lower, axis=1) + count * np.arange(width)[:, None]).ravel()
    low, high = lower.ravel()[places], upper.ravel()[places]
    begins = np.ones((width, count), bool)
    reach = np.maximum.accumulate(high.reshape(width, count), axis=1)
    begins[:, 1:] = low.reshape(width, count)[:, 1:] > reach[:, :-1]
    starts, group = np.flatnonzero(begins), np.cumsum(begins) - 1
    common = np.maximum.reduceat(low, starts)[group], np.minimum.reduceat(high, starts)[group]
    low, high = np.where(common[0] <= common[1], common, (low, high))
    points = np.empty(lower.size)
    points[places] = np.where((low <= 0) & (high >= 0), 0.0, middle(low, high))
    return points.reshape(width, count)


def _lexicographic_order(points: np.ndarray) -> np.ndarray:
    order = np.argsort(points[:, 0])
    first = points[order, 0]
    return np.lexsort(points.T[::-1]) if (first[1:] == first[:-1]).any() else order


def _root_list(
    problem: Problem, roots: Roots, points: np.ndarray, unstable_directions: np.ndarray
) -> RootList:
    shown = np.s_[:, roots.unique_lower.shape[1] :]
    orbits = problem.orbits(roots) if isinstance(problem, Cycles) else ()
    return RootList(
        roots.lower[shown],
        roots.upper[shown],
        points,
        unstable_directions,
        roots.unique_lower,
        roots.unique_upper,
        *orbits,
    )


def _piece_list(form: Form, pieces: Pieces) -> PieceList:
    free = np.zeros((len(pieces.free), len(form.outputs)), bool)
    if len(free):
        direct = form.outputs < form.unknowns
        free[:, direct] = pieces.free[:, form.outputs[direct]]
    return PieceList(pieces.lower[:, form.unknowns :], pieces.upper[:, form.unknowns :], free)


def _pending_cover(lifted: Lifted, boxes: np.ndarray) -> BoxList:
    """Neighbours on the stack are close in space, so runs of them are merged into their hulls."""
    width = len(lifted.form.outputs)
    if not len(boxes):
        return BoxList(np.empty((0, width)), np.empty((0, width)))
    lower, upper = (bounds[:, -width:] for bounds in shown_bounds(lifted, boxes))
    most = max(1, min(_MOST_PENDING_BOXES, _MOST_PENDING_BOUNDS // width))
    return BoxList(lower, upper).merged(most)


def unstarted(problem: Problem, settings: Settings) -> Result:
    """The result of a search that never began: the whole space is pending."""
    none, everything = (
        np.empty((0, len(problem.variables))),
        np.full((1, len(problem.variables)), np.inf),
    )
    numbers = np.empty(0, np.int64)
    return Result(
        problem=problem,
        roots=RootList(none, none, none, numbers, none, none),
        pieces=PieceList(none, none, none.astype(bool)),
        undecided=RegionList(none, none, numbers),
        pending=1,
        pending_boxes=BoxList(-everything, everything),
        settings=settings,
        stats=Stats(share_done=0.0),
    )
