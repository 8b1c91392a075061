"""The optional pyinterval: conversions, and the checker's proof in that arithmetic."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from rootfence.check.arithmetic import Arithmetic, each, float_inverse
from rootfence.check.inverses import NotRegularError
from rootfence.check.newton import Solution
from rootfence.check.problems import instances
from rootfence.errors import InputError

try:
    from interval import imath, interval
except ImportError:
    raise InputError("this needs pyinterval: see docs/guarantees.md to install it") from None

if TYPE_CHECKING:
    from rootfence.results.boxes import Box


def to_pyinterval(box: Box) -> list[Any]:
    """One `interval` for each coordinate of a root, a piece or a region, exactly."""
    return [interval[ends] for ends in zip(box.lower.tolist(), box.upper.tolist(), strict=True)]


def from_pyinterval(intervals: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper bounds of the least box that holds these `interval`s."""
    sides = list(intervals)
    if not all(isinstance(side, interval) and side for side in sides):
        raise InputError("each side of a box must be a non-empty interval")
    return np.array([side[0].inf for side in sides]), np.array([side[-1].sup for side in sides])


def _binary(operation: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def method(self: _Number, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        left, right = (_Number(other), self) if reflected else (self, _Number(other))
        finite = left.is_finite() and right.is_finite()
        return _Number(operation(left.value, right.value)) if finite else self.nan()

    return method


def _function(name: str, least: float = -math.inf) -> Any:
    function = getattr(imath, name)
    return lambda x: _Number(function(x.value)) if x.is_finite() and x.lo >= least else x.nan()


class _Number:
    """An `interval` with the methods of an Arb ball. The whole line stands for "undefined"."""

    lo: float
    hi: float

    def __init__(self, middle: Any, radius: Any = 0.0) -> None:
        value = middle.value if isinstance(middle, _Number) else middle
        if isinstance(value, int):
            value = interval(value) if abs(value) <= 2**53 else _large_integer(value)
        if radius := radius.hi if isinstance(radius, _Number) else radius:
            value = value + interval[-radius, radius]
        self.value: Any = interval.hull([interval(value)])
        self.lo, self.hi = self.value[0]

    __add__ = __radd__ = _binary(operator.add)
    __mul__ = __rmul__ = _binary(operator.mul)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, reflected=True)
    _quotient = staticmethod(lambda a, b: interval(math.nan) if 0 in b else a / b)
    __truediv__, __rtruediv__ = _binary(_quotient), _binary(_quotient, reflected=True)
    union = _binary(operator.or_)
    exp, sin, cos, tan, atan = map(_function, ("exp", "sin", "cos", "tan", "atan"))
    sinh, cosh, tanh = map(_function, ("sinh", "cosh", "tanh"))
    log, log1p = _function("log", math.ulp(0.0)), _function("log1p", math.nextafter(-1.0, 0.0))

    @staticmethod
    def nan() -> _Number:
        return _Number(math.nan)

    @staticmethod
    def pi() -> _Number:
        return _Number(imath.pi)

    def __neg__(self) -> _Number:
        return _Number(-self.value)

    def __abs__(self) -> _Number:
        return _Number(abs(self.value))

    def __pow__(self, exponent: _Number) -> _Number:
        if not exponent.is_integer():
            return self if self.is_zero() else (exponent * self.log()).exp()
        power = _Number(self.value ** int(abs(exponent.lo)))
        return power if exponent >= 0 else 1 / power

    def __float__(self) -> float:
        return self.lo if self.lo == self.hi else self.lo / 2 + self.hi / 2

    def __lt__(self, other: Any) -> bool:
        return self.hi < _Number(other).lo

    def __le__(self, other: Any) -> bool:
        return self.hi <= _Number(other).lo

    def __gt__(self, other: Any) -> bool:
        return _Number(other) < self

    def __ge__(self, other: Any) -> bool:
        return _Number(other) <= self

    def is_finite(self) -> bool:
        return math.isfinite(self.lo) and math.isfinite(self.hi)

    def is_zero(self) -> bool:
        return self.lo == self.hi == 0

    def is_integer(self) -> bool:
        return self.lo == self.hi and self.lo.is_integer()

    def contains(self, other: Any) -> bool:
        return _Number(other).value in self.value

    def mid(self) -> _Number:
        return _Number(float(self))

    def lower(self) -> _Number:
        return _Number(self.lo) if self.is_finite() else self

    def upper(self) -> _Number:
        return _Number(self.hi) if self.is_finite() else self

    def abs_upper(self) -> _Number:
        return _Number(max(-self.lo, self.hi))

    def rad(self) -> _Number:
        return (self - self.mid()).abs_upper()

    def sqrt(self) -> _Number:
        return self ** _Number(0.5)

    def asin(self) -> _Number:
        return (self / (1 - self * self).sqrt()).atan()

    def acos(self) -> _Number:
        return 2 * ((1 - self) / (1 + self)).sqrt().atan()

    def asinh(self) -> _Number:
        return -(-self).asinh() if self < 0 else (self + (self * self + 1).sqrt()).log()

    def acosh(self) -> _Number:
        return (self + (self * self - 1).sqrt()).log()

    def atanh(self) -> _Number:
        return (self.log1p() - (-self).log1p()) / 2

    def atan2(self, x: _Number) -> _Number:
        if x > 0:
            return (self / x).atan()
        return self.pi() / (2 if self > 0 else -2) - (x / self).atan()


def _large_integer(value: int) -> Any:
    nearest = float(value) if value.bit_length() < 1024 else math.nan
    return interval[math.nextafter(nearest, -math.inf), math.nextafter(nearest, math.inf)]


class _Matrix:
    def __init__(self, entries: np.ndarray) -> None:
        self._entries = each(_Number, entries)

    def __matmul__(self, other: np.ndarray) -> np.ndarray:
        return self._entries @ other


def isolated_by_pyinterval(
    record: dict[str, Any], lowers: np.ndarray, uppers: np.ndarray
) -> np.ndarray:
    """For each box: whether the equations are proved to have exactly one zero in a box around it,
    with an enclosure that meets it. Doubles cannot place that zero within a box this narrow."""
    arithmetic = Arithmetic(_Number, _Matrix, float_inverse)
    isolated = np.ones(len(lowers), bool)
    for equations in instances(record, arithmetic):
        for row, (lower, upper) in enumerate(zip(lowers, uppers, strict=True)):
            try:
                box = equations.enter(arithmetic.box(lower, upper))
                enclosure = Solution(equations, box).enclosure[: len(lower)]
                isolated[row] &= not (enclosure < lower).any() and not (enclosure > upper).any()
            except NotRegularError:
                isolated[row] = False
    return isolated
