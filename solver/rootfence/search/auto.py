"""The default strategy: hull consistency, the linear relaxation, and shaving while it pays."""

import os
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired
from rootfence.compiled.reference import reference
from rootfence.contract.affine import AffineForms, new_affine_forms
from rootfence.contract.calculus import Calculus, new_calculus
from rootfence.contract.componentwise import contract_componentwise
from rootfence.contract.eliminate import Solved, eliminate, new_solved
from rootfence.contract.hull import contract_hull, propagate
from rootfence.contract.linear import LEAST_PIVOT, contract_linear
from rootfence.contract.polytope import Polytope, build_polytope, new_polytope
from rootfence.contract.relax import Relaxation, new_relaxation, relax
from rootfence.contract.shave import Slices, new_slices, shave
from rootfence.contract.simplex import Simplex, new_simplex
from rootfence.contract.tighten import narrow_to_polytope, tighten
from rootfence.interval.arithmetic import midpoint
from rootfence.interval.rounding import INF
from rootfence.search.blame import Blame, assign_blame, new_blame, weigh_generators
from rootfence.search.decide import can_split, is_closed, is_unbounded, try_to_close
from rootfence.search.findings import Count
from rootfence.search.loop import Pruned, Stack, branch_and_prune
from rootfence.search.workspace import Workspace
from rootfence.system.atoms.band import split_point
from rootfence.system.atoms.unary import Atom
from rootfence.system.evaluate import atom_of, interval_at
from rootfence.system.form import Form

KNOBS = {
    0: 0.02,
    1: 10,
    2: 1,
    3: 1e-3,
    4: 0,
    5: 0,
    6: 0.9,
    7: 1,
    8: 1,
    9: 0,
    10: 10,
    11: 0.25,
    12: 0,
    13: 0.0,
    14: 0,
    15: 4,
    16: 1,
}


class Tools(NamedTuple):
    forms: AffineForms
    relaxation: Relaxation
    solved: Solved
    lp: Polytope
    simplex: Simplex
    slices: Slices
    blame: Blame
    calculus: Calculus
    order: np.ndarray
    widths: np.ndarray
    knob: np.ndarray


def new_tools(form: Form) -> Tools:
    forms = new_affine_forms(form)
    solved, lp = new_solved(form, forms), new_polytope(form, forms)
    solved.preference[: form.unknowns] = 1.0
    knob = np.zeros(40)
    for k, v in (KNOBS | eval("{" + os.environ.get("KNOB", "") + "}")).items():
        knob[k] = v
    return Tools(
        forms,
        new_relaxation(forms),
        solved,
        lp,
        new_simplex(lp),
        new_slices(form),
        new_blame(forms),
        new_calculus(form),
        np.zeros(len(form.kind), np.int64),
        np.zeros(form.unknowns),
        knob,
    )


@kernel
def _rank(order: np.ndarray, score: np.ndarray, nodes: np.ndarray, count: int, least: float) -> int:
    """Put the positions of the first `count` nodes in `order`, best first; leave out the poor."""
    kept, best = 0, 0.0
    for position in range(count):
        best = max(best, score[nodes[position]])
    for position in range(count):
        value = score[nodes[position]]
        if value >= least * best:
            at, kept = kept, kept + 1
            while at > 0 and score[nodes[order[at - 1]]] < value:
                order[at], at = order[at - 1], at - 1
            order[at] = position
    return kept


@kernel
def _tighten(work: Workspace, tools: Tools) -> bool:
    form, lp, knob = work.form, tools.lp, tools.knob
    build_polytope(
        form, tools.forms, tools.relaxation, tools.solved, lp, work.ranges, tools.blame.influence
    )
    count = _rank(
        tools.order,
        tools.blame.score,
        lp.node,
        len(lp.node) if knob[9] else form.unknowns,
        knob[13],
    )
    return tighten(
        lp, tools.simplex, tools.order[:count], work.deadline, knob
    ) and narrow_to_polytope(form, work.agenda, tools.relaxation, lp, work.ranges)


@kernel
def _remaining(work: Workspace, tools: Tools) -> float:
    """The share of the unknowns' widths that is left since the last call, weighted by blame."""
    left = weights = 1e-300
    for j in range(work.form.unknowns):
        old, new = tools.widths[j], work.ranges[j, 1] - work.ranges[j, 0]
        weight = tools.blame.score[j] + 1e-6
        left += weight * (new / old if new < old else 1.0)
        weights += weight
        tools.widths[j] = new
    return left / weights


@kernel
def _spread(work: Workspace, solved: Solved) -> float:
    """The greatest share of an unknown's width that the linear enclosure leaves."""
    form, worst, pivots = work.form, 0.0, 0
    for j in range(form.unknowns):
        pivots += solved.equation_of[j] < 0 and not can_split(work, j)
    for row in range(len(form.equations)):
        if solved.pivot[row] >= 0:
            worst, pivots = max(worst, solved.norm[row] + solved.error[row]), pivots + 1
    return worst if pivots >= min(form.unknowns, len(form.equations)) else INF


@kernel
def _is_flat(tools: Tools) -> bool:
    for curvature in tools.relaxation.curvature:  # noqa: SIM110
        if curvature > 0.0:
            return False
    return True


@kernel
def _shave(work: Workspace, tools: Tools) -> bool:
    form, knob = work.form, tools.knob
    count = _rank(tools.order, tools.blame.score, work.harvest.shown, form.unknowns, 0.0)
    for j in tools.order[: min(count, int(knob[14]))]:
        if not (
            shave(form, work.agenda, tools.slices, work.ranges, j, int(knob[15]))
            and propagate(form, work.agenda, work.ranges, int(knob[10]))
        ):
            return False
    return True


@kernel
def _prune(work: Workspace, tools: Tools) -> Pruned:
    form, agenda, ranges, knob = work.form, work.agenda, work.ranges, tools.knob
    forms, relaxation, solved = tools.forms, tools.relaxation, tools.solved
    has_lp = len(tools.lp.node) > 0 and knob[7] > 0
    if not contract_hull(form, agenda, ranges, int(knob[10])):
        return Pruned.CLOSED
    if is_unbounded(work) and not (
        contract_componentwise(form, ranges, tools.calculus)
        and contract_hull(form, agenda, ranges, int(knob[10]))
    ):
        return Pruned.CLOSED
    _remaining(work, tools)
    for _ in range(100):
        work.harvest.counts[Count.GRADIENT_EVALUATIONS.value] += 1
        if not relax(form, forms, relaxation, ranges, has_lp and knob[8] > 0):
            return Pruned.CLOSED
        if not eliminate(form, forms, solved, LEAST_PIVOT, work.deadline):
            return Pruned.OPEN
        if not contract_linear(form, agenda, forms, solved, ranges):
            return Pruned.CLOSED
        spread = _spread(work, solved)
        weigh_generators(form, forms, solved, tools.lp.node, tools.blame, knob)
        assign_blame(form, forms, relaxation, tools.blame, knob)
        if has_lp and spread > knob[11] and not _tighten(work, tools):
            return Pruned.CLOSED
        if knob[16] and not propagate(form, agenda, ranges, int(knob[10])):
            return Pruned.CLOSED
        underdetermined = len(form.equations) < form.unknowns
        if (underdetermined or spread < knob[11]) and is_closed(try_to_close(work, False)):
            return Pruned.CLOSED
        if _remaining(work, tools) > knob[6]:
            if knob[14] > 0 and not _shave(work, tools):
                return Pruned.CLOSED
            if _remaining(work, tools) > knob[6]:
                break
        if expired(work.deadline):
            break
    return Pruned.FLAT if _is_flat(tools) else Pruned.OPEN


@kernel
def _choose(work: Workspace, tools: Tools) -> tuple[int, float]:
    form, blame, chosen = work.form, tools.blame, -1
    best = -1.0
    for j in range(form.unknowns):
        score = blame.score[j] * (1e6 if work.ranges[j, 1] - work.ranges[j, 0] == INF else 1.0)
        if score > best and can_split(work, j):
            chosen, best = j, score
    if tools.knob[12] > 0:
        for node in tools.lp.node[form.unknowns :]:
            score = blame.score[node] * tools.knob[12]
            if score > best and blame.culprit[node] >= 0 and can_split(work, node):
                chosen, best = node, score
    if tools.knob[17] > 0:
        for node in form.leading:
            score = (work.ranges[node, 1] - work.ranges[node, 0]) * tools.knob[17]
            if score > best and can_split(work, node):
                chosen, best = node, score
    if chosen < 0:
        return chosen, 0.0
    known = interval_at(work.ranges, chosen)
    if known.hi - known.lo == INF:
        edge = midpoint(known)
        reach = max(1.0, abs(edge)) * max(2.0, abs(edge))
        return chosen, edge if known.lo < edge < known.hi else reach if known.hi == INF else -reach
    if (
        blame.culprit[chosen] >= 0
        and blame.score[blame.culprit[chosen]] > 0.5 * blame.score[chosen]
    ):
        return chosen, split_point(atom_of(form, blame.culprit[chosen]), known)
    return chosen, 0.5123 * known.lo + 0.4877 * known.hi


@kernel
def advance(work: Workspace, tools: Tools, stack: Stack, pause_at: float) -> None:
    shared, own = reference(work), reference(tools)
    branch_and_prune(shared, own, _prune, _choose, stack, pause_at)
    shared.harvest.counts[Count.PIVOTS.value] += own.simplex.pivots[0]
    own.simplex.pivots[0] = 0
