"""The default strategy: hull consistency and the linear enclosure, then LP tightening and shaving
for as long as those pay."""

import math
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
from rootfence.interval.rounding import INF
from rootfence.search.blame import Blame, assign_blame, new_blame, rank
from rootfence.search.decide import can_split, is_closed, is_unbounded, try_to_close, widest_unknown
from rootfence.search.findings import Count
from rootfence.search.loop import Pruned, Stack, branch_and_prune
from rootfence.search.pace import Pace, Tool, book, may_run, new_pace
from rootfence.search.split import plain_cut
from rootfence.search.workspace import Workspace
from rootfence.system.atoms.band import split_point
from rootfence.system.evaluate import atom_of, interval_at
from rootfence.system.form import Form
from rootfence.system.kinds import Kind

_MOST_ROUNDS = 100
_SPARSE_SWEEPS = 10
_DENSE_SWEEPS = 2  # a sweep then costs about as much as the linear enclosure
_SLICES = 4
_MOST_SHAVED = 8
# Shares of the box that a step leaves.
_STALLED = 0.93  # above this after a round, the box is split
_FAST = 0.5  # below this, the costlier tools are not needed
_MOST_BITS = 2.0  # that one step earns, also by closing the box
_UNBOUNDED_FIRST = 1e6
_TINY = 1e-12
# From this size on, the cuts cost a network that is close to low rank more pivots than they save.
_CUTS_BELOW = 32
# Estimated nanoseconds, for pacing.
_TERM_COST = 5.0
_ATOM_COST = 150.0
_PIVOT_COST = 100.0
_VECTOR_COST = 0.4


class Tools(NamedTuple):
    forms: AffineForms
    relaxation: Relaxation
    solved: Solved
    lp: Polytope
    simplex: Simplex
    slices: Slices
    calculus: Calculus
    blame: Blame
    pace: Pace
    round_cost: float  # of relaxing and eliminating
    sweeps: int  # of hull consistency
    uses_cuts: bool
    candidates: np.ndarray  # the nodes that may be narrowed or split, the unknowns first
    widths: np.ndarray  # theirs, when progress was last measured
    order: np.ndarray


def new_tools(form: Form) -> Tools:
    forms = new_affine_forms(form)
    solved, lp = new_solved(form, forms), new_polytope(form, forms)
    solved.preference[: form.unknowns] = 1.0
    candidates = lp.node if len(lp.node) else np.arange(form.unknowns)
    atoms, rows = np.count_nonzero(form.kind > Kind.AFFINE), len(form.equations)
    vectors = rows**2 * (forms.row.shape[1] + forms.first_noise) / 8
    return Tools(
        forms,
        new_relaxation(forms),
        solved,
        lp,
        new_simplex(lp),
        new_slices(form),
        new_calculus(form),
        new_blame(forms),
        new_pace(),
        float(_TERM_COST * len(form.operand) + _ATOM_COST * atoms + _VECTOR_COST * vectors),
        _DENSE_SWEEPS if len(form.operand) > rows**2 >= 25 else _SPARSE_SWEEPS,
        not (len(form.leading) and form.unknowns >= _CUTS_BELOW),
        candidates,
        np.zeros(len(candidates)),
        np.zeros(len(candidates), np.int64),
    )


@kernel
def _share_left(work: Workspace, tools: Tools) -> float:
    """The share of the widths that is left since the last call, weighted by blame."""
    left = weights = 1e-300
    for position, node in enumerate(tools.candidates):
        old, new = tools.widths[position], work.ranges[node, 1] - work.ranges[node, 0]
        tools.widths[position] = new
        if node < work.form.unknowns or tools.blame.culprit[node] >= 0:
            weight = tools.blame.score[node] + 1e-6
            left += weight * (new / old if new < old else 1.0)
            weights += weight
    return left / weights


@kernel
def _account(work: Workspace, tools: Tools, tool: Tool, feasible: bool, cost: float) -> float:
    """Pass on what a tool changed, and book its run. Returns the share left, or 0 if none is."""
    agenda = work.agenda
    feasible = feasible and propagate(work.form, agenda, work.ranges, tools.sweeps)
    left = max(_share_left(work, tools), 1e-9) if feasible else 0.0
    bits = min(-math.log2(left), _MOST_BITS)
    book(tools.pace, tool, bits, cost + _TERM_COST * agenda.visits[0])
    agenda.visits[0] = 0.0
    return left


@kernel
def _is_converging(work: Workspace, solved: Solved) -> bool:
    """Whether the linear enclosure is so much narrower than the box that a proof may succeed."""
    form, settled = work.form, 0
    for j in range(form.unknowns):
        row = solved.equation_of[j]
        if row >= 0 and not solved.norm[row] + solved.error[row] < _FAST:
            return False
        settled += row >= 0 or not can_split(work, j)
    return settled >= min(form.unknowns, len(form.equations))


@kernel
def _is_tiny(work: Workspace) -> bool:
    """Such a box may be too lopsided to seem to converge, and the prover inflates it anyway."""
    size = 0.0
    for j in range(work.form.unknowns):
        size = max(size, abs(work.ranges[j, 0]))
    return widest_unknown(work) < _TINY * min(size, 1.0)


@kernel
def _tighten(work: Workspace, tools: Tools) -> float:
    form, lp, blame, counters = work.form, tools.lp, tools.blame, tools.simplex.work
    relaxation, ranges = tools.relaxation, work.ranges
    build_polytope(form, tools.forms, relaxation, tools.solved, lp, ranges, blame.influence)
    targets = tools.order[: rank(form, blame, lp.node, tools.order)]
    counters[:] = 0
    feasible = tighten(lp, tools.simplex, targets, work.deadline)
    feasible = feasible and narrow_to_polytope(form, work.agenda, relaxation, lp, ranges)
    work.harvest.counts[Count.PIVOTS.value] += counters[0]
    vectors = counters[1] + lp.count[0] * lp.count[1]
    cost = _PIVOT_COST * (counters[0] + 2 * len(targets)) + _VECTOR_COST * vectors
    return _account(work, tools, Tool.LP, feasible, cost)


@kernel
def _shave(work: Workspace, tools: Tools) -> float:
    """Shave the most blamed nodes, while that has credit."""
    form, nodes, left = work.form, tools.candidates, 1.0
    if not may_run(tools.pace, Tool.SHAVING):
        return left
    count = min(rank(form, tools.blame, nodes, tools.order), _MOST_SHAVED)
    for position in tools.order[:count]:
        if left > 0.0 and may_run(tools.pace, Tool.SHAVING):
            feasible = shave(form, work.agenda, tools.slices, work.ranges, nodes[position], _SLICES)
            left *= _account(work, tools, Tool.SHAVING, feasible, 0.0)
    return left


@kernel
def _round(work: Workspace, tools: Tools) -> float:
    """Relax the box once, and use that. Returns the share of the box left, or 0 if it is closed."""
    form, forms, solved = work.form, tools.forms, tools.solved
    with_lp = len(tools.lp.node) > 0 and may_run(tools.pace, Tool.LP)
    work.harvest.counts[Count.PRECONDITIONINGS.value] += 1
    work.harvest.counts[Count.GRADIENT_EVALUATIONS.value] += 1
    feasible = relax(form, forms, tools.relaxation, work.ranges, with_lp and tools.uses_cuts)
    if feasible:
        if not eliminate(form, forms, solved, LEAST_PIVOT, work.deadline):
            return 1.0
        feasible = contract_linear(form, work.agenda, forms, solved, work.ranges)
        assign_blame(form, forms, tools.relaxation, solved, tools.lp.node, tools.blame)
    left = _account(work, tools, Tool.BASIC, feasible, tools.round_cost)
    if left == 0.0:
        return left
    converging = _is_converging(work, solved) or _is_tiny(work)
    if (converging or len(form.equations) < form.unknowns) and is_closed(try_to_close(work, False)):
        return 0.0
    if with_lp and not converging and left > _FAST:
        left *= _tighten(work, tools)
    return left * _shave(work, tools) if left > _FAST else left


@kernel
def _prune(work: Workspace, tools: Tools) -> Pruned:
    form, ranges = work.form, work.ranges
    _share_left(work, tools)
    feasible = contract_hull(form, work.agenda, ranges, tools.sweeps)
    if feasible and is_unbounded(work):
        feasible = contract_componentwise(form, ranges, tools.calculus)
        feasible = feasible and contract_hull(form, work.agenda, ranges, tools.sweeps)
    left = _account(work, tools, Tool.BASIC, feasible, 0.0)
    for _ in range(_MOST_ROUNDS):
        left = _round(work, tools) if left > 0.0 else 0.0
        if left == 0.0:
            return Pruned.CLOSED
        if left > _STALLED or expired(work.deadline):
            break
    for curvature in tools.relaxation.curvature:
        if curvature > 0.0:
            return Pruned.OPEN
    return Pruned.FLAT


@kernel
def _choose(work: Workspace, tools: Tools) -> tuple[int, float]:
    """The unknown, or argument of a function, that is blamed most; or a wide leading node."""
    form, blame, ranges, chosen, highest = work.form, tools.blame, work.ranges, -1, -1.0
    for node in tools.candidates:
        score = blame.score[node] if node < form.unknowns or blame.culprit[node] >= 0 else -1.0
        if node < form.unknowns and ranges[node, 1] - ranges[node, 0] == INF:
            score *= _UNBOUNDED_FIRST
        if score > highest and can_split(work, node):
            chosen, highest = node, score
    for node in form.leading:
        if highest < ranges[node, 1] - ranges[node, 0] < INF and can_split(work, node):
            chosen, highest = node, ranges[node, 1] - ranges[node, 0]
    if chosen < 0:
        return chosen, 0.0
    known, culprit = interval_at(ranges, chosen), blame.culprit[chosen]
    if culprit >= 0 and blame.score[culprit] > highest / 2 and known.hi - known.lo < INF:
        cut = split_point(atom_of(form, culprit), known)
        if known.lo < cut < known.hi:
            return chosen, cut
    return chosen, plain_cut(known)


@kernel
def advance(work: Workspace, tools: Tools, stack: Stack, pause_at: float) -> None:
    branch_and_prune(reference(work), reference(tools), _prune, _choose, stack, pause_at)
