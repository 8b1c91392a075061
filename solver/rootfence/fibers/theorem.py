"""The guaranteed step of Katz and Reggia's Theorem 1, for f(v) = tanh(W v + b) - v.

Equation numbers are those of their report CS-TR-5051. With S = diag(tanh'(W v + b)), M = W^-1 and
the tangent z, lambda is the least singular value of A = [[S - M, -c], [z_v' M, z_alpha]].
"""

import math
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import DOUBLES, aligned_zeros, load, multiply_add, padded, store
from rootfence.fibers.linear import dot, factorise, norm, scale, solve
from rootfence.interval.rounding import UNIT_ROUNDOFF

EPSILONS = 16
_PEAK_CURVATURE = math.sqrt(16 / 27)  # of |tanh''| ...
_PEAK_SPREAD = 2 + math.sqrt(3)  # ... at the u whose exp(2 |u|) is this
_SATURATED = 100.0
_FIRST_TRY = 0.95
_NEXT_TRY = 0.7


class Theorem(NamedTuple):
    """Matrices are padded with zeros to the size of A. With no neurons, there is no theorem."""

    weights: np.ndarray
    bias: np.ndarray
    inverse: np.ndarray
    inverse_transposed: np.ndarray
    inverse_gram: np.ndarray  # M' M
    probe: np.ndarray  # near the least singular vector of the last A
    slope: np.ndarray  # the diagonal of S
    spread: np.ndarray  # exp(2 |W v + b|)
    last_row: np.ndarray  # of A
    gram: np.ndarray  # A' A
    factors: np.ndarray
    swaps: np.ndarray


def theorem_for(weights: np.ndarray, bias: np.ndarray) -> Theorem:
    size, width = len(bias), padded(len(bias) + 1)
    inverse = np.linalg.inv(weights)
    matrices = aligned_zeros((6, size + 1, width))
    matrices[:4, :size, :size] = weights, inverse, inverse.T, inverse.T @ inverse
    weights, inverse, transposed, inverse_gram, gram, factors = matrices
    probe, slope, spread, last_row = aligned_zeros((4, width))
    probe[: size + 1] = (size + 1) ** -0.5
    return Theorem(
        weights,
        bias.copy(),
        inverse,
        transposed,
        inverse_gram,
        probe,
        slope,
        spread,
        last_row,
        gram,
        factors,
        np.zeros(size + 1, np.int64),
    )


def last_alpha(weights: np.ndarray, bias: np.ndarray, direction: np.ndarray) -> float:
    """Past this |alpha| every unit on the fiber is saturated, and alpha never turns back."""
    knee = math.atanh(math.sqrt(1 - min(1, 1 / np.linalg.norm(weights, 2))))
    with np.errstate(divide="ignore"):
        reach = (knee + np.abs(weights).sum(axis=1) + np.abs(bias)) / np.abs(weights @ direction)
    return float(reach.max())


def could_be_fixed(weights: np.ndarray, bias: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The forward-error test (53), with the bias as one more term of each sum.

    Its factor 5 is empirical, so it filters candidates and proves nothing.
    """
    rates = np.tanh(points @ weights.T + bias)
    point_error, rate_error = np.spacing(np.abs(points)), np.spacing(np.abs(rates))
    sum_error = np.spacing(np.abs(points) @ np.abs(weights).T + np.abs(bias))
    error = point_error @ np.abs(weights).T + (len(bias) + bias.any()) * sum_error
    error += 5 * rate_error + point_error + np.maximum(rate_error, point_error)
    return (np.abs(rates - points) <= error).all(axis=1)


@kernel
def guaranteed_step(
    theorem: Theorem, point: np.ndarray, tangent: np.ndarray, direction: np.ndarray
) -> tuple[float, float, float]:
    """theta (11, 12), with the epsilon and the lower bound on lambda that it rests on.

    All three are 0 where rounding hides whether A is regular.
    """
    size = len(theorem.bias)
    squared_speed = tangent[size] ** 2
    for i in range(size):
        current = abs(dot(theorem.weights[i], point) + theorem.bias[i])
        spread = theorem.spread[i] = math.exp(2.0 * min(current, _SATURATED))
        theorem.slope[i] = _slope(spread)
        squared_speed += dot(theorem.weights[i], tangent) ** 2
    _form_gram(theorem, tangent, direction)
    least = _least_singular_value(theorem)
    best = best_epsilon = 0.0
    for k in range(1, EPSILONS + 1 if least > 0.0 else 0):
        epsilon = least * k / (EPSILONS + 1)
        delta, mu = _neighbourhood(theorem, epsilon)
        length = 1.0 / (1.0 / delta + mu / (least - epsilon))
        if length > best:
            best, best_epsilon = length, epsilon
    return best / math.sqrt(squared_speed), best_epsilon, least


@inlined
def _slope(spread: float) -> float:
    """tanh'(u), from exp(2 u)."""
    return 4.0 * spread / (1.0 + spread) ** 2


@inlined
def _curvature(spread: float) -> float:
    """|tanh''(u)|, from exp(2 u)."""
    return 8.0 * spread * abs(spread - 1.0) / (1.0 + spread) ** 3


@inlined
def _spread_at(slope: float) -> float:
    """exp(2 |u|) at the u with this tanh'(u): equation 49."""
    return (1.0 + math.sqrt(1.0 - slope)) ** 2 / slope


@kernel
def _neighbourhood(theorem: Theorem, epsilon: float) -> tuple[float, float]:
    """The least delta_i (50), and mu (51). A distance d is held as exp(2 d), to spare logs."""
    least_ratio, curvature = math.inf, 0.0
    for i in range(len(theorem.bias)):
        slope, spread, ratio = theorem.slope[i], theorem.spread[i], math.inf
        if slope > epsilon:
            ratio = _spread_at(slope - epsilon) / spread
        if slope + epsilon <= 1.0:
            ratio = min(ratio, spread / _spread_at(slope + epsilon))
        least_ratio = min(least_ratio, ratio)
        if curvature < _PEAK_CURVATURE:
            # An interval around |u| that holds the negative peak holds the positive one too.
            near, far = spread / ratio, spread * ratio
            if near <= _PEAK_SPREAD <= far:
                curvature = _PEAK_CURVATURE
            else:
                curvature = max(curvature, _curvature(near if near > _PEAK_SPREAD else far))
    return 0.5 * math.log(least_ratio), 0.5 * curvature


@kernel
def _form_gram(theorem: Theorem, tangent: np.ndarray, direction: np.ndarray) -> None:
    """A' A in n^2 operations, since only S and the border of A change."""
    size, gram, slope, last_row = len(theorem.bias), theorem.gram, theorem.slope, theorem.last_row
    for i in range(size):
        last_row[i] = dot(theorem.inverse_transposed[i], tangent)
    last_row[size] = tangent[size]
    for i in range(size):
        for j in range(0, len(slope), DOUBLES):
            entries = load(theorem.inverse_gram, (i, j)) + last_row[i] * load(last_row, j)
            entries = multiply_add(-slope[i], load(theorem.inverse, (i, j)), entries)
            column = load(theorem.inverse_transposed, (i, j))
            store(gram, (i, j), multiply_add(-load(slope, j), column, entries))
        gram[i, i] += slope[i] ** 2
        gram[i, size] += dot(theorem.inverse_transposed[i], direction) - slope[i] * direction[i]
        gram[size, i] = gram[i, size]
    gram[size, size] = dot(direction, direction) + last_row[size] ** 2


@kernel
def _least_singular_value(theorem: Theorem) -> float:
    """A lower bound: a number whose square leaves A' A positive definite when it is subtracted.

    Inverse iteration approaches lambda from above, so it only suggests what to try.
    """
    size, gram, probe = len(theorem.bias) + 1, theorem.gram, theorem.probe
    quotient = magnitude = 0.0
    for i in range(size):
        quotient += probe[i] * dot(gram[i], probe)
        magnitude += gram[i, i] + theorem.inverse_gram[i, i]
    rounding = size * UNIT_ROUNDOFF * magnitude
    tried = _FIRST_TRY**2 * max(quotient, 4.0 * rounding)
    while rounding < tried < math.inf:
        for i in range(size):
            scale(theorem.factors[i], 1.0, gram[i])
            theorem.factors[i, i] -= tried
        if factorise(theorem.factors, theorem.swaps, size, False) > 0.0:
            solve(theorem.factors, theorem.swaps, size, probe)
            scale(probe, 1.0 / norm(probe), probe)
            return math.sqrt(tried - rounding)
        tried *= _NEXT_TRY**2
    return 0.0
