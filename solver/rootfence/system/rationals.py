"""Exact numbers of bounded size. Integers stay `int`, which is many times faster."""

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction

from rootfence.errors import InputError
from rootfence.system.limits import MAX_BITS, MAX_EXPONENT

Rational = int | Fraction

_TOO_LARGE = f"a number needs more than {MAX_BITS} bits (about 1200 digits)"
_TEXT = re.compile(r"[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?(?P<exponent>\d+))?)")


def bits(value: Rational) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def simplest(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value


def rational(value: object) -> Rational:
    """The exact value of a number, or of text such as "0.1", "2e-3" or "1/3"."""
    if isinstance(value, str | Decimal):
        exact = _parsed(str(value).strip())
    elif isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
    elif isinstance(value, numbers.Real) and hasattr(value, "as_integer_ratio"):
        if not math.isfinite(value):
            raise InputError(f"a number in an expression must be finite, not {value}")
        exact = Fraction(*value.as_integer_ratio())
    else:
        raise InputError(f"expected a real number or an expression, not {type(value).__name__}")
    if bits(exact) > MAX_BITS:
        raise InputError(_TOO_LARGE)
    return simplest(exact)


def _parsed(text: str) -> Fraction:
    match = _TEXT.fullmatch(text)
    if not match:
        raise InputError(f"{text[:40]!r} is not a decimal or a fraction")
    if len(text) > MAX_BITS or int(match["exponent"] or 0) > MAX_BITS:
        raise InputError(_TOO_LARGE)
    return Fraction(text)


def exact_result(operation: str, a: Rational, b: Rational) -> Rational | None:
    """The result of a binary operation; None if it is undefined, may be irrational, or is long."""
    result: Rational
    match operation:
        case "add":
            result = a + b
        case "sub":
            result = a - b
        case "mul":
            result = a * b
        case "div" if b:
            result = Fraction(a, b)
        case "pow" if isinstance(b, int) and (a or b >= 0) and (bits(a) - 1) * abs(b) <= MAX_BITS:
            result = Fraction(a) ** b
        case "min":
            result = min(a, b)
        case "max":
            result = max(a, b)
        case _:
            return None
    return simplest(result) if bits(result) <= MAX_BITS else None


def check_power(base: Rational | None, exponent: Rational | float) -> None:
    """Refuse a power that is past the limits. The base is None unless it is a number."""
    if not -MAX_EXPONENT <= exponent <= MAX_EXPONENT:
        raise InputError(f"an exponent is larger than {MAX_EXPONENT:,}")
    if base:
        size = math.log2(abs(base.numerator)) - math.log2(base.denominator)
        if size * exponent > MAX_BITS:
            raise InputError(_TOO_LARGE)
