"""Newton's method for f = 0 from rough starts."""

import math
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import aligned_zeros, padded
from rootfence.compiled.machine import expired, now
from rootfence.compiled.reference import reference
from rootfence.fibers.field import Field, differentiate, evaluate
from rootfence.fibers.linear import clear, factorise, norm, scale, shift, solve

_REUSE_BELOW = 0.25  # factors are kept while each step shrinks the residual this much
_CONVERGED = 1e-7
_ROUNDING = 2.0**-52
_HALVINGS = 4


class Scratch(NamedTuple):
    """Each vector has room for the unknowns and alpha."""

    factors: np.ndarray
    swaps: np.ndarray
    change: np.ndarray
    trial: np.ndarray
    trial_tangent: np.ndarray
    guess: np.ndarray
    factorisations: np.ndarray  # one counter: the measure of work
    deadline: np.ndarray  # no factorisation starts after it, since a large one takes long


def scratch_for(unknowns: int) -> Scratch:
    size, width = unknowns + 1, padded(unknowns + 1)
    change, trial, trial_tangent, guess = aligned_zeros((4, width))
    swaps, counter = np.zeros(size, np.int64), np.zeros(1, np.int64)
    return Scratch(
        aligned_zeros((size, width)),
        swaps,
        change,
        trial,
        trial_tangent,
        guess,
        counter,
        np.full(1, np.inf),
    )


@inlined
def read_residual(field: Field, out: np.ndarray) -> None:
    """f at the point last evaluated."""
    clear(out)
    for index, node in enumerate(field.equations):
        out[index] = field.value[node]


@kernel
def _residual_norm(field: Field, point: np.ndarray, residual: np.ndarray) -> float:
    if not evaluate(field, point):
        return math.inf
    read_residual(field, residual)
    return norm(residual)


@kernel
def converge(field: Field, scratch: Scratch, point: np.ndarray, patience: int) -> bool:
    """Move `point` to a root, to machine precision, with at most `patience` factorisations.

    Steps are damped, but the last halving is taken even if the residual grows: that is the way out
    of the local minima of |f|, the slow points, where descent methods end.
    """
    change, trial, size = scratch.change, scratch.trial, field.unknowns
    point[size] = 0.0
    residual, reuse = _residual_norm(field, point, change), False
    while 0.0 < residual < math.inf:
        if not reuse:
            if patience == 0 or expired(scratch.deadline):
                return False
            patience -= 1
            scratch.factorisations[0] += 1
            differentiate(field, scratch.factors)
            if factorise(scratch.factors, scratch.swaps, size, True) == 0.0:
                return False
        solve(scratch.factors, scratch.swaps, size, change)
        relative = norm(change) / (1.0 + norm(point))
        scale(trial, -1.0, change)
        shift(point, point, 1.0, trial)
        before, residual = residual, _residual_norm(field, point, change)
        if relative < _ROUNDING or (relative < _CONVERGED and residual > 0.5 * before):
            return residual < math.inf
        for _ in range(_HALVINGS):
            if residual < before:
                break
            scale(trial, 0.5, trial)
            shift(point, point, -1.0, trial)
            residual = _residual_norm(field, point, change)
        reuse = residual < _REUSE_BELOW * before
    return residual == 0.0


@kernel
def converge_rows(
    field: Field,
    scratch: Scratch,
    points: np.ndarray,
    converged: np.ndarray,
    patience: int,
    pause_at: float,
) -> int:
    """`converge` each row until the time is up, but at least one. Returns how many were tried."""
    for row in range(len(points)):
        converged[row] = converge(reference(field), reference(scratch), points[row], patience)
        if now() >= pause_at:
            return row + 1
    return len(points)
