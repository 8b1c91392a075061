"""Coarsen clusters of undecided boxes that keep growing, such as those along a continuum.

This only chooses when to give up on a box, which is then reported: it cannot lose a solution.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import hull
from rootfence.system.evaluate import interval_at, set_interval

_CLUSTERS = 32
_WIDEST = 4.0  # so that an unbounded box has a width too
_BOXES_A_DOUBLING = 256
_BOXES_AT_FULL_DETAIL = 1024


class Clusters(NamedTuple):
    hull: np.ndarray  # (clusters, unknowns, 2)
    members: np.ndarray
    widest: np.ndarray  # the widest box since the grain last doubled
    grain: np.ndarray  # boxes that touch the cluster are not split below this width


def new_clusters(unknowns: int) -> Clusters:
    widest, grain = np.zeros((2, _CLUSTERS))
    return Clusters(
        np.empty((_CLUSTERS, unknowns, 2)), np.zeros(_CLUSTERS, np.int64), widest, grain
    )


@kernel
def _width(ranges: np.ndarray, unknowns: int) -> float:
    """The greatest width of an unknown, relative to its size where that is above 1."""
    width = 0.0
    for j in range(unknowns):
        size = max(1.0, ranges[j, 0], -ranges[j, 1])
        width = max(width, (ranges[j, 1] - ranges[j, 0]) / size)
    return min(width, _WIDEST)


@kernel
def _is_near(clusters: Clusters, cluster: int, ranges: np.ndarray) -> bool:
    """Within the cluster's own extent of its hull, so that gaps do not break a cluster up."""
    box = clusters.hull[cluster]
    reach = min(_width(box, len(box)), 64.0 * max(clusters.grain[cluster], 1e-9), 0.01)
    for j in range(len(box)):
        margin = max(reach, 1e-9) * max(1.0, ranges[j, 0], -ranges[j, 1])
        if ranges[j, 0] > box[j, 1] + margin or ranges[j, 1] < box[j, 0] - margin:
            return False
    return True


@kernel
def is_below_grain(clusters: Clusters, ranges: np.ndarray) -> bool:
    for cluster in range(_CLUSTERS):
        grain = clusters.grain[cluster]
        if grain > 0.0 and _width(ranges, clusters.hull.shape[1]) <= grain:  # noqa: SIM102
            if _is_near(clusters, cluster, ranges):
                return True
    return False


@kernel
def add_member(clusters: Clusters, ranges: np.ndarray) -> None:
    """Add an undecided box to the largest cluster near it, or else in place of the smallest."""
    members, unknowns = clusters.members, clusters.hull.shape[1]
    chosen, smallest = -1, 0
    for cluster in range(_CLUSTERS):
        smallest = cluster if members[cluster] < members[smallest] else smallest
        if members[cluster] > (members[chosen] if chosen >= 0 else 0):
            chosen = cluster if _is_near(clusters, cluster, ranges) else chosen
    if chosen < 0:
        chosen = smallest
        members[chosen], clusters.grain[chosen], clusters.widest[chosen] = 0, 0.0, 0.0
    box = clusters.hull[chosen]
    for j in range(unknowns):
        new = interval_at(ranges, j)
        set_interval(box, j, hull(interval_at(box, j), new) if members[chosen] else new)
    members[chosen] += 1
    clusters.widest[chosen] = max(clusters.widest[chosen], _width(ranges, unknowns))
    if members[chosen] >= _BOXES_AT_FULL_DETAIL and members[chosen] % _BOXES_A_DOUBLING == 0:
        clusters.grain[chosen] = 2.0 * max(clusters.grain[chosen], clusters.widest[chosen])
        clusters.widest[chosen] = 0.0
