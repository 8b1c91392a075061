"""exp, log and their relatives.

`f_at(x)` encloses f at a float of its domain, or its limit at an end of the domain. `f(a)` encloses
the image of the part of `a` where f is defined. See `approximation` for how errors are counted.
"""

import math

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.machine import bits_to_float, float_to_bits, fma
from rootfence.interval.approximation import (
    BEYOND_FLOATS,
    just_above,
    just_below,
    polynomial,
    series,
    widened,
)
from rootfence.interval.arithmetic import EMPTY, Interval, add, neg, point, scale, sub
from rootfence.interval.rounding import INF, SMALLEST, UNIT_ROUNDOFF, sum_error

# Their sum is within 6e-34 of log 2.
LN2, _LN2_REST = 0.6931471805599453, 2.3190468138462996e-17
_EXPM1_SERIES = series(1 / math.factorial(n) for n in range(2, 14))
_ATANH_SERIES = series(2 / n for n in range(3, 23, 2))
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
# Below this, x + c x^2 with |c| <= 1 lies between the floats next to x.
_SQUARE_NEGLIGIBLE = 2.0**-54
# From here on exp(-x) is below u / 25.
_SATURATED = 40.0


@inlined
def _power_of_two(exponent: int) -> float:
    return bits_to_float((exponent + 1023) << 52)


@inlined
def _split_exp(x: float) -> tuple[int, float]:
    """k and p with exp(x) = 2^k (1 + p), for |x| <= 750.

    p = expm1(r) with r = x - k log 2 and |r| < 0.3466. The first fma is exact, as its result is a
    multiple of 2^-54 below 1/2; the second costs r at most u / 4 absolutely, and nothing if k = 0.
    In r + r^2 Q(r) the second term is at most 0.184 |p| and is off by 2.3 u, truncation costs
    0.14 u and the last rounding u. So p is within 1.6 u of expm1(r), and the absolute error of p is
    at most 0.92 u (1 + p).
    """
    k = np.floor(fma(x, 1.0 / LN2, 0.5))
    r = fma(-k, _LN2_REST, fma(-k, LN2, x))
    return int(k), fma(r * r, polynomial(_EXPM1_SERIES, r), r)


@inlined
def float_exp(x: float) -> float:
    """exp(x) within 1.95 u, for |x| <= 700."""
    k, p = _split_exp(x)
    return (1.0 + p) * _power_of_two(k)


@inlined
def float_expm1(x: float) -> float:
    """expm1(x) for |x| <= 700: within 1.6 u if |x| < 0.34, 2.8 u if x < 0, and 4.2 u otherwise.

    The error of p counts (1 + p) 2^k / |expm1(x)| times, which is most at k = -1 and at k = 1.
    """
    k, p = _split_exp(x)
    power = _power_of_two(k)
    return fma(power, p, power - 1.0)


@inlined
def _join_log(k: float, f: float, rest: float) -> float:
    """k log 2 + log1p(f) + rest, for sqrt(1/2) <= 1 + f <= sqrt(2) and |rest| <= u.

    With s = f / (2 + f), log1p(f) = 2 atanh(s) = f - s (f - R), where R = 2 (s^2 / 3 + ...). The
    product is at most 0.196 |log1p(f)| and is off by 2 u for s, 1.5 u for f - R and u for its own
    rounding; truncation costs 0.01 u. Adding f makes 1.9 u, and adding k log 2 makes 2.9 u.
    """
    s = f / (2.0 + f)
    gap = fma(-s * s, polynomial(_ATANH_SERIES, s * s), f)
    return fma(k, LN2, f + fma(-s, gap, fma(k, _LN2_REST, rest)))


@inlined
def _split_log(x: float) -> tuple[float, float]:
    """k and f with x = 2^k (1 + f) exactly, as `_join_log` takes them; x is positive and finite."""
    shift = 64 if x < 2.0**-1000 else 0
    bits = float_to_bits(x * _power_of_two(shift))
    k = (bits - _SQRT_HALF_BITS) >> 52
    return float(k - shift), bits_to_float(bits - (k << 52)) - 1.0


@kernel
def float_log(x: float) -> float:
    """log(x) within 2.9 u, for positive finite x."""
    k, f = _split_log(x)
    return _join_log(k, f, 0.0)


@kernel
def float_log1p(x: float) -> float:
    """log1p(x) within 2.9 u, for finite x > -1. What rounding takes from 1 + x is put back."""
    total = 1.0 + x
    k, f = _split_log(total)
    rest = sum_error(1.0, x, total) / total
    if abs(x) < 0.29:
        f, rest = x, 0.0
    return _join_log(k, f, rest)


@kernel
def exp_at(x: float) -> Interval:
    """Within 1.95 u. Near overflow and underflow, 2^k is applied in halves, rounding outward.

    Below -40 the bounds hold logistic(x) and softplus(x) too, which are within u / 25 of exp(x).
    """
    if abs(x) <= 700.0:
        return point(1.0) if x == 0.0 else widened(float_exp(x), 2.0)
    if x < -746.0:
        return Interval(0.0, 0.0 if x == -INF else SMALLEST)
    k, p = _split_exp(min(x, 710.0))
    half = widened((1.0 + p) * _power_of_two(k >> 1), 1.95)
    whole = scale(_power_of_two(k - (k >> 1)), half)
    return Interval(max(0.0, whole.lo), whole.hi)


@kernel
def expm1_at(x: float) -> Interval:
    """Within 4.2 u. Above 700, subtracting 1 from exp(x) moves it by less than one float."""
    if abs(x) < _SQUARE_NEGLIGIBLE:
        return just_above(x)
    if x > 700.0:
        return sub(exp_at(x), point(1.0))
    if x < -_SATURATED:
        return Interval(-1.0, -1.0 if x == -INF else UNIT_ROUNDOFF - 1.0)
    bounds = widened(float_expm1(x), 4.2 if x > 0.34 else 2.8)
    return Interval(max(-1.0, bounds.lo), bounds.hi)


@kernel
def log_at(x: float) -> Interval:
    """Within 2.9 u."""
    if 0.0 < x < INF:
        return widened(float_log(x), 2.9)
    return BEYOND_FLOATS if x > 0.0 else neg(BEYOND_FLOATS)


@kernel
def log1p_at(x: float) -> Interval:
    """Within 2.9 u."""
    if abs(x) < _SQUARE_NEGLIGIBLE:
        return just_below(x)
    return widened(float_log1p(x), 2.9) if -1.0 < x < INF else log_at(1.0 + x)


@kernel
def logistic_at(x: float) -> Interval:
    """1 / (1 + exp(-x)).

    Its distance to the nearer of 0 and 1 is e / (1 + e) with e = exp(-|x|), within 4 u: 1.95 u for
    e, at a condition number below 1, and two roundings.
    """
    if abs(x) > _SATURATED:
        return exp_at(x) if x < 0.0 else Interval(1.0 if x == INF else 1.0 - UNIT_ROUNDOFF, 1.0)
    if x == 0.0:
        return point(0.5)
    e = float_exp(-abs(x))
    distance = widened(e / (1.0 + e), 4.0)
    return distance if x < 0.0 else sub(point(1.0), distance)


@kernel
def logit_at(x: float) -> Interval:
    """log(x / (1 - x)) = +-log1p(|2 x - 1| / min(x, 1 - x)), within 5 u.

    The quotient takes two roundings, and log1p has a condition number below 1 there. For tiny x the
    value is within u / 50 of log(x).
    """
    if x < _SQUARE_NEGLIGIBLE:
        return widened(float_log(x), 3.0) if x > 0.0 else neg(BEYOND_FLOATS)
    if x >= 1.0:
        return BEYOND_FLOATS
    size = float_log1p(abs(2.0 * x - 1.0) / min(x, 1.0 - x))
    return widened(size if x >= 0.5 else -size, 5.0)


@kernel
def softplus_at(x: float) -> Interval:
    """log(1 + exp(x)) = max(x, 0) + log1p(exp(-|x|)), the last term within 1.95 u + 2.9 u."""
    if abs(x) > _SATURATED:
        return exp_at(x) if x < 0.0 else BEYOND_FLOATS if x == INF else just_above(x)
    return add(point(max(x, 0.0)), widened(float_log1p(float_exp(-abs(x))), 4.9))


@kernel
def softplus_inverse_at(x: float) -> Interval:
    """log(expm1(x)), within 10 u.

    Below 0.4 the value is under -0.7, which makes 4.2 u / 0.7 + 2.9 u. Above, it is
    log1p(2 expm1(d)) with d = x - log 2, so that nothing cancels at its zero: d costs at most
    2.3 u, expm1 4.2 u and log1p 2.9 u.
    """
    if x > _SATURATED:
        return just_below(x)
    if x <= 0.0:
        return neg(BEYOND_FLOATS)
    grown = float_expm1(x if x < 0.4 else (x - LN2) - _LN2_REST)
    return widened(float_log(grown) if x < 0.4 else float_log1p(2.0 * grown), 10.0)


@kernel
def exp(a: Interval) -> Interval:
    return Interval(exp_at(a.lo).lo, exp_at(a.hi).hi)


@kernel
def expm1(a: Interval) -> Interval:
    return Interval(expm1_at(a.lo).lo, expm1_at(a.hi).hi)


@kernel
def log(a: Interval) -> Interval:
    return EMPTY if a.hi <= 0.0 else Interval(log_at(a.lo).lo, log_at(a.hi).hi)


@kernel
def log1p(a: Interval) -> Interval:
    return EMPTY if a.hi <= -1.0 else Interval(log1p_at(a.lo).lo, log1p_at(a.hi).hi)


@kernel
def logistic(a: Interval) -> Interval:
    return Interval(logistic_at(a.lo).lo, logistic_at(a.hi).hi)


@kernel
def logit(a: Interval) -> Interval:
    if a.hi <= 0.0 or a.lo >= 1.0:
        return EMPTY
    return Interval(logit_at(a.lo).lo, logit_at(a.hi).hi)


@kernel
def softplus(a: Interval) -> Interval:
    return Interval(softplus_at(a.lo).lo, softplus_at(a.hi).hi)


@kernel
def softplus_inverse(a: Interval) -> Interval:
    if a.hi <= 0.0:
        return EMPTY
    return Interval(softplus_inverse_at(a.lo).lo, softplus_inverse_at(a.hi).hi)
