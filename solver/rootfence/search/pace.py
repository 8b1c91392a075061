"""Give each costly tool a share of the work that depends on how well it has been paying.

A tool's yield is the bits of width that it removes for its cost. Costs are estimated from
operation counts, in nanoseconds, so a search is the same on any machine and under any load.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel

_MEMORY = 0.98  # of a tool's record, each time that it runs
# By `Tool`, as multiples of the other tools' work: with no yield, and with the best. The LP gets
# more, since what it gains high in the tree shows only in boxes that never come to be.
_LEAST_SHARE = (0.0, 0.5, 0.05)
_MOST_SHARE = (0.0, 1000.0, 10.0)
_FIRST_CREDIT = 1e6


class Tool(IntEnum):
    BASIC = 0  # hull consistency and the linear enclosure, which always run
    LP = 1
    SHAVING = 2


class Pace(NamedTuple):
    bits: np.ndarray
    cost: np.ndarray
    credit: np.ndarray


def new_pace() -> Pace:
    bits, cost, credit = np.zeros((3, len(Tool)))
    credit[:] = _FIRST_CREDIT
    return Pace(bits, cost, credit)


@kernel
def may_run(pace: Pace, tool: Tool) -> bool:
    return pace.credit[tool.value] > 0.0


@kernel
def book(pace: Pace, tool: Tool, bits: float, cost: float) -> None:
    """Record one run of a tool, and credit the others with their shares of its cost."""
    used = tool.value
    pace.bits[used] = _MEMORY * pace.bits[used] + bits
    pace.cost[used] = _MEMORY * pace.cost[used] + cost
    pace.credit[used] -= cost
    best = 1e-300
    for other in range(len(pace.bits)):
        best = max(best, pace.bits[other] / (pace.cost[other] + 1.0))
    for other in range(len(pace.bits)):
        if other != used:
            standing = pace.bits[other] / (pace.cost[other] + 1.0) / best
            share = _LEAST_SHARE[other] + _MOST_SHARE[other] * standing
            pace.credit[other] = min(pace.credit[other] + share * cost, _FIRST_CREDIT)
