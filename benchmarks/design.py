"""Time weight design on the cases of Kubica, Hoser and Wilinski, and on a larger one.

Run: python benchmarks/design.py
"""

import numpy as np

import rootfence as rf
from rootfence.networks.design.equations import design_system
from rootfence.networks.paper import CASES, paper_patterns
from rootfence.report.numbers import above, duration
from rootfence.report.text import Table


def table_2() -> Table:
    rows = []
    for neurons, count in CASES:
        patterns = paper_patterns(neurons, count)
        found = rf.design(patterns, activation="sigmoid")
        search = rf.solve(design_system(patterns, activation="sigmoid"), workers=1)
        boxes = len(search.roots) + len(search.pieces) + len(search.undecided) + search.pending
        searched = [str(boxes), str(search.stats.bisections), duration(search.stats.seconds)]
        rows.append([f"n={neurons}, N={count}", found.status, duration(found.seconds), *searched])
    return Table(["case", "design", "time", "search: boxes left", "bisections", "time"], rows)


def feasible_cases() -> Table:
    many = 0.9 * np.random.default_rng(0).choice([-1.0, 1.0], (20, 100))
    designs = {
        "(0.858, 0.858, 0.858, 0.858)": rf.design([0.858] * 4, activation="sigmoid"),
        "n=100, N=20, +-0.9": rf.design(many),
        "the same, symmetric": rf.design(many, symmetric=True),
        "the same, stable": rf.design(many, stable=True),
    }
    rows = [[name, d.status, str(d.dimension), duration(d.seconds)] for name, d in designs.items()]
    return Table(["patterns", "design", "dimension", "time"], rows)


def distance_to_root() -> float:
    network = rf.design([0.858] * 4, activation="sigmoid").network
    roots = rf.solve(network, workers=1).roots
    return np.maximum(roots.upper - 0.858, 0.858 - roots.lower).max(axis=1).min()


if __name__ == "__main__":
    print(table_2().text(), feasible_cases().text(), sep="\n\n")
    print(
        f"\nThe designed network has a proved root within {above(distance_to_root(), 1)} of 0.858."
    )
