"""Proved roots, as arrays."""

from typing import NamedTuple

import numpy as np


class Roots(NamedTuple):
    """Each root lies in [lower, upper], and is the only solution with its unknowns in
    [unique_lower, unique_upper]; those two have columns for the unknowns alone."""

    lower: np.ndarray
    upper: np.ndarray
    unique_lower: np.ndarray
    unique_upper: np.ndarray
