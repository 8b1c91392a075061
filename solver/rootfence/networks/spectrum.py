"""Guess the structure of a dense weight matrix. Nothing here is trusted."""

from typing import NamedTuple

import numpy as np

from rootfence.system.bulk import FEWEST_NEURONS, has_heavy_bulk

HIGHEST_RANK = 24
_SAMPLE = 64
_PROBES = 6
_NOISE = 1e-5  # relative to the largest singular value; well above the rounding of float32
_MOST_LEADING = 6
_AMPLIFIED = 0.95  # ellipsoids need the other eigenvalues to be below 1, and gain from some room
_LARGEST_DECOMPOSED = 512


class Factors(NamedTuple):
    """The matrix `left right' + diag(diagonal)`."""

    left: np.ndarray
    right: np.ndarray
    diagonal: np.ndarray


def dominant_directions(weights: np.ndarray, slope: float) -> np.ndarray:
    """The directions, as rows, that stand out, for an activation with this greatest slope.

    Where ellipsoids are needed, they are the eigenvectors of the symmetric part that the network
    amplifies. Otherwise they are the right singular vectors above the bulk of the spectrum.
    The largest singular value of a random matrix is about 2.5 times the median.
    """
    if len(weights) > _LARGEST_DECOMPOSED:
        return np.empty((0, len(weights)))
    if len(weights) >= FEWEST_NEURONS:
        values, vectors = np.linalg.eigh(slope * (weights / 2 + weights.T / 2))
        amplified = vectors.T[values > _AMPLIFIED][::-1][:_MOST_LEADING]
        is_rest_damped = values[-len(amplified) - 1] < 1
        if len(amplified) and is_rest_damped and has_heavy_bulk(slope * weights, amplified):
            return amplified
    _, values, directions = np.linalg.svd(weights)
    bulk = max(3 * np.median(values), _NOISE * values[0])
    return directions[values > bulk][:_MOST_LEADING]


def low_rank_factors(weights: np.ndarray) -> Factors | None:
    """Factors of rank at most a quarter of the size, unless a small sample rules that out.

    A block that misses the diagonal has the rank of the low-rank part, whatever the diagonal is.
    """
    size, random = len(weights), np.random.default_rng(0)
    order = random.permutation(size)
    parts = np.array_split(order, 3)
    diagonal, rank, highest = weights.diagonal().copy(), 0, min(size // 4, HIGHEST_RANK)
    for turn, own in enumerate(parts):
        rows, columns = parts[turn - 1][:_SAMPLE], parts[turn - 2][:_SAMPLE]
        block = weights[np.ix_(rows, columns)]
        rank = max(rank, np.linalg.matrix_rank(block, rtol=_NOISE))
        if rank > highest:
            return None
        across = weights[np.ix_(own, columns)] @ np.linalg.pinv(block, rtol=_NOISE)
        diagonal[own] -= np.einsum("ij,ji->i", across, weights[np.ix_(rows, own)])
    right = random.normal(size=(size, rank))
    # Subspace iteration refines the diagonal. Fresh probes find what few neurons carry, which the
    # sample may have missed.
    for _ in range(4):
        probes = np.hstack([right, random.normal(size=(size, _PROBES))])
        basis = np.linalg.qr(weights @ probes - diagonal[:, None] * probes).Q
        projected = basis.T @ weights - basis.T * diagonal
        _, values, directions = np.linalg.svd(projected, full_matrices=False)
        rank = int(np.count_nonzero(values > _NOISE * values[0]))
        if not 0 < rank <= highest:
            return None
        right = directions[:rank].T
        left = weights @ right - diagonal[:, None] * right
        diagonal = weights.diagonal() - np.einsum("ij,ij->i", left, right)
    if abs(diagonal).max() <= _NOISE * abs(left).max():
        diagonal = np.zeros(size)
    return Factors(left, right, diagonal)
