"""The second-order test: solve a constraint's quadratic Taylor form for one unknown.

It works where the first derivative holds zero and Newton's method can do nothing, as near a fold.
"""

import math

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.contract.calculus import (
    Calculus,
    Tally,
    choose_unknowns,
    find_gradient,
    keep,
    offset_of,
    record_box,
    record_centre,
    tally,
)
from rootfence.interval.arithmetic import (
    EMPTY,
    NON_NEGATIVE,
    Interval,
    add,
    contains,
    div,
    hull,
    intersect,
    is_empty,
    mul,
    neg,
    other_factor,
    point,
    scale,
    sqrt,
    square,
    sub,
)
from rootfence.interval.rounding import INF
from rootfence.system.atoms.atom import ONE, ZERO
from rootfence.system.derivatives import (
    differentiate,
    hessian_products,
    pull_back,
    push_forward,
)
from rootfence.system.evaluate import interval_at, set_interval
from rootfence.system.form import Form

_SHARE_OF_SMEAR = 0.25


@kernel
def _where_not_positive(a: float, b: float, c: float, x: Interval) -> Interval:
    """The hull of the points of `x` at which a x^2 + b x + c <= 0."""
    if is_empty(x) or not abs(a) + abs(b) + abs(c) < INF:
        return x
    if a == 0.0:
        return other_factor(Interval(-INF, -c), point(b), x)
    discriminant = sub(square(point(b)), scale(4.0, scale(a, point(c))))
    if a < 0.0 and discriminant.lo <= 0.0:
        return x
    if discriminant.hi < 0.0:
        return EMPTY
    # The roots are q / a and c / q, and this q is free of cancellation.
    q = scale(-0.5, add(point(b), scale(math.copysign(1.0, b), sqrt(discriminant))))
    if contains(q, 0.0):
        return x
    one, other = div(q, point(a)), div(point(c), q)
    if a > 0.0:
        return intersect(x, hull(one, other))
    left, right = Interval(-INF, min(one.hi, other.hi)), Interval(max(one.lo, other.lo), INF)
    return hull(intersect(x, left), intersect(x, right))


@kernel
def _non_negative_zeros(a: Interval, b: Interval, c: Interval, x: Interval) -> Interval:
    """Where x >= 0, the quadratic lies between those of the lower and of the upper bounds."""
    x = _where_not_positive(a.lo, b.lo, c.lo, intersect(x, NON_NEGATIVE))
    return _where_not_positive(-a.hi, -b.hi, -c.hi, x)


@kernel
def quadratic_zeros(a: Interval, b: Interval, c: Interval, x: Interval) -> Interval:
    """An enclosure of the points of `x` at which a x^2 + b x + c holds zero."""
    return hull(_non_negative_zeros(a, b, c, x), neg(_non_negative_zeros(a, neg(b), c, neg(x))))


@kernel
def _solve_for(
    form: Form, ranges: np.ndarray, work: Calculus, unknown: int, inputs: int, inner: int
) -> Interval:
    """With x - c = s e + v, for the unknown's axis e, Taylor's form is a quadratic in s."""
    nodes, along, across = work.cone.inner[:inner], work.section.adjoints, work.spare
    top = nodes[inner - 1]
    constant = sub(interval_at(work.centre.values, top), interval_at(form.bounds, top))
    for other in work.cone.inputs[:inputs]:
        offset = ZERO if other == unknown else offset_of(ranges, work, other)
        set_interval(along, other, ONE if other == unknown else ZERO)
        set_interval(across, other, offset)
        constant = add(constant, mul(interval_at(work.centre.adjoints, other), offset))
    push_forward(form, work.box, along, nodes)
    push_forward(form, work.box, across, nodes)
    own, mixed, rest = hessian_products(form, work.box, along, across, nodes)
    tally(work, Tally.HESSIANS, 1)
    step = quadratic_zeros(
        scale(0.5, own),
        add(interval_at(work.centre.adjoints, unknown), mixed),
        add(constant, scale(0.5, rest)),
        offset_of(ranges, work, unknown),
    )
    if is_empty(step):
        return EMPTY
    return intersect(
        interval_at(ranges, unknown), add(interval_at(work.centre.values, unknown), step)
    )


@kernel
def contract_second_order(form: Form, ranges: np.ndarray, work: Calculus) -> bool:
    """Narrow the unknowns, keeping every solution. False if there is none."""
    if not record_box(form, ranges, work):
        return False
    record_centre(form, work)
    differentiate(form, work.centre, work.inner_nodes)
    for node in work.constraints:
        if not (work.box.regular[node] and work.centre.regular[node]):
            continue
        inputs, inner = find_gradient(form, work, node)
        pull_back(form, work.centre, node, work.cone.inputs[:inputs], work.cone.inner[:inner])
        tally(work, Tally.GRADIENTS, 1)
        for unknown in work.chosen[: choose_unknowns(ranges, work, inputs, _SHARE_OF_SMEAR)]:
            if not keep(ranges, unknown, _solve_for(form, ranges, work, unknown, inputs, inner)):
                return False
    return True
