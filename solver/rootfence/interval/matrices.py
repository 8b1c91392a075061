"""Rigorous arithmetic on whole numpy arrays, in midpoint-radius form.

Every result encloses the true one for any choice of the operands within their balls. Elementwise
operations find their rounding error exactly, so an exact result keeps radius zero. Overflow gives
a midpoint or radius that is not finite, and then `bounds` is the whole line.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

_UNIT_ROUNDOFF = 2.0**-53
_ROOM = 1 + 16 * _UNIT_ROUNDOFF  # covers the few roundings made in computing a radius
_FLOOR = 2.0**-480  # a product of two magnitudes this large is far from underflow
_SPLITTER = 2.0**27 + 1


@dataclass(slots=True)
class Ball:
    """The numbers within `radius` of `mid`. The radius broadcasts to the midpoint's shape.

    Operators take balls on both sides; `Ball(array)` is the array, exactly.
    """

    mid: Any
    radius: Any = 0.0

    @staticmethod
    def around(lower: Any, upper: Any) -> "Ball":
        mid = 0.5 * lower + 0.5 * upper
        return Ball(mid, np.maximum(upper - mid, mid - lower) * _ROOM)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds, rounded outward."""
        if self.is_exact and np.isfinite(self.mid).all():
            return self.mid, self.mid
        lower, upper, rounded = self.mid - self.radius, self.mid + self.radius, self.radius != 0
        lower = np.where(rounded, np.nextafter(lower, -np.inf), lower)
        upper = np.where(rounded, np.nextafter(upper, np.inf), upper)
        finite = np.isfinite(self.mid) & np.isfinite(self.radius)
        return np.where(finite, lower, -np.inf), np.where(finite, upper, np.inf)

    def magnitude(self) -> np.ndarray:
        """An upper bound of each absolute value."""
        return abs(self.mid) if self.is_exact else (abs(self.mid) + self.radius) * _ROOM

    @property
    def is_exact(self) -> bool:
        return not np.count_nonzero(self.radius)

    @property
    def is_zero(self) -> bool:
        return self.is_exact and not np.count_nonzero(self.mid)

    @property
    def T(self) -> "Ball":
        return Ball(self.mid.T, self._radii().T)

    def __getitem__(self, index: Any) -> "Ball":
        return Ball(self.mid[index], self._radii()[index] if np.ndim(self.radius) else self.radius)

    def __neg__(self) -> "Ball":
        return Ball(-self.mid, self.radius)

    def __add__(self, other: "Ball") -> "Ball":
        """Knuth's two-sum gives the rounding error of the midpoint."""
        mid = self.mid + other.mid
        part = mid - self.mid
        error = (self.mid - (mid - part)) + (other.mid - part)
        return Ball(mid, (abs(error) + self.radius + other.radius) * _ROOM)

    def __sub__(self, other: "Ball") -> "Ball":
        return self + -other

    def __mul__(self, other: "Ball") -> "Ball":
        mid = self.mid * other.mid
        radius = _product_error(self.mid, other.mid, mid)
        if not self.is_exact:
            radius = radius + _floored(self.radius) * _floored(other.magnitude())
        if not other.is_exact:
            radius = radius + _floored(abs(self.mid)) * _floored(other.radius)
        return Ball(mid, radius * _ROOM)

    def __truediv__(self, other: "Ball") -> "Ball":
        """a / b is q + (a - q b) / b for any q. The radius is infinite if b may be zero."""
        mid = self.mid / other.mid
        residual = (self - Ball(mid) * other).magnitude()
        least = abs(other.mid) - other.radius
        radius = np.where(residual == 0, 0.0, np.maximum(residual / least * _ROOM, _FLOOR**2))
        return Ball(mid, np.where(least > 0, radius, np.inf))

    def __matmul__(self, other: "Ball") -> "Ball":
        """A sum of n products, in any order, is off by at most gamma_n times that of magnitudes.

        Flooring the magnitudes makes that term cover underflow too. Only an entry whose terms
        are all zero stays exact; `(a * b).sum()` is slower and keeps every exact result.
        """
        gamma = (np.shape(self.mid)[-1] + 4) * 1.000001 * _UNIT_ROUNDOFF
        left, right = _floored(abs(self.mid)), _floored(abs(other.mid))
        spread = gamma * right + _floored(other.radius)
        radius = left @ spread
        if not self.is_exact:
            radius = radius + _floored(self._radii()) @ (right + spread)
        return Ball(self.mid @ other.mid, radius * (1 + 4 * gamma))

    def sum(self) -> "Ball":
        """The sums along the last axis, which is not empty."""
        count = self.mid.shape[-1]
        if count == 1:
            return self[..., 0]
        half = count // 2
        folded = (self[..., :half] + self[..., half : 2 * half]).sum()
        return folded + self[..., -1] if count % 2 else folded

    def _radii(self) -> np.ndarray:
        return np.broadcast_to(self.radius, np.shape(self.mid))


def sum_above(magnitudes: np.ndarray) -> np.ndarray:
    """Upper bounds of the sums of non-negative numbers along the last axis."""
    return magnitudes.sum(axis=-1) * (1 + 2 * (magnitudes.shape[-1] + 2) * _UNIT_ROUNDOFF)


def _floored(magnitude: Any) -> np.ndarray:
    return np.maximum(magnitude, _FLOOR * (magnitude != 0))


def _halves(value: Any) -> tuple[Any, Any]:
    scaled = _SPLITTER * value
    high = scaled - (scaled - value)
    return high, value - high


def _product_error(a: Any, b: Any, product: Any) -> np.ndarray:
    """A bound of |a b - product|: Dekker's exact error, unless underflow could hide it."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    error = a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low)
    tiny = (abs(product) < _FLOOR**2) & (a != 0) & (b != 0)
    return np.where(tiny, _FLOOR**2, abs(error))
