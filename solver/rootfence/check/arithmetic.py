"""The checker's arithmetic. Vectors and matrices are numpy arrays of Arb's balls."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat

# An `arb`, or a number of a second arithmetic with the same methods. A comparison of two balls is
# true only if it holds for all their members, and an undefined value is not finite.
Ball = Any
_LARGEST_PRECISE = 32


class ArbMatrix:
    """A matrix of floats or balls, for products in Arb."""

    def __init__(self, entries: np.ndarray) -> None:
        self._entries = _packed(entries)

    def __matmul__(self, other: np.ndarray) -> np.ndarray:
        product = self._entries * _packed(other.reshape(len(other), -1))
        return vector(product.entries()).reshape(-1, *other.shape[1:])


def _packed(entries: np.ndarray) -> arb_mat:
    rows, columns = entries.shape
    return arb_mat(rows, columns, entries.ravel().tolist())


class Arithmetic(NamedTuple):
    ball: Any  # the class of numbers: ball(float), ball(middle, radius), ball.pi(), ...
    matrix: Callable[[np.ndarray], Any]
    guess_inverse: Callable[[np.ndarray], np.ndarray]  # not finite if it fails

    def balls(self, values: np.ndarray) -> np.ndarray:
        """These floats, exactly."""
        return each(self.ball, values)

    def box(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        return hull(self.balls(lower), self.balls(upper))

    def identity(self, size: int) -> np.ndarray:
        entries = np.full((size, size), self.ball(0), object)
        entries.flat[:: size + 1] = self.ball(1)
        return entries


def float_inverse(entries: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        matrix = entries.astype(float)
        row_sizes = abs(matrix).max(axis=1)
        try:
            return np.linalg.inv(matrix / row_sizes[:, None]) / row_sizes
        except np.linalg.LinAlgError:
            return matrix * np.nan


def _precise_inverse(entries: np.ndarray) -> np.ndarray:
    """At the working precision where that is cheap, so that no condition number is too large."""
    if len(entries) > _LARGEST_PRECISE:
        return float_inverse(entries)
    identity = _packed(np.eye(len(entries), dtype=int))
    inverse = _packed(entries).solve(identity, nonstop=True, algorithm="approx")
    return vector(inverse.mid().entries()).reshape(entries.shape)


ARB = Arithmetic(arb, ArbMatrix, _precise_inverse)


def vector(balls: list[Ball]) -> np.ndarray:
    return np.fromiter(balls, object, len(balls))


def each(function: Callable[[Any], Ball], values: np.ndarray) -> np.ndarray:
    return vector(list(map(function, values.ravel().tolist()))).reshape(values.shape)


def middles(balls: np.ndarray) -> np.ndarray:
    return each(lambda ball: ball.mid(), balls)


def hull(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return vector([a.union(b) for a, b in zip(first, second, strict=True)])


def common(first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    """Encloses the intersection of two boxes; None if that is empty."""
    pairs = list(zip(first, second, strict=True))
    if not all(a.overlaps(b) for a, b in pairs):
        return None
    return vector([a.intersection(b) if b.is_finite() else a for a, b in pairs])


def holds(outer: np.ndarray, inner: np.ndarray) -> bool:
    return all(b.is_finite() and a.contains(b) for a, b in zip(outer, inner, strict=True))


def determinant_sign(entries: np.ndarray) -> int:
    """The sign of the determinant of every matrix within these balls; 0 if that is not decided."""
    determinant = _packed(entries).det()
    return (determinant > 0) - (determinant < 0)
