"""Running the engine on the fake search."""

import functools

import numpy as np

from rootfence.search.boxes import SHARE
from rootfence.search.findings import Count, no_findings
from rootfence.search.settings import Settings
from rootfence.system.expression import variable
from rootfence.system.system import System
from rootfence_workers.engine import State, run
from workers.fakes import ROOTS, Tree


@functools.cache
def line():
    """A form with one unknown and one output, as the fake's findings have."""
    return System([variable("x", 0, 1) - 0.5]).lift()


def tree(**options):
    return Tree(SHARE, **options)


def start(fake):
    return State(fake.rows([(1.0, 0.0)]), no_findings(1, 1))


def search(fake, state=None, **options):
    return run(line(), Settings(), state or start(fake), make_searcher=fake, **options)


def found(state):
    return np.sort(state.findings.roots.lower[:, 0])


def assert_whole(fake, state):
    """Each root was found once, and each box was searched once."""
    assert len(state.boxes) == 0
    assert np.array_equal(found(state), ROOTS)
    assert state.findings.counts[Count.BOXES] == fake.size()


def assert_covers(fake, state):
    """Each root is found or pending, and not both; so is each box."""
    spans = fake.spans(state.boxes)
    pending = [root for root in ROOTS for width, left in spans if left <= root < left + width]
    assert np.array_equal(np.sort([*found(state), *pending]), ROOTS)
    unsearched = sum(fake.size(width) for width, _ in spans)
    assert state.findings.counts[Count.BOXES] + unsearched == fake.size()
