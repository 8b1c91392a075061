"""Coarsen clusters of undecided boxes that keep growing, such as those along a continuum.

Near a cluster, boxes below its grain are not split. After so many of them the cluster goes on
trial: the search returns to full detail, and the grain doubles only once that too leaves a box
undecided. So the grain follows a continuum, and does not spread from a multiple root into the
space around it, which is merely slow to exclude.

This only chooses when to give up on a box, which is then reported: it cannot lose a solution.
"""

import math
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import hull
from rootfence.interval.rounding import LARGEST
from rootfence.system.evaluate import interval_at, set_interval

_CLUSTERS = 32
_FIRST_GRAIN = 1e-9
_LEAST_REACH = 1e-7
# A grain lasts for more boxes as it grows large enough to see.
_FEWEST_BOXES = 32.0
_BOXES_AT_UNIT_GRAIN = 8192.0
_LONGEST_TRIAL = 20_000.0  # splits, after which the grain doubles anyway


class Clusters(NamedTuple):
    """All lengths are on the scale of `_place`."""

    unit: np.ndarray  # of each unknown
    box: np.ndarray  # (unknowns, 2): the box in hand
    hull: np.ndarray  # (clusters, unknowns, 2)
    extent: np.ndarray  # the hull's greatest width
    members: np.ndarray
    grain: np.ndarray
    credit: np.ndarray  # the members to come before the trial; during it, minus its splits


def new_clusters(unit: np.ndarray) -> Clusters:
    extent, members, grain, credit = np.zeros((4, _CLUSTERS))
    hulls = np.zeros((_CLUSTERS, len(unit), 2))
    return Clusters(unit, np.empty((len(unit), 2)), hulls, extent, members, grain, credit)


@kernel
def _place(clusters: Clusters, ranges: np.ndarray) -> None:
    """Put a box on a scale that is linear near zero, and on which all floats lie within +-7."""
    for j in range(len(clusters.box)):
        for side in range(2):
            size = min(abs(ranges[j, side]) / clusters.unit[j], LARGEST)
            clusters.box[j, side] = math.copysign(math.log1p(math.log1p(size)), ranges[j, side])


@kernel
def _width(box: np.ndarray) -> float:
    width = 0.0
    for j in range(len(box)):
        width = max(width, box[j, 1] - box[j, 0])
    return width


@kernel
def _is_near(clusters: Clusters, cluster: int) -> bool:
    """Within the cluster's own extent of its hull, since a search does not go along it in order."""
    box, around = clusters.box, clusters.hull[cluster]
    reach = max(clusters.extent[cluster], _LEAST_REACH)
    for j in range(len(box)):
        if box[j, 0] > around[j, 1] + reach or box[j, 1] < around[j, 0] - reach:
            return False
    return True


@kernel
def _largest_near(clusters: Clusters, ranges: np.ndarray) -> int:
    _place(clusters, ranges)
    chosen, most = -1, 0.0
    for cluster in range(_CLUSTERS):
        if clusters.members[cluster] > most and _is_near(clusters, cluster):
            chosen, most = cluster, clusters.members[cluster]
    return chosen


@kernel
def _set_grain(clusters: Clusters, cluster: int, grain: float) -> None:
    clusters.grain[cluster] = grain
    clusters.credit[cluster] = _FEWEST_BOXES + _BOXES_AT_UNIT_GRAIN * math.sqrt(grain)


@kernel
def _coarsen(clusters: Clusters, cluster: int) -> None:
    _set_grain(clusters, cluster, max(2.0 * clusters.grain[cluster], _FIRST_GRAIN))


@kernel
def is_below_grain(clusters: Clusters, ranges: np.ndarray) -> bool:
    """Whether to give up on a box rather than split it. Ask once for each box."""
    cluster = _largest_near(clusters, ranges) if clusters.members[0] else -1
    if cluster < 0 or not _width(clusters.box) < clusters.grain[cluster]:
        return False
    if clusters.credit[cluster] <= 0.0:
        clusters.credit[cluster] -= 1.0
    if clusters.credit[cluster] < -_LONGEST_TRIAL:
        _coarsen(clusters, cluster)
    return clusters.credit[cluster] > 0.0


@kernel
def add_member(clusters: Clusters, ranges: np.ndarray) -> None:
    """Add an undecided box to the largest cluster near it, or else in place of the smallest."""
    members, chosen = clusters.members, _largest_near(clusters, ranges)
    if chosen < 0:
        chosen = 0
        for cluster in range(_CLUSTERS):
            chosen = cluster if members[cluster] < members[chosen] else chosen
        members[chosen] = 0.0
        _set_grain(clusters, chosen, 0.0)
    around = clusters.hull[chosen]
    for j in range(len(around)):
        new = interval_at(clusters.box, j)
        set_interval(around, j, hull(interval_at(around, j), new) if members[chosen] else new)
    clusters.extent[chosen] = _width(around)
    members[chosen] += 1.0
    if clusters.credit[chosen] <= 0.0:
        _coarsen(clusters, chosen)
    clusters.credit[chosen] -= 1.0
