"""What each tool of `--strategy hiba` is worth: solve a few problems without it.

    python benchmarks/tools.py [--time-limit SECONDS]

Prints one Markdown table. A cell gives the boxes searched and the CPU time, each as a multiple of
that with all tools; `>` marks a search that was stopped. The first row gives them as they are.
"""

import argparse
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import rootfence as rf
from rootfence.compiled.machine import clock
from rootfence.search.findings import Count
from rootfence.search.hiba import Tool
from rootfence.search.searcher import FormSearcher
from rootfence.search.settings import Settings
from rootfence.search.start import starting_boxes
from rootfence.system.form import Lifted
from rootfence.system.problem import Problem

HIBA = Settings(strategy="hiba")
NAMES = {
    Tool.HULL_CONSISTENCY: "hull consistency",
    Tool.COMPONENTWISE_NEWTON: "componentwise Newton",
    Tool.GAUSS_SEIDEL: "Gauss-Seidel",
    Tool.SECOND_ORDER_TEST: "second-order test",
    Tool.BOX_CONSISTENCY: "BC3",
    Tool.BOUND_CONSISTENCY: "bound consistency",
    Tool.SMEAR_SPLITTING: "splitting by smear",
}


def unknowns(size: int, lower: float, upper: float) -> np.ndarray:
    return np.array([rf.variable(f"x{k}", lower, upper) for k in range(size)])


def random_network() -> Problem:
    rng = np.random.default_rng(0)
    return rf.Network(rng.normal(size=(7, 7)), rng.normal(size=7) / 10)


def brown_almost_linear() -> Problem:
    x = unknowns(5, -100, 100)
    return rf.System([x[:-1] + x.sum() - 6, x.prod() - 1])


def trigonometric() -> Problem:
    x = unknowns(8, 0.01, 6)
    cosines = rf.cos(x)
    return rf.System(8 - cosines.sum() + np.arange(1, 9) * (1 - cosines) - rf.sin(x))


def dense_quadrics() -> Problem:
    rng, x = np.random.default_rng(0), unknowns(5, -3, 3)
    return rf.System([x @ rng.normal(size=(5, 5)) @ x + rng.normal(size=5) @ x == 1 for _ in x])


def coupled_quintics() -> Problem:
    """Each unknown occurs many times in its own equation."""
    x = unknowns(3, -10, 10)
    return rf.System(x**5 - 15 * x**4 + 85 * x**3 - 225 * x**2 + 274 * x - 120 + np.roll(x, 1) / 10)


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "network, 7": random_network,
    "Brown, 5": brown_almost_linear,
    "trigonometric, 8": trigonometric,
    "quadrics, 5": dense_quadrics,
    "quintics, 3": coupled_quintics,
}


class Run(NamedTuple):
    boxes: int
    seconds: float
    finished: bool


def run(lifted: Lifted, limit: float, without: Tool | None = None, sobol: bool = True) -> Run:
    searcher = FormSearcher(lifted.form, HIBA, np.array([np.inf]))
    searcher.load()
    if without is not None:
        searcher.tools.enabled[without] = False
    left, boxes = starting_boxes(lifted, HIBA if sobol else Settings()), 0
    started = time.process_time()
    while len(left) and time.process_time() - started < limit:
        findings, left = searcher.advance(left, clock() + 0.1)
        boxes += findings.counts[Count.BOXES]
    return Run(boxes, time.process_time() - started, not len(left))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def compared(one: Run, full: Run) -> str:
    mark = "" if one.finished else ">"
    return f"{mark}{one.boxes / full.boxes:.2f}, {mark}{one.seconds / full.seconds:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--time-limit", type=float, default=2.0, help="CPU seconds for one search")
    limit = parser.parse_args().time_limit
    problems = [make().lift() for make in PROBLEMS.values()]
    full = [run(lifted, np.inf) for lifted in problems]
    print_row("Left out", *PROBLEMS)
    print_row(*["---"] * (1 + len(problems)))
    print_row("nothing", *(f"{one.boxes:,} boxes, {one.seconds:.3f} s" for one in full))
    for tool, name in NAMES.items():
        print_row(name, *map(compared, (run(each, limit, tool) for each in problems), full))
    runs = (run(each, limit, sobol=False) for each in problems)
    print_row("Sobol phase", *map(compared, runs, full))


if __name__ == "__main__":
    main()
