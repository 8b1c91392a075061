"""The index sum. A network with a bounded activation maps a box into itself, so by degree theory
the signs of det(I - S W) over all its fixed points, if they are regular, add up to 1."""

import numpy as np

from rootfence.networks.enclosures import slopes
from rootfence.networks.network import Network

_BATCH_ENTRIES = 4_000_000


def index_work(network: Network, count: int) -> int:
    """About how many operations the sum over `count` fixed points takes."""
    side = network.size if network.U is None else network.U.shape[1]
    return count * network.size * side**2


def index_sum(network: Network, points: np.ndarray) -> int:
    """In plain floating point."""
    sigma, arguments = network.sigma, network.arguments(points)
    gain = sigma.steepness * network.beta * (1.0 if sigma.height is None else sigma.height.mid)
    steepness = gain * slopes(sigma.kind, (arguments, arguments)).mid
    weights = network.U if network.W is None else network.W
    assert weights is not None
    batch = max(1, _BATCH_ENTRIES // weights.size)
    batches = (steepness[start : start + batch] for start in range(0, len(points), batch))
    return sum(int(_signs(network, batch[..., None]).sum()) for batch in batches)


def _signs(network: Network, steepness: np.ndarray) -> np.ndarray:
    if network.W is not None:
        return np.linalg.slogdet(np.eye(network.size) - steepness * network.W).sign
    assert network.U is not None and network.V is not None
    # The matrix determinant lemma, for W = U V' + diag(d).
    diagonal = 1 - steepness * (0.0 if network.d is None else network.d[:, None])
    reduced = np.eye(network.U.shape[1]) - network.V.T @ (steepness / diagonal * network.U)
    return np.linalg.slogdet(reduced).sign * np.sign(diagonal).prod(axis=(1, 2))
