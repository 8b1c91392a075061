"""Interval Gauss-Seidel, preconditioned by the inverse of the Jacobian's midpoint.

Every solution satisfies C f(c) + (C J)(x - c) = 0 for some J in the interval Jacobian, whatever
the matrix C is. Each row is solved for its pivot, with the ranges that the rows before it left.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired
from rootfence.contract.calculus import (
    Calculus,
    find_gradient,
    keep,
    offset_of,
    record_box,
    record_centre,
    solve_linear,
)
from rootfence.contract.eliminate import Solved
from rootfence.interval.arithmetic import add, contains, mul, neg, scale
from rootfence.interval.rounding import INF
from rootfence.system.evaluate import interval_at, set_interval
from rootfence.system.form import Form


class Preconditioned(NamedTuple):
    matrix: np.ndarray  # (equations, unknowns, 2)
    residual: np.ndarray  # (equations, 2)


def new_preconditioned(form: Form) -> Preconditioned:
    rows = len(form.equations)
    return Preconditioned(np.empty((rows, form.unknowns, 2)), np.empty((rows, 2)))


@kernel
def _precondition(
    form: Form, work: Calculus, solved: Solved, system: Preconditioned, deadline: np.ndarray
) -> bool:
    """Form C J and C f(c), without the equations that are not regular. False at the deadline."""
    system.matrix[:] = 0.0
    system.residual[:] = 0.0
    for equation, node in enumerate(form.equations):
        if expired(deadline):
            return False
        if not work.box.regular[node]:
            continue
        unknowns = work.cone.inputs[: find_gradient(form, work, node)[0]]
        value = interval_at(work.centre.values, node)
        for row in range(len(form.equations)):
            factor, entries = solved.multiplier[equation, row], system.matrix[row]
            if not 0.0 < abs(factor) < INF:
                continue
            total = add(interval_at(system.residual, row), scale(factor, value))
            set_interval(system.residual, row, total)
            for unknown in unknowns:
                term = scale(factor, interval_at(work.box.adjoints, unknown))
                set_interval(entries, unknown, add(interval_at(entries, unknown), term))
    return True


@kernel
def _solve_row(
    form: Form, ranges: np.ndarray, work: Calculus, system: Preconditioned, row: int, pivot: int
) -> bool:
    """A row without a pivot, as an overdetermined system has, can only exclude."""
    entries, rest = system.matrix[row], interval_at(system.residual, row)
    for unknown in range(form.unknowns):
        if unknown != pivot:
            rest = add(rest, mul(interval_at(entries, unknown), offset_of(ranges, work, unknown)))
    if pivot < 0:
        return contains(rest, 0.0)
    slope, centre = interval_at(entries, pivot), work.centre.values[pivot, 0]
    return keep(ranges, pivot, solve_linear(neg(rest), slope, centre, interval_at(ranges, pivot)))


@kernel
def contract_gauss_seidel(
    form: Form,
    ranges: np.ndarray,
    work: Calculus,
    solved: Solved,
    system: Preconditioned,
    deadline: np.ndarray,
) -> bool:
    """Narrow the unknowns, keeping every solution. False if there is none.

    The multipliers and pivots of `solved` are the preconditioner, and are not trusted.
    """
    if not record_box(form, ranges, work):
        return False
    record_centre(form, work)
    if _precondition(form, work, solved, system, deadline):
        for row in range(len(form.equations)):
            if not _solve_row(form, ranges, work, system, row, solved.pivot[row]):
                return False
    return True
