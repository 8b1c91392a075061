"""Guess which nodes make the relaxation loose, and so which to tighten and which to split."""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import DOUBLES, load, multiply_add, store
from rootfence.contract.affine import AffineForms
from rootfence.contract.eliminate import Solved
from rootfence.contract.relax import Relaxation
from rootfence.interval.rounding import INF
from rootfence.system.evaluate import arguments_of
from rootfence.system.form import Form
from rootfence.system.kinds import Kind

_VAST = 1e150  # stands in for an infinite radius
# Shares of the highest score. A mere factor of a product mostly follows from the unknowns.
_WORTH_NARROWING = 0.05
_WORTH_NARROWING_FACTOR = 0.7


class Blame(NamedTuple):
    influence: np.ndarray  # of each generator: its shares of the solved rows, summed
    score: np.ndarray  # of each node
    culprit: np.ndarray  # of each node: the function of it alone that is blamed most, or -1


def new_blame(forms: AffineForms) -> Blame:
    nodes = len(forms.centre)
    return Blame(np.zeros(forms.row.shape[1]), np.zeros(nodes), np.full(nodes, -1, np.int64))


@inlined
def _is_inequality(form: Form, node: int) -> bool:
    return (form.required[node, 0] > -INF) | (form.required[node, 1] < INF)


@kernel
def _add_shares(influence: np.ndarray, rows: np.ndarray, row: int, weight: float) -> None:
    for at in range(0, len(influence), DOUBLES):
        store(influence, at, multiply_add(abs(load(rows, (row, at))), weight, load(influence, at)))


@kernel
def _weigh_generators(
    form: Form, forms: AffineForms, solved: Solved, tracked: np.ndarray, influence: np.ndarray
) -> None:
    influence[:] = 0.0
    for row in range(len(form.equations)):
        _add_shares(influence, solved.row, row, 1.0 / (solved.norm[row] + solved.error[row]))
    for node in tracked[form.unknowns :]:
        weight = 1.0 if _is_inequality(form, node) else 1e-3
        _add_shares(influence, forms.row, node, weight / (forms.norm[node] + forms.error[node]))


@kernel
def _pass_to_terms(form: Form, radius: np.ndarray, score: np.ndarray, node: int) -> None:
    first, end = np.uint64(form.start[node]), np.uint64(form.start[node + 1])
    operand, coefficient, size = form.operand, form.coefficient, 1e-300
    for term in range(first, end):
        size += abs(coefficient[term]) * min(radius[operand[term]], _VAST)
    for term in range(first, end):
        part = abs(coefficient[term]) * min(radius[operand[term]], _VAST)
        score[operand[term]] += score[node] * (part / size)


@inlined
def _relative_radius(relaxation: Relaxation, node: int) -> float:
    radius = min(relaxation.radius[node], _VAST)
    return radius / (abs(relaxation.middle[node]) + radius + 1e-300) + 1e-300


@kernel
def _blame_atom(
    form: Form, forms: AffineForms, relaxation: Relaxation, blame: Blame, node: int
) -> None:
    score, curvature = blame.score, relaxation.curvature[node]
    if curvature == INF:
        score[node] += 1.0
    elif curvature > 0.0 and forms.column[node] >= 0:
        score[node] += blame.influence[forms.column[node]]
    first, last = arguments_of(form, node)
    # Of two factors, the one that is less well known takes more of the blame.
    a, b = _relative_radius(relaxation, first), _relative_radius(relaxation, last)
    score[first] += score[node] * a / (a + b)
    score[last] += score[node] * b / (a + b)
    rival = blame.culprit[first]
    if first == last and curvature > 0.0 and (rival < 0 or score[node] > score[rival]):
        blame.culprit[first] = node


@kernel
def assign_blame(
    form: Form,
    forms: AffineForms,
    relaxation: Relaxation,
    solved: Solved,
    tracked: np.ndarray,
    blame: Blame,
) -> None:
    """Blame each curved atom by its noise's influence, and pass that down to the unknowns.

    A constraint is blamed as a whole for the looseness that no noise generator stands for. So is
    every constraint of an underdetermined system, where even a linear one can need a split.
    """
    _weigh_generators(form, forms, solved, tracked, blame.influence)
    score, underdetermined = blame.score, len(form.equations) < form.unknowns
    score[:] = 0.0
    blame.culprit[:] = -1
    for node in range(len(form.kind) - 1, form.unknowns - 1, -1):
        if form.bounds[node, 0] == form.bounds[node, 1] or _is_inequality(form, node):
            error = forms.error[node]
            score[node] += error / (error + forms.norm[node]) if error < INF else 1.0
            score[node] += 1.0 if underdetermined else 0.0
        if form.kind[node] != Kind.AFFINE:
            _blame_atom(form, forms, relaxation, blame, node)
        elif score[node] > 1e-9:
            _pass_to_terms(form, relaxation.radius, score, node)
    for node in form.leading:
        for unknown in range(form.unknowns):
            score[node] = max(score[node], score[unknown])


@kernel
def rank(form: Form, blame: Blame, nodes: np.ndarray, order: np.ndarray) -> int:
    """Put the positions of the nodes that are worth narrowing in `order`, most blamed first.

    Returns how many there are.
    """
    score, kept, highest = blame.score, 0, 0.0
    for node in nodes:
        highest = max(highest, score[node])
    for position, node in enumerate(nodes):
        direct = node < form.unknowns or blame.culprit[node] >= 0
        if score[node] >= (_WORTH_NARROWING if direct else _WORTH_NARROWING_FACTOR) * highest:
            at, kept = kept, kept + 1
            while at > 0 and score[nodes[order[at - 1]]] <= score[node]:
                order[at], at = order[at - 1], at - 1
            order[at] = position
    return kept
