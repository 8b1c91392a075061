"""However a search is cut up, it finds the same roots."""

import numpy as np
import pytest

import rootfence as rf
from network_samples import as_dense, low_rank
from rootfence.search.boxes import shown_bounds, well_formed
from rootfence.search.findings import joined
from rootfence.search.searcher import Searcher
from rootfence.search.settings import Settings
from rootfence.search.settle import same_roots, settle
from rootfence.search.start import starting_boxes

WEIGHTS = 1.5 * np.eye(4) + 0.3 * np.random.default_rng(0).normal(size=(4, 4))
x, y = rf.variable("x", -9, 9), rf.variable("y", -9, 9)
PROBLEMS = {
    "system": rf.System([rf.sin(x + y) == x / 9, rf.cos(x) == y / 4]),
    "mirrored": rf.Network(WEIGHTS),
    "unbounded": rf.Network(WEIGHTS, -np.ones(4), activation="relu"),
    "sieved": as_dense(low_rank(1, 60), np.float64),
}


def search(lifted, advance):
    boxes, parts = starting_boxes(lifted, Settings()), []
    while len(boxes):
        findings, boxes = advance(boxes, parts)
        parts.append(findings)
    return settle(joined(parts), Settings())


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_root_is_found_or_pending_at_each_pause_and_stop(name):
    lifted, rng = PROBLEMS[name].lift(), np.random.default_rng(1)
    searcher, stopped = Searcher(lifted, Settings()), Searcher(lifted, Settings())
    stopped.stop()
    roots = search(lifted, lambda boxes, _: searcher.advance(boxes, np.inf)).roots
    assert len(roots.lower) > 1

    def haltingly(boxes, parts):
        before = stopped.advance(rng.permutation(boxes), np.inf)
        findings, left = searcher.advance(before.left, 0.0) if len(before.left) else before
        findings = joined([before.findings, findings])
        lower, upper = shown_bounds(lifted, left)
        pending = ((lower[:, None] <= roots.upper) & (roots.lower <= upper[:, None])).all(axis=2)
        found = same_roots(roots, joined([*parts, findings]).roots) >= 0
        assert well_formed(lifted, left) and (found | pending.any(axis=0)).all()
        return findings, left

    again = search(lifted, haltingly)
    assert sorted(same_roots(roots, again.roots)) == list(range(len(again.roots.lower)))
    assert not len(again.regions.lower)


def test_mirror_images_are_the_roots_of_the_whole_search():
    lifted = PROBLEMS["mirrored"].lift()
    assert lifted.odd
    half, whole = (
        search(each, lambda boxes, _, each=each: Searcher(each, Settings()).advance(boxes, np.inf))
        for each in (lifted, type(lifted)(lifted.form))
    )
    assert sorted(same_roots(half.roots, whole.roots)) == list(range(len(whole.roots.lower)))
