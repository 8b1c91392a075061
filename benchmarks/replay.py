"""A SIMULATION of the scheduler on more workers than this machine has cores.

The scheduler and the Ray actors are real. The actors do not search: they sleep through the costs
that were recorded for each box of a real search tree.
"""

import argparse
import dataclasses
import math
import random
import time

from replay_tree import ReplayedTree

from rootfence.search.boxes import SHARE
from rootfence.search.findings import Count, no_findings
from rootfence.search.searcher import Searcher
from rootfence.search.settings import Settings
from rootfence.search.start import starting_boxes
from rootfence.system.form import Lifted
from rootfence_workers.engine import State, run
from rootfence_workers.samples import random_network


def record(lifted: Lifted) -> ReplayedTree:
    """Search one box at a time, and note the CPU time and the children of each."""
    searcher = Searcher(lifted, Settings())
    searcher.load()
    left = starting_boxes(lifted, Settings(), math.inf)
    nothing = no_findings(lifted.form.unknowns, len(lifted.form.outputs))
    tree = ReplayedTree([0.0], [1.0], [range(0)], nothing, left.shape[1], SHARE)
    node, stack = 0, []
    while True:
        tree.children[node] = range(len(tree.cost), len(tree.cost) + len(left))
        stack += zip(tree.children[node], left, strict=True)
        tree.cost += [0.0] * len(left)
        tree.share += left[:, SHARE].tolist()
        tree.children += [range(0)] * len(left)
        if not stack:
            return tree
        node, box = stack.pop()
        started = time.thread_time()
        _, left = searcher.advance(box[None].copy(), 0.0, math.inf)
        tree.cost[node] = time.thread_time() - started


def grafted(tree: ReplayedTree, seconds: float) -> ReplayedTree:
    """The tree, with copies of itself under enough random leaves to cost about `seconds`."""
    leaves = [node for node, children in enumerate(tree.children) if not children]
    copies = max(0, round(seconds / sum(tree.cost)) - 1)
    if copies > len(leaves):
        raise SystemExit("the recorded tree is too small for so long a replay: raise --neurons")
    return dataclasses.replace(tree, grafts=frozenset(random.Random(0).sample(leaves, copies)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[24, 96], help="2 or more")
    parser.add_argument("--seconds", type=float, default=60.0, help="the ideal time of a replay")
    parser.add_argument("--neurons", type=int, default=26, help="of the recorded random network")
    options = parser.parse_args()
    lifted = random_network(options.neurons).lift()
    recorded = record(lifted)
    print(f"Simulation. Recorded {len(recorded.cost) - 1} boxes in {sum(recorded.cost):.1f} s.")
    print("workers      boxes   work s  start-up s  replay s  simulated efficiency  calls a second")
    for workers in options.workers:
        tree = grafted(recorded, workers * options.seconds)
        start = State(tree.rows([[0, 0]]), tree.nothing)
        outcome = run(lifted, Settings(), start, workers=workers, make_searcher=tree)
        copies, statistics = 1 + len(tree.grafts), outcome.statistics
        boxes = int(outcome.state.findings.counts[Count.BOXES])
        if boxes != copies * len(tree.cost):
            raise SystemExit(f"{boxes} boxes were replayed, of {copies * len(tree.cost)}")
        work, seconds = copies * sum(tree.cost), outcome.seconds - statistics.startup_seconds
        print(
            f"{workers:7} {boxes:10} {work:8.0f} {statistics.startup_seconds:11.1f} {seconds:9.1f}"
            f" {work / (workers * seconds):21.1%} {statistics.slices / seconds:15.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
