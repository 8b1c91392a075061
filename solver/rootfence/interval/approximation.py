"""What the elementary functions share: one float approximation, widened by its error bound.

Error bounds are relative and counted in u = 2^-53, the most that one rounding can cost. They are
rounded up by enough to cover terms in u^2. A function f passes on a relative error of its argument
times its condition number |x f'(x) / f(x)|.
"""

import math
from collections.abc import Iterable

import numpy as np

from rootfence.compiled.kernel import inlined
from rootfence.compiled.machine import fma
from rootfence.interval.arithmetic import Interval
from rootfence.interval.rounding import INF, LARGEST, UNIT_ROUNDOFF, next_down, next_up

# What a function that grows without bound gives at infinity or at a pole.
BEYOND_FLOATS = Interval(LARGEST, INF)
UNIT = Interval(-1.0, 1.0)
# Below this, x + c x^3 with |c| <= 1 lies between the floats next to x.
CUBE_NEGLIGIBLE = 2.0**-27


def series(coefficients: Iterable[float]) -> np.ndarray:
    """Coefficients, given from the constant term up, in the order that `polynomial` takes."""
    return np.array(list(coefficients)[::-1])


@inlined
def polynomial(coefficients: np.ndarray, x: float) -> float:
    """Horner's rule with one rounding a step.

    The absolute error is at most u * sum |x|^j (|q_j| + |c_j|), over the partial results q_j and
    those coefficients c_j that are themselves rounded.
    """
    value = coefficients[0]
    for index in range(1, len(coefficients)):
        value = fma(value, x, coefficients[index])
    return value


@inlined
def widened(value: float, error: float) -> Interval:
    """Every real that `value` approximates within `error` u, if `value` is zero or normal.

    One more u pays for rounding the bounds themselves.
    """
    margin = (error + 1.01) * UNIT_ROUNDOFF
    return Interval(fma(-margin, abs(value), value), fma(margin, abs(value), value))


@inlined
def just_below(x: float) -> Interval:
    """For an f with f(0) = 0 whose value is less than one float below x."""
    return Interval(x if x == 0.0 else next_down(x), x)


@inlined
def just_above(x: float) -> Interval:
    """For an f with f(0) = 0 whose value is less than one float above x."""
    return Interval(x, x if x == 0.0 else next_up(x))


@inlined
def signed(at_magnitude: Interval, x: float) -> Interval:
    """An odd function at x, given its enclosure at |x|."""
    sign = math.copysign(1.0, x)
    first, second = sign * at_magnitude.lo, sign * at_magnitude.hi
    return Interval(first if first < second else second, first if first > second else second)
