"""Levenberg-Marquardt descent of |f|. It seldom reaches a root of a chaotic network, but it ends at
a slow point whose fiber starts at a small alpha, and such a fiber soon does."""

import numpy as np

from rootfence.compiled.machine import clock
from rootfence.fibers.field import Field, differentiate, evaluate, values_at
from rootfence.fibers.newton import Scratch

_STEPS = 20
_FACTORISATIONS_A_STEP = 4  # the product J'J costs three
_LEAST_DAMPING = 1e-12  # of the trace of J'J, so that the matrix stays regular in floats


def descend(field: Field, scratch: Scratch, point: np.ndarray) -> np.ndarray:
    size, damping = field.unknowns, 1.0
    for _ in range(_STEPS):
        if clock() >= scratch.deadline[0] or not evaluate(field, point):
            break
        differentiate(field, scratch.factors)
        residual, jacobian = field.value[field.equations], scratch.factors[:size, :size]
        normal = jacobian.T @ jacobian
        normal[np.diag_indices(size)] += max(damping, _LEAST_DAMPING * normal.trace())
        trial = point - np.linalg.solve(normal, residual @ jacobian)
        scratch.factorisations[0] += _FACTORISATIONS_A_STEP
        if np.linalg.norm(values_at(field, field.equations, trial[None])) < np.linalg.norm(
            residual
        ):
            point, damping = trial, damping / 4
        else:
            damping *= 5
    return point
