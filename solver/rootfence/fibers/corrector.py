"""The tangent and the Newton corrector of the fiber F(x, alpha) = f(x) - alpha c = 0."""

import math

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired
from rootfence.fibers.field import Field, differentiate, evaluate
from rootfence.fibers.linear import clear, factorise, norm, scale, shift, solve
from rootfence.fibers.newton import Scratch, read_residual

_NEWTON_STEPS = 6
_CHORD_STEPS = 8
_SLOW = 0.5
_PRECISION = 1e-12
_NOISE = 1e-8


@kernel
def linearise(field: Field, scratch: Scratch, direction: np.ndarray, normal: np.ndarray) -> float:
    """Factorise [DF; normal'] at the point last evaluated, and set the trial tangent (52).

    Returns the determinant's sign, which is constant along a regular fiber; 0 if it is singular.
    """
    size, factors, tangent = field.unknowns, scratch.factors, scratch.trial_tangent
    differentiate(field, factors)
    for row in range(size):
        factors[row, size] = -direction[row]
    scale(factors[size], 1.0, normal)
    scratch.factorisations[0] += 1
    sign = factorise(factors, scratch.swaps, size + 1, True)
    if sign != 0.0:
        clear(tangent)
        tangent[size] = 1.0
        solve(factors, scratch.swaps, size + 1, tangent)
        scale(tangent, 1.0 / norm(tangent), tangent)
    return sign


@kernel
def correct(
    field: Field, scratch: Scratch, direction: np.ndarray, tolerance: float
) -> tuple[float, float, float]:
    """Chord steps from the trial point, which was the last evaluated, within the normal's plane.

    Returns the lengths of the first and the last step, and the worst ratio of one to the next.
    """
    size, change, trial = field.unknowns, scratch.change, scratch.trial
    first = length = contraction = 0.0
    for count in range(_CHORD_STEPS):
        read_residual(field, change)
        shift(change, change, -trial[size], direction)
        solve(scratch.factors, scratch.swaps, size + 1, change)
        before, length = length, norm(change)
        if count == 0:
            first = length
        else:
            contraction = max(contraction, length / before)
        if contraction > _SLOW:
            break
        shift(trial, trial, -1.0, change)
        if length <= tolerance:
            break
        if not evaluate(field, trial):
            return first, math.inf, math.inf
    return first, length, contraction


@kernel
def land(field: Field, scratch: Scratch, direction: np.ndarray, normal: np.ndarray) -> float:
    """Newton's method (6) puts the trial point on the fiber, and gives the tangent there.

    Returns the sign from `linearise`, or 0 on failure.
    """
    size, landed = 1.0 + norm(scratch.trial), False
    for _ in range(_NEWTON_STEPS):
        if expired(scratch.deadline) or not evaluate(field, scratch.trial):
            break
        sign = linearise(field, scratch, direction, normal)
        if landed or sign == 0.0:
            return sign
        landed = correct(field, scratch, direction, _PRECISION * size)[1] <= _NOISE * size
    return 0.0
