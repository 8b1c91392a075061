"""A network's weights as low rank, a diagonal and a bounded remainder, for counting eigenvalues."""

from weakref import WeakKeyDictionary

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.network import Network
from rootfence.networks.sieve import remainder_bounds
from rootfence.networks.spectrum import HIGHEST_RANK, Factors, low_rank_factors
from rootfence.prove.low_rank_stability import LowRank

Split = tuple[LowRank, np.ndarray | None]

_SMALLEST = 64  # below this, looking for low rank costs more than it saves
_NOISE = 1e-6
_known: WeakKeyDictionary[Network, Split | None] = WeakKeyDictionary()


def split_weights(network: Network) -> Split | None:
    """The low-rank part and the diagonal; None for a dense W that is small or has high rank."""
    if network.U is not None and network.V is not None:
        return LowRank(network.U, network.V, np.zeros(network.size)), network.d
    if network.W is None or network.size < _SMALLEST:
        return None
    if network not in _known:
        _known[network] = _split_dense(network.W)
    return _known[network]


def _split_dense(weights: np.ndarray) -> Split | None:
    guess = low_rank_factors(weights)
    if guess is None:
        return None
    guess = _with_one_diagonal(weights, float(np.median(guess.diagonal))) or guess
    remainder, _ = remainder_bounds(Ball(weights), guess)
    return LowRank(guess.left, guess.right, remainder), guess.diagonal


def _with_one_diagonal(weights: np.ndarray, diagonal: float) -> Factors | None:
    """Factors with about this diagonal throughout, as Hebb's rule gives, if the rank stays low.

    They read every weight, so unlike a sample they see a pattern that few neurons set apart.
    """
    size = len(weights)
    probes = np.random.default_rng(0).normal(size=(size, HIGHEST_RANK + 4))
    for _ in range(3):
        images = weights @ probes - diagonal * probes
        basis, values, _ = np.linalg.svd(images, full_matrices=False)
        left = basis[:, values > _NOISE * values[0]]
        if not 0 < left.shape[1] <= HIGHEST_RANK:
            return None
        right = weights.T @ left - diagonal * left
        diagonal = float(np.mean(weights.diagonal() - np.einsum("ij,ij->i", left, right)))
    return Factors(left, right, np.full(size, diagonal))
