"""Count unstable eigenvalues with an indefinite Lyapunov function.

If P is symmetric and P - J* P J (in continuous time, -(P J + J* P)) is positive definite, then J
has no eigenvalue on the boundary, and as many beyond it as P has negative ones (Ostrowski and
Schneider, 1962). No eigenvector is needed, so repeated and defective eigenvalues cost nothing.
P is a guess; only `_certify` and what it calls are trusted. Matrices are padded with zeros.
"""

import math

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import (
    DOUBLES,
    aligned_zeros,
    load,
    multiply_add,
    padded,
    spread,
    store,
    total,
)
from rootfence.compiled.machine import now
from rootfence.interval.rounding import INF, UNDERFLOW, grown, sum_roundoff

UNKNOWN = -1
_MOST_ITERATIONS = 50


def count_by_lyapunov(
    mid: np.ndarray, radius: np.ndarray, continuous: bool, stop_at: float
) -> np.ndarray:
    """For each matrix of the batch, the count that holds within its radius, or `UNKNOWN`."""
    count, size, _ = mid.shape
    counts = np.full(count, UNKNOWN)
    work = aligned_zeros((6, padded(size), padded(size)))
    mid, spreads = np.ascontiguousarray(mid), np.einsum("kij,kij->k", radius, radius)
    _count_all(mid, spreads, continuous, float(stop_at), work, np.empty(size, np.int64), counts)
    return counts


@kernel
def _count_all(
    mid: np.ndarray,
    squared_radii: np.ndarray,
    continuous: bool,
    stop_at: float,
    work: np.ndarray,
    swaps: np.ndarray,
    counts: np.ndarray,
) -> None:
    size, matrix = len(swaps), work[0]
    for index in range(len(mid)):
        for i in range(size):
            for j in range(size):
                matrix[i, j] = mid[index, i, j]
        if _guess(work, swaps, continuous, stop_at):
            radius = math.sqrt(grown(squared_radii[index], size * size))
            counts[index] = _certify(work, size, radius, continuous)
        else:  # a NaN may have reached the padding
            for part in range(len(work)):
                _clear(work[part])


@kernel
def _guess(work: np.ndarray, swaps: np.ndarray, continuous: bool, stop_at: float) -> bool:
    """P in `work[1]`, for J in `work[0]`, by Newton's iteration for the matrix sign function.

    It starts from -J, or from the Cayley transform 2 (I + J)^-1 - I. Carrying Q along as in
    Roberts' method makes P = Q S + S' Q a Lyapunov function for the start, where S is the sign.
    """
    matrix, half, sign, inverse, weight = work[0], work[2], work[3], work[4], work[5]
    lyapunov, size = work[1], len(swaps)
    _combine(sign, -1.0 if continuous else 1.0, matrix, 0.0, matrix)
    if continuous:
        _clear(weight)
        _shift(weight, size, 1.0)
    else:
        _shift(sign, size, 1.0)
        _invert(sign, swaps)
        _multiply(weight, sign, sign, size)
        _combine(sign, 1.0, sign, 1.0, sign)
        _shift(sign, size, -1.0)
    for _ in range(_MOST_ITERATIONS):
        if now() >= stop_at:
            return False
        _combine(inverse, 1.0, sign, 0.0, sign)
        scale = math.exp(_invert(inverse, swaps) / size)
        _multiply(half, weight, inverse, size)
        _multiply(lyapunov, inverse, half, size)
        _combine(weight, 0.5, weight, 0.5 * scale * scale, lyapunov)
        _combine(half, 0.5 / scale, sign, -0.5 * scale, inverse)
        _combine(sign, 0.5 / scale, sign, 0.5 * scale, inverse)
        defect = _norm(half)  # its square bounds S^2 - I
        if not defect < INF:
            return False
        if defect < 0.9:
            _multiply(lyapunov, weight, sign, size)
            _symmetrise(lyapunov, size)
            return _norm(lyapunov) < INF
    return False


@kernel
def _certify(work: np.ndarray, size: int, radius: float, continuous: bool) -> int:
    """The count for every real or complex matrix within `radius` of J in the Frobenius norm.

    Elimination gives the exact inertia of P + E for a small E, and the theorem is applied to that
    matrix. `error` bounds, in the 2-norm, how far its form is from the computed one. The factor
    1.01 covers the few roundings of the bound itself.
    """
    matrix, lyapunov, product, form = work[0], work[1], work[2], work[3]
    length, reach = _norm(lyapunov), _norm(matrix) + radius
    _multiply(product, lyapunov, matrix, size)
    blur = sum_roundoff(2 * size + 4) * length + size * UNDERFLOW
    if continuous:
        _combine(form, -1.0, product, 0.0, product)
        _symmetrise(form, size)
        moved, magnification = 2.0 * length * radius, 2.0 * reach + 1e-100
    else:
        _multiply(form, matrix, product, size)
        _combine(form, 1.0, lyapunov, -1.0, form)
        moved = radius * (2.0 * _norm(product) + length * radius)
        magnification = 1.0 + 2.0 * reach * reach
    negatives, perturbation = _inertia(lyapunov, size)
    error = 1.01 * (moved + (blur + perturbation) * magnification) + UNDERFLOW
    # The shift is rounded, and so is the elimination: `margin` must pay for both.
    margin = 4.0 * size * sum_roundoff(size + 4) * (_norm(form) + error)
    _shift(form, size, -(error + 2.0 * margin))
    failures, rounding = _inertia(form, size)
    return negatives if failures == 0 and rounding < margin < INF else UNKNOWN


@kernel
def _inertia(matrix: np.ndarray, size: int) -> tuple[int, float]:
    """The number of negative eigenvalues of a symmetric matrix near this one, and their distance.

    Only the upper triangle counts, and is overwritten. With u_k the row at step k and d_k its
    pivot, the matrix is the sum of u_k u_k' / d_k to within gamma_n times the sum of their
    absolute values (Higham, lemma 8.4). A zero pivot makes the distance infinite or NaN.
    """
    negatives, growth = 0, 0.0
    for k in range(size):
        pivot = matrix[k, k]
        if not 0.0 < abs(pivot) < INF:
            return UNKNOWN, INF
        negatives += pivot < 0.0
        growth += abs(pivot)
        for i in range(k + 1, size):
            factor = matrix[k, i] / pivot
            growth += (abs(factor) + UNDERFLOW) * abs(matrix[k, i]) + UNDERFLOW * abs(pivot)
            for j in range(i - i % DOUBLES, len(matrix), DOUBLES):
                entries = multiply_add(-factor, load(matrix, (k, j)), load(matrix, (i, j)))
                store(matrix, (i, j), entries)
    return negatives, sum_roundoff(size + 4) * grown(growth, size * size + 4) + UNDERFLOW


@kernel
def _invert(matrix: np.ndarray, swaps: np.ndarray) -> float:
    """Gauss-Jordan elimination in place. Returns log |det|."""
    size, width, logarithm = len(swaps), len(matrix), 0.0
    for k in range(size):
        best, largest = k, 0.0
        for i in range(k, size):
            if abs(matrix[i, k]) > largest:
                best, largest = i, abs(matrix[i, k])
        swaps[k], reciprocal = best, 1.0 / matrix[best, k]
        logarithm += math.log(largest)
        matrix[best, k] = 1.0
        for j in range(0, width, DOUBLES):
            chosen = load(matrix, (best, j))
            store(matrix, (best, j), load(matrix, (k, j)))
            store(matrix, (k, j), chosen * reciprocal)
        for i in range(size):
            if i != k:
                factor = -matrix[i, k]
                for j in range(0, width, DOUBLES):
                    entries = multiply_add(factor, load(matrix, (k, j)), load(matrix, (i, j)))
                    store(matrix, (i, j), entries)
                matrix[i, k] = factor * reciprocal
    for k in range(size - 1, -1, -1):
        if swaps[k] != k:
            for i in range(size):
                matrix[i, k], matrix[i, swaps[k]] = matrix[i, swaps[k]], matrix[i, k]
    return logarithm


@kernel
def _multiply(out: np.ndarray, left: np.ndarray, right: np.ndarray, size: int) -> None:
    """out = left' right. The sums of a tile are named one by one, to stay in registers."""
    for j in range(0, size, DOUBLES):
        for i in range(0, size, DOUBLES):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0.0)
            for k in range(np.uint64(size)):
                row, factors = load(right, (k, j)), left[k, np.uint64(i) :]
                s0, s1 = multiply_add(factors[0], row, s0), multiply_add(factors[1], row, s1)
                s2, s3 = multiply_add(factors[2], row, s2), multiply_add(factors[3], row, s3)
                s4, s5 = multiply_add(factors[4], row, s4), multiply_add(factors[5], row, s5)
                s6, s7 = multiply_add(factors[6], row, s6), multiply_add(factors[7], row, s7)
            sums = (s0, s1, s2, s3, s4, s5, s6, s7)
            for offset in range(DOUBLES):
                store(out, (i + offset, j), sums[offset])


@kernel
def _combine(out: np.ndarray, a: float, left: np.ndarray, b: float, right: np.ndarray) -> None:
    for i in range(0, out.size, DOUBLES):
        store(out, i, multiply_add(a, load(left, i), b * load(right, i)))


@inlined
def _clear(matrix: np.ndarray) -> None:
    for i in range(0, matrix.size, DOUBLES):
        store(matrix, i, 0.0)


@inlined
def _shift(matrix: np.ndarray, size: int, amount: float) -> None:
    for i in range(size):
        matrix[i, i] += amount


@kernel
def _symmetrise(matrix: np.ndarray, size: int) -> None:
    """Add the transpose."""
    for i in range(size):
        for j in range(i, size):
            matrix[i, j] = matrix[j, i] = matrix[i, j] + matrix[j, i]


@kernel
def _norm(matrix: np.ndarray) -> float:
    """The Frobenius norm, at most one rounding too small."""
    squares = spread(0.0)
    for i in range(0, matrix.size, DOUBLES):
        squares = multiply_add(load(matrix, i), load(matrix, i), squares)
    return math.sqrt(grown(total(squares), matrix.size // DOUBLES + 4))
