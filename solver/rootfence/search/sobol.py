"""The initial exclusion phase: carve boxes that are proved empty out of the domain.

The domain is cut into a few cells, each tagged with the number of Sobol points that it is due.
Whichever worker takes a cell in hand carves it, so the phase is shared and checkpointed like the
rest of the search.
"""

import math
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel, load
from rootfence.compiled.machine import clock, expired
from rootfence.compiled.reference import reference
from rootfence.contract.hull import Agenda, contract_hull
from rootfence.contract.shave import copy_ranges
from rootfence.interval.rounding import INF
from rootfence.search.boxes import SHARE, TAG, TAIL, boxes_of, ranges_of
from rootfence.search.findings import Count
from rootfence.search.workspace import Workspace
from rootfence.system.form import Form

_LEAST_POINTS_A_CELL = 16
_MOST_POINTS_A_CELL = 128
_MOST_CELLS = 32
_MOST_NUMBERS_A_CELL = 2**19  # in the rows that a cell leaves
_FIRST_RADIUS = 1 / 32  # as a part of the enclosing box's width
_SWEEPS = 1
_OFF_CENTRE = 0.5123  # symmetric systems have roots in the very middle


def sobol_cells(form: Form, boxes: np.ndarray) -> np.ndarray:
    """Cut the starting boxes into cells that share about unknowns^2 points. Tails stay whole."""
    points, is_tail = form.unknowns**2, boxes[:, TAG] == TAIL
    tails, boxes = boxes[is_tail], boxes[~is_tail]
    for axis in _bounded_axes(ranges_of(boxes)[:, : form.unknowns]):
        if not 0 < 2 * len(boxes) <= min(_MOST_CELLS, points / _LEAST_POINTS_A_CELL):
            break
        left, right = ranges_of(boxes).copy(), ranges_of(boxes).copy()
        lower, upper = left[:, axis].T
        cut = np.clip(lower + _OFF_CENTRE * (upper - lower), lower, upper)
        left[:, axis, 1] = right[:, axis, 0] = cut
        boxes = boxes_of(np.concatenate([left, right]), np.tile(boxes[:, SHARE] / 2, 2))
    boxes[:, TAG] = max(1, points // max(1, len(boxes)))
    return np.concatenate([tails, boxes])


def _bounded_axes(boxes: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.flatnonzero(np.isfinite(boxes[..., 1] - boxes[..., 0]).all(axis=0))


class _Carving(NamedTuple):
    cell: np.ndarray  # (nodes, 2)
    trial: np.ndarray  # the same
    point: np.ndarray  # NaN on an unbounded axis
    hole: np.ndarray  # (unknowns, 2)
    parts: np.ndarray  # (capacity, unknowns, 2): what is left of the cell
    volumes: np.ndarray  # of the parts, with the cell's as 1


class Opening:
    """Carves the cells among a searcher's boxes."""

    def __init__(self, work: Workspace) -> None:
        from scipy.stats import qmc

        form, self._work = work.form, work
        self._points = qmc.Sobol(form.unknowns, rng=0).random(_MOST_POINTS_A_CELL)
        most_parts = 1 + 2 * form.unknowns * len(self._points)
        capacity = max(1, min(most_parts, _MOST_NUMBERS_A_CELL // form.bounds.size))
        self._carving = _Carving(
            np.empty_like(form.bounds),
            np.empty_like(form.bounds),
            np.empty(form.unknowns),
            np.empty((form.unknowns, 2)),
            np.empty((capacity, form.unknowns, 2)),
            np.empty(capacity),
        )

    def load(self) -> None:
        load(_carve, *self._arguments(1))

    def advance(self, boxes: np.ndarray, pause_at: float) -> np.ndarray:
        """Replace cells by what is left of them: all of them, unless the time is up first."""
        work, carving, is_cell = self._work, self._carving, boxes[:, TAG] > 0
        cells, done = list(boxes[is_cell]), [boxes[~is_cell]]
        while cells:
            cell = cells.pop()
            carving.cell[...] = ranges_of(cell[None])[0]
            holes, parts = _carve(*self._arguments(math.ceil(cell[TAG])))
            ranges = np.tile(carving.cell, (parts, 1, 1))
            ranges[:, : work.form.unknowns] = carving.parts[:parts]
            done.append(boxes_of(ranges, cell[SHARE] * carving.volumes[:parts]))
            work.harvest.counts[[Count.SOBOL_EXCLUDED, Count.SOBOL_RESULTING]] += holes, parts
            if clock() >= min(pause_at, work.deadline[0]):
                break
        return np.vstack([*done, *cells])

    def _arguments(self, points: int) -> tuple[Form, Agenda, _Carving, np.ndarray, np.ndarray]:
        work = self._work
        return work.form, work.agenda, self._carving, self._points[:points], work.deadline


@kernel
def _hole_is_empty(form: Form, agenda: Agenda, carving: _Carving) -> bool:
    copy_ranges(carving.cell, carving.trial)
    copy_ranges(carving.hole, carving.trial)
    return not contract_hull(form, agenda, carving.trial, _SWEEPS)


@kernel
def _centre_hole(hole: np.ndarray, part: np.ndarray, point: np.ndarray, radius: float) -> None:
    """About the point and within the part. An unbounded axis is taken whole."""
    copy_ranges(part, hole)
    for axis in range(len(hole)):
        reach = radius * (part[axis, 1] - part[axis, 0])
        if reach < INF:
            hole[axis, 0] = max(part[axis, 0], point[axis] - reach)
            hole[axis, 1] = min(part[axis, 1], point[axis] + reach)


@kernel
def _inflate(
    form: Form,
    agenda: Agenda,
    carving: _Carving,
    part: np.ndarray,
    point: np.ndarray,
    deadline: np.ndarray,
) -> bool:
    """Grow a hole about the point while it is proved empty. False if not even a small one is.

    It grows evenly at first. Then each face tries for the part's own, which saves a box.
    """
    hole, radius = carving.hole, _FIRST_RADIUS
    _centre_hole(hole, part, point, radius)
    while radius <= 1.0 and _hole_is_empty(form, agenda, carving):
        radius *= 2.0
        _centre_hole(hole, part, point, radius)
    if radius == _FIRST_RADIUS:
        return False
    _centre_hole(hole, part, point, 0.5 * radius)
    for face in range(2 * len(hole)):
        axis, side = face >> 1, face & 1
        proved, hole[axis, side] = hole[axis, side], part[axis, side]
        if proved != part[axis, side] and (
            expired(deadline) or not _hole_is_empty(form, agenda, carving)
        ):
            hole[axis, side] = proved
    return True


@kernel
def _remove_hole(carving: _Carving, owner: int, count: int) -> int:
    """Replace a part by the slabs that surround the hole in it. Returns the new count of parts."""
    hole, parts, volumes, rest = carving.hole, carving.parts, carving.volumes, carving.parts[owner]
    for face in range(2 * len(hole)):
        axis, side = face >> 1, face & 1
        if hole[axis, side] != rest[axis, side]:
            share = abs(hole[axis, side] - rest[axis, side]) / (rest[axis, 1] - rest[axis, 0])
            copy_ranges(rest, parts[count])
            parts[count, axis, 1 - side] = rest[axis, side] = hole[axis, side]
            volumes[count], volumes[owner] = share * volumes[owner], (1.0 - share) * volumes[owner]
            count += 1
    copy_ranges(parts[count - 1], rest)
    volumes[owner] = volumes[count - 1]
    return count - 1


@kernel
def _holds(part: np.ndarray, point: np.ndarray) -> bool:
    inside = True
    for axis in range(len(part)):
        inside &= not (point[axis] < part[axis, 0] or point[axis] > part[axis, 1])
    return inside


@kernel
def _carve(
    form: Form, agenda: Agenda, carving: _Carving, points: np.ndarray, deadline: np.ndarray
) -> tuple[int, int]:
    """Cut a hole round each of these points of the unit cube, scaled to the cell.

    Returns the numbers of holes and of parts. The parts hold every solution of the cell.
    """
    problem, queue, own = reference(form), reference(agenda), reference(carving)
    cell, parts, point = carving.cell, carving.parts, carving.point
    if not contract_hull(problem, queue, cell, _SWEEPS):
        return 1, 0
    copy_ranges(cell[: form.unknowns], parts[0])
    holes, count, carving.volumes[0] = 0, 1, 1.0
    for place in points:
        if count + 2 * form.unknowns > len(parts) or expired(deadline):
            break
        for axis in range(form.unknowns):
            width = cell[axis, 1] - cell[axis, 0]
            point[axis] = cell[axis, 0] + place[axis] * width if width < INF else math.nan
        owner = 0
        while owner < count and not _holds(parts[owner], point):
            owner += 1
        if owner < count and _inflate(problem, queue, own, parts[owner], point, deadline):
            holes, count = holes + 1, _remove_hole(own, owner, count)
    return holes, count
