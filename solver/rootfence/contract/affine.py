"""Affine forms of all nodes over one box.

Node i is `centre[i] + row[i] . g`, to within `error[i]`, for one vector g of generators in [-1, 1].
The first generators are the unknowns, scaled to the box. Then each atom has one for its distance
from a linear function of its arguments: its noise. When there are too many atoms for that, their
noise goes into `error` instead. A node that has no such form has a zero row and an infinite error.
"""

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
from rootfence.compiled.machine import fma, lowest_set_bit
from rootfence.interval.arithmetic import Interval, ball, midpoint, radius_about
from rootfence.interval.rounding import INF, grown, sum_error, sum_roundoff
from rootfence.system.evaluate import arguments_of, interval_at
from rootfence.system.form import Form
from rootfence.system.kinds import Kind

_MASK_BITS = 63
_LARGEST_FORM = 1e290
# Limits on atoms times nodes. Where atoms far outnumber the unknowns, generators gain less.
_MOST_NOISE_ENTRIES = 2**27
_MOST_NOISE_ENTRIES_IF_CROWDED = 2**23


class AffineForms(NamedTuple):
    row: np.ndarray
    centre: np.ndarray
    norm: np.ndarray  # at least the sum of the row's magnitudes
    error: np.ndarray
    blocks: np.ndarray  # bit b: the row may be non-zero from column b * block on
    block: int
    first_noise: int
    column: np.ndarray  # of each atom's noise, or -1


def is_crowded(atoms: int, unknowns: int) -> bool:
    """Whether atoms far outnumber the unknowns, as in a low-rank network."""
    return atoms > 100 + 12 * unknowns


def new_affine_forms(form: Form) -> AffineForms:
    nodes, is_atom = len(form.kind), form.kind > Kind.AFFINE
    atoms, first_noise = int(np.count_nonzero(is_atom)), padded(form.unknowns)
    column = np.full(nodes, -1)
    crowded = is_crowded(atoms, form.unknowns)
    if atoms * nodes <= (_MOST_NOISE_ENTRIES_IF_CROWDED if crowded else _MOST_NOISE_ENTRIES):
        column[is_atom] = np.arange(first_noise, first_noise + atoms)
    else:
        atoms = 0
    block = padded(-(-(first_noise + atoms) // _MASK_BITS))
    centre, norm, error = np.zeros((3, nodes))
    row = aligned_zeros((nodes, padded(first_noise + atoms, block)))
    return AffineForms(
        row, centre, norm, error, np.zeros(nodes, np.int64), block, first_noise, column
    )


@inlined
def form_range(forms: AffineForms, node: int) -> Interval:
    return ball(forms.centre[node], reach_of(forms, node))


@inlined
def reach_of(forms: AffineForms, node: int) -> float:
    """How far the node can be from its centre."""
    return grown(forms.norm[node] + forms.error[node], 1)


@inlined
def _add_row(row: np.ndarray, block: int, node: int, factor: float, source: int, mask: int) -> None:
    while mask:
        column = lowest_set_bit(mask) * block
        end, mask = column + block, mask & (mask - 1)
        while column < end:
            added = multiply_add(load(row, (source, column)), factor, load(row, (node, column)))
            store(row, (node, column), added)
            column += DOUBLES


@kernel
def _clear_row(forms: AffineForms, node: int) -> None:
    mask, forms.blocks[node] = forms.blocks[node], 0
    while mask:
        start, mask = lowest_set_bit(mask) * forms.block, mask & (mask - 1)
        for column in range(start, start + forms.block, DOUBLES):
            store(forms.row, (node, column), 0.0)


@kernel
def _finish(
    forms: AffineForms, node: int, mask: int, centre: float, error: float, own: float
) -> None:
    """Complete a form whose row is filled in but for the entry `own`, which is set afterwards."""
    forms.blocks[node], magnitudes = mask, spread(0.0)
    while mask:
        start, mask = lowest_set_bit(mask) * forms.block, mask & (mask - 1)
        for column in range(start, start + forms.block, DOUBLES):
            magnitudes += abs(load(forms.row, (node, column)))
    norm = grown(total(magnitudes) + own, forms.row.shape[1])
    if not abs(centre) + norm + error < _LARGEST_FORM:
        _clear_row(forms, node)
        centre, norm, error = 0.0, 0.0, INF
    forms.centre[node], forms.norm[node], forms.error[node] = centre, norm, error


@kernel
def set_unknown(forms: AffineForms, node: int, centre: float, radius: float) -> None:
    usable = abs(centre) + radius < _LARGEST_FORM
    forms.row[node, node] = forms.norm[node] = radius if usable else 0.0
    forms.centre[node], forms.error[node] = (centre, 0.0) if usable else (0.0, INF)
    forms.blocks[node] = 1 << (node // forms.block)


@kernel
def _compensated_centre(form: Form, forms: AffineForms, node: int, start: float) -> float:
    """The sum of the terms' centres, off by at most u |sum| + gamma^2 sum |term| (Dot2)."""
    head, tail = start, 0.0
    for term in range(form.start[node], form.start[node + 1]):
        factor, centre = form.coefficient[term], forms.centre[form.operand[term]]
        product = factor * centre
        added = head + product
        tail += sum_error(head, product, added) + fma(factor, centre, -product)
        head = added
    return head + tail


@kernel
def set_affine(form: Form, forms: AffineForms, node: int, compensated: bool) -> None:
    """The form of an affine node from those of its terms."""
    first, end = form.start[node], form.start[node + 1]
    operand, coefficient, slack = form.operand, form.coefficient, form.slack
    row, centres, norms, errors = forms.row, forms.centre, forms.norm, forms.error
    blocks, block = forms.blocks, forms.block
    constant = interval_at(form.constant, node)
    centre = middle = midpoint(constant)
    error, centre_size, row_size, mask = radius_about(constant, middle), abs(middle), 0.0, 0
    _clear_row(forms, node)
    for term in range(np.uint64(first), np.uint64(end)):
        source, factor = operand[term], coefficient[term]
        _add_row(row, block, node, factor, source, blocks[source])
        mask |= blocks[source]
        centre += factor * centres[source]
        centre_size += abs(factor * centres[source])
        row_size += abs(factor) * norms[source]
        size = abs(centres[source]) + norms[source] + errors[source]
        error += abs(factor) * errors[source] + slack[term] * size
    roundoff = sum_roundoff(end - first + 1)
    if compensated:
        centre = _compensated_centre(form, forms, node, middle)
        error += sum_roundoff(0) * abs(centre) + roundoff * roundoff * centre_size
    else:
        error += roundoff * centre_size
    _finish(forms, node, mask, centre, grown(error + roundoff * row_size, end - first + 8), 0.0)


class Plane(NamedTuple):
    """An atom is `centre` + each slope times its argument's distance from that one's centre,
    + its noise generator times `noise`, to within `error`."""

    first_slope: float
    last_slope: float
    centre: float
    noise: float
    error: float


@kernel
def set_atom(form: Form, forms: AffineForms, node: int, plane: Plane) -> None:
    first, last = arguments_of(form, node)
    error, mask = plane.error, 0
    _clear_row(forms, node)
    for source, slope in ((first, plane.first_slope), (last, plane.last_slope)):
        if slope != 0.0:
            _add_row(forms.row, forms.block, node, slope, source, forms.blocks[source])
            mask |= forms.blocks[source]
            error += abs(slope) * (forms.error[source] + sum_roundoff(2) * forms.norm[source])
    column = forms.column[node]
    own, lumped = (plane.noise, 0.0) if column >= 0 else (0.0, plane.noise)
    _finish(forms, node, mask, plane.centre, grown(error + lumped, 8), own)
    if column >= 0 and forms.error[node] < INF:
        forms.row[node, column] = own
        forms.blocks[node] |= 1 << (column // forms.block)
