"""Ellipsoids in the space of a network's leading nodes that hold no solution.

Bounds by rows of W grow like the square root of the size. This one uses the 2-norm, and does not.
With a = sigma(u) and m = V a, a solution has (a + p)'(u - W a - b) = 0 for every p. Let

    a'W a <= c |a|^2 + sum s_k m_k^2 - |L'a|^2        for all a,

which is proved once. With |L'a|^2 >= 2 z'L'a - |z|^2, a solution has, for every p, z and centre o,

    sum s_k (m_k - o_k)^2 >= sum (u_i a_i - c a_i^2 + p_i u_i + q_i a_i) + sum s_k o_k^2 - p'b - z'z

where q = 2 L z - W'p - 2 V'(s o) - b. Each term of the middle sum depends on one neuron, and is
bounded along the graph of sigma. The choice of p, z and o is never trusted.
"""

from typing import NamedTuple

import numpy as np

from rootfence.contract.curve import Curve, Graph
from rootfence.contract.recurrence import Recurrence
from rootfence.interval.matrices import Ball, sum_above

_MARGIN = 0.002  # relative to the top of the spectrum; keeps the factorisation from failing


class Energy(NamedTuple):
    """The proved bound on a'W a."""

    bulk: float  # c
    stiffness: np.ndarray  # s, positive
    factor: np.ndarray  # L


class Multipliers(NamedTuple):
    """Each has a row for each box."""

    p: np.ndarray
    z: np.ndarray
    centre: np.ndarray


def bound_energy(recurrence: Recurrence) -> Energy | None:
    """Succeeds if the directions are the top eigenvectors of the symmetric part of W.

    What the factor misses is a symmetric matrix, so its largest row sum bounds its 2-norm.
    """
    weights, directions = recurrence.weights, recurrence.directions
    symmetric = (weights + weights.T) * Ball(0.5)
    size, count = len(weights.mid), len(directions.mid)
    if count >= size or not np.isfinite(symmetric.mid).all():
        return None
    values = np.linalg.eigvalsh(symmetric.mid)
    margin = _MARGIN * abs(values[-1])
    bulk = values[-count - 1] + margin
    stiffness = ((directions.mid @ symmetric.mid) * directions.mid).sum(axis=1) - bulk + 2 * margin
    rest = Ball(bulk * np.eye(size)) - symmetric + (directions.T * Ball(stiffness)) @ directions
    try:
        factor = np.linalg.cholesky(rest.mid)
    except np.linalg.LinAlgError:
        return None
    missed = sum_above((rest - Ball(factor) @ Ball(factor.T)).magnitude()).max()
    bulk = float((Ball(bulk) + Ball(missed)).bounds()[1])
    return Energy(bulk, stiffness, factor) if bulk < np.inf and (stiffness > 0).all() else None


class Ellipsoids:
    def __init__(self, recurrence: Recurrence, graph: Graph, energy: Energy) -> None:
        self._offset, self._stiffness = recurrence.offset, Ball(energy.stiffness)
        self._curve = Curve(graph, energy.bulk)
        self._factor, self._recurrence = Ball(energy.factor.T), recurrence

    def contract(
        self, guess: Multipliers, leading: np.ndarray, unknowns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Narrow these ranges, (boxes, nodes, 2), in place. No solution is lost.

        Returns which boxes may hold a solution, and the slack of each: by how much the left side
        of the inequality can exceed the least value of its right side.
        """
        p, z, centre = map(Ball, guess)
        pull = self._stiffness * centre
        half = z @ self._factor - pull @ self._recurrence.directions
        q = half + half - p @ self._recurrence.weights - self._offset
        constant = (pull * centre).sum() - (p * self._offset + z * z).sum()
        reach = Ball((Ball(leading) - centre[..., None]).magnitude().max(axis=2))
        farthest = self._stiffness * reach * reach
        budget = farthest.sum() - constant
        least, error = np.empty((2, *guess.p.shape))
        for box in range(len(leading)):
            floors, error[box] = self._curve.floors(guess.p[box], q[box])
            least[box] = floors.min(axis=1)
        slack = (budget - Ball(least, error).sum()).bounds()[1]
        for box in np.flatnonzero((slack >= 0) & (slack < np.inf)).tolist():
            # No neuron's term can exceed its least value by more than the slack.
            floors, _ = self._curve.floors(guess.p[box], q[box])
            ceiling = np.nextafter(least[box] + slack[box], np.inf)
            self._narrow_unknowns(floors <= ceiling[:, None], unknowns[box])
        self._narrow_leading(centre, farthest - Ball(slack[:, None]), leading)
        ordered = [(part[..., 0] <= part[..., 1]).all(axis=1) for part in (leading, unknowns)]
        return (slack >= 0) & ordered[0] & ordered[1], slack

    def _narrow_unknowns(self, possible: np.ndarray, ranges: np.ndarray) -> None:
        """Keep the cells next to a possible knot."""
        knots = self._curve.knots
        first, from_end = possible.argmax(axis=1), possible[:, ::-1].argmax(axis=1)
        ranges[:, 0] = np.maximum(ranges[:, 0], knots[np.maximum(first - 1, 0)])
        ranges[:, 1] = np.minimum(ranges[:, 1], knots[::-1][np.maximum(from_end - 1, 0)])

    def _narrow_leading(self, centre: Ball, needed: Ball, ranges: np.ndarray) -> None:
        """A solution has s_k (m_k - o_k)^2 >= needed_k, which leaves a gap around the centre."""
        square = np.maximum((needed / self._stiffness).bounds()[0], 0.0)
        gap = Ball(np.nextafter(np.sqrt(square), 0.0))
        start, end = (centre - gap).bounds()[1], (centre + gap).bounds()[0]
        lower, upper = ranges[..., 0], ranges[..., 1]
        lower[...] = np.where((start < lower) & (lower < end), end, lower)
        upper[...] = np.where((start < upper) & (upper < end), start, upper)
