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


def audit(result: Result, points: ArrayLike, *, tolerance: float = 1e-3) -> Audit:
    """Say of each row of `points` whether it is near a proved root, a duplicate or neither, and
    list the roots that they miss. `tolerance` is a distance in the maximum norm."""
    from scipy.spatial import KDTree

    if not isinstance(result, Result):
        raise InputError(f"an audit needs the result of one search, not {type(result).__name__}")
    tolerance = checks.positive("the tolerance", tolerance)
    given, roots = _checked_points(points, len(result.variables)), result.points

    distance, root = KDTree(roots).query(given, p=np.inf)
    root = np.where(root < len(roots), root, -1).astype(np.int64)
    close = np.flatnonzero(distance <= tolerance)
    close = close[np.argsort(distance[close], kind="stable")]
    verdict = np.full(len(given), "neither", "U9")
    verdict[close] = "duplicate"
    verdict[close[np.unique(root[close], return_index=True)[1]]] = "near"

    refuted = np.zeros(len(given), bool)
    refuted[verdict == "neither"] = _clear_of_boxes(result, given[verdict == "neither"], tolerance)
    missed = np.flatnonzero(KDTree(given).query(roots, p=np.inf)[0] > tolerance)
    return Audit(result, given, tolerance, verdict, root, distance, refuted, missed)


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


def _clear_of_boxes(result: Result, points: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether the cube around each point misses all boxes of the result."""
    cubes = BoxList(
        np.nextafter(points - tolerance, -np.inf), np.nextafter(points + tolerance, np.inf)
    )
    lists = (result.roots, result.pieces, result.undecided, result.pending_boxes)
    return ~np.any([cubes.meets(boxes) for boxes in lists], axis=0)
