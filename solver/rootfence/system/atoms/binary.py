"""Atoms of two arguments: a * b, max(a, b) and atan2(a, b), where a is y and b is x."""

import math

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import (
    EMPTY,
    REALS,
    Interval,
    add,
    contains,
    div,
    intersect,
    is_empty,
    mul,
    neg,
    other_factor,
    sqrt,
    square,
    sub,
)
from rootfence.interval.inverse_trigonometric import atan2
from rootfence.interval.rounding import INF
from rootfence.interval.trigonometric import cos, sin
from rootfence.system.atoms.atom import ONE, ZERO, kink_slope
from rootfence.system.kinds import Kind


@kernel
def binary_range(kind: int, a: Interval, b: Interval) -> Interval:
    """An enclosure of the values at the points where the atom is defined; empty if none."""
    if kind == Kind.PRODUCT:
        return mul(a, b)
    return Interval(max(a.lo, b.lo), max(a.hi, b.hi)) if kind == Kind.MAX else atan2(a, b)


@kernel
def _angle_preimage(angle: Interval, y: Interval, x: Interval) -> tuple[Interval, Interval]:
    """By (x, y) = r (cos, sin), and x sin = y cos."""
    angle = intersect(angle, atan2(y, x))
    if is_empty(angle):
        return EMPTY, EMPTY
    radius, sine, cosine = sqrt(add(square(x), square(y))), sin(angle), cos(angle)
    y, x = intersect(y, mul(radius, sine)), intersect(x, mul(radius, cosine))
    if is_empty(y) or is_empty(x):
        return EMPTY, EMPTY
    return other_factor(mul(x, sine), cosine, y), other_factor(mul(y, cosine), sine, x)


@inlined
def _max_preimage(value: Interval, own: Interval, other: Interval) -> Interval:
    """An argument is at most the maximum, and equals it if the other cannot."""
    return intersect(own, value if other.hi < value.lo else Interval(-INF, value.hi))


@kernel
def binary_preimage(
    kind: int, value: Interval, a: Interval, b: Interval
) -> tuple[Interval, Interval]:
    """A box round the points of a x b that map into `value`; both sides are empty if none."""
    if kind == Kind.PRODUCT:
        a = other_factor(value, b, a)
        b = EMPTY if is_empty(a) else other_factor(value, a, b)
    elif kind == Kind.MAX:
        a, b = _max_preimage(value, a, b), _max_preimage(value, b, a)
    else:
        a, b = _angle_preimage(value, a, b)
    return (EMPTY, EMPTY) if is_empty(a) or is_empty(b) else (a, b)


@kernel
def binary_is_regular(kind: int, a: Interval, b: Interval) -> bool:
    """Whether the atom is proved to be defined and Lipschitz: atan2 must keep off its cut."""
    return kind != Kind.ATAN2 or b.lo > 0.0 or a.lo > 0.0 or a.hi < 0.0


@kernel
def binary_partials(kind: int, a: Interval, b: Interval) -> tuple[Interval, Interval]:
    """If regular, the change between two points of the box is in first * da + second * db."""
    if kind == Kind.PRODUCT:
        return b, a
    if kind == Kind.MAX:
        share = kink_slope(Interval(0.0, 1.0), sub(a, b))
        return share, sub(ONE, share)
    if not binary_is_regular(kind, a, b):
        return REALS, REALS
    squared_radius = add(square(a), square(b))
    return div(b, squared_radius), div(neg(a), squared_radius)


@kernel
def binary_second_partials(
    kind: int, a: Interval, b: Interval
) -> tuple[Interval, Interval, Interval]:
    """Twice by a, by both, and twice by b; all reals at a kink, or if not regular."""
    if kind == Kind.PRODUCT:
        return ZERO, ONE, ZERO
    if kind == Kind.MAX:
        bend = REALS if contains(sub(a, b), 0.0) else ZERO
        return bend, bend, bend
    by_a, by_b = binary_partials(kind, a, b)
    twice_by_a = mul(add(by_a, by_a), by_b)
    return twice_by_a, sub(square(by_b), square(by_a)), neg(twice_by_a)


@kernel
def binary_guess(kind: int, x: float, y: float) -> tuple[float, float, float]:
    """The value at the arguments x and y, and its slope in each, in plain floating point."""
    if kind == Kind.PRODUCT:
        return x * y, y, x
    if kind == Kind.MAX:
        return (x, 1.0, 0.0) if x >= y else (y, 0.0, 1.0)
    squared_radius = x * x + y * y
    angle = math.nan if x == 0.0 and y == 0.0 else math.atan2(x + 0.0, y)
    return angle, y / squared_radius, -x / squared_radius
