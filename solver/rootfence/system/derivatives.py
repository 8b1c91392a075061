"""Interval derivatives of the nodes of a form, by algorithmic differentiation.

Each sweep takes the inner nodes to visit, operands first: all of them, or just those that one
node depends on, so a sparse system costs no more than its terms.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import REALS, Interval, add, ball, is_empty, mul, scale, square
from rootfence.system.atoms.atom import ONE, ZERO
from rootfence.system.atoms.binary import (
    binary_partials,
    binary_second_partials,
)
from rootfence.system.atoms.unary import (
    atom_derivative,
    atom_second_derivative,
)
from rootfence.system.evaluate import (
    affine_range,
    arguments_of,
    atom_image,
    atom_is_regular,
    atom_of,
    interval_at,
    set_interval,
)
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_UNARY, Kind


class Tape(NamedTuple):
    """What is known of each node over one box of the unknowns."""

    values: np.ndarray  # (nodes, 2); the caller sets the rows of the unknowns
    partials: np.ndarray  # (2 nodes, 2): the slope of an atom in each of its arguments
    regular: np.ndarray  # bool: this node and all below it are defined and Lipschitz
    adjoints: np.ndarray  # (nodes, 2): the slope in each node of the one that was pulled back


class Cone(NamedTuple):
    """Room for the nodes that one node depends on."""

    inputs: np.ndarray
    inner: np.ndarray
    path: np.ndarray
    next_term: np.ndarray  # -1 for a node that has not been reached


def new_tape(form: Form) -> Tape:
    nodes = len(form.kind)
    return Tape(
        np.empty((nodes, 2)), np.empty((2 * nodes, 2)), np.ones(nodes, bool), np.empty((nodes, 2))
    )


def new_cone(form: Form) -> Cone:
    return Cone(*np.full((len(Cone._fields), len(form.kind)), -1))


@inlined
def operand_of(form: Form, term: int) -> int:
    return np.int64(form.operand[term])  # type: ignore[return-value]


@inlined
def _arguments(form: Form, table: np.ndarray, node: int) -> tuple[Interval, Interval]:
    """The rows of an atom's first and last argument."""
    first, last = arguments_of(form, node)
    return interval_at(table, first), interval_at(table, last)


@kernel
def trace(form: Form, top: int, cone: Cone) -> tuple[int, int]:
    """List the unknowns and the inner nodes under `top`, itself included. Returns how many."""
    inputs = inner = depth = 0
    cone.path[0], cone.next_term[top] = top, form.start[top]
    while depth >= 0:
        node = cone.path[depth]
        if cone.next_term[node] < form.start[node + 1]:
            below = operand_of(form, cone.next_term[node])
            cone.next_term[node] += 1
            if cone.next_term[below] < 0:
                depth += 1
                cone.path[depth], cone.next_term[below] = below, form.start[below]
            continue
        depth -= 1
        if node < form.unknowns:
            cone.inputs[inputs] = node
            inputs += 1
        else:
            cone.inner[inner] = node
            inner += 1
    for k in range(inputs + inner):
        cone.next_term[cone.inputs[k] if k < inputs else cone.inner[k - inputs]] = -1
    return inputs, inner


@inlined
def _weighted(form: Form, term: int, a: Interval) -> Interval:
    if form.slack[term] == 0.0:
        return scale(form.coefficient[term], a)
    return mul(ball(form.coefficient[term], form.slack[term]), a)


@kernel
def evaluate(form: Form, values: np.ndarray, nodes: np.ndarray) -> bool:
    """Enclose these nodes. False if one is defined nowhere in the box; it then gets all reals."""
    defined = True
    for node in nodes:
        is_affine = form.kind[node] == Kind.AFFINE
        value = affine_range(form, values, node) if is_affine else atom_image(form, values, node)
        defined &= not is_empty(value)
        set_interval(values, node, REALS if is_empty(value) else value)
    return defined


@kernel
def differentiate(form: Form, tape: Tape, nodes: np.ndarray) -> None:
    """Fill in the partials of these evaluated nodes, and whether they are regular."""
    for node in nodes:
        atom, regular = atom_of(form, node), True
        for term in range(form.start[node], form.start[node + 1]):
            regular &= tape.regular[operand_of(form, term)]
        if atom.kind != Kind.AFFINE:
            a, b = _arguments(form, tape.values, node)
            regular &= atom_is_regular(form, tape.values, node)
            if atom.kind < FIRST_UNARY:
                by_first, by_second = binary_partials(atom.kind, a, b)
            else:
                by_first, by_second = atom_derivative(atom, a), ZERO
            set_interval(tape.partials, 2 * node, by_first)
            set_interval(tape.partials, 2 * node + 1, by_second)
        tape.regular[node] = regular


@inlined
def _through(form: Form, tape: Tape, node: int, term: int, a: Interval) -> Interval:
    """`a` times the slope of a node in one of its operands."""
    if form.kind[node] == Kind.AFFINE:
        return _weighted(form, term, a)
    return mul(interval_at(tape.partials, 2 * node + term - form.start[node]), a)


@kernel
def pull_back(form: Form, tape: Tape, top: int, inputs: np.ndarray, inner: np.ndarray) -> None:
    """The reverse sweep over the cone of `top`: the adjoints of its inputs are its gradient.

    If `top` is regular, its change between two points of the box is in gradient . difference.
    """
    for node in inputs:
        set_interval(tape.adjoints, node, ZERO)
    for node in inner:
        set_interval(tape.adjoints, node, ZERO)
    set_interval(tape.adjoints, top, ONE)
    for k in range(len(inner) - 1, -1, -1):
        node = inner[k]
        adjoint = interval_at(tape.adjoints, node)
        for term in range(form.start[node], form.start[node + 1]):
            below = operand_of(form, term)
            share = _through(form, tape, node, term, adjoint)
            set_interval(tape.adjoints, below, add(interval_at(tape.adjoints, below), share))


@kernel
def push_forward(form: Form, tape: Tape, tangents: np.ndarray, nodes: np.ndarray) -> None:
    """The forward sweep: the derivatives of these nodes, given those of what they depend on."""
    for node in nodes:
        total = ZERO
        for term in range(form.start[node], form.start[node + 1]):
            tangent = interval_at(tangents, operand_of(form, term))
            if (tangent.lo != 0.0) | (tangent.hi != 0.0):
                total = add(total, _through(form, tape, node, term, tangent))
        set_interval(tangents, node, total)


@kernel
def hessian_products(
    form: Form, tape: Tape, u: np.ndarray, v: np.ndarray, inner: np.ndarray
) -> tuple[Interval, Interval, Interval]:
    """u'Hu, u'Hv and v'Hv for the Hessian H of the regular node that was pulled back.

    `u` and `v` hold the tangents of its cone in two directions. Each atom adds its own curvature
    along them, times its adjoint.
    """
    uu = uv = vv = ZERO
    for node in inner:
        atom, adjoint = atom_of(form, node), interval_at(tape.adjoints, node)
        if atom.kind == Kind.AFFINE:
            continue
        a, b = _arguments(form, tape.values, node)
        (ua, ub), (va, vb) = _arguments(form, u, node), _arguments(form, v, node)
        if atom.kind < FIRST_UNARY:
            aa, ab, bb = binary_second_partials(atom.kind, a, b)
            ab, bb = mul(adjoint, ab), mul(adjoint, bb)
            uu = add(uu, add(mul(ab, scale(2.0, mul(ua, ub))), mul(bb, square(ub))))
            uv = add(uv, add(mul(ab, add(mul(ua, vb), mul(ub, va))), mul(bb, mul(ub, vb))))
            vv = add(vv, add(mul(ab, scale(2.0, mul(va, vb))), mul(bb, square(vb))))
        else:
            aa = atom_second_derivative(atom, a)
        aa = mul(adjoint, aa)
        uu, vv = add(uu, mul(aa, square(ua))), add(vv, mul(aa, square(va)))
        uv = add(uv, mul(aa, mul(ua, va)))
    return uu, uv, vv
