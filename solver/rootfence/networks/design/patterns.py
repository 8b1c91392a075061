"""Check the patterns that a network should store."""

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.networks import checks

MOST_NEURONS = 1000
MOST_PATTERNS = 500
MOST_VALUES = 50_000


def checked_patterns(patterns: ArrayLike) -> np.ndarray:
    """One pattern a row; a vector is one pattern."""
    states = np.atleast_2d(checks.numbers("the patterns", patterns))
    if states.ndim != 2 or not states.size:
        raise InputError(f"the patterns must be the rows of a matrix, not of shape {states.shape}")
    count, size = states.shape
    if size > MOST_NEURONS or count > MOST_PATTERNS or states.size > MOST_VALUES:
        raise InputError(
            f"{count:,} patterns of {size:,} neurons are too many; the limits are "
            f"{MOST_PATTERNS:,} patterns, {MOST_NEURONS:,} neurons and {MOST_VALUES:,} values"
        )
    return states
