"""The hyperbolic functions and their inverses, with the conventions of `exponential`."""

import math

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import bits_to_float, float_to_bits, fma
from rootfence.interval.approximation import (
    BEYOND_FLOATS,
    CUBE_NEGLIGIBLE,
    just_above,
    just_below,
    signed,
    widened,
)
from rootfence.interval.arithmetic import (
    EMPTY,
    Interval,
    magnitude,
    mignitude,
    mul,
    scale,
)
from rootfence.interval.exponential import (
    LN2,
    exp_at,
    float_exp,
    float_expm1,
    float_log,
    float_log1p,
)
from rootfence.interval.rounding import INF, UNIT_ROUNDOFF

# From here on, asinh(x) and acosh(x) are within u / 500 of log(2 x).
_LOGARITHMIC = 2.0**28


@kernel
def _half_exp(x: float) -> Interval:
    """sinh and cosh above 700, within 9 u. exp(-x) is far below the room that `widened` leaves."""
    root = exp_at(0.5 * x)
    return mul(scale(0.5, root), root)


@kernel
def _log_of_twice(x: float) -> Interval:
    """Within 2.9 u for the logarithm, u for the sum and 0.1 u for the rest."""
    return BEYOND_FLOATS if x == INF else widened(float_log(x) + LN2, 4.0)


@kernel
def sinh_at(x: float) -> Interval:
    """(m + m / (1 + m)) / 2 with m = expm1(|x|), within 6.3 u.

    m costs 4.2 u, the two roundings of the smaller term u together, and the sum u.
    """
    size = abs(x)
    if size < CUBE_NEGLIGIBLE:
        return signed(just_above(size), x)
    if size > 700.0:
        return signed(_half_exp(size), x)
    m = float_expm1(size)
    return signed(widened(0.5 * (m + m / (1.0 + m)), 6.3), x)


@kernel
def cosh_at(x: float) -> Interval:
    """(e + 1 / e) / 2 with e = exp(|x|), within 1.95 u + 0.5 u + u."""
    if abs(x) > 700.0:
        return _half_exp(abs(x))
    e = float_exp(abs(x))
    bounds = widened(0.5 * (e + 1.0 / e), 3.5)
    return Interval(max(1.0, bounds.lo), 1.0 if x == 0.0 else bounds.hi)


@kernel
def tanh_at(x: float) -> Interval:
    """Within 5.3 u; above 0.55 it is the distance to 1 that is within 4 u.

    Near zero it is -m / (2 + m) with m = expm1(-2 |x|): the error of m, times the condition number
    2 / (2 + m), is at most 3.3 u, and two roundings follow. Further out it is 1 - 2 e / (1 + e)
    with e = exp(-2 |x|), as in `logistic_at`.
    """
    size = abs(x)
    if size < CUBE_NEGLIGIBLE:
        bounds = just_below(size)
    elif size < 20.0:
        # Weights of 0 and 1 choose between the cases: a branch here would be a coin toss.
        far = np.floor(min(size * (1 / 0.55), 1.0))
        near, m, e = 1.0 - far, float_expm1(-2.0 * size), float_exp(-2.0 * size)
        ratio = (near * -m + far * (-2.0 * e)) / (near * (2.0 + m) + far * (1.0 + e))
        part = widened(ratio, 4.0 + 1.3 * near)
        lo, hi = far + part.lo, far + part.hi
        # The sums are positive and their rounding errors are exact; a sign bit says when to step.
        bounds = Interval(
            bits_to_float(float_to_bits(lo) + (float_to_bits(part.lo - (lo - far)) >> 63)),
            bits_to_float(float_to_bits(hi) - (float_to_bits((hi - far) - part.hi) >> 63)),
        )
    else:
        bounds = Interval(1.0 if size == INF else 1.0 - UNIT_ROUNDOFF, 1.0)
    return signed(bounds, x)


@kernel
def asinh_at(x: float) -> Interval:
    """log1p(|x| + x^2 / (1 + sqrt(1 + x^2))), within 2.8 u for the argument and 2.9 u for log1p."""
    size = abs(x)
    if size < CUBE_NEGLIGIBLE:
        return signed(just_below(size), x)
    if size > _LOGARITHMIC:
        return signed(_log_of_twice(size), x)
    ratio = size / (1.0 + math.sqrt(fma(size, size, 1.0)))
    return signed(widened(float_log1p(fma(size, ratio, size)), 5.7), x)


@kernel
def acosh_at(x: float) -> Interval:
    """log1p(t + sqrt(t^2 + 2 t)) with t = x - 1, which is exact; within 2.5 u + 2.9 u."""
    if x > _LOGARITHMIC:
        return _log_of_twice(x)
    t = max(x - 1.0, 0.0)
    return widened(float_log1p(t + math.sqrt(fma(t, t, 2.0 * t))), 5.5)


@kernel
def atanh_at(x: float) -> Interval:
    """log1p(2 |x| / (1 - |x|)) / 2, within 2 u + 2.9 u."""
    size = abs(x)
    if size < CUBE_NEGLIGIBLE:
        return signed(just_above(size), x)
    if size >= 1.0:
        return signed(BEYOND_FLOATS, x)
    return signed(widened(0.5 * float_log1p(2.0 * size / (1.0 - size)), 5.0), x)


@kernel
def sinh(a: Interval) -> Interval:
    return Interval(sinh_at(a.lo).lo, sinh_at(a.hi).hi)


@kernel
def cosh(a: Interval) -> Interval:
    return Interval(cosh_at(mignitude(a)).lo, cosh_at(magnitude(a)).hi)


@kernel
def tanh(a: Interval) -> Interval:
    return Interval(tanh_at(a.lo).lo, tanh_at(a.hi).hi)


@kernel
def asinh(a: Interval) -> Interval:
    return Interval(asinh_at(a.lo).lo, asinh_at(a.hi).hi)


@kernel
def acosh(a: Interval) -> Interval:
    return EMPTY if a.hi < 1.0 else Interval(acosh_at(a.lo).lo, acosh_at(a.hi).hi)


@kernel
def atanh(a: Interval) -> Interval:
    if a.hi <= -1.0 or a.lo >= 1.0:
        return EMPTY
    return Interval(atanh_at(a.lo).lo, atanh_at(a.hi).hi)
