"""Recognise the forms that say `u = W sigma(u) + b`, with leading nodes `m = V sigma(u)`."""

from typing import NamedTuple

import numpy as np

from rootfence.interval.arithmetic import Interval
from rootfence.interval.matrices import Ball
from rootfence.system.atoms.atom import Atom
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_ACTIVATION, Kind


class Recurrence(NamedTuple):
    """What holds at every solution. The unknowns are u."""

    sigma: Atom
    weights: Ball  # W
    offset: Ball  # b
    directions: Ball  # V, a row for each leading node
    span: Interval  # holds every unknown, and is finite


def find_recurrence(form: Form) -> Recurrence | None:
    """The recurrence, if the nodes after the unknowns are their activations, in the same order."""
    size = form.unknowns
    if not len(form.leading) or len(form.equations) != size or len(form.kind) < 2 * size:
        return None
    rates, bounds = np.arange(size, 2 * size), form.bounds[:size]
    kinds, parameters = form.kind[rates], form.constant[rates]
    if not (
        kinds[0] >= FIRST_ACTIVATION
        and (kinds == kinds[0]).all()
        and not parameters.any()
        and np.array_equal(form.operand[form.start[rates]], np.arange(size))
        and np.isfinite(bounds).all()
        and not form.constant[form.leading].any()
    ):
        return None
    equations = _coefficients(form, form.equations, 2 * size)
    leading = _coefficients(form, form.leading, 2 * size)
    if equations is None or leading is None:
        return None
    if not ((equations[:, :size] + Ball(np.eye(size))).is_zero and leading[:, :size].is_zero):
        return None
    return Recurrence(
        Atom(int(kinds[0]), Interval(0.0, 0.0)),
        equations[:, size:],
        Ball.around(*form.constant[form.equations].T),
        leading[:, size:],
        Interval(float(bounds.min()), float(bounds.max())),
    )


def _coefficients(form: Form, nodes: np.ndarray, columns: int) -> Ball | None:
    """The nodes as rows of a matrix, if they are affine in the first `columns` nodes, each once."""
    mid, radius = np.zeros((2, len(nodes), columns))
    for row, node in enumerate(nodes):
        terms = slice(form.start[node], form.start[node + 1])
        operands = form.operand[terms]
        if form.kind[node] != Kind.AFFINE or (operands >= columns).any():
            return None
        if len(np.unique(operands)) < len(operands):
            return None
        mid[row, operands], radius[row, operands] = form.coefficient[terms], form.slack[terms]
    return Ball(mid, radius)
