"""Which boxes overlap, found by a sweep along one generic direction."""

import numpy as np

from rootfence.compiled.kernel import kernel

_FAR = 1e150


@kernel
def _leader(group: np.ndarray, box: int) -> int:
    while group[box] != box:
        group[box] = group[group[box]]
        box = group[box]
    return box


@kernel
def _link(
    lower: np.ndarray, upper: np.ndarray, start: np.ndarray, end: np.ndarray, group: np.ndarray
) -> None:
    """Union-find over boxes that are sorted by the start of their shadows."""
    for box in range(len(group)):
        other = box + 1
        while other < len(group) and start[other] <= end[box]:
            j = 0
            while j < lower.shape[1] and (
                lower[box, j] <= upper[other, j] and lower[other, j] <= upper[box, j]
            ):
                j += 1
            if j == lower.shape[1]:
                group[_leader(group, other)] = _leader(group, box)
            other += 1
    for box in range(len(group)):
        group[box] = _leader(group, box)


def overlap_groups(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """A label for each box, which two boxes share if a chain of overlapping boxes joins them.

    Each label is the row of one of its boxes.
    """
    count, size = lower.shape
    if count < 2:
        return np.arange(count)
    # Shadows on a direction with positive entries, widened beyond their rounding error.
    direction = 1.0 + np.arange(size) * 0.6180339887498949 % 1.0
    low, high = np.clip(lower, -_FAR, _FAR), np.clip(upper, -_FAR, _FAR)
    margin = (size + 4) * 2.0**-52 * (np.maximum(-low, high) @ direction) + 1e-300
    start, end = low @ direction - margin, high @ direction + margin
    order = np.argsort(start)
    start, end, group = start[order], end[order], np.arange(count)
    if (start[1:] <= end[:-1]).any():
        sorted_lower, sorted_upper = (np.ascontiguousarray(side[order]) for side in (lower, upper))
        _link(sorted_lower, sorted_upper, start, end, group)
    labels = np.empty(count, np.int64)
    labels[order] = order[group]
    return labels
