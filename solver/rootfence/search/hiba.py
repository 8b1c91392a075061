"""The strategy of Kubica's HIBA_USNE solver. The tools are the paper's; the thresholds are ours."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired
from rootfence.compiled.reference import reference
from rootfence.contract.box_consistency import contract_box_consistency
from rootfence.contract.calculus import Calculus, find_gradient, new_calculus, record_box, smear
from rootfence.contract.componentwise import contract_componentwise
from rootfence.contract.gauss_seidel import (
    Preconditioned,
    contract_gauss_seidel,
    new_preconditioned,
)
from rootfence.contract.hull import clear_agenda, contract_hull
from rootfence.contract.second_order import contract_second_order
from rootfence.contract.shave import Slices, new_slices, shave
from rootfence.interval.arithmetic import midpoint
from rootfence.interval.rounding import INF
from rootfence.prove.newton import SOLVED, newton_step, worst_rows
from rootfence.prove.radii import cover
from rootfence.prove.roots import breaks_bounds
from rootfence.search.decide import can_split, is_closed, try_to_close
from rootfence.search.findings import Count
from rootfence.search.loop import Pruned, Stack, branch_and_prune
from rootfence.search.split import plain_cut
from rootfence.search.workspace import Workspace
from rootfence.system.evaluate import enclose, interval_at
from rootfence.system.form import Form

_SWEEPS = 3  # of hull consistency
_SMALL = 0.25  # the mean relative width below which a preconditioner is computed
_NOTABLE = 0.5  # the part of its volume to which a box must shrink to be contracted again
_LONGEST_REST = 64
_SLICES = 8
_LEAST_VOTE = 0.1  # so that every unknown is split in the end
_MOST_ROUNDS = 100


class Tool(IntEnum):
    HULL_CONSISTENCY = 0
    COMPONENTWISE_NEWTON = 1
    GAUSS_SEIDEL = 2
    # These three are tried when the others stall, and rest after a failure.
    SECOND_ORDER_TEST = 3
    BOX_CONSISTENCY = 4
    BOUND_CONSISTENCY = 5
    SMEAR_SPLITTING = 6


class Tools(NamedTuple):
    enabled: np.ndarray  # by `Tool`; all are, but for measuring what one is worth
    rest: np.ndarray  # by `Tool`: the turns that it will sit out ...
    last_rest: np.ndarray  # ... of this many
    calculus: Calculus
    system: Preconditioned
    slices: Slices
    widths: np.ndarray
    score: np.ndarray


def new_tools(form: Form) -> Tools:
    rest, last_rest = np.zeros((2, len(Tool)), np.int64)
    widths, score = np.zeros((2, form.unknowns))
    return Tools(
        np.ones(len(Tool), bool),
        rest,
        last_rest,
        new_calculus(form),
        new_preconditioned(form),
        new_slices(form),
        widths,
        score,
    )


@kernel
def _shrank(work: Workspace, tools: Tools) -> bool:
    """Whether the box has shrunk notably since the last call."""
    left = 1.0
    for j in range(work.form.unknowns):
        old, new = tools.widths[j], work.ranges[j, 1] - work.ranges[j, 0]
        left *= new / old if new < old else 1.0
        tools.widths[j] = new
    return left < _NOTABLE


@kernel
def _relative_width(work: Workspace, unknown: int) -> float:
    """As a part of its domain's width; of 1 + its size if the domain is much wider than that."""
    known, domain = interval_at(work.ranges, unknown), interval_at(work.form.bounds, unknown)
    width = known.hi - known.lo
    if not 0.0 < width < INF:
        return width
    return width / min(domain.hi - domain.lo, 16.0 * (1.0 + abs(midpoint(known))))


@kernel
def _is_small(work: Workspace) -> bool:
    total = 0.0
    for unknown in range(work.form.unknowns):
        total += _relative_width(work, unknown)
    return total < _SMALL * work.form.unknowns


@kernel
def _propagate(work: Workspace, tools: Tools) -> bool:
    """Bring the inner nodes' ranges up to date with the unknowns'."""
    if tools.enabled[Tool.HULL_CONSISTENCY.value]:
        return contract_hull(work.form, work.agenda, work.ranges, _SWEEPS)
    enclose(work.form, work.ranges)
    return not breaks_bounds(work.form, work.ranges)


@kernel
def _newton(work: Workspace, tools: Tools) -> bool:
    """The prover and Gauss-Seidel on a small box, else componentwise. False if that closed it."""
    form, ranges, newton = work.form, work.ranges, work.proof.newton
    if _is_small(work):
        cover(newton, ranges, 1e-9)
        newton.solved.preference[: form.unknowns] = 1.0
        # The prover's step supplies the preconditioner, and says whether a proof is in reach.
        is_solved = newton_step(form, newton, False, work.deadline) == SOLVED
        in_reach = is_solved and worst_rows(form, newton.solved)[0] < 1.0
        is_used = is_solved and tools.enabled[Tool.GAUSS_SEIDEL.value]
        if is_used and not contract_gauss_seidel(
            form, ranges, tools.calculus, newton.solved, tools.system, work.deadline
        ):
            return False
        underdetermined = len(form.equations) < form.unknowns
        if (in_reach or underdetermined) and is_closed(try_to_close(work, False)):
            return False
        if is_used:
            return True
    enabled = tools.enabled[Tool.COMPONENTWISE_NEWTON.value]
    return not enabled or contract_componentwise(form, ranges, tools.calculus)


@kernel
def _bound_consistency(work: Workspace, tools: Tools) -> bool:
    for unknown in range(work.form.unknowns):
        if expired(work.deadline):
            break
        feasible = shave(work.form, work.agenda, tools.slices, work.ranges, unknown, _SLICES)
        clear_agenda(work.agenda)
        if not feasible:
            return False
    return True


@kernel
def _try_reserve(work: Workspace, tools: Tools, tool: int) -> tuple[bool, bool]:
    """Whether the box may still hold a solution, and whether it shrank.

    A tool that achieves nothing sits out twice as many turns as it did the time before.
    """
    if not tools.enabled[tool] or tools.rest[tool] > 0:
        tools.rest[tool] -= 1
        return True, False
    if tool == Tool.SECOND_ORDER_TEST:
        feasible = contract_second_order(work.form, work.ranges, tools.calculus)
    elif tool == Tool.BOX_CONSISTENCY:
        feasible = contract_box_consistency(work.form, work.ranges, tools.calculus)
    else:
        feasible = _bound_consistency(work, tools)
    paid = not feasible or _shrank(work, tools)
    rest = 0 if paid else min(2 * tools.last_rest[tool] + 1, _LONGEST_REST)
    tools.rest[tool] = tools.last_rest[tool] = rest
    return feasible, paid


@kernel
def _prune(work: Workspace, tools: Tools) -> Pruned:
    for _ in range(_MOST_ROUNDS):
        if not _propagate(work, tools):
            return Pruned.CLOSED
        _shrank(work, tools)
        if not _newton(work, tools):
            return Pruned.CLOSED
        shrank = _shrank(work, tools)
        for tool in range(Tool.SECOND_ORDER_TEST.value, Tool.BOUND_CONSISTENCY.value + 1):
            if not (shrank or expired(work.deadline)):
                feasible, shrank = _try_reserve(work, tools, tool)
                if not feasible:
                    return Pruned.CLOSED
        if not shrank or expired(work.deadline):
            break
    return Pruned.OPEN


@kernel
def _add_smears(work: Workspace, tools: Tools) -> None:
    """Each constraint that is not yet met shares one vote among its unknowns, by their smear."""
    form, calculus = work.form, tools.calculus
    record_box(form, work.ranges, calculus)
    for node in calculus.constraints:
        unknowns, total = calculus.cone.inputs[: find_gradient(form, calculus, node)[0]], 1e-300
        for unknown in unknowns:
            total += min(smear(work.ranges, calculus, unknown), 1e300)
        for unknown in unknowns:
            tools.score[unknown] += min(smear(work.ranges, calculus, unknown), 1e300) / total


@kernel
def _choose(work: Workspace, tools: Tools) -> tuple[int, float]:
    tools.score[:] = 0.0
    if tools.enabled[Tool.SMEAR_SPLITTING.value]:
        _add_smears(work, tools)
    chosen, best = -1, -1.0
    for unknown in range(work.form.unknowns):
        score = (tools.score[unknown] + _LEAST_VOTE) * math.sqrt(_relative_width(work, unknown))
        if score > best and can_split(work, unknown):
            chosen, best = unknown, score
    if chosen < 0:
        return chosen, 0.0
    return chosen, plain_cut(interval_at(work.ranges, chosen))


@kernel
def advance(work: Workspace, tools: Tools, stack: Stack, pause_at: float) -> None:
    branch_and_prune(reference(work), reference(tools), _prune, _choose, stack, pause_at)
    for position, evaluations in enumerate(tools.calculus.tally):
        work.harvest.counts[Count.FUNCTION_EVALUATIONS.value + position] += evaluations
    tools.calculus.tally[:] = 0
