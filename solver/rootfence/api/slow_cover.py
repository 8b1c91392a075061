"""Cover the slow states with boxes, from coarse to fine: the boxes multiply fast as they narrow."""

import threading
from dataclasses import replace
from typing import NamedTuple

from rootfence.api.run import Run
from rootfence.api.running import Running
from rootfence.networks.slow import SlowStates
from rootfence.results.boxes import BoxList, joined_boxes
from rootfence.results.result import Result
from rootfence.search.boxes import boxes_of, ranges_within
from rootfence.search.progress import Progress
from rootfence.search.settings import Settings
from rootfence_workers.limits import Limits

_BOXES_ACROSS_DELTA = 8
_REFINEMENT = 4
_FINEST_EPS = 1e-15
_SEARCHED_FOR_A_KEPT_BOX = 3
_MOST_SEARCHED_AT_FIRST = 3_000_000


class Cover(NamedTuple):
    inner: BoxList
    boundary: BoxList
    eps: float
    finished: bool
    interrupted: bool


def _most_boxes(variables: int) -> int:
    """Finding the connected parts takes nearly quadratic time in many dimensions."""
    return 300_000 if variables <= 3 else 20_000


def _rounds(states: SlowStates, eps: float) -> list[tuple[SlowStates, float]]:
    """Equations exclude far more than inequalities, but only inequalities give inner boxes, and
    those are hardly ever wider than delta."""
    widths = [max(eps, _FINEST_EPS)]
    # The first boxes should be wider than the slow set round a fixed point, so that one holds it.
    coarsest = max(0.05, min(32 * states.delta, 0.5), 2 * states.delta)
    while widths[0] * _REFINEMENT <= coarsest:
        widths.insert(0, widths[0] * _REFINEMENT)
    coarse = [width for width in widths if width > states.delta] or widths[:1]
    fine = [width for width in widths if width <= states.delta] or widths[-1:]
    outer = replace(states, as_equations=True)
    return [(outer, width) for width in coarse] + [(states, width) for width in fine]


def finest_cover(states: SlowStates, eps: float | None, running: Running, limits: Limits) -> Cover:
    """The last round that ended within the time and the number of boxes. `eps` raises that."""
    most = _most_boxes(len(states.variables)) // (1 if eps else 3)
    (problem, width), *finer = _rounds(states, eps or states.delta / _BOXES_ACROSS_DELTA)
    found = _search(problem, width, None, _MOST_SEARCHED_AT_FIRST, running, limits)
    boundary = joined_boxes(found.roots, found.undecided, found.pending_boxes)
    finished = not found.pending and len(boundary) <= most
    cover = Cover(boundary[:0], boundary.merged(most), width, finished, found.interrupted)
    for problem, width in finer:
        if not (cover.finished and cover.boundary):
            break
        budget = _SEARCHED_FOR_A_KEPT_BOX * most
        found = _search(problem, width, cover.boundary, budget, running, limits)
        inner = joined_boxes(cover.inner, found.pieces)
        boundary = joined_boxes(found.roots, found.undecided)
        if found.pending or len(inner) + len(boundary) > most:
            return cover._replace(interrupted=found.interrupted)
        cover = Cover(inner, boundary, width, True, found.interrupted)
    return cover


def _search(
    problem: SlowStates,
    eps: float,
    within: BoxList | None,
    budget: int,
    running: Running,
    limits: Limits,
) -> Result:
    spent = threading.Event()

    def watch(progress: Progress) -> None:
        if running.on_progress is not None:
            running.on_progress(
                replace(progress, seconds=limits.seconds(), time_limit=limits.time_limit)
            )
        if progress.boxes > budget:
            spent.set()

    left = max(limits.seconds_left(), 0.0)
    watched = replace(running, time_limit=left, on_progress=watch, stop=spent)
    run = Run(problem, Settings(eps=eps, merge_regions=False), watched)
    if within is not None:
        ranges = ranges_within(run.lifted.form, within.lower, within.upper)
        run.start = run.start._replace(boxes=boxes_of(ranges, 1 / len(within)))
    found = run.search()
    return replace(found, interrupted=found.interrupted and not spent.is_set())
