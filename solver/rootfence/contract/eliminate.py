"""Solve the equations' affine forms for the unknowns.

Gauss-Jordan elimination guesses the multipliers. The combinations that they give are then formed
with error bounds, so the result holds whatever the guess was.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.lanes import (
    DOUBLES,
    aligned_zeros,
    greatest,
    larger,
    load,
    mask_bits,
    multiply_add,
    padded,
    spread,
    store,
    total,
)
from rootfence.compiled.machine import expired, lowest_set_bit
from rootfence.contract.affine import AffineForms
from rootfence.interval.rounding import INF, grown, sum_roundoff
from rootfence.system.form import Form

_ROWS_AT_ONCE = 4
_POLL_ABOVE = 100  # equations; fewer take too little time to watch the clock


class Solved(NamedTuple):
    """For each equation, a combination of all of them in terms of the generators g.

    At every solution `centre[i] + row[i] . g` is within `error[i]` of generator `pivot[i]`, or of
    zero if that is -1.
    """

    pivot: np.ndarray
    row: np.ndarray
    centre: np.ndarray
    norm: np.ndarray
    error: np.ndarray
    equation_of: np.ndarray  # for each unknown, the row that has it as pivot, or -1
    preference: np.ndarray  # the caller's weight on each unknown as a pivot; 0 rules it out
    # Scratch space.
    available: np.ndarray
    table: np.ndarray
    multiplier: np.ndarray
    scale: np.ndarray
    blur: np.ndarray
    active: np.ndarray


def new_solved(form: Form, forms: AffineForms) -> Solved:
    rows = padded(len(form.equations), _ROWS_AT_ONCE)
    centre, norm, error, scale, blur = np.zeros((5, rows))
    preference, available = np.zeros((2, forms.first_noise))
    pivot, active = np.zeros((2, rows), np.int64)
    return Solved(
        pivot,
        aligned_zeros((rows, forms.row.shape[1])),
        centre,
        norm,
        error,
        np.zeros(form.unknowns, np.int64),
        preference,
        available,
        aligned_zeros((rows, forms.first_noise)),
        np.zeros((rows, rows)),
        scale,
        blur,
        active,
    )


@kernel
def _fill_table(form: Form, forms: AffineForms, solved: Solved) -> None:
    """The unknowns' part of each equation, scaled to size 1; `blur` is the size of the rest."""
    for i in range(len(form.equations)):
        node = form.equations[i]
        scale = solved.scale[i] = 1.0 / (forms.norm[node] + forms.error[node])
        magnitudes = spread(0.0)
        for column in range(0, forms.first_noise, DOUBLES):
            entries = load(forms.row, (node, column)) * scale
            store(solved.table, (i, column), entries)
            magnitudes += abs(entries)
        solved.blur[i] = 1.0 - total(magnitudes)
    for column in range(0, forms.first_noise, DOUBLES):
        store(solved.available, column, load(solved.preference, column))
    solved.equation_of[:] = -1


@kernel
def _choose_pivot(solved: Solved, i: int) -> int:
    table, available, best = solved.table, solved.available, spread(0.0)
    for column in range(0, len(available), DOUBLES):
        best = larger(abs(load(table, (i, column))) * load(available, column), best)
    most = greatest(best)
    for column in range(0, len(available), DOUBLES):
        found = mask_bits(abs(load(table, (i, column))) * load(available, column) == most)
        if found and most > 0.0:
            return column + lowest_set_bit(found)
    return -1


@kernel
def _exchange(solved: Solved, rows: int, i: int, pivot: int) -> None:
    """Solve row i for the pivot, and substitute it in the other rows."""
    table, blur, width = solved.table, solved.blur, solved.table.shape[1]
    inverse = 1.0 / table[i, pivot]
    for column in range(0, width, DOUBLES):
        store(table, (i, column), load(table, (i, column)) * -inverse)
    table[i, pivot] = inverse - 1.0  # so that the pivot's column needs no step of its own
    inherited = blur[i] * abs(inverse)
    for other in range(rows):
        factor = table[np.uint64(other), np.uint64(pivot)]
        if factor != 0.0 and other != i:
            blur[other] = max(blur[other], abs(factor) * inherited)
            for column in range(0, width, DOUBLES):
                added = multiply_add(load(table, (i, column)), factor, load(table, (other, column)))
                store(table, (other, column), added)
    table[i, pivot] = inverse


@kernel
def _combine_rows(form: Form, forms: AffineForms, solved: Solved, deadline: np.ndarray) -> bool:
    """row = multiplier @ the equations' rows, skipping their empty blocks."""
    rows, equations, active = len(form.equations), form.equations, solved.active
    source, multiplier, target = forms.row, solved.multiplier, solved.row
    for column in range(0, source.shape[1], DOUBLES):
        if rows > _POLL_ABOVE and expired(deadline):
            return False
        count, bit = 0, column // forms.block
        for k in range(rows):
            active[count] = k
            count += (forms.blocks[equations[k]] >> bit) & 1
        for i in range(0, rows, _ROWS_AT_ONCE):
            sum0 = sum1 = sum2 = sum3 = spread(0.0)
            for entry in range(count):
                used, at = np.uint64(active[entry]), np.uint64(i)
                entries = load(source, (equations[used], column))
                factors = multiplier[used]
                sum0 = multiply_add(entries, factors[at], sum0)
                sum1 = multiply_add(entries, factors[at + np.uint64(1)], sum1)
                sum2 = multiply_add(entries, factors[at + np.uint64(2)], sum2)
                sum3 = multiply_add(entries, factors[at + np.uint64(3)], sum3)
            store(target, (i, column), sum0)
            store(target, (i + 1, column), sum1)
            store(target, (i + 2, column), sum2)
            store(target, (i + 3, column), sum3)
    return True


@kernel
def _finish_rows(form: Form, forms: AffineForms, solved: Solved) -> None:
    """Each combination is zero at a solution, so adding the pivot to it gives the pivot."""
    rows, centre, error = len(form.equations), solved.centre, solved.error
    centre[:] = 0.0
    error[:] = 0.0
    for k in range(rows):
        node = form.equations[k]
        if forms.error[node] < INF:  # else its row is zero, and it has no part in any combination
            middle, factors = forms.centre[node], solved.multiplier[k]
            doubt = forms.error[node] + sum_roundoff(rows) * (abs(middle) + forms.norm[node])
            for i in range(rows):
                centre[i] += factors[i] * middle
                error[i] += abs(factors[i]) * doubt
    for i in range(rows):
        if solved.pivot[i] >= 0:
            solved.row[i, solved.pivot[i]] += 1.0
            error[i] += sum_roundoff(0) * abs(solved.row[i, solved.pivot[i]])
    for i in range(rows):
        magnitudes = spread(0.0)
        for column in range(0, solved.row.shape[1], DOUBLES):
            magnitudes += abs(load(solved.row, (i, column)))
        solved.norm[i] = grown(total(magnitudes), solved.row.shape[1])
        error[i] = grown(error[i], rows + 8)
        if not abs(centre[i]) + solved.norm[i] + error[i] < INF:
            solved.row[i, :] = 0.0
            centre[i], solved.norm[i], error[i] = 0.0, 0.0, INF


@kernel
def eliminate(
    form: Form, forms: AffineForms, solved: Solved, least_pivot: float, deadline: np.ndarray
) -> bool:
    """Fill in `solved`; False if the deadline came first.

    A pivot must be `least_pivot` times the part of its equation that is not linear.
    """
    rows = len(form.equations)
    _fill_table(form, forms, solved)
    for i in range(rows):
        if rows > _POLL_ABOVE and expired(deadline):
            return False
        pivot = _choose_pivot(solved, i)
        if pivot >= 0 and abs(solved.table[i, pivot]) > least_pivot * solved.blur[i]:
            _exchange(solved, rows, i, pivot)
            solved.available[pivot], solved.equation_of[pivot] = 0.0, i
        else:
            pivot = -1
        solved.pivot[i] = pivot
    # multiplier[k, i] is the weight of equation k in row i.
    for k in range(rows):
        pivot, scale, factors = solved.pivot[k], solved.scale[k], solved.multiplier[k]
        for i in range(rows):
            factors[i] = (
                -scale * solved.table[np.uint64(i), np.uint64(pivot)] if pivot >= 0 else 0.0
            )
        if pivot < 0:
            factors[k] = scale
    if not _combine_rows(form, forms, solved, deadline):
        return False
    _finish_rows(form, forms, solved)
    return True
