"""The range of every node over a box of unknowns."""

from typing import Any

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.reference import reference
from rootfence.interval.arithmetic import (
    REALS,
    Interval,
    add,
    ball,
    intersect,
    is_empty,
    mul,
    scale,
)
from rootfence.system.atoms.binary import binary_is_regular, binary_range
from rootfence.system.atoms.unary import Atom, atom_range, is_regular
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_UNARY, Kind


@inlined
def index_at(table: np.ndarray, position: int) -> int:
    """An entry of a table of small integers, widened so that each kernel has one signature."""
    entry: Any = np.int64(table[np.uint64(position)])
    return entry


@inlined
def interval_at(table: np.ndarray, node: int) -> Interval:
    index = np.uint64(node)  # spares the test for a negative index
    return Interval(table[index, 0], table[index, 1])


@inlined
def set_interval(table: np.ndarray, node: int, value: Interval) -> None:
    index = np.uint64(node)
    table[index, 0], table[index, 1] = value.lo, value.hi


@inlined
def kind_of(form: Form, node: int) -> int:
    return index_at(form.kind, node)


@inlined
def arguments_of(form: Form, node: int) -> tuple[int, int]:
    """An atom's first and last argument, which are the same if it has one."""
    first, last = form.start[np.uint64(node)], form.start[np.uint64(node + 1)] - 1
    return index_at(form.operand, first), index_at(form.operand, last)


@inlined
def atom_of(form: Form, node: int) -> Atom:
    return Atom(kind_of(form, node), interval_at(form.constant, node))


@kernel
def affine_range(form: Form, ranges: np.ndarray, node: int) -> Interval:
    """Rounded one operation at a time, so that an exact sum stays exact."""
    total = interval_at(form.constant, node)
    for term in range(form.start[node], form.start[node + 1]):
        operand = interval_at(ranges, index_at(form.operand, term))
        if form.slack[term] == 0.0:
            total = add(total, scale(form.coefficient[term], operand))
        else:
            total = add(total, mul(ball(form.coefficient[term], form.slack[term]), operand))
    return total


@kernel
def atom_image(form: Form, ranges: np.ndarray, node: int) -> Interval:
    first, last = arguments_of(form, node)
    a, b = interval_at(ranges, first), interval_at(ranges, last)
    if form.kind[node] >= FIRST_UNARY:
        return atom_range(atom_of(form, node), a)
    return binary_range(kind_of(form, node), a, b)


@kernel
def atom_is_regular(form: Form, ranges: np.ndarray, node: int) -> bool:
    first, last = arguments_of(form, node)
    a, b = interval_at(ranges, first), interval_at(ranges, last)
    if form.kind[node] >= FIRST_UNARY:
        return is_regular(atom_of(form, node), a)
    return binary_is_regular(kind_of(form, node), a, b)


@kernel
def enclose(form: Form, ranges: np.ndarray) -> bool:
    """Narrow each node's range to its image of the earlier ones. No constraint is used.

    True if every atom is proved to be defined and Lipschitz on its arguments' ranges.
    """
    regular = True
    for node in range(form.unknowns, len(form.kind)):
        if form.kind[node] == Kind.AFFINE:
            image = affine_range(form, ranges, node)
        else:
            image = atom_image(form, ranges, node)
            regular = regular and atom_is_regular(form, ranges, node)
        if is_empty(image):
            image, regular = REALS, False
        set_interval(ranges, node, intersect(interval_at(ranges, node), image))
    return regular


@kernel
def _enclose_each(form: Form, boxes: np.ndarray) -> None:
    shared = reference(form)
    for box in range(len(boxes)):
        enclose(shared, boxes[box])


def enclose_nodes(form: Form, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """For boxes of unknowns, one a row, an array (boxes, nodes, 2) of each node's range."""
    boxes = np.full((len(lower), len(form.kind), 2), REALS)
    boxes[:, : form.unknowns, 0], boxes[:, : form.unknowns, 1] = lower, upper
    _enclose_each(form, boxes)
    return boxes
