"""The walk along a fiber: steps, candidates and the ways in which it ends."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import aligned_zeros, padded
from rootfence.compiled.machine import expired, now
from rootfence.compiled.reference import reference
from rootfence.fibers.corrector import correct, land, linearise
from rootfence.fibers.field import Field, evaluate
from rootfence.fibers.linear import dot, norm, scale, shift
from rootfence.fibers.newton import Scratch, converge
from rootfence.fibers.theorem import Theorem, guaranteed_step

# What an adaptive step aims at. It is taken again, shorter, if it is twice too long for any.
_TURN = 0.4  # radians
_DRIFT = 0.15  # the first correction, as a share of the step
_CONTRACTION = 0.2
_TOLERANCE = 0.01  # the last correction, as a share of the step
_SHORTEST = 1e-7  # relative to the point
_FIRST_STEP = 0.01
# A walk that retreats or turns corners more often than this has stalled.
_FREE_MISHAPS = 4
_STEPS_A_RETREAT = 50
_STEPS_A_CORNER = 2
_REFINING_PATIENCE = 6
_LOOP_GAP = 0.1
_FIRST_MILESTONE = 64


class Ending(IntEnum):
    PAUSED = 0  # the time is up or the log is full
    ESCAPED = 1
    CLOSED = 2
    STALLED = 3  # at a singular point, or at the edge of f's domain
    SPENT = 4


_GAUGES = np.dtype(
    [
        ("step", float),
        ("orientation", float),  # see `linearise`; 0 before the first step
        ("last_alpha", float),
        ("last_norm", float),
        ("steps", np.int64),
        ("retreats", np.int64),
        ("corners", np.int64),
        ("most_steps", np.int64),
    ],
    align=True,
)


class Walk(NamedTuple):
    """All the state of a walk in one direction. Points are (x, alpha)."""

    direction: np.ndarray
    point: np.ndarray
    tangent: np.ndarray
    old_point: np.ndarray  # before the last step
    old_tangent: np.ndarray
    # Places whose passing closes a loop: the start, and a milestone that moves up whenever the
    # steps have doubled, for a walk that has slipped onto a loop that misses its start.
    marks: np.ndarray
    mark_tangents: np.ndarray
    gauges: np.ndarray  # one record of _GAUGES


class Log(NamedTuple):
    candidates: np.ndarray
    path: np.ndarray  # without rows, no path is kept
    used: np.ndarray  # the rows of each that are filled


def start_walk(
    point: np.ndarray,
    direction: np.ndarray,
    sense: float,
    *,
    last_alpha: float,
    last_norm: float,
    most_steps: int,
) -> Walk:
    """From `point` on the fiber of `direction`, to the side where alpha grows with `sense`."""
    size = len(direction)
    vectors = aligned_zeros((9, padded(size + 1)))
    vectors[0, :size], vectors[1, : size + 1], vectors[2, size] = direction, point, sense
    step = _FIRST_STEP * (1 + np.linalg.norm(point))
    gauges = np.array([(step, 0.0, last_alpha, last_norm, 0, 0, 0, most_steps)], _GAUGES)
    return Walk._make([*vectors[:5], vectors[5:7], vectors[7:], gauges])


def empty_log(unknowns: int, candidates: int, path: int) -> Log:
    width = padded(unknowns + 1)
    return Log(np.zeros((candidates, width)), np.zeros((path, width)), np.zeros(2, np.int64))


@kernel
def walk_on(
    field: Field, theorem: Theorem, scratch: Scratch, walk: Walk, log: Log, pause_at: float
) -> Ending:
    """With Theorem 1's steps if there is a theorem, else adaptive ones. The log must have room."""
    return _walk_on(
        reference(field), reference(theorem), reference(scratch), reference(walk), log, pause_at
    )


@inlined
def _walk_on(
    field: Field, theorem: Theorem, scratch: Scratch, walk: Walk, log: Log, pause_at: float
) -> Ending:
    gauges, size, guaranteed = walk.gauges[0], field.unknowns, len(theorem.bias) > 0
    if gauges.orientation == 0.0:
        if walk.point[size] == 0.0:  # it starts at a root
            _append(log.candidates, log.used, 0, walk.point)
        if not _settle(field, scratch, walk):
            return _cut_short(scratch)
        _mark(walk, 0)
    while gauges.steps < gauges.most_steps:
        if log.used[0] == len(log.candidates) or 0 < len(log.path) == log.used[1]:
            return Ending.PAUSED
        if guaranteed:
            stepped = _theorem_step(field, theorem, scratch, walk)
        else:
            stepped = _adaptive_step(field, scratch, walk)
        if not stepped:
            return _cut_short(scratch)
        scale(walk.old_point, 1.0, walk.point)
        scale(walk.old_tangent, 1.0, walk.tangent)
        _move(walk, scratch.trial, scratch.trial_tangent)
        gauges.steps += 1
        if len(log.path):
            _append(log.path, log.used, 1, walk.point)
        closed = _passed_mark(scratch, walk, 0) or _passed_mark(scratch, walk, 1)
        if _guess_root(scratch, walk, size, guaranteed) and converge(
            field, scratch, scratch.guess, _REFINING_PATIENCE
        ):
            _append(log.candidates, log.used, 0, scratch.guess)
        if closed:
            return Ending.CLOSED
        if abs(walk.point[size]) > gauges.last_alpha or norm(walk.point) > gauges.last_norm:
            return Ending.ESCAPED
        if gauges.steps >= _FIRST_MILESTONE and gauges.steps & (gauges.steps - 1) == 0:
            _mark(walk, 1)
        if now() >= pause_at:
            return Ending.PAUSED
    return Ending.SPENT


@inlined
def _cut_short(scratch: Scratch) -> Ending:
    return Ending.PAUSED if expired(scratch.deadline) else Ending.STALLED


@inlined
def _append(table: np.ndarray, used: np.ndarray, which: int, point: np.ndarray) -> None:
    scale(table[used[which]], 1.0, point)
    used[which] += 1


@kernel
def _settle(field: Field, scratch: Scratch, walk: Walk) -> bool:
    """Make the walk's point, tangent and orientation exact."""
    scale(scratch.trial, 1.0, walk.point)
    orientation = land(field, scratch, walk.direction, walk.tangent)
    if orientation == 0.0:
        return False
    walk.gauges[0].orientation = orientation
    _move(walk, scratch.trial, scratch.trial_tangent)
    return True


@inlined
def _move(walk: Walk, point: np.ndarray, tangent: np.ndarray) -> None:
    scale(walk.point, 1.0, point)
    scale(walk.tangent, 1.0, tangent)


@kernel
def _theorem_step(field: Field, theorem: Theorem, scratch: Scratch, walk: Walk) -> bool:
    step = guaranteed_step(theorem, walk.point, walk.tangent, walk.direction)[0]
    # Newton's first iterate from the old point is this one (26).
    shift(scratch.trial, walk.point, step, walk.tangent)
    return step > 0.0 and land(field, scratch, walk.direction, walk.tangent) != 0.0


@kernel
def _adaptive_step(field: Field, scratch: Scratch, walk: Walk) -> bool:
    """One factorisation, at the predicted point, serves the corrector and the next tangent."""
    gauges, failures = walk.gauges[0], 0
    shortest = _SHORTEST * (1.0 + norm(walk.point))
    while gauges.step > shortest:
        strain = _try_step(field, scratch, walk)
        if strain <= 2.0:
            gauges.step /= max(strain, 1.0 if failures else 0.5)
            return True
        gauges.step /= min(strain, 4.0) if strain < math.inf else 3.0
        failures += 1
        # What was near enough to the fiber for a long step is not for a short one.
        lost = failures % 3 == 0 and not _settle(field, scratch, walk)
        if expired(scratch.deadline) or (lost and not _retreat(scratch, walk)):
            return False
    return _turn_corner(field, scratch, walk, 8.0 * shortest)


@kernel
def _retreat(scratch: Scratch, walk: Walk) -> bool:
    """Take back a step that lost the fiber, unless that keeps happening."""
    gauges = walk.gauges[0]
    gauges.retreats += 1
    if gauges.steps == 0 or gauges.retreats > _FREE_MISHAPS + gauges.steps // _STEPS_A_RETREAT:
        return False
    shift(scratch.change, walk.point, -1.0, walk.old_point)
    gauges.step = 0.3 * norm(scratch.change)
    _move(walk, walk.old_point, walk.old_tangent)
    return True


@kernel
def _try_step(field: Field, scratch: Scratch, walk: Walk) -> float:
    """Predict and correct. Returns how many times too long the step was."""
    gauges = walk.gauges[0]
    shift(scratch.trial, walk.point, gauges.step, walk.tangent)
    if not evaluate(field, scratch.trial):
        return math.inf
    # A change of sign means that the step has jumped to another branch.
    if linearise(field, scratch, walk.direction, walk.tangent) != gauges.orientation:
        return math.inf
    turn = math.acos(min(dot(walk.tangent, scratch.trial_tangent), 1.0))
    if not turn <= 2.0 * _TURN:
        return turn / _TURN
    tolerance = _TOLERANCE * gauges.step
    first, last, contraction = correct(field, scratch, walk.direction, tolerance)
    if not last <= tolerance:
        return math.inf
    return max(turn / _TURN, first / (_DRIFT * gauges.step), math.sqrt(contraction / _CONTRACTION))


@kernel
def _turn_corner(field: Field, scratch: Scratch, walk: Walk, step: float) -> bool:
    """Step over a kink of f. The orientation tells the way on, even past a right angle."""
    gauges = walk.gauges[0]
    gauges.corners += 1
    if gauges.corners > _FREE_MISHAPS + gauges.steps // _STEPS_A_CORNER:
        return False
    shift(scratch.trial, walk.point, step, walk.tangent)
    if not evaluate(field, scratch.trial):
        return False
    sign = linearise(field, scratch, walk.direction, walk.tangent)
    if sign == 0.0:
        return False
    if dot(walk.tangent, scratch.trial_tangent) > 1.0 - _SHORTEST:
        gauges.orientation = sign  # no kink: two branches cross, and the way is straight on
    scale(scratch.trial_tangent, sign * gauges.orientation, scratch.trial_tangent)
    gauges.step = 64.0 * step
    return True


@inlined
def _guess_root(scratch: Scratch, walk: Walk, size: int, every_minimum: bool) -> bool:
    """Set a guess if alpha changed sign in the last step, or |alpha| had a minimum."""
    before, after = walk.old_point[size], walk.point[size]
    rate_before, rate_after = walk.old_tangent[size], walk.tangent[size]
    shift(scratch.guess, walk.point, -1.0, walk.old_point)
    if before * after < 0.0 or after == 0.0:
        share = before / (before - after)
    elif before * rate_before < 0.0 < after * rate_after:
        share = rate_before / (rate_before - rate_after)
        if not every_minimum and abs(before) > abs(rate_before) * norm(scratch.guess):
            return False
    else:
        return False
    shift(scratch.guess, walk.old_point, share, scratch.guess)
    return True


@inlined
def _mark(walk: Walk, mark: int) -> None:
    scale(walk.marks[mark], 1.0, walk.point)
    scale(walk.mark_tangents[mark], 1.0, walk.tangent)


@kernel
def _passed_mark(scratch: Scratch, walk: Walk, mark: int) -> bool:
    """Whether the last step went through the mark, the same way as before."""
    chord, gap = scratch.guess, scratch.change
    shift(gap, walk.old_point, -1.0, walk.marks[mark])
    shift(chord, walk.point, -1.0, walk.old_point)
    behind, advance = -dot(gap, walk.mark_tangents[mark]), dot(chord, walk.mark_tangents[mark])
    if not _SHORTEST * advance < behind <= advance:  # rounding may put the mark just ahead
        return False
    shift(gap, gap, behind / advance, chord)
    return norm(gap) < _LOOP_GAP * advance
