"""Branch and prune, depth first, for any strategy.

A strategy is two kernels of (work, tools), where `tools` is its own scratch space:

- `prune` contracts `work.ranges` and returns a `Pruned`. It may call `try_to_close`.
- `choose` returns the node to split and where. The node is -1 if no split is worth making.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired, now
from rootfence.prove.roots import Verdict
from rootfence.search.boxes import FIRST_BOUND, SHARE, TAG
from rootfence.search.clusters import is_below_grain
from rootfence.search.decide import (
    balanced_split,
    give_up,
    is_by_regular_root,
    is_closed,
    is_fine_enough_for_an_edge,
    is_unbounded,
    try_to_close,
    widest_unknown,
)
from rootfence.search.findings import Count
from rootfence.search.workspace import Workspace


class Pruned(IntEnum):
    CLOSED = 0  # empty, or recorded
    OPEN = 1
    FLAT = 2  # linear to within rounding, so splitting would not help a proof


class Stack(NamedTuple):
    boxes: np.ndarray
    size: np.ndarray  # one counter


@kernel
def _pop(work: Workspace, stack: Stack) -> float:
    stack.size[0] -= 1
    box, ranges = stack.boxes[stack.size[0]], work.ranges
    for node in range(len(ranges)):
        at = np.uint64(FIRST_BOUND + 2 * node)
        ranges[node, 0], ranges[node, 1] = box[at], box[at + np.uint64(1)]
    work.tag[0] = box[TAG]
    return box[SHARE]


@kernel
def _push(work: Workspace, stack: Stack, share: float) -> None:
    box, ranges = stack.boxes[stack.size[0]], work.ranges
    stack.size[0] += 1
    box[SHARE], box[TAG] = share, work.tag[0]
    for node in range(len(ranges)):
        at = np.uint64(FIRST_BOUND + 2 * node)
        box[at], box[at + np.uint64(1)] = ranges[node, 0], ranges[node, 1]


@kernel
def _bisect(work: Workspace, stack: Stack, share: float, node: int, cut: float) -> None:
    ranges = work.ranges
    hi = ranges[node, 1]
    ranges[node, 1] = cut
    _push(work, stack, share / 2)
    ranges[node, 0], ranges[node, 1] = cut, hi
    _push(work, stack, share / 2)
    work.harvest.counts[Count.BISECTIONS.value] += 1


@kernel
def _step(
    work: Workspace, tools: Any, prune: Callable[..., Any], choose: Callable[..., Any], stack: Stack
) -> None:
    """Take one box off the stack, and close it, split it or report it."""
    share = _pop(work, stack)
    work.harvest.counts[Count.BOXES.value] += 1
    pruned = prune(work, tools)
    if pruned == Pruned.CLOSED:
        return
    if expired(work.deadline):
        _push(work, stack, share)
        return
    node, cut = choose(work, tools)
    has_pieces = len(work.form.equations) < work.form.unknowns
    if has_pieces and node >= 0:
        node, cut = balanced_split(work, node, cut)
    fine = has_pieces and is_fine_enough_for_an_edge(work)
    splittable = node >= 0 and work.ranges[node, 0] < cut < work.ranges[node, 1]
    splittable = splittable and widest_unknown(work) > work.eps
    coarsened = work.coarsens and is_below_grain(work.clusters, work.ranges)
    if pruned == Pruned.FLAT or coarsened or fine or not splittable:
        verdict = try_to_close(work, True)
        if is_closed(verdict):
            return
        hopeless = (
            not splittable
            or (pruned == Pruned.FLAT and (verdict == Verdict.SINGULAR or is_unbounded(work)))
            or (fine and verdict == Verdict.STRADDLING)
            or (coarsened and not is_by_regular_root(work))
        )
        if expired(work.deadline):
            _push(work, stack, share)
            return
        if hopeless:
            give_up(work, verdict, coarsened)
            return
    _bisect(work, stack, share, node, cut)


@kernel
def branch_and_prune(
    work: Workspace,
    tools: Any,
    prune: Callable[..., Any],
    choose: Callable[..., Any],
    stack: Stack,
    pause_at: float,
) -> None:
    """Search until the stack is empty, it or the harvest is full, or the time is up.

    At least one box is taken in hand.
    """
    harvest = work.harvest
    while 0 < stack.size[0] < len(stack.boxes) and harvest.size[0] < len(harvest.label):
        _step(work, tools, prune, choose, stack)
        if now() >= min(pause_at, work.deadline[0]):
            break
    harvest.counts[Count.PRECONDITIONINGS.value] += work.proof.newton.steps[0]
    work.proof.newton.steps[0] = 0
