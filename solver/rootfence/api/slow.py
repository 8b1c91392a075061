"""Slow points: inner and outer covers of the states where a network hardly moves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rootfence.api import options as checks
from rootfence.api.run import searched
from rootfence.api.running import Running
from rootfence.api.slow_cover import Cover, finest_cover
from rootfence.errors import InputError
from rootfence.networks.layer import Layer
from rootfence.networks.slow import SlowStates
from rootfence.networks.stacked import Stacked
from rootfence.results.boxes import Box, BoxList, joined_boxes, middle
from rootfence.results.result import Result
from rootfence.results.slow import Holding, SlowPoints, SlowRegion
from rootfence.search.overlap import overlap_groups
from rootfence.search.progress import Progress
from rootfence.search.settings import Settings
from rootfence.system.problem import Problem
from rootfence_workers.limits import Limits, remembering_signals
from rootfence_workers.staffing import Workers

MOST_STATE_VARIABLES = 64
_CUBE_SIZES = 20
_FAR = 1e6  # an unbounded box is sampled within this


@remembering_signals()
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
    if fixed_points.interrupted:
        limits.time_limit = 0.0
    cover = finest_cover(states, eps, running, limits)
    with limits:
        return _described(states, cover, fixed_points, limits)


class _Parts(NamedTuple):
    """The connected parts of the outer cover."""

    boxes: BoxList
    labels: np.ndarray
    """The part of each box."""
    members: list[np.ndarray]
    hulls: BoxList


def _described(states: SlowStates, cover: Cover, fixed: Result, limits: Limits) -> SlowPoints:
    inner, boundary = cover.inner, cover.boundary
    outer = joined_boxes(inner, boundary)
    labels = _components(outer)
    order = np.argsort(labels, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
    lower, upper = np.empty((2, len(members), len(states.variables)))
    for part, rows in enumerate(members):
        lower[part], upper[part] = outer.lower[rows].min(axis=0), outer.upper[rows].max(axis=0)
    parts = _Parts(outer, labels, members, BoxList(lower, upper))
    slowest, speeds = _slowest_states(states, parts, fixed)
    regions = tuple(map(SlowRegion, lower, upper, _marks(parts, fixed), slowest, speeds.tolist()))
    bare = np.setdiff1d(np.flatnonzero(speeds < states.delta), labels[: len(inner)])
    cubes, proved = _slow_cubes(states, slowest[bare])
    labels = np.insert(labels, len(inner), bare[proved])
    return SlowPoints(
        problem=states.model,
        delta=states.delta,
        eps=cover.eps,
        inner=joined_boxes(inner, cubes[proved]),
        boundary=boundary,
        labels=labels,
        regions=regions,
        fixed_points=fixed,
        finished=cover.finished,
        seconds=limits.seconds(),
        interrupted=cover.interrupted or fixed.interrupted,
    )


def _components(boxes: BoxList) -> np.ndarray:
    """The connected part that each box is in, numbered from the left."""
    groups = overlap_groups(boxes.lower, boxes.upper)
    from_left = np.lexsort(boxes.lower.T[::-1])
    names, first = np.unique(groups[from_left], return_index=True)
    return np.argsort(np.argsort(first))[np.searchsorted(names, groups)]


def _marks(parts: _Parts, fixed: Result) -> list[Holding]:
    """Every fixed point is slow, so it is in the outer cover. If a root's box meets only one part
    of that, the root is there. A part that meets no box of the result holds no fixed point."""
    shown = np.s_[:, : len(fixed.variables)]
    seen, hulls = (
        BoxList(each.lower[shown], each.upper[shown]) for each in (parts.boxes, parts.hulls)
    )
    labels = parts.labels
    doubtful = joined_boxes(fixed.pieces, fixed.undecided, fixed.pending_boxes)
    marks = np.full(len(hulls), "no", "U7")
    marks[labels[seen.meets(doubtful)]] = "unknown"
    for root in fixed.roots:
        if (marks[hulls.meeting(root)] == "yes").all():
            continue
        met = np.unique(labels[seen.meeting(root)])
        marks[met[marks[met] != "yes"]] = "yes" if len(met) == 1 else "unknown"
    return marks.tolist()


def _slowest_states(
    states: SlowStates, parts: _Parts, fixed: Result
) -> tuple[np.ndarray, np.ndarray]:
    """For each part, the slowest centre of a box, or a fixed point in its place, and a proved
    bound on the speed there."""
    model, outer, members = states.model, parts.boxes, parts.members
    tried = middle(*np.clip([outer.lower, outer.upper], -_FAR, _FAR))
    tried = np.clip(tried, outer.lower, outer.upper)
    served = np.zeros(len(members), bool)
    for state in model.states_of(fixed.points):
        if not served[parts.hulls.meeting(point := Box(state, state))].all():
            rows = outer.meeting(point)
            tried[rows], served[parts.labels[rows]] = state, True
    speed = abs(model.update(tried) - tried).max(axis=1, initial=0.0)
    slowest = tried[[rows[np.argmin(speed[rows])] for rows in members]]
    return slowest, states.speed_bounds(slowest, slowest)


def _slow_cubes(states: SlowStates, centres: np.ndarray) -> tuple[BoxList, np.ndarray]:
    """Inner boxes for the parts where splitting gave none; and which of them are proved slow."""
    radius, proved = np.full((len(centres), 1), states.delta), np.zeros(len(centres), bool)
    for _ in range(_CUBE_SIZES):
        if proved.all():
            break
        radius[~proved] /= 2
        proved = states.speed_bounds(centres - radius, centres + radius) <= states.delta
    return BoxList(centres - radius, centres + radius), proved
