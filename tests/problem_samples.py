"""Small problems for tests of what users touch."""

import numpy as np

import rootfence as rf

BISTABLE_ROOT = 0.9575040240772688  # x = tanh(2 x)


def bistable(neurons=2, **options):
    """Uncoupled neurons: 3^n fixed points, of which 2^n are stable."""
    return rf.Network(2 * np.eye(neurons), **options)


def chaotic(neurons, seed=0):
    """The search needs hundreds of boxes at 20 neurons, and does not end at 60."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(neurons, neurons)) * 3 / neurons**0.5
    return rf.Network(weights, rng.normal(size=neurons) / 10)


def nearly_low_rank():
    """Rank 2 but for rounding to float32, so that it is searched through a sieve."""
    patterns = np.random.default_rng(0).normal(size=(2, 80))
    return rf.Network((patterns.T @ patterns / 40).astype(np.float32))


def ghost():
    """Just past a saddle-node: the lower two fixed points of the first neuron have merged."""
    return rf.Network([[2, 0.1], [0.1, 0.5]], [0.56, 0])


def circle_and_line(names="xy"):
    x, y = (rf.variable(name, -2, 2) for name in names)
    return rf.System([x**2 + y**2 - 1, y - x])


def half_done(problem):
    """An incomplete result that has roots, and has been through the search."""
    from rootfence.api.assembly import assembled
    from rootfence.search.findings import joined
    from rootfence.search.ledger import State
    from rootfence.search.searcher import Searcher
    from rootfence.search.settle import settle

    begun = rf.solve(problem, time_limit=0, cross_check="off")
    lifted, boxes, findings = vars(begun.continuation).values()
    searcher = Searcher(lifted, begun.settings)
    while not len(findings.roots.lower):
        found, boxes = searcher.advance(boxes, 0.0, np.inf)
        findings = settle(joined([findings, found]), begun.settings)
    assert len(boxes)
    unknown = np.full(len(findings.roots.lower), -1)
    return assembled(problem, lifted, begun.settings, State(boxes, findings), unknown, begun.stats)
