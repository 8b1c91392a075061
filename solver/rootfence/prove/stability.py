"""Count the eigenvalues of interval matrices beyond the unit circle, or the imaginary axis.

A count holds for every matrix within the radius, complex ones too, and proves that none of them
has an eigenvalue on the boundary.
"""

from collections.abc import Callable

import numpy as np

from rootfence.compiled.machine import clock
from rootfence.interval.matrices import Ball, sum_above
from rootfence.interval.rounding import INF, UNDERFLOW, UNIT_ROUNDOFF
from rootfence.prove.lyapunov import UNKNOWN, count_by_lyapunov

Test = Callable[[np.ndarray, np.ndarray, bool, float], np.ndarray]

ROOM = 1 + 16 * UNIT_ROUNDOFF  # covers the few roundings made in computing a bound
_LARGE = 300  # from this size on, LAPACK's eigenvectors are cheaper than the sign function


def count_unstable(matrices: Ball, continuous: bool, stop_at: float = INF) -> np.ndarray:
    """The count for each of a batch of matrices; `UNKNOWN` if unproved or not reached in time.

    The radius has the midpoint's shape.
    """
    mid, radius = matrices.mid, matrices.radius
    tests: list[Test] = [_by_discs, _by_eigenvectors, _by_schur_vectors]
    tests.insert(0 if mid.shape[-1] < _LARGE else 2, count_by_lyapunov)
    with np.errstate(all="ignore"):
        counts = _by_discs(mid, radius, continuous, stop_at, sweeps=1)
        for test in tests:
            (left,) = np.nonzero(counts == UNKNOWN)
            if not len(left) or clock() >= stop_at:
                break
            counts[left] = test(mid[left], radius[left], continuous, stop_at)
    return counts


def clearance(centres: np.ndarray, continuous: bool) -> tuple[np.ndarray, np.ndarray]:
    """Lower bounds of the distances to the boundary and, where positive, which are beyond it."""
    if continuous:
        return abs(centres.real), centres.real > 0
    modulus = (
        np.sqrt(centres.real**2 + centres.imag**2) if centres.dtype == complex else abs(centres)
    )
    return abs(modulus - 1) - 8 * UNIT_ROUNDOFF * (modulus + 1), modulus > 1


def scaled_rows(factors: Ball, matrix: np.ndarray) -> Ball:
    """Encloses diag(f) matrix for each row f of `factors`, faster than `Ball` multiplies."""
    blur = (factors.radius + 2 * UNIT_ROUNDOFF * abs(factors.mid)) * ROOM + UNDERFLOW
    radius = blur[:, :, None] * abs(matrix)
    radius += UNDERFLOW
    return Ball(factors.mid[:, :, None] * matrix, radius)


def _count_centres(
    centres: np.ndarray, coupling: np.ndarray, continuous: bool, sweeps: int
) -> np.ndarray:
    """Gershgorin's theorem, after scaling the coordinates by weights that each sweep improves.

    `coupling` bounds the entries of the matrix minus the diagonal of centres.
    """
    distance, beyond = clearance(centres, continuous)
    room = 1 + 2 * (centres.shape[-1] + 8) * UNIT_ROUNDOFF
    proved, weights = np.zeros(len(centres), bool), np.ones(centres.shape)
    for sweep in range(sweeps):
        radii = (coupling @ weights[..., None])[..., 0] * room + UNDERFLOW
        proved |= ((radii < distance * weights) & (weights < INF)).all(axis=1)
        if sweep + 1 == sweeps or proved.all():
            break
        weights = 1 + 1.001 * radii / abs(distance)
    return np.where(proved, beyond.sum(axis=1), UNKNOWN)


def _by_discs(
    mid: np.ndarray, radius: np.ndarray, continuous: bool, stop_at: float, sweeps: int = 0
) -> np.ndarray:
    """By default with enough sweeps for a triangular matrix."""
    coupling = abs(mid)
    np.einsum("kii->ki", coupling)[...] = 0
    coupling += radius
    return _count_centres(mid.diagonal(0, 1, 2), coupling, continuous, sweeps or mid.shape[1] + 20)


def _by_eigenvectors(
    mid: np.ndarray, radius: np.ndarray, continuous: bool, stop_at: float
) -> np.ndarray:
    """Discs in the eigenvectors' basis, which suits badly scaled matrices."""
    values, vectors = np.linalg.eig(_tamed(mid))
    basis = np.where(values.imag[:, None] < 0, -vectors.imag, vectors.real)
    return _by_discs_in(basis, values, Ball(mid, radius), continuous)


def _by_schur_vectors(
    mid: np.ndarray, radius: np.ndarray, continuous: bool, stop_at: float
) -> np.ndarray:
    """Discs in a basis that makes the matrix triangular, for when eigenvectors are parallel."""
    from scipy.linalg import schur

    triangles, basis = np.stack([schur(matrix) for matrix in _tamed(mid)], axis=1)
    above, below = triangles.diagonal(1, 1, 2), triangles.diagonal(-1, 1, 2)
    batch, first = np.nonzero(below)
    turning = np.sqrt(-above * below)[batch, first]
    basis[batch, :, first + 1] *= (turning / above[batch, first])[:, None]
    values = triangles.diagonal(0, 1, 2).astype(complex)
    values.imag[batch, first], values.imag[batch, first + 1] = turning, -turning
    return _by_discs_in(basis, values, Ball(mid, radius), continuous)


def _tamed(matrices: np.ndarray) -> np.ndarray:
    """Something that LAPACK accepts. It only guesses, so any matrix will do."""
    return np.where(abs(matrices) < 1e150, matrices, 0.0)


def _by_discs_in(
    basis: np.ndarray, values: np.ndarray, matrices: Ball, continuous: bool
) -> np.ndarray:
    """Discs round guessed eigenvalues. In the real basis, a pair a +- bi is [[a, b], [-b, a]].

    No entry of that block's resolvent exceeds one over the pair's distance to the boundary, so
    each of the two rows takes the coupling of both.
    """
    size = basis.shape[-1]
    paired = values.imag > 0
    paired[:, -1] = False
    paired[:, 1:] &= ~paired[:, :-1]
    batch, first = np.nonzero(paired)
    second, centres = first + 1, values.real.astype(complex)
    centres[batch, first], centres[batch, second] = (
        values[batch, first],
        values[batch, first].conj(),
    )
    blocks = centres.real[:, :, None] * np.eye(size)
    blocks[batch, first, second] = centres.imag[batch, first]
    blocks[batch, second, first] = centres.imag[batch, second]
    coupling = (_in_basis(matrices, basis) - Ball(blocks)).magnitude()
    both = coupling[batch, first] + coupling[batch, second]
    coupling[batch, first] = coupling[batch, second] = both
    return _count_centres(centres, coupling, continuous, size + 20)


def _in_basis(matrices: Ball, basis: np.ndarray) -> Ball:
    """Encloses B = X^-1 J X. With Y near X^-1 and G = I - Y X, it is B = Y J X + G B."""
    identity = np.eye(basis.shape[-1])
    basis = _tamed(basis)
    basis[np.linalg.slogdet(basis).sign == 0] = identity
    inverse = Ball(np.linalg.inv(basis))
    defect = sum_above((Ball(identity) - inverse @ Ball(basis)).magnitude())
    spare = 1 - defect.max(axis=1, keepdims=True)
    near = inverse @ (matrices @ Ball(basis))
    largest = np.where(spare > 0, near.magnitude().max(axis=1) / spare, INF) + UNDERFLOW
    return Ball(near.mid, (near.radius + defect[:, :, None] * largest[:, None]) * ROOM + UNDERFLOW)
