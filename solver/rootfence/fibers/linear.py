"""Dense linear algebra in plain floats. Vectors and rows are padded with zeros to whole lanes."""

import math

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import DOUBLES, load, multiply_add, spread, store, total, where

_LANE = np.arange(float(DOUBLES))


@inlined
def dot(a: np.ndarray, b: np.ndarray) -> float:
    sums = spread(0.0)
    for j in range(0, len(a), DOUBLES):
        sums = multiply_add(load(a, j), load(b, j), sums)
    return total(sums)


@inlined
def norm(a: np.ndarray) -> float:
    return math.sqrt(dot(a, a))


@inlined
def clear(out: np.ndarray) -> None:
    for j in range(0, len(out), DOUBLES):
        store(out, j, 0.0)


@inlined
def scale(out: np.ndarray, factor: float, a: np.ndarray) -> None:
    """out = factor * a"""
    for j in range(0, len(out), DOUBLES):
        store(out, j, factor * load(a, j))


@inlined
def shift(out: np.ndarray, a: np.ndarray, factor: float, b: np.ndarray) -> None:
    """out = a + factor * b"""
    for j in range(0, len(out), DOUBLES):
        store(out, j, multiply_add(factor, load(b, j), load(a, j)))


@kernel
def factorise(matrix: np.ndarray, swaps: np.ndarray, size: int, pivoting: bool) -> float:
    """LU factors of the leading `size` rows and columns, in place, a panel of lanes at a time.

    Returns the sign of the determinant, or 0 on failure. Without pivoting, any pivot that is not
    positive is a failure: for a symmetric matrix that is the test of positive definiteness.
    """
    sign = 1.0
    for panel in range(0, size, DOUBLES):
        for k in range(panel, min(panel + DOUBLES, size)):
            swaps[k] = _largest_below(matrix, k, size) if pivoting else k
            if swaps[k] != k:
                _swap_rows(matrix, k, swaps[k])
                sign = -sign
            pivot = matrix[k, k]
            if not 0.0 < (abs(pivot) if pivoting else pivot) < math.inf:
                return 0.0
            sign = sign if pivot > 0.0 else -sign
            _eliminate_in_panel(matrix, panel, k, size)
        for column in range(panel + DOUBLES, size, DOUBLES):
            _apply_panel(matrix, panel, column, size)
    return sign


@inlined
def _largest_below(matrix: np.ndarray, k: int, size: int) -> int:
    best, largest = k, 0.0
    for row in range(k, size):
        magnitude = abs(matrix[np.uint64(row), np.uint64(k)])
        if magnitude > largest:
            best, largest = row, magnitude
    return best


@inlined
def _swap_rows(matrix: np.ndarray, first: int, second: int) -> None:
    for j in range(0, matrix.shape[1], DOUBLES):
        kept = load(matrix, (first, j))
        store(matrix, (first, j), load(matrix, (second, j)))
        store(matrix, (second, j), kept)


@inlined
def _eliminate_in_panel(matrix: np.ndarray, panel: int, k: int, size: int) -> None:
    offset = load(_LANE, 0) - float(k - panel)
    reciprocal = 1.0 / matrix[k, k]
    pivot_row = where(offset > 0.0, -load(matrix, (k, panel)), 0.0)
    for row in range(k + 1, size):
        multiplier = matrix[np.uint64(row), np.uint64(k)] * reciprocal
        updated = multiply_add(multiplier, pivot_row, load(matrix, (row, panel)))
        store(matrix, (row, panel), where(offset == 0.0, multiplier, updated))


@inlined
def _apply_panel(matrix: np.ndarray, panel: int, column: int, size: int) -> None:
    for row in range(panel + 1, panel + DOUBLES):
        entries = load(matrix, (row, column))
        for k in range(panel, row):
            entries = multiply_add(-matrix[row, k], load(matrix, (k, column)), entries)
        store(matrix, (row, column), entries)
    # Named one by one, so that they stay in registers.
    u0, u1 = -load(matrix, (panel, column)), -load(matrix, (panel + 1, column))
    u2, u3 = -load(matrix, (panel + 2, column)), -load(matrix, (panel + 3, column))
    u4, u5 = -load(matrix, (panel + 4, column)), -load(matrix, (panel + 5, column))
    u6, u7 = -load(matrix, (panel + 6, column)), -load(matrix, (panel + 7, column))
    for row in range(panel + DOUBLES, size):
        lower = matrix[np.uint64(row), np.uint64(panel) :]
        even = multiply_add(lower[0], u0, load(matrix, (row, column)))
        odd = lower[1] * u1
        even, odd = multiply_add(lower[2], u2, even), multiply_add(lower[3], u3, odd)
        even, odd = multiply_add(lower[4], u4, even), multiply_add(lower[5], u5, odd)
        even, odd = multiply_add(lower[6], u6, even), multiply_add(lower[7], u7, odd)
        store(matrix, (row, column), even + odd)


@kernel
def solve(factors: np.ndarray, swaps: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Solve in place with the output of `factorise`. Entries past `size` must be zero."""
    for k in range(size):
        vector[k], vector[swaps[k]] = vector[swaps[k]], vector[k]
    for row in range(size):
        panel = row - row % DOUBLES
        rest = vector[row] - _lanes_dot(factors, row, vector, 0, panel)
        for k in range(np.uint64(panel), np.uint64(row)):
            rest -= factors[row, k] * vector[k]
        vector[row] = rest
    for row in range(size - 1, -1, -1):
        after = row - row % DOUBLES + DOUBLES
        rest = vector[row] - _lanes_dot(factors, row, vector, after, size)
        for k in range(min(after, size) - 1, row, -1):
            rest -= factors[row, np.uint64(k)] * vector[np.uint64(k)]
        vector[row] = rest * (1.0 / factors[row, row])


@inlined
def _lanes_dot(matrix: np.ndarray, row: int, vector: np.ndarray, start: int, end: int) -> float:
    sums = spread(0.0)
    for j in range(start, end, DOUBLES):
        sums = multiply_add(load(matrix, (row, j)), load(vector, j), sums)
    return total(sums)
