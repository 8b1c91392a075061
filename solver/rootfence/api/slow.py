"""Slow points: inner and outer covers of the states where a network hardly moves."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rootfence.api import options as checks
from rootfence.api.run import Run, searched
from rootfence.api.running import Running
from rootfence.errors import InputError
from rootfence.networks.layer import Layer
from rootfence.networks.slow import SlowStates
from rootfence.networks.stacked import Stacked
from rootfence.results.boxes import Box, BoxList, middle
from rootfence.results.result import Result
from rootfence.results.slow import Holding, SlowPoints, SlowRegion
from rootfence.search.overlap import overlap_groups
from rootfence.search.progress import Progress
from rootfence.search.settings import Settings
from rootfence.system.evaluate import enclose_nodes
from rootfence.system.problem import Problem
from rootfence_workers.limits import Limits
from rootfence_workers.staffing import Workers

MOST_STATE_VARIABLES = 64
_BOXES_ACROSS_DELTA = 8
_COARSEST_EPS = 0.5
_REFINEMENT = 4
_AFFORDABLE_BOXES = 100_000
"""How many more boxes than the last one a finer cover may search, unless the user chose eps."""
_MOST_BOXES = 1_000_000
_FAR = 1e6  # an unbounded box is sampled within this


def slow_points(
    model: Problem,
    *,
    delta: float,
    eps: float | None = None,
    workers: Workers = "auto",
    address: str | None = None,
    time_limit: float = checks.TIME_LIMIT,
    on_progress: Callable[[Progress], None] | None = None,
) -> SlowPoints:
    """Cover the states with max |F(x) - x| <= delta, and mark each connected region by whether it
    holds a fixed point.

    The cover is refined until its boundary boxes are `eps` wide: by default delta / 8, or what
    their number allows. Whenever it stops, the finest whole cover so far is returned.
    """
    if not isinstance(model, Layer | Stacked):
        raise InputError(f"slow points need a network, not {type(model).__name__}")
    states = SlowStates(model, checks.positive("delta", delta))
    if len(states.variables) > MOST_STATE_VARIABLES:
        raise InputError(
            f"slow points are limited to {MOST_STATE_VARIABLES} state variables, "
            f"and this network has {len(states.variables):,}"
        )
    eps = None if eps is None else checks.positive("eps", eps)
    limits = Limits(checks.seconds("the time limit", time_limit), None)
    running = Running(checks.checked_workers(workers), address, time_limit / 2, on_progress)
    fixed_points = searched(model, Settings(), "auto", None, running)
    cover = _finest_cover(states, eps, running, limits, hurry=fixed_points.interrupted)
    with limits:
        return _described(states, cover, fixed_points, limits)


def _finest_cover(
    states: SlowStates, eps: float | None, running: Running, limits: Limits, *, hurry: bool
) -> Result:
    """The boxes multiply fast as they narrow, so covers are tried from coarse to fine."""
    widths = [eps or states.delta / _BOXES_ACROSS_DELTA]
    while widths[-1] * _REFINEMENT <= _COARSEST_EPS:
        widths.append(widths[-1] * _REFINEMENT)
    best = _cover(
        states, widths.pop(), running, 0.0 if hurry else limits.seconds_left(), _MOST_BOXES
    )
    while widths and not (best.pending or best.interrupted):
        budget = best.stats.boxes + (_AFFORDABLE_BOXES if eps is None else _MOST_BOXES)
        finer = _cover(states, widths.pop(), running, limits.seconds_left(), budget)
        if finer.pending:
            return replace(best, interrupted=finer.interrupted)
        best = finer
    return best


def _cover(states: SlowStates, eps: float, running: Running, seconds: float, budget: int) -> Result:
    """Its pieces are inner boxes, and its undecided regions boundary boxes."""
    spent = threading.Event()

    def watch(progress: Progress) -> None:
        if running.on_progress is not None:
            running.on_progress(progress)
        if progress.boxes > budget:
            spent.set()

    watched = replace(running, time_limit=max(seconds, 0.0), on_progress=watch, stop=spent)
    cover = Run(states, Settings(eps=eps, merge_regions=False), watched).search()
    return replace(cover, interrupted=cover.interrupted and not spent.is_set())


def _joined(*lists: Any) -> BoxList:
    return BoxList(
        np.vstack([part.lower for part in lists]), np.vstack([part.upper for part in lists])
    )


def _described(states: SlowStates, cover: Result, fixed: Result, limits: Limits) -> SlowPoints:
    inner, boundary = _joined(cover.pieces), _joined(cover.undecided, cover.pending_boxes)
    outer = _joined(inner, boundary)
    labels = _components(outer)
    order = np.argsort(labels, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
    slowest, speeds = _slowest_states(states, outer, members, fixed)
    marks = _marks(outer, labels, fixed)
    regions = tuple(
        SlowRegion(outer.lower[rows].min(axis=0), outer.upper[rows].max(axis=0), *description)
        for rows, *description in zip(members, marks, slowest, speeds.tolist(), strict=True)
    )
    return SlowPoints(
        problem=states.model,
        delta=states.delta,
        eps=cover.settings.eps or 0.0,
        inner=inner,
        boundary=boundary,
        labels=labels,
        regions=regions,
        fixed_points=fixed,
        finished=not cover.pending,
        seconds=limits.seconds(),
        interrupted=cover.interrupted or fixed.interrupted,
    )


def _components(boxes: BoxList) -> np.ndarray:
    """The connected part that each box is in, numbered from the left."""
    groups = overlap_groups(boxes.lower, boxes.upper)
    from_left = np.lexsort(boxes.lower.T[::-1])
    names, first = np.unique(groups[from_left], return_index=True)
    return np.argsort(np.argsort(first))[np.searchsorted(names, groups)]


def _marks(outer: BoxList, labels: np.ndarray, fixed: Result) -> list[Holding]:
    """Every fixed point is slow, so it is in the outer cover. If a root's box meets only one part
    of that, the root is there. A part that meets no box of the result holds no fixed point."""
    shown = np.s_[:, : len(fixed.variables)]
    seen = BoxList(outer.lower[shown], outer.upper[shown])
    doubtful = _joined(fixed.pieces, fixed.undecided, fixed.pending_boxes)
    marks = np.full(labels.max(initial=-1) + 1, "no", "U7")
    marks[labels[seen.meets(doubtful)]] = "unknown"
    for root in fixed.roots:
        met = np.unique(labels[seen.meeting(root)])
        marks[met[marks[met] != "yes"]] = "yes" if len(met) == 1 else "unknown"
    return marks.tolist()


def _slowest_states(
    states: SlowStates, outer: BoxList, members: list[np.ndarray], fixed: Result
) -> tuple[np.ndarray, np.ndarray]:
    """For each part, the slowest centre of a box, or a fixed point in its place, and a proved
    bound on the speed there."""
    model = states.model
    tried = middle(*np.clip([outer.lower, outer.upper], -_FAR, _FAR))
    tried = np.clip(tried, outer.lower, outer.upper)
    for state in model.states_of(fixed.points):
        tried[outer.meeting(Box(state, state))] = state
    speed = abs(model.update(tried) - tried).max(axis=1, initial=0.0)
    slowest = tried[[rows[np.argmin(speed[rows])] for rows in members]]
    form, velocity = states.form_and_velocity()
    return slowest, abs(enclose_nodes(form, slowest, slowest)[:, velocity]).max(axis=(1, 2))
