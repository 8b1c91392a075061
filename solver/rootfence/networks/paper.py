"""The cases of Kubica, Hoser and Wilinski (2020), whose networks use the "sigmoid" activation."""

import numpy as np

CASES = ((4, 1), (8, 1), (4, 3), (8, 3), (12, 3))
"""The number of neurons and of stored patterns, in the order of the paper's tables."""


def paper_patterns(neurons: int, count: int) -> np.ndarray:
    """All +1; then the second half -1; then the last two -1."""
    negatives = np.array([0, neurons // 2, 2][:count])
    return np.where(np.arange(neurons) < neurons - negatives[:, None], 1.0, -1.0)
