"""Guess which nodes make the relaxation loose, and so which to tighten and which to split."""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.lanes import DOUBLES, load, multiply_add, store
from rootfence.contract.affine import AffineForms
from rootfence.contract.eliminate import Solved
from rootfence.contract.relax import Relaxation
from rootfence.interval.rounding import INF
from rootfence.system.evaluate import arguments_of
from rootfence.system.form import Form
from rootfence.system.kinds import Kind


class Blame(NamedTuple):
    influence: np.ndarray  # of each generator: its shares of the solved rows, summed
    score: np.ndarray  # of each node
    culprit: np.ndarray  # of each node: the atom of it that is blamed most, or -1


def new_blame(forms: AffineForms) -> Blame:
    nodes = len(forms.centre)
    return Blame(np.zeros(forms.row.shape[1]), np.zeros(nodes), np.zeros(nodes, np.int64))


@kernel
def _add_shares(influence: np.ndarray, rows: np.ndarray, row: int, weight: float) -> None:
    for at in range(0, len(influence), DOUBLES):
        store(influence, at, multiply_add(abs(load(rows, (row, at))), weight, load(influence, at)))


@kernel
def weigh_generators(
    form: Form,
    forms: AffineForms,
    solved: Solved,
    tracked: np.ndarray,
    blame: Blame,
    knob: np.ndarray,
) -> None:
    blame.influence[:] = 0.0
    for row in range(len(form.equations)):
        size = solved.norm[row] + solved.error[row]
        _add_shares(blame.influence, solved.row, row, 1.0 / size)
    for node in tracked[form.unknowns :]:
        weight = (
            1.0
            if form.required[node, 1] - form.required[node, 0] < INF
            or abs(form.required[node, 0]) < INF
            or abs(form.required[node, 1]) < INF
            else 1e-3
        )
        _add_shares(
            blame.influence, forms.row, node, weight / (forms.norm[node] + forms.error[node])
        )


@kernel
def _pass_to_terms(form: Form, radius: np.ndarray, score: np.ndarray, node: int) -> None:
    first, end = np.uint64(form.start[node]), np.uint64(form.start[node + 1])
    operand, coefficient, size = form.operand, form.coefficient, 1e-300
    for term in range(first, end):
        size += abs(coefficient[term]) * min(radius[operand[term]], 1e150)
    share = score[node] / size
    for term in range(first, end):
        score[operand[term]] += share * abs(coefficient[term]) * min(radius[operand[term]], 1e150)


@kernel
def assign_blame(
    form: Form, forms: AffineForms, relaxation: Relaxation, blame: Blame, knob: np.ndarray
) -> None:
    """Blame each curved atom by its noise's influence, and pass that down to the unknowns.

    A constraint whose looseness is not in the noise generators is blamed as a whole.
    """
    score, radius = blame.score, relaxation.radius
    score[:] = 0.0
    blame.culprit[:] = -1
    for node in range(len(form.kind) - 1, form.unknowns - 1, -1):
        if form.kind[node] == Kind.AFFINE:
            if (
                form.bounds[node, 0] == form.bounds[node, 1]
                or abs(form.required[node, 0]) < INF
                or abs(form.required[node, 1]) < INF
            ):
                error = forms.error[node]
                score[node] += knob[4] + (
                    error / (error + forms.norm[node]) if error < INF else 1.0
                )
            if score[node] > 1e-9:
                _pass_to_terms(form, radius, score, node)
            continue
        if relaxation.curvature[node] == INF:
            score[node] += 1.0
        elif relaxation.curvature[node] > 0.0 and forms.column[node] >= 0:
            score[node] += blame.influence[forms.column[node]]
        first, last = arguments_of(form, node)
        share = 0.5
        if first != last and knob[5] > 0:
            a = min(radius[first], 1e150) / (
                abs(relaxation.middle[first]) + min(radius[first], 1e150) + 1e-300
            )
            b = min(radius[last], 1e150) / (
                abs(relaxation.middle[last]) + min(radius[last], 1e150) + 1e-300
            )
            share = (a + 1e-300) / (a + b + 2e-300)
        score[first] += share * score[node]
        score[last] += (1.0 - share) * score[node]
        culprit = blame.culprit[first]
        if (
            first == last
            and relaxation.curvature[node] > 0.0
            and (culprit < 0 or score[node] > score[culprit])
        ):
            blame.culprit[first] = node
