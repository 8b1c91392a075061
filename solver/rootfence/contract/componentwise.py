"""The componentwise Newton operator: one constraint and one unknown at a time.

It needs no matrix, so it suits boxes that are too large for a preconditioner, and unbounded ones,
which it expands from their finite end.
"""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.contract.calculus import (
    Calculus,
    choose_unknowns,
    cut_section,
    find_gradient,
    keep,
    new_calculus,
    offset_of,
    record_box,
    record_centre,
    section_value,
    solve_linear,
)
from rootfence.interval.arithmetic import add, intersect, is_empty, midpoint, mul, point, sub
from rootfence.system.atoms.atom import ZERO
from rootfence.system.evaluate import interval_at, set_interval
from rootfence.system.form import Form

# An unknown gets a section of its own if it causes this share of a constraint's width.
_SHARE_OF_SMEAR = 0.25

componentwise_scratch = new_calculus


@kernel
def _by_mean_value(form: Form, ranges: np.ndarray, work: Calculus, node: int, inputs: int) -> bool:
    """Solve f(c) + gradient . (x - c) for each unknown in turn."""
    unknowns, gradient, later_terms = work.cone.inputs, work.box.adjoints, work.spare
    set_interval(later_terms, inputs, ZERO)
    for k in range(inputs - 1, 0, -1):
        term = mul(interval_at(gradient, unknowns[k]), offset_of(ranges, work, unknowns[k]))
        set_interval(later_terms, k, add(interval_at(later_terms, k + 1), term))
    change = sub(interval_at(form.bounds, node), interval_at(work.centre.values, node))
    for k in range(inputs):
        unknown = unknowns[k]
        slope, centre = interval_at(gradient, unknown), work.centre.values[unknown, 0]
        own_change = sub(change, interval_at(later_terms, k + 1))
        if not keep(
            ranges, unknown, solve_linear(own_change, slope, centre, interval_at(ranges, unknown))
        ):
            return False
        change = sub(change, mul(slope, offset_of(ranges, work, unknown)))
    return True


@kernel
def contract_componentwise(form: Form, ranges: np.ndarray, work: Calculus) -> bool:
    """Narrow the unknowns, keeping every solution. False if there is none."""
    if not record_box(form, ranges, work):
        return False
    record_centre(form, work)
    for node in work.constraints:
        target = interval_at(form.bounds, node)
        if is_empty(intersect(target, interval_at(work.box.values, node))):
            return False
        if not work.box.regular[node]:
            continue
        inputs, inner = find_gradient(form, work, node)
        if not _by_mean_value(form, ranges, work, node, inputs):
            return False
        for unknown in work.chosen[: choose_unknowns(ranges, work, inputs, _SHARE_OF_SMEAR)]:
            x, slope = interval_at(ranges, unknown), interval_at(work.box.adjoints, unknown)
            moving, centre = cut_section(form, work, unknown, inputs, inner), midpoint(x)
            value = section_value(form, work, unknown, moving, point(centre))
            if not keep(ranges, unknown, solve_linear(sub(target, value), slope, centre, x)):
                return False
    return True
