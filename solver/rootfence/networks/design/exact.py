"""Linear algebra on numpy arrays of flint's rationals (`fmpq`) or balls (`arb`)."""

from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

rational = np.frompyfunc(lambda value: fmpq(*float(value).as_integer_ratio()), 1, 1)
balls = np.frompyfunc(arb, 1, 1)


def identity(size: int) -> np.ndarray:
    return np.where(np.eye(size, dtype=bool), np.array(fmpq(1)), np.array(fmpq(0)))


def product(kind: type, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`kind` is `fmpq_mat` or `arb_mat`."""
    return _array(_matrix(kind, left) * _matrix(kind, right))


def solve(kind: type, matrix: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Raises ZeroDivisionError if the matrix is singular, or the precision too low to tell."""
    return _array(_matrix(kind, matrix).solve(_matrix(kind, sides)))


def dual_rows(kind: type, rows: np.ndarray) -> np.ndarray:
    """(R R')^-1 R for independent rows R, so that R' times it projects onto their span."""
    return solve(kind, product(kind, rows, rows.T), rows)


def echelon(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the reduced echelon form that are not zero, and their pivot columns."""
    reduced, rank = _matrix(fmpq_mat, matrix).rref()
    rows = _array(reduced)[:rank]
    return rows, np.array([np.flatnonzero(row)[0] for row in rows], int)


def null_vectors(rows: np.ndarray, pivots: np.ndarray) -> np.ndarray:
    """From an echelon form: a basis of its null space, one vector a row."""
    free = np.setdiff1d(np.arange(rows.shape[1]), pivots)
    vectors = identity(rows.shape[1])[free]
    vectors[:, pivots] = -rows[:, free].T
    return vectors


def floats(values: np.ndarray) -> np.ndarray:
    """Of rationals or balls; infinite where they are too large."""
    return balls(values).astype(float)


def outward(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Floats below and above each ball."""
    return _below(values).astype(float), 0.0 - _below(-values).astype(float)


def _float_below(value: arb) -> float:
    bound = float(value.lower())
    return bound if arb(bound) <= value else float(np.nextafter(bound, -np.inf))


_below = np.frompyfunc(_float_below, 1, 1)


def _matrix(kind: type, array: np.ndarray) -> Any:
    return kind(*array.shape, array.ravel().tolist())


def _array(matrix: fmpq_mat | arb_mat) -> np.ndarray:
    return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())
