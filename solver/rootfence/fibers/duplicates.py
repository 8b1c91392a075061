"""The duplicate rule (55), which spares the prover the points that it has already had."""

import numpy as np

from rootfence.search.overlap import overlap_groups

SAME_WITHIN = 2.0**-21


class Sightings:
    """Points nearer than `SAME_WITHIN` in every coordinate are duplicates, and so are chains of
    them. With `odd`, a point stands for its mirror image too."""

    def __init__(self, size: int, odd: bool) -> None:
        self._signs = np.array([1.0, -1.0] if odd else [1.0])
        self._direction = np.random.default_rng(0).dirichlet(np.ones(size))
        self._points = np.empty((0, size))
        self._shadows = np.empty(0)

    def add(self, points: np.ndarray) -> np.ndarray:
        """Note these points. Returns the first row of each group that is new."""
        copies = (points[:, None] * self._signs[:, None]).reshape(-1, len(self._direction))
        shadows = copies @ self._direction
        ends = np.append(np.sort(shadows), np.inf)
        nearest = ends[np.searchsorted(ends, self._shadows - SAME_WITHIN)]
        earlier = self._points[: len(self._shadows)][nearest <= self._shadows + SAME_WITHIN]
        together = np.concatenate([earlier, copies])
        groups = overlap_groups(together - SAME_WITHIN / 2, together + SAME_WITHIN / 2)
        first = np.unique(groups, return_index=True)[1] - len(earlier)
        first = np.sort(first[first >= 0])
        self._keep(copies[first], shadows[first])
        return first[first % len(self._signs) == 0] // len(self._signs)

    def _keep(self, points: np.ndarray, shadows: np.ndarray) -> None:
        start, end = len(self._shadows), len(self._shadows) + len(points)
        if end > len(self._points):
            self._points = np.resize(self._points, (2 * end, len(self._direction)))
        self._points[start:end] = points
        self._shadows = np.append(self._shadows, shadows)
