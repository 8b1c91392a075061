"""asin, acos, atan and atan2, with the conventions of `exponential`."""

import math

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import fma
from rootfence.interval.approximation import (
    CUBE_NEGLIGIBLE,
    just_above,
    just_below,
    polynomial,
    series,
    signed,
    widened,
)
from rootfence.interval.arithmetic import EMPTY, Interval, div, hull, neg, point, sub
from rootfence.interval.pi import HALF_PI, HALF_PI_PARTS, PI

_ATAN_SERIES = series((-1) ** n / (2 * n + 1) for n in range(1, 16))
# Each angle as the nearest float and the rest.
_ATAN_HALF = (0.4636476090008061, 2.2698777452961687e-17)
_ATAN_ONE = (HALF_PI_PARTS[0] / 2, HALF_PI_PARTS[1] / 2)
_ATAN_TWO = (1.1071487177940904, 9.40447137356638e-17)
_ATAN_INFINITY = HALF_PI_PARTS[:2]


@kernel
def _float_atan(t: float) -> float:
    """atan(t) within 3 u, for t >= 0 and infinity.

    atan(t) = atan(c) + atan(z) with z = (t - c) / (1 + t c) and |z| <= 0.3, where t - c is exact.
    For c > 0, |z| is at most 0.6 atan(t), so its two roundings cost 1.2 u and the inner sum 0.6 u;
    the terms after z cost under 0.17 u with their truncation, and the outer sum u.
    """
    if t <= 0.3:
        z, angle = t, (0.0, 0.0)
    elif t <= 3.4:
        c, angle = (0.5, _ATAN_HALF) if t <= 0.72 else (1.0, _ATAN_ONE)
        if t > 1.4:
            c, angle = 2.0, _ATAN_TWO
        z = (t - c) / fma(t, c, 1.0)
    else:
        z, angle = -1.0 / t, _ATAN_INFINITY
    return angle[0] + (z + fma(z * z * z, polynomial(_ATAN_SERIES, z * z), angle[1]))


@kernel
def atan_at(x: float) -> Interval:
    """Within 3 u."""
    size = abs(x)
    if size < CUBE_NEGLIGIBLE:
        return signed(just_below(size), x)
    bounds = HALF_PI if size > 1e17 else widened(_float_atan(size), 3.0)
    return signed(Interval(bounds.lo, min(bounds.hi, HALF_PI.hi)), x)


@kernel
def asin_at(x: float) -> Interval:
    """atan(x / sqrt(1 - x^2)), within 2.5 u for the argument and 3 u for atan."""
    size = abs(x)
    if size < CUBE_NEGLIGIBLE:
        return signed(just_above(size), x)
    if size >= 1.0:
        return signed(HALF_PI, x)
    return signed(widened(_float_atan(size / math.sqrt(fma(-size, size, 1.0))), 5.6), x)


@kernel
def acos_at(x: float) -> Interval:
    """2 atan(sqrt((1 - x) / (1 + x))), within 2.5 u for the argument and 3 u for atan."""
    if x <= -1.0:
        return PI
    return widened(2.0 * _float_atan(math.sqrt(max(1.0 - x, 0.0) / (1.0 + x))), 5.6)


@kernel
def atan(a: Interval) -> Interval:
    return Interval(atan_at(a.lo).lo, atan_at(a.hi).hi)


@kernel
def asin(a: Interval) -> Interval:
    if a.hi < -1.0 or a.lo > 1.0:
        return EMPTY
    return Interval(asin_at(a.lo).lo, asin_at(a.hi).hi)


@kernel
def acos(a: Interval) -> Interval:
    if a.hi < -1.0 or a.lo > 1.0:
        return EMPTY
    return Interval(acos_at(a.hi).lo, acos_at(a.lo).hi)


@kernel
def _angle(y: float, x: float) -> Interval:
    """The angle of a point with y >= 0; a right angle if x = 0. One of them may be infinite."""
    if x == 0.0:
        return HALF_PI
    slope = div(point(y), point(abs(x)))
    acute = atan(Interval(max(0.0, slope.lo), slope.hi))
    return acute if x > 0.0 else sub(PI, acute)


@kernel
def _upper_angles(y: Interval, x: Interval) -> Interval:
    """atan2 over the part of the box with y >= 0. The angle falls as x grows."""
    if y.hi <= 0.0:
        found = hull(point(0.0) if x.hi > 0.0 else EMPTY, PI if x.lo < 0.0 else EMPTY)
        return found if y.hi == 0.0 else EMPTY
    low = max(y.lo, 0.0)
    return Interval(
        _angle(low if x.hi > 0.0 else y.hi, x.hi).lo, _angle(low if x.lo < 0.0 else y.hi, x.lo).hi
    )


@kernel
def atan2(y: Interval, x: Interval) -> Interval:
    """The angles in (-pi, pi] of the box's points other than the origin; within 6 u."""
    return hull(_upper_angles(y, x), neg(_upper_angles(neg(y), x)) if y.lo < 0.0 else EMPTY)
