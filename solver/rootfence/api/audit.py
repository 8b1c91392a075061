"""Judge another tool's points against a result."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rootfence.api import options as checks
from rootfence.errors import InputError
from rootfence.networks.checks import numbers
from rootfence.results.audit import Audit
from rootfence.results.boxes import BoxList
from rootfence.results.result import Result

_BATCH = 1000


def audit(result: Result, points: ArrayLike, *, tolerance: float = 1e-3) -> Audit:
    """Say of each row of `points` whether it is near a proved root, a duplicate or neither, and
    list the roots that they miss. `tolerance` is a distance in the maximum norm."""
    if not isinstance(result, Result):
        raise InputError(f"an audit needs the result of one search, not {type(result).__name__}")
    tolerance = checks.positive("the tolerance", tolerance)
    given, roots = _checked_points(points, len(result.variables)), result.points

    distance, root = _nearest(roots, given)
    root = np.where(root < len(roots), root, -1).astype(np.int64)
    close = np.flatnonzero(distance <= tolerance)
    close = close[np.argsort(distance[close], kind="stable")]
    verdict = np.full(len(given), "neither", "U9")
    verdict[close] = "duplicate"
    verdict[close[np.unique(root[close], return_index=True)[1]]] = "near"

    refuted = np.zeros(len(given), bool)
    far = verdict == "neither"
    refuted[far] = _clear_of_boxes(result, given[far], distance[far], tolerance)
    missed = np.flatnonzero(_nearest(given, roots, 2 * tolerance)[0] > tolerance)
    return Audit(result, given, tolerance, verdict, root, distance, refuted, missed)


def _nearest(
    targets: np.ndarray, points: np.ndarray, reach: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's distance from the nearest target, and its row. Beyond `reach` it is infinite."""
    from scipy.spatial import KDTree

    tree = KDTree(targets)
    answers = [  # in batches, between which Ctrl-C is noticed
        tree.query(batch, p=np.inf, distance_upper_bound=reach)
        for batch in np.array_split(points, len(points) // _BATCH + 1)
    ]
    distances, rows = map(np.concatenate, zip(*answers, strict=True))
    return distances, rows


def _checked_points(points: Any, width: int) -> np.ndarray:
    given = numbers("the points", points)
    if (given.ndim < 2 and given.size in (0, width)) or (
        width == 1 and given.shape[:-1] in ((), (1,))
    ):
        given = given.reshape(-1, width)
    if given.ndim != 2 or given.shape[1] != width:
        raise InputError(
            f"the points need one row each, with one column for each variable ({width}), "
            f"but have shape {given.shape}"
        )
    return given


def _clear_of_boxes(
    result: Result, points: np.ndarray, distance: np.ndarray, tolerance: float
) -> np.ndarray:
    """Whether the cube around each point misses all boxes. `distance` is from the nearest root."""
    cubes = BoxList(
        np.nextafter(points - tolerance, -np.inf), np.nextafter(points + tolerance, np.inf)
    )
    lists = (result.pieces, result.undecided, result.pending_boxes)
    met = np.any([cubes.meets(boxes) for boxes in lists], axis=0)
    # A root's box reaches no further from its point than its width. The factor covers rounding.
    widest = (result.roots.upper - result.roots.lower).max(initial=0.0)
    doubtful = distance <= 2 * (tolerance + widest)
    met[doubtful] |= cubes[doubtful].meets(result.roots)
    return ~met
