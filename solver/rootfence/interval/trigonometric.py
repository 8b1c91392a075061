"""sin, cos, tan and their inverse images, with the conventions of `exponential`.

Arguments beyond 2^40 are not reduced: they give the function's whole range.
"""

import math

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.machine import fma
from rootfence.interval.approximation import (
    CUBE_NEGLIGIBLE,
    UNIT,
    just_above,
    just_below,
    polynomial,
    series,
    signed,
    widened,
)
from rootfence.interval.arithmetic import (
    EMPTY,
    REALS,
    Interval,
    add,
    hull,
    intersect,
    is_empty,
    magnitude,
    neg,
    point,
    scale,
    sub,
)
from rootfence.interval.inverse_trigonometric import acos, asin, atan
from rootfence.interval.pi import HALF_PI, HALF_PI_PARTS, PI

REDUCIBLE = 2.0**40
_SIN_SERIES = series((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
_COS_SERIES = series((-1) ** n / math.factorial(2 * n) for n in range(1, 10))


@inlined
def _reduce(x: float) -> tuple[int, float]:
    """k and r with x = k pi / 2 + r and |r| < 0.786. r is within 2.01 u, and exact if k = 0.

    The first fma is exact, as its result is a multiple of 2^-53 below 1. The other two round once
    each and leave out at most 3e-49 |k|, which is under u / 100 of r, because no float up to 2^40
    is within 2^-61 of a non-zero multiple of pi / 2.
    """
    k = np.floor(fma(x, 1.0 / HALF_PI.lo, 0.5))
    first, second, third = HALF_PI_PARTS
    return int(k), fma(-k, third, fma(-k, second, fma(-k, first, x)))


@kernel
def _quadrant(x: float) -> int:
    """floor(x / (pi / 2)), exactly."""
    k, r = _reduce(x)
    return k - 1 if r < 0.0 else k


@kernel
def _float_sine(k: int, r: float) -> float:
    """sin(k pi / 2 + r) within 2 u, for |r| < 0.786.

    The terms after the first are at most 0.111 of a sine and off by 4.2 u, or 0.415 of a cosine and
    off by 2.3 u. Truncation costs under 0.01 u, and the last rounding u.
    """
    z = r * r
    if k & 1:
        value = fma(z, polynomial(_COS_SERIES, z), 1.0)
    else:
        value = fma(r * z, polynomial(_SIN_SERIES, z), r)
    return -value if k & 2 else value


@kernel
def _wave_at(x: float, quarter_turns: int) -> Interval:
    """sin(x + quarter_turns * pi / 2), within 2 u and the error of r, which it does not grow."""
    if not abs(x) <= REDUCIBLE:
        return UNIT
    if abs(x) < CUBE_NEGLIGIBLE and quarter_turns == 0:
        return signed(just_below(abs(x)), x)
    if x == 0.0:
        return point(1.0)
    k, r = _reduce(x)
    return intersect(UNIT, widened(_float_sine(k + quarter_turns, r), 4.1 if k else 2.0))


@kernel
def _wave(a: Interval, quarter_turns: int) -> Interval:
    """The hull of the ends, and of 1 or -1 where a peak or a trough lies between them."""
    if magnitude(a) > REDUCIBLE:
        return UNIT
    first, last = _quadrant(a.lo) + quarter_turns, _quadrant(a.hi) + quarter_turns
    peak, trough = (first - 1) >> 2 != (last - 1) >> 2, (first - 3) >> 2 != (last - 3) >> 2
    if peak and trough:
        return UNIT
    ends = hull(_wave_at(a.lo, quarter_turns), _wave_at(a.hi, quarter_turns))
    return Interval(-1.0 if trough else ends.lo, 1.0 if peak else ends.hi)


@inlined
def sin_at(x: float) -> Interval:
    """Within 4.1 u."""
    return _wave_at(x, 0)


@inlined
def cos_at(x: float) -> Interval:
    """Within 4.1 u."""
    return _wave_at(x, 1)


@kernel
def tan_at(x: float) -> Interval:
    """sin / cos, within 2 u + 2 u + u, and 3.2 u for r at a condition number below 1.58."""
    if not abs(x) <= REDUCIBLE:
        return REALS
    if abs(x) < CUBE_NEGLIGIBLE:
        return signed(just_above(abs(x)), x)
    k, r = _reduce(x)
    return widened(_float_sine(k, r) / _float_sine(k + 1, r), 8.2 if k else 5.0)


@inlined
def sin(a: Interval) -> Interval:
    return _wave(a, 0)


@inlined
def cos(a: Interval) -> Interval:
    return _wave(a, 1)


@kernel
def tan_has_pole(a: Interval) -> bool:
    """False only if `a` is proved to hold no odd multiple of pi / 2."""
    return magnitude(a) > REDUCIBLE or (_quadrant(a.lo) - 1) >> 1 != (_quadrant(a.hi) - 1) >> 1


@kernel
def tan(a: Interval) -> Interval:
    return REALS if tan_has_pole(a) else Interval(tan_at(a.lo).lo, tan_at(a.hi).hi)


@kernel
def _first_repeat(angles: Interval, half_turns: float, start: float) -> float:
    """A lower bound of the points from `start` on that are in `angles` + m * half_turns * pi.

    The quotient is off by far less than 1, so every repeat before the first one tried ends before
    `start`.
    """
    if abs(start) > REDUCIBLE:
        return start
    turns = half_turns * np.floor((start - angles.hi) / (half_turns * PI.lo))
    while True:
        repeat = add(angles, scale(turns, PI))
        if not repeat.hi < start:
            return max(start, repeat.lo)
        turns += half_turns


@kernel
def _repeats(angles: Interval, half_turns: float, within: Interval) -> Interval:
    found = Interval(
        _first_repeat(angles, half_turns, within.lo),
        -_first_repeat(neg(angles), half_turns, -within.hi),
    )
    return EMPTY if is_empty(found) else found


@kernel
def sin_preimage(value: Interval, within: Interval) -> Interval:
    """The hull of the points of `within` whose sine is in `value`."""
    angles = asin(value)
    if is_empty(angles):
        return EMPTY
    return hull(_repeats(angles, 2.0, within), _repeats(sub(PI, angles), 2.0, within))


@kernel
def cos_preimage(value: Interval, within: Interval) -> Interval:
    """The hull of the points of `within` whose cosine is in `value`."""
    angles = acos(value)
    if is_empty(angles):
        return EMPTY
    return hull(_repeats(angles, 2.0, within), _repeats(neg(angles), 2.0, within))


@kernel
def tan_preimage(value: Interval, within: Interval) -> Interval:
    """The hull of the points of `within` whose tangent is in `value`."""
    return _repeats(atan(value), 1.0, within)
