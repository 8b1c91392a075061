"""Search the solution set for weights that make patterns stable. Nothing here is trusted."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from rootfence.networks.design import exact
from rootfence.networks.design.solutions import Solutions

_SQUARINGS = (2, 4, 7)
_ITERATIONS = 150
_COMFORTABLE = 0.95  # a growth rate at which the search stops
_EULER_STEP = 0.2  # if this step of the flow is stable, so is the flow
_PENALTY = 100.0


def candidates(
    solutions: Solutions, start: np.ndarray, slopes: np.ndarray, continuous: bool
) -> Iterator[np.ndarray]:
    """Ever better weights W for the Jacobians diag(s) W, one for each row s of `slopes`.

    The norm of a power of a matrix is a smooth upper bound of its spectral radius, and tightens
    as the power grows.
    """
    project, penalty = _projector(solutions), _penalty(solutions, start)
    step, size = _EULER_STEP if continuous else 1.0, solutions.size
    gains = step * slopes[:, :, None]

    def cost(flat: np.ndarray, squarings: int) -> tuple[float, np.ndarray]:
        weights = start + project(flat.reshape(size, size))
        growth, gradient = _growth((1 - step) * np.eye(size) + gains * weights, squarings)
        excess, push = penalty(weights)
        return growth + excess, project((gains * gradient).sum(axis=0) + push).ravel()

    def stop_early(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun < step * np.log(_COMFORTABLE):
            raise StopIteration

    # A nudge, since the least weights are often a saddle point by symmetry.
    offset = 1e-3 * abs(start).mean() * np.random.default_rng(0).normal(size=size * size)
    for squarings in _SQUARINGS:
        offset = minimize(
            cost,
            offset,
            (squarings,),
            "L-BFGS-B",
            jac=True,
            callback=stop_early,
            options={"maxfun": _ITERATIONS},
        ).x
        if np.isfinite(offset).all():
            weights = start + project(offset.reshape(size, size))
            yield (weights + weights.T) / 2 if solutions.shape.symmetric else weights


def _growth(jacobians: np.ndarray, squarings: int) -> tuple[float, np.ndarray]:
    """The logarithm of the Frobenius norm of all the powers together, a step; and its gradient."""
    powers, logarithm, power = [], 0.0, jacobians
    for level in range(squarings + 1):
        scale = float(np.linalg.norm(power)) + 1e-150
        logarithm += np.log(scale) / 2**level
        powers.append((power / scale, scale))
        if level < squarings:
            power = powers[-1][0] @ powers[-1][0]
    last, scale = powers.pop()
    gradient = last / (scale * 2**squarings)
    for power, scale in reversed(powers):
        gradient = (gradient @ power.mT + power.mT @ gradient) / scale
    return logarithm, gradient


def _projector(solutions: Solutions) -> Callable[[np.ndarray], np.ndarray]:
    """Onto the directions within the solution set, as in `linear` but in floats."""
    spans = [np.linalg.qr(exact.floats(group.rows).T).Q for group in solutions.groups]
    identity = np.eye(solutions.size)
    if solutions.shape.symmetric:
        free, own = identity - spans[0] @ spans[0].T, solutions.groups[0].adjustable
        inverse = np.linalg.pinv(free[np.ix_(own, own)] ** 2)

        def symmetric(change: np.ndarray) -> np.ndarray:
            change = free @ (change + change.T) @ free / 2
            return change - free[:, own] * (inverse @ change[own, own]) @ free[own]

        return symmetric
    clearing = np.zeros_like(identity)
    for group, span in zip(solutions.groups, spans, strict=True):
        rows = identity[group.adjustable] - span[group.adjustable] @ span.T
        clearing[group.adjustable] = rows / (np.sum(rows**2, axis=1, keepdims=True) + 1e-30)

    def by_rows(change: np.ndarray) -> np.ndarray:
        change = change.copy()
        for group, span in zip(solutions.groups, spans, strict=True):
            change[group.neurons] -= change[group.neurons] @ span @ span.T
        return change - change.diagonal()[:, None] * clearing

    return by_rows


def _penalty(
    solutions: Solutions, start: np.ndarray
) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The cost of using over half the room that `start` has in an inequality, and its gradient."""
    states = exact.floats(solutions.targets.patterns)
    anchors, held = solutions.anchored(states, exact.floats(solutions.targets.enclosures()))

    def currents(weights: np.ndarray) -> np.ndarray:
        return states @ weights.T + held - (anchors * weights).sum(axis=1)

    bound = solutions.shape.bound or np.inf
    room = min(bound - abs(start).max(), 0.1 * bound, 1e30) / 2
    quiet = np.where(solutions.capped, np.minimum(currents(start), -1e-9) / 2, np.inf)

    def penalty(weights: np.ndarray) -> tuple[float, np.ndarray]:
        large = np.maximum(abs(weights) - bound + room, 0) / room
        loud = np.maximum(currents(weights) - quiet, 0) / abs(quiet)
        pull = loud / abs(quiet)
        gradient = (
            np.sign(weights) * large / room + pull.T @ states - pull.sum(0)[:, None] * anchors
        )
        return _PENALTY * (np.sum(large**2) + np.sum(loud**2)), 2 * _PENALTY * gradient

    return penalty
