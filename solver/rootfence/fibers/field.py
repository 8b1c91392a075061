"""A square form as a vector field f in plain floats, with its Jacobian."""

import math
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import (
    DOUBLES,
    aligned_zeros,
    load,
    multiply_add,
    padded,
    spread,
    store,
    total,
)
from rootfence.fibers.linear import clear, shift
from rootfence.interval.arithmetic import Interval
from rootfence.system.atoms.atom import Atom
from rootfence.system.atoms.binary import binary_guess
from rootfence.system.atoms.unary import atom_guess
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_UNARY, Kind

_MANY = -1


class Field(NamedTuple):
    """The terms of an affine node are held in chunks, each on consecutive nodes, one a lane.

    An unknown, or an atom of one, has a single partial derivative: its `slope`, in its `column`.
    So a dense network's Jacobian costs n^2, and not n^3. Other nodes have a row of `gradient`.
    """

    unknowns: int
    kind: np.ndarray
    arguments: np.ndarray  # (nodes, 2), for atoms
    constant: np.ndarray
    column: np.ndarray  # _MANY for a node with a row of `gradient`
    first_chunk: np.ndarray  # of each node, and one past the last
    chunk_node: np.ndarray
    chunk_column: np.ndarray  # of the first lane, or _MANY
    chunk_weights: np.ndarray
    equations: np.ndarray
    # At the point last evaluated. They stay finite, since unused lanes multiply them by zero.
    value: np.ndarray
    slope: np.ndarray  # in the first argument
    second_slope: np.ndarray
    gradient: np.ndarray


def field_of(form: Form) -> Field:
    """Intervals are replaced by their midpoints."""
    nodes, operand = len(form.kind), form.operand.astype(np.int64)
    atoms = np.flatnonzero(form.kind > Kind.AFFINE)
    arguments = np.zeros((nodes, 2), np.int64)
    arguments[atoms, 0] = operand[form.start[atoms]]
    arguments[atoms, 1] = operand[form.start[atoms + 1] - 1]
    single = (form.kind >= FIRST_UNARY) & (arguments[:, 0] < form.unknowns)
    column = np.where(single, arguments[:, 0], _MANY)
    column[: form.unknowns] = np.arange(form.unknowns)

    owner = np.repeat(np.arange(nodes), np.diff(form.start))
    terms = form.kind[owner] == Kind.AFFINE
    owner, operand = owner[terms], operand[terms]
    many = column[operand] == _MANY
    lane = np.where(many, operand, column[operand]) % DOUBLES
    chunk_node, chunk_column = operand - lane, np.where(many, _MANY, column[operand] - lane)
    # Terms usually come in order. Where they do not, the chunks are only emptier.
    opens = np.diff([owner, chunk_node, chunk_column], prepend=-2).any(axis=0)
    weights = aligned_zeros((int(opens.sum()), DOUBLES))
    weights[np.cumsum(opens) - 1, lane] = form.coefficient[terms]

    value, slope, second_slope = aligned_zeros((3, padded(nodes + DOUBLES)))
    slope[: form.unknowns] = 1.0
    return Field(
        form.unknowns,
        form.kind.copy(),
        arguments,
        form.constant[:, 0] / 2 + form.constant[:, 1] / 2,
        column,
        np.searchsorted(owner[opens], np.arange(nodes + 1)),
        chunk_node[opens],
        chunk_column[opens],
        weights,
        form.equations.copy(),
        value,
        slope,
        second_slope,
        aligned_zeros((nodes, padded(form.unknowns + 1))),
    )


def values_at(field: Field, nodes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of these nodes, at each point; NaN where f is undefined."""
    values = np.full((len(points), len(nodes)), np.nan)
    for row, point in zip(values, np.array(points, order="C"), strict=True):
        if evaluate(field, point):
            row[:] = field.value[nodes]
    return values


@kernel
def evaluate(field: Field, point: np.ndarray) -> bool:
    """Set every node's value and slopes. False if one is undefined or overflows."""
    for node in range(field.unknowns):
        if not math.isfinite(point[node]):
            return False
        field.value[node] = point[node]
    for node in range(field.unknowns, len(field.kind)):
        kind, constant = int(field.kind[node]), field.constant[node]
        slope = second_slope = 0.0
        if kind == Kind.AFFINE:
            value = constant + _combination(field, node)
        else:
            first = field.value[field.arguments[node, 0]]
            if kind >= FIRST_UNARY:
                value, slope = atom_guess(Atom(kind, Interval(constant, constant)), first)
            else:
                second = field.value[field.arguments[node, 1]]
                value, slope, second_slope = binary_guess(kind, first, second)
        if not math.isfinite(value + slope + second_slope):
            return False
        field.value[node], field.slope[node], field.second_slope[node] = value, slope, second_slope
    return True


@inlined
def _combination(field: Field, node: int) -> float:
    sums = spread(0.0)
    for chunk in range(field.first_chunk[node], field.first_chunk[node + 1]):
        values = load(field.value, field.chunk_node[np.uint64(chunk)])
        sums = multiply_add(load(field.chunk_weights, (chunk, 0)), values, sums)
    return total(sums)


@kernel
def differentiate(field: Field, jacobian: np.ndarray) -> None:
    """Write the Jacobian at the point last evaluated into the leading rows."""
    for node in range(field.unknowns, len(field.kind)):
        if field.column[node] != _MANY:
            continue
        row = field.gradient[node]
        clear(row)
        if field.kind[node] == Kind.AFFINE:
            for chunk in range(field.first_chunk[node], field.first_chunk[node + 1]):
                _add_chunk(field, row, np.uint64(chunk))
        else:
            _add_gradient(field, row, field.slope[node], field.arguments[node, 0])
            _add_gradient(field, row, field.second_slope[node], field.arguments[node, 1])
    for index, node in enumerate(field.equations):
        clear(jacobian[index])
        _add_gradient(field, jacobian[index], 1.0, node)


@inlined
def _add_chunk(field: Field, row: np.ndarray, chunk: np.uint64) -> None:
    node, column = field.chunk_node[chunk], field.chunk_column[chunk]
    if column == _MANY:
        for lane in range(DOUBLES):
            _add_gradient(field, row, field.chunk_weights[chunk, lane], node + lane)
    else:
        weights = load(field.chunk_weights, (chunk, 0))
        store(row, column, multiply_add(weights, load(field.slope, node), load(row, column)))


@inlined
def _add_gradient(field: Field, row: np.ndarray, factor: float, node: int) -> None:
    if factor == 0.0:
        return
    if field.column[node] == _MANY:
        shift(row, row, factor, field.gradient[node])
    else:
        row[field.column[node]] += factor * field.slope[node]
