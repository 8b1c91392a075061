"""Hebb's rule."""

import numpy as np
from numpy.typing import ArrayLike

from rootfence.networks.design.patterns import checked_patterns


def hebb(patterns: ArrayLike) -> np.ndarray:
    """`W_ij = sum_k x_ki x_kj`, with a zero diagonal. In general no pattern is a fixed point."""
    states = checked_patterns(patterns)
    weights = states.T @ states
    np.fill_diagonal(weights, 0.0)
    return weights
