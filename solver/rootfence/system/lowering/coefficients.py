"""The constants of a system: exact where they are rational and short, and enclosed otherwise."""

from __future__ import annotations

import math
import sys
from fractions import Fraction

from rootfence.errors import InputError
from rootfence.system.kinds import Kind
from rootfence.system.limits import MAX_BITS
from rootfence.system.lowering.folding import enclose_arithmetic, enclose_atom
from rootfence.system.rationals import bits, exact_result, simplest


class Enclosed:
    """One real number in [lower, upper]. Two with equal bounds may still be different numbers.

    Each remembers what was computed from it, so that the same computation gives the same object,
    and the subexpressions that hold it are shared.
    """

    __slots__ = ("derived", "lower", "upper")

    def __init__(self, lower: float, upper: float) -> None:
        self.lower, self.upper = lower, upper
        self.derived: dict[object, Coefficient | None] = {}

    def __neg__(self) -> Coefficient:
        negated = self.derived.get("neg")
        if negated is None:
            negated = self.derived["neg"] = Enclosed(-self.upper, -self.lower)
            negated.derived["neg"] = self
        return negated


Coefficient = int | Fraction | Enclosed


def between(lower: float, upper: float) -> Coefficient:
    return simplest(Fraction(lower)) if lower == upper else Enclosed(lower, upper)


def bounds(value: Coefficient) -> tuple[float, float]:
    """Floats around the value; for a rational, the nearest on each side."""
    if isinstance(value, Enclosed):
        return value.lower, value.upper
    numerator, denominator = value.numerator, value.denominator
    try:
        nearest = numerator / denominator
    except OverflowError:
        nearest = sys.float_info.max if numerator > 0 else -sys.float_info.max
    top, bottom = nearest.as_integer_ratio()
    excess = top * denominator - numerator * bottom
    return (
        math.nextafter(nearest, -math.inf) if excess > 0 else nearest,
        math.nextafter(nearest, math.inf) if excess < 0 else nearest,
    )


def finite_bounds(value: Coefficient) -> tuple[float, float]:
    lower, upper = bounds(value)
    if not math.isfinite(upper - lower):
        raise InputError("a constant of the system is too large for floating point (over 1.8e308)")
    return lower, upper


def centre_and_slack(value: Coefficient) -> tuple[float, float]:
    """A float, and how far the value can be from it."""
    lower, upper = finite_bounds(value)
    if lower == upper:
        return lower, 0.0
    if not isinstance(value, Enclosed):
        # The nearest float is within half the gap between the two, which is a power of two.
        return value.numerator / value.denominator, (upper - lower) / 2 or upper - lower
    centre = lower / 2 + upper / 2
    return centre, math.nextafter(max(upper - centre, centre - lower), math.inf)


def is_negative(value: Coefficient) -> bool:
    return value.upper < 0 if isinstance(value, Enclosed) else value.numerator < 0


def is_moderate(value: Coefficient) -> bool:
    """Whether the value is so far from zero and from overflow that it is safe to move about."""
    lower, upper = bounds(value)
    return (lower > 1e-150 and upper < 1e150) or (upper < -1e-150 and lower > -1e150)


def plus(a: Coefficient, b: Coefficient) -> Coefficient:
    if isinstance(a, Enclosed):
        return a if b == 0 else 0 if a.derived.get("neg") is b else _arithmetic(Kind.AFFINE, a, b)
    return plus(b, a) if isinstance(b, Enclosed) else _short(a + b)


def times(a: Coefficient, b: Coefficient) -> Coefficient:
    if type(a) is int and -1 <= a <= 1:
        return b if a == 1 else -b if a else 0
    if type(b) is int and -1 <= b <= 1:
        return a if b == 1 else -a if b else 0
    if isinstance(a, Enclosed):
        return _arithmetic(Kind.PRODUCT, a, b)
    return _arithmetic(Kind.PRODUCT, b, a) if isinstance(b, Enclosed) else _short(a * b)


def raised(base: Coefficient, exponent: int) -> Coefficient | None:
    """The power, for an exponent other than 0 and 1; None if it may be undefined."""
    if type(base) is int and base == 1:
        return 1
    if isinstance(base, Enclosed):
        return atom_of(Kind.INTEGER_POWER, (base,), exponent)
    exact = exact_result("pow", base, exponent)
    return atom_of(Kind.INTEGER_POWER, (base,), exponent) if exact is None else exact


def atom_of(
    kind: Kind, arguments: tuple[Coefficient, ...], parameter: Coefficient
) -> Coefficient | None:
    """An atom of constants; None if it may be undefined."""
    first = arguments[0]
    derived = first.derived if isinstance(first, Enclosed) else {}
    key = (kind, arguments[1:], parameter)
    if key not in derived:
        lower, upper = enclose_atom(
            int(kind), *bounds(first), *bounds(arguments[-1]), *bounds(parameter)
        )
        derived[key] = between(lower, upper) if lower <= upper else None
    return derived[key]


def _arithmetic(kind: Kind, a: Enclosed, b: Coefficient) -> Coefficient:
    result = a.derived.get((kind, b))
    if result is None:
        lower, upper = enclose_arithmetic(kind == Kind.PRODUCT, a.lower, a.upper, *bounds(b))
        result = a.derived[kind, b] = between(lower, upper)
    return result


def _short(value: int | Fraction) -> Coefficient:
    return simplest(value) if bits(value) <= MAX_BITS else between(*bounds(value))
