"""Outward-rounded arithmetic on closed intervals of real numbers.

An infinite bound means "unbounded", never a member. Each operation encloses its value at every
point where it is defined. Operands must not be empty; a result may be.
"""

from typing import NamedTuple

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.rounding import (
    INF,
    LARGEST,
    add_down,
    add_up,
    div_down,
    div_up,
    mul_down,
    mul_up,
    sqrt_down,
    sqrt_up,
)


class Interval(NamedTuple):
    lo: float
    hi: float


EMPTY = Interval(INF, -INF)
REALS = Interval(-INF, INF)
NON_NEGATIVE = Interval(0.0, INF)


@inlined
def point(x: float) -> Interval:
    return Interval(x, x)


@inlined
def is_empty(a: Interval) -> bool:
    return a.lo > a.hi


@inlined
def contains(a: Interval, x: float) -> bool:
    return a.lo <= x <= a.hi


@inlined
def intersect(a: Interval, b: Interval) -> Interval:
    """The common part. A NaN bound of `b` says nothing, and leaves that bound of `a`."""
    return Interval(b.lo if b.lo > a.lo else a.lo, b.hi if b.hi < a.hi else a.hi)


@inlined
def hull(a: Interval, b: Interval) -> Interval:
    """The least interval that holds both; either may be empty."""
    if is_empty(a) | is_empty(b):
        return b if is_empty(a) else a
    return Interval(b.lo if b.lo < a.lo else a.lo, b.hi if b.hi > a.hi else a.hi)


@inlined
def magnitude(a: Interval) -> float:
    """The greatest absolute value."""
    return -a.lo if -a.lo > a.hi else a.hi


@inlined
def mignitude(a: Interval) -> float:
    """The least absolute value."""
    return a.lo if a.lo > 0.0 else -a.hi if a.hi < 0.0 else 0.0


@inlined
def midpoint(a: Interval) -> float:
    """A finite float near the middle; the point nearest to zero if `a` is unbounded."""
    middle = 0.5 * a.lo + 0.5 * a.hi
    middle = middle if abs(middle) <= LARGEST else 0.0
    return a.lo if middle < a.lo else a.hi if middle > a.hi else middle


@inlined
def radius_about(a: Interval, centre: float) -> float:
    """A float r such that `a` lies within centre +- r."""
    above, below = add_up(a.hi, -centre), add_up(centre, -a.lo)
    return above if above > below else below


@inlined
def ball(centre: float, radius: float) -> Interval:
    """An enclosure of centre +- radius; all reals if either is not finite."""
    if (abs(centre) < INF) & (radius < INF):
        return Interval(add_down(centre, -radius), add_up(centre, radius))
    return REALS


@inlined
def neg(a: Interval) -> Interval:
    return Interval(-a.hi, -a.lo)


@inlined
def absolute(a: Interval) -> Interval:
    return Interval(mignitude(a), magnitude(a))


@kernel
def add(a: Interval, b: Interval) -> Interval:
    return Interval(add_down(a.lo, b.lo), add_up(a.hi, b.hi))


@inlined
def sub(a: Interval, b: Interval) -> Interval:
    return add(a, neg(b))


@kernel
def scale(factor: float, a: Interval) -> Interval:
    """factor * a for a finite factor."""
    low, high = (a.lo, a.hi) if factor >= 0.0 else (a.hi, a.lo)
    return Interval(mul_down(factor, low), mul_up(factor, high))


@kernel
def mul(a: Interval, b: Interval) -> Interval:
    """a * b. Negating both factors if need be, `a` is non-negative or holds zero inside.

    a >= 0:      the least is b.lo times a.lo or a.hi, by the sign of b.lo; the greatest likewise
    a around 0:  the least of the two unlike corners, the greatest of the two like ones
    """
    if a.hi <= 0.0:
        a, b = neg(a), neg(b)
    if a.lo >= 0.0:
        return Interval(
            mul_down(a.lo if b.lo >= 0.0 else a.hi, b.lo),
            mul_up(a.hi if b.hi >= 0.0 else a.lo, b.hi),
        )
    return Interval(
        min(mul_down(a.lo, b.hi), mul_down(a.hi, b.lo)),
        max(mul_up(a.lo, b.lo), mul_up(a.hi, b.hi)),
    )


@kernel
def square(a: Interval) -> Interval:
    least, most = mignitude(a), magnitude(a)
    return Interval(max(0.0, mul_down(least, least)), mul_up(most, most))


@kernel
def sqrt(a: Interval) -> Interval:
    if a.hi < 0.0:
        return EMPTY
    return Interval(sqrt_down(max(0.0, a.lo)), sqrt_up(a.hi))


@kernel
def _div_by_positive(a: Interval, b: Interval) -> Interval:
    """a / t for t in b and t > 0, given b.hi > 0."""
    lo = div_down(a.lo, b.hi) if a.lo >= 0.0 else div_down(a.lo, b.lo) if b.lo > 0.0 else -INF
    hi = div_up(a.hi, b.hi) if a.hi <= 0.0 else div_up(a.hi, b.lo) if b.lo > 0.0 else INF
    return Interval(lo, hi)


@kernel
def div_within(a: Interval, b: Interval, within: Interval) -> Interval:
    """The hull of the quotients a / t, t in b and not 0, that lie in `within`."""
    found = EMPTY
    if b.hi > 0.0:
        found = intersect(within, _div_by_positive(a, b))
    if b.lo < 0.0:
        found = hull(found, intersect(within, _div_by_positive(neg(a), neg(b))))
    return found


@inlined
def div(a: Interval, b: Interval) -> Interval:
    """a / b where b is not zero; empty for b = [0, 0]."""
    return div_within(a, b, REALS)


@kernel
def other_factor(product: Interval, factor: Interval, within: Interval) -> Interval:
    """The hull of the x in `within` such that x * factor meets `product`."""
    if contains(product, 0.0) and contains(factor, 0.0):
        return within
    found = div_within(product, factor, within)
    only_zero = found.lo == 0.0 and found.hi == 0.0
    return EMPTY if only_zero and not contains(product, 0.0) else found
