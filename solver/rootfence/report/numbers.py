"""Numbers in words and digits. A printed bound is never tighter than the true one."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np


def _spelled(number: Decimal) -> str:
    if number.is_infinite():
        return "inf" if number > 0 else "-inf"
    if not number:
        return "0"
    return format(number.normalize(), "f" if -5 < number.adjusted() < 10 else "e")


def below(value: float | Decimal, digits: int) -> str:
    return _spelled(Context(digits, ROUND_FLOOR).create_decimal(Decimal(value)))


def above(value: float | Decimal, digits: int) -> str:
    return _spelled(Context(digits, ROUND_CEILING).create_decimal(Decimal(value)))


def outward(lower: float, upper: float, digits: int = 7) -> str:
    """The interval with its bounds rounded outward; one number if that is exact."""
    low, high = below(lower, digits), above(upper, digits)
    return low if low == high else f"[{low}, {high}]"


def distance_above(printed: list[str], lower: np.ndarray, upper: np.ndarray) -> str:
    """A bound on how far any point of the box is from these decimals, in any coordinate."""
    upward = Context(rounding=ROUND_CEILING)
    gaps = [
        max(upward.subtract(Decimal(high), centre), upward.subtract(centre, Decimal(low)))
        for centre, low, high in zip(map(Decimal, printed), lower, upper, strict=True)
    ]
    return above(max(gaps), 1)


def measure(lower: np.ndarray, upper: np.ndarray) -> str:
    """The boxes' total volume, to one digit. It is summed in logarithms, as it may be 1e-5000."""
    widths = upper - lower
    logarithms = np.log(widths[(widths > 0).all(axis=1)]).sum(axis=1)
    return format(Decimal(np.logaddexp.reduce(logarithms)).exp(), ".0e") if len(logarithms) else "0"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percentage(share: float) -> str:
    """Rounded down, so that an unfinished search is never at 100%."""
    if share < 1e-6:
        return "under 0.0001%" if share else "0%"
    return f"{below(min(100 * share, 99.0), 2 if share >= 0.1 else 1)}%"


def duration(seconds: float) -> str:
    if not seconds < 100 * 365 * 86400:
        return "over 100 years"
    for unit, length in (("years", 365 * 86400), ("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    decimals = min(4, max(0, 1 - math.floor(math.log10(seconds)))) if seconds > 0 else 0
    return f"{seconds:.{decimals}f} s"
