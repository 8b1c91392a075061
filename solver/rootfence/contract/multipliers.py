"""Guess the multipliers that give `rootfence.contract.ellipsoid` its largest ellipsoids.

They are a saddle point of (a + p)'(u - W a - b) + sum s_k (m_k - o_k)^2: least in u, greatest in p.
A step towards it costs two products with W, and many boxes take it together. Nothing is trusted.
"""

import numpy as np

from rootfence.contract.curve import Graph
from rootfence.contract.ellipsoid import Energy, Multipliers
from rootfence.contract.recurrence import Recurrence

_USUAL_GAIN = 2.6  # beyond it the steps are shorter, and there are more of them
_STEPS = 60
_DESCENT = 0.4
_ASCENT = 0.3
_PENALTY = 3.0  # on leaving the box, relative to the stiffness
_LONGEST_STEP = 0.5
_SAMPLES = 4096
_FLATTEST = 1e-9
_LEAST_CURVATURE = 1e-3


class Guesser:
    def __init__(self, recurrence: Recurrence, graph: Graph, energy: Energy, gain: float) -> None:
        """The gain is the 2-norm of W times the greatest slope."""
        self._weights = np.ascontiguousarray(recurrence.weights.mid)
        self._offset, self._directions = recurrence.offset.mid, recurrence.directions.mid
        self._energy, self._span = energy, recurrence.span
        grid, self._spacing = np.linspace(*recurrence.span, _SAMPLES, retstep=True)
        middles = (graph.knots[1:] + graph.knots[:-1]) / 2
        self._value = np.interp(grid, graph.knots, graph.at_knots.mid)
        self._slope = np.interp(grid, middles, graph.slope.mid) + _FLATTEST
        self._pace = _USUAL_GAIN / max(gain, _USUAL_GAIN)
        self._bend = np.interp(grid, middles, graph.bend.mid) / self._slope

    def guess(self, leading: np.ndarray) -> Multipliers:
        """For the ranges of the leading nodes, (boxes, nodes, 2)."""
        weights, directions, stiffness = self._weights, self._directions, self._energy.stiffness
        lower, upper = leading[..., 0], leading[..., 1]
        middle, shift = (lower + upper) / 2, np.zeros(lower.shape)
        u = (middle @ (directions @ weights.T) + self._offset).clip(*self._span)
        a, slope, bend = self._activation(u)
        p = -a
        for _ in range(round(_STEPS / self._pace)):
            residual, m = u - a @ weights.T - self._offset, a @ directions.T
            curvature = np.maximum(2 * slope - (a + p) * bend, 0.0) + _LEAST_CURVATURE
            # Beyond the range of -sigma, a neuron's term would be least at an end of the span.
            p = (p + self._pace * _ASCENT * curvature * residual).clip(
                -self._value[-1], -self._value[0]
            )
            # The centre moves off the middle until m is inside the box.
            shift = m + shift - (m + shift).clip(lower, upper)
            pull = stiffness * (2 * (m - middle) + _PENALTY * shift)
            excess = a + p
            gradient = excess + slope * (residual - excess @ weights + pull @ directions)
            curvature = np.maximum(2 * slope - excess * bend + _LEAST_CURVATURE, slope)
            step = (self._pace * _DESCENT * gradient / curvature).clip(
                -_LONGEST_STEP, _LONGEST_STEP
            )
            u = (u - step).clip(*self._span)
            a, slope, bend = self._activation(u)
        return Multipliers(p, a @ self._energy.factor, middle - _PENALTY / 2 * shift)

    def _activation(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sigma, its slope, and its second derivative over its slope."""
        position = (u - self._span.lo) / self._spacing
        sample = (position + 0.5).astype(np.intp)
        value, slope, bend = (
            table.take(sample, mode="clip") for table in (self._value, self._slope, self._bend)
        )
        beyond = (position - sample) * self._spacing
        return value + slope * beyond, slope + slope * bend * beyond, bend
