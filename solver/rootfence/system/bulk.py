"""Judge the part of a network's weights that lies outside its leading directions."""

import numpy as np

FEWEST_NEURONS = 64
# The row sums say how loose the bounds are, and the rows how costly. Trained networks are searched
# about as fast either way when the product is this.
_HEAVY = 800.0


def has_heavy_bulk(weights: np.ndarray, directions: np.ndarray) -> bool:
    """Whether bounds by rows are so loose that `rootfence.search.wide` should go first.

    The weights are scaled by the activation's greatest slope, and the directions are orthonormal.
    """
    bulk = weights - weights @ directions.T @ directions
    return bool(abs(bulk).sum() > _HEAVY)
