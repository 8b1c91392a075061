"""The value, gradient and Hessian of an expression over a box, for Python users."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rootfence.compiled.kernel import kernel
from rootfence.compiled.reference import reference
from rootfence.errors import InputError
from rootfence.interval.rounding import check_environment
from rootfence.system.atoms.atom import ONE, ZERO
from rootfence.system.derivatives import (
    Cone,
    Tape,
    differentiate,
    evaluate,
    hessian_products,
    new_cone,
    new_tape,
    pull_back,
    push_forward,
    trace,
)
from rootfence.system.evaluate import set_interval
from rootfence.system.expression import Expression, Variable, variable
from rootfence.system.form import Form
from rootfence.system.system import System

MOST_VARIABLES = 500


class Jet(NamedTuple):
    """Enclosures over a box. The last axis of each array is (lower, upper)."""

    value: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray


def enclose_derivatives(
    expression: Expression, variables: Sequence[Variable], lower: ArrayLike, upper: ArrayLike
) -> Jet:
    """Enclose an expression and its first two derivatives for `lower <= variables <= upper`.

    The variables' own domains play no part. Over a kink the gradient holds every slope, and the
    Hessian is unbounded. Both are unbounded if the box may hold a pole, a jump or a point where
    the expression is undefined.
    """
    check_environment()
    if not isinstance(expression, Expression):
        raise InputError(f"cannot differentiate {expression!r:.40}: it is not an expression")
    size = len(variables)
    if size > MOST_VARIABLES:
        raise InputError(f"a Hessian can have at most {MOST_VARIABLES} variables, not {size:,}")
    # With one more variable, held at zero, the equation cannot be simplified away.
    anchor = variable("(value)")
    form = System([expression - anchor], [*variables, anchor]).lift().form
    tape, nodes = new_tape(form), np.arange(size + 1, len(form.kind))
    tape.values[:size], tape.values[size] = _box(lower, upper, size), 0.0
    if not evaluate(form, tape.values, nodes):
        raise InputError("the expression is undefined throughout the box")
    differentiate(form, tape, nodes)
    jet = Jet(tape.values[form.equations[0]], np.zeros((size, 2)), np.zeros((size, size, 2)))
    if tape.regular.all():
        _fill(form, tape, new_cone(form), np.zeros((2, len(form.kind), 2)), jet)
    else:
        jet.gradient[...] = jet.hessian[...] = (-np.inf, np.inf)
    return jet


def _box(lower: ArrayLike, upper: ArrayLike, size: int) -> np.ndarray:
    try:
        box = np.column_stack(
            [np.broadcast_to(np.array(end, float), size) for end in (lower, upper)]
        )
    except (TypeError, ValueError):
        raise InputError(f"each bound of the box must be one number, or {size}") from None
    if not ((box[:, 0] <= box[:, 1]) & (box[:, 0] < np.inf) & (box[:, 1] > -np.inf)).all():
        raise InputError("the box is empty, or has a NaN bound")
    return box


@kernel
def _fill(form: Form, tape: Tape, cone: Cone, tangents: np.ndarray, jet: Jet) -> None:
    problem, sweep, top = reference(form), reference(tape), form.equations[0]
    inputs, inner = trace(problem, top, reference(cone))
    nodes, u, v = cone.inner[:inner], tangents[0], tangents[1]
    pull_back(problem, sweep, top, cone.inputs[:inputs], nodes)
    for row in cone.inputs[:inputs]:
        if row == len(jet.gradient):
            continue
        jet.gradient[row, 0], jet.gradient[row, 1] = tape.adjoints[row, 0], tape.adjoints[row, 1]
        _along(problem, sweep, u, row, nodes)
        for column in cone.inputs[:inputs]:
            if column <= row:
                _along(problem, sweep, v, column, nodes)
                own, mixed, _ = hessian_products(problem, sweep, u, v, nodes)
                set_interval(jet.hessian[row], column, own if column == row else mixed)
                set_interval(jet.hessian[column], row, own if column == row else mixed)


@kernel
def _along(form: Form, tape: Tape, tangents: np.ndarray, axis: int, nodes: np.ndarray) -> None:
    for unknown in range(form.unknowns):
        set_interval(tangents, unknown, ONE if unknown == axis else ZERO)
    push_forward(form, tape, tangents, nodes)
