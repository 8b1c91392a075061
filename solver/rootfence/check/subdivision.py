"""A small search of its own, for a box on which one Newton test is not enough.

That happens next to a singularity and with very stiff weights, where the slopes vary too much even
over a reported box.
"""

import contextlib

import numpy as np
from flint import ctx

from rootfence.check.arithmetic import common, hull, middles
from rootfence.check.equations import Equations
from rootfence.check.inverses import NotRegularError
from rootfence.check.newton import Solution, newton_step

_MOST_WORK = 20_000  # boxes times unknowns
_MOST_UNKNOWNS = 64
_DEEPEST = 150
_BITS = 320
_NEWTON_STEPS = 8


def only_solution(equations: Equations, box: np.ndarray) -> Solution | None:
    """A solution such that the box holds no other, or None if the box is proved to hold none.

    Raises NotRegularError if neither can be proved.
    """
    try:
        return Solution(equations, box)
    except NotRegularError:
        if len(box) > _MOST_UNKNOWNS:
            raise
    with ctx.workprec(_BITS):
        return _searched(equations, box)


def _searched(equations: Equations, whole: np.ndarray) -> Solution | None:
    waiting, solution = [(whole, 0)], None
    for _ in range(_MOST_WORK // len(whole)):
        if not waiting:
            return solution
        uncut, depth = waiting.pop()
        if depth > _DEEPEST:
            break
        if (box := _contracted(equations, uncut)) is None:
            continue
        solution = solution or _solution_near(equations, box, whole)
        if solution is not None:
            with contextlib.suppress(NotRegularError):
                equations.prove_at_most_one(hull(box, solution.enclosure))
                continue
        waiting += [(half, depth + 1) for half in _halves(equations, box)]
    raise NotRegularError


def _contracted(equations: Equations, box: np.ndarray) -> np.ndarray | None:
    """A box with the same solutions, or None if there are none."""
    if any(abs(value) > 0 for value in equations.residual(box)):
        return None
    if (narrower := common(box, equations.image(box))) is None:
        return None
    point = middles(narrower)
    try:
        step = equations.inverse(narrower).solve(equations.residual(point))
    except NotRegularError:
        return narrower
    return common(narrower, point - step)


def _solution_near(equations: Equations, box: np.ndarray, whole: np.ndarray) -> Solution | None:
    for point in equations.guesses(box):
        with contextlib.suppress(NotRegularError):
            for _ in range(_NEWTON_STEPS):
                point = newton_step(equations, point)
            solution = Solution(equations, point)
            if common(whole, solution.enclosure) is not None:
                return solution
    return None


def _halves(equations: Equations, box: np.ndarray) -> list[np.ndarray]:
    """Cut the side with the greatest share, over all equations, in how much they may change."""
    steepest = np.fmin([float(x.abs_upper()) for x in equations.jacobian(box).flat], 1e100)
    radii = np.array([float(x.rad()) for x in box])
    if not 0 < radii.max() < 1e200:
        raise NotRegularError
    changes = steepest.reshape(-1, len(box)) * radii
    side = np.argmax((changes / changes.sum(axis=1, keepdims=True, initial=1e-300)).sum(axis=0))
    halves = [box.copy(), box.copy()]
    for half, end in zip(halves, (box[side].lower(), box[side].upper()), strict=True):
        half[side] = end.union(box[side].mid())
    return halves
