"""Put findings in order: each root once, and each cluster of undecided boxes as one region."""

import numpy as np

from rootfence.search.findings import Findings, Pieces, Reason, Regions, Roots, rows, stacked
from rootfence.search.overlap import overlap_groups
from rootfence.search.settings import Settings

# Undecided boxes this near are one cluster: rounding noise leaves slivers that were excluded.
_GAP_OF_WIDTH = 4.0
_GAP_OF_SIZE = 1e-7
_WIDEST_GAP = 1e-3
# A cluster reports the last of these that one of its boxes has.
_REASONS_BY_WEIGHT = np.array(
    [
        Reason.NARROW,
        Reason.OVERDETERMINED,
        Reason.SINGULAR,
        Reason.BOUNDARY,
        Reason.IRREGULAR,
        Reason.CONTINUUM,
        Reason.UNBOUNDED,
        Reason.FAULTY,
    ],
    np.int64,
)


def _is_same_root(a: Roots, b: Roots) -> np.ndarray:
    """Row by row: whether one's enclosure lies in the other's uniqueness box."""
    count = a.unique_lower.shape[1]

    def within(inner: Roots, outer: Roots) -> np.ndarray:
        above = inner.lower[:, :count] >= outer.unique_lower
        return np.logical_and.reduce(above & (inner.upper[:, :count] <= outer.unique_upper), axis=1)

    return within(a, b) | within(b, a)


def _root_groups(roots: Roots) -> np.ndarray:
    count = roots.unique_lower.shape[1]
    return overlap_groups(roots.lower[:, :count], roots.upper[:, :count])


def same_roots(a: Roots, b: Roots) -> np.ndarray:
    """For each root of `a`, a row of `b` that is proved to be the same root, or -1."""
    groups, count = _root_groups(stacked([a, b])), len(a.lower)
    partner = np.full(len(groups), -1)
    partner[groups[count:]] = np.arange(len(b.lower))
    match = partner[groups[:count]]
    paired = np.flatnonzero(match >= 0)
    match[paired[~_is_same_root(rows(a, paired), rows(b, match[paired]))]] = -1
    return match


def _distinct_roots(roots: Roots) -> tuple[Roots, Regions | None]:
    """Disjoint enclosures are distinct roots. Of those that overlap the narrowest is kept; any that
    is not proved to be that one may be another root, and becomes an undecided region."""
    groups = _root_groups(roots)
    if (groups == np.arange(len(groups))).all():
        return roots, None
    order = np.lexsort(((roots.upper - roots.lower).sum(axis=1), groups))
    _, first, position = np.unique(groups[order], return_index=True, return_inverse=True)
    kept = order[first]
    doubtful = order[~_is_same_root(rows(roots, order), rows(roots, kept[position]))]
    reasons = np.full(len(doubtful), Reason.SINGULAR, np.int64)
    return rows(roots, kept), Regions(roots.lower[doubtful], roots.upper[doubtful], reasons)


def merged_regions(regions: Regions, unknowns: int) -> Regions:
    """The hull of each cluster of regions."""
    weight_of = np.argsort(_REASONS_BY_WEIGHT)
    while len(regions.lower) > 1:
        lower, upper = regions.lower[:, :unknowns], regions.upper[:, :unknowns]
        size = np.maximum(np.maximum(lower, -upper), 0.0)
        with np.errstate(over="ignore"):
            extent = ((upper - lower) / np.maximum(size, 1.0)).max(axis=1, keepdims=True)
            gap = np.minimum(_GAP_OF_WIDTH * extent, _WIDEST_GAP) * np.maximum(size, 1.0)
            gap += _GAP_OF_SIZE * size
            groups = overlap_groups(lower - gap, upper + gap)
        order = np.argsort(groups)
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        if len(starts) == len(groups):
            break
        regions = Regions(
            np.minimum.reduceat(regions.lower[order], starts),
            np.maximum.reduceat(regions.upper[order], starts),
            _REASONS_BY_WEIGHT[np.maximum.reduceat(weight_of[regions.reason[order]], starts)],
        )
    return regions


def _distinct_pieces(pieces: Pieces) -> Pieces:
    if len(pieces.lower) < 2:
        return pieces
    return rows(pieces, np.unique(np.hstack(pieces[:2]), axis=0, return_index=True)[1])


def settle(findings: Findings, settings: Settings) -> Findings:
    roots, doubtful = _distinct_roots(findings.roots)
    regions = findings.regions if doubtful is None else stacked([findings.regions, doubtful])
    if settings.merge_regions:
        regions = merged_regions(regions, roots.unique_lower.shape[1])
    return Findings(roots, _distinct_pieces(findings.pieces), regions, findings.counts)
