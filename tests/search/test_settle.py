import math

import numpy as np
from scipy.sparse.csgraph import connected_components

from rootfence.search.findings import Reason, Regions, Roots, joined, no_findings
from rootfence.search.overlap import overlap_groups
from rootfence.search.settings import Settings
from rootfence.search.settle import same_roots, settle

INF = math.inf


def roots_of(*rows):
    """Roots in one unknown, each as (lower, upper, unique lower, unique upper)."""
    return Roots(*np.array(rows, float).T[..., None])


def random_boxes(rng, count, size):
    scale = rng.choice([1e-320, 1e-9, 1, 1e200, 4e306])
    lower = rng.integers(-20, 20, (count, size)).astype(float)
    upper = lower + rng.integers(0, 5, lower.shape)
    lower[rng.random(lower.shape) < 0.02], upper[rng.random(lower.shape) < 0.02] = -INF, INF
    return lower * scale, upper * scale


def test_groups_are_the_components_of_the_overlap_graph():
    rng = np.random.default_rng(0)
    for _ in range(200):
        lower, upper = random_boxes(rng, rng.integers(1, 30), rng.integers(1, 4))
        meets = (lower[:, None] <= upper).all(axis=2)
        expected, groups = connected_components(meets & meets.T)[1], overlap_groups(lower, upper)
        assert ((groups[:, None] == groups) == (expected[:, None] == expected)).all()


def test_a_root_proved_twice_is_kept_once_in_its_narrower_box():
    roots = roots_of((1, 2, 0, 3), (1.25, 1.5, 1.2, 1.6), (5, 5, 4, 6), (5, 5, 5, 5))
    settled = settle(no_findings(1, 0)._replace(roots=roots), Settings())
    assert sorted(settled.roots.lower[:, 0]) == [1.25, 5] and not len(settled.regions.lower)


def test_neighbouring_floats_are_two_roots():
    near = math.nextafter(1, 2)
    roots = roots_of((1, 1, 1, 1), (near, near, near, near))
    assert len(settle(no_findings(1, 0)._replace(roots=roots), Settings()).roots.lower) == 2


def test_an_overlap_that_proves_nothing_becomes_a_region():
    roots = roots_of((1, 2, 1, 2), (1.5, 3, 1.5, 3))
    settled = settle(no_findings(1, 0)._replace(roots=roots), Settings())
    assert settled.roots.upper.tolist() == [[2]]
    assert (settled.regions.lower.tolist(), settled.regions.upper.tolist()) == ([[1.5]], [[3]])


def test_roots_are_matched_only_by_proof():
    mine = roots_of((1, 2, 1, 2), (5, 6, 4, 7), (9, 9, 8, 10))
    theirs = roots_of((5.5, 6.5, 5.5, 6.5), (1.5, 3, 1.5, 3))
    assert same_roots(mine, theirs).tolist() == [-1, 0, -1]


def test_merged_regions_cover_every_box_and_stay_as_they_are():
    rng = np.random.default_rng(1)
    for _ in range(100):
        lower, upper = random_boxes(rng, rng.integers(1, 30), 3)
        regions = Regions(lower, upper, rng.integers(len(Reason), size=len(lower)))
        once = settle(no_findings(2, 1)._replace(regions=regions), Settings())
        inside = (once.regions.lower <= lower[:, None]) & (upper[:, None] <= once.regions.upper)
        assert inside.all(axis=2).any(axis=1).all()
        assert (Reason.FAULTY in once.regions.reason) == (Reason.FAULTY in regions.reason)
        twice = settle(joined([once, once]), Settings())
        assert sorted(twice.regions.lower.tolist()) == sorted(once.regions.lower.tolist())
