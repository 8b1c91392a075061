"""The tables of Kubica, Hoser and Wilinski, computed afresh."""

from typing import Unpack

from rootfence.api.design import design
from rootfence.api.options import Strategy
from rootfence.api.running import RunOptions
from rootfence.api.solve import solve
from rootfence.networks.design.hebb import hebb
from rootfence.networks.network import Network
from rootfence.networks.paper import CASES, paper_patterns
from rootfence.results.demo import Demo


def demo(*, strategy: Strategy = "auto", **options: Unpack[RunOptions]) -> Demo:
    """Table 1: all fixed points of the paper's Hopfield networks. Table 2: whether any weights
    make its patterns fixed points. The options are those of `solve`, for each network."""
    patterns = [paper_patterns(*case) for case in CASES]
    searches = []
    for stored in patterns:
        network = Network(hebb(stored), activation="sigmoid")
        searches.append(solve(network, strategy=strategy, **options))
        if searches[-1].interrupted:
            break
    designs = tuple(design(stored, activation="sigmoid") for stored in patterns)
    return Demo(tuple(searches), designs)
