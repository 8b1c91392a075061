"""The linear relaxation as a linear programme, and the rigorous check of its multipliers.

The variables are the unknowns, the other nodes whose bounds matter, the noise generators, and one
for each equation that was not solved for an unknown. All are scaled into [-1, 1]. Those that stay
independent are the columns; each variable is `centre + row . columns` to within `error`.

A constraint is numbered by its variable, or by `first_cut + cut * stride + noise generator`.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import (
    DOUBLES,
    SINGLES,
    aligned_zeros,
    load,
    multiply_add,
    padded,
    smaller,
    spread,
    store,
    total,
)
from rootfence.contract.affine import AffineForms, is_crowded
from rootfence.contract.eliminate import Solved
from rootfence.contract.relax import CUTS, Relaxation, cut_sign
from rootfence.interval.arithmetic import Interval, div, intersect, point, sub
from rootfence.interval.rounding import INF, UNDERFLOW, grown, sum_roundoff
from rootfence.system.evaluate import index_at, interval_at
from rootfence.system.form import Form
from rootfence.system.kinds import Kind

_FAINT_NOISE = 1e-6  # a generator with less weight than this in every row is not worth a column
_LEAST_SCALE = 1e-4  # of a variable, against the size of its row, for single precision's sake
_STEEPEST_CUT = 1e4
_TO_SINGLE = 2.0**-22  # covers rounding a cut to single precision, and its last few steps in double
_MOST_ENTRIES = 2**21


class Cuts(NamedTuple):
    """+-noise + first_slope * first + last_slope * last <= limit, for variables first and last."""

    first: np.ndarray  # int32, by noise generator
    last: np.ndarray
    first_slope: np.ndarray  # float32, (CUTS, noise generators)
    last_slope: np.ndarray
    limit: np.ndarray


class Polytope(NamedTuple):
    node: np.ndarray  # of each of the first variables: it is middle + scale * variable
    scale: np.ndarray
    unknowns: int
    noises: int
    first_cut: int
    # Of the variables and of the columns now in use.
    count: np.ndarray  # type: ignore[assignment]
    column_variable: np.ndarray
    row: np.ndarray
    centre: np.ndarray
    size: np.ndarray  # at least |centre| + the sum of the row's magnitudes
    error: np.ndarray
    low: np.ndarray
    high: np.ndarray
    cuts: Cuts
    # Scratch space.
    generator: np.ndarray  # of each column
    dropped: np.ndarray  # 1 for each generator that is not a column
    residual: np.ndarray
    column_low: np.ndarray
    column_high: np.ndarray


def new_polytope(form: Form, forms: AffineForms) -> Polytope:
    """It has no nodes if the linear programme would be too large to pay."""
    atoms = np.flatnonzero(forms.column >= 0)
    first, last = form.operand[form.start[atoms]], form.operand[form.start[atoms + 1] - 1]
    tracked = (form.kind == Kind.AFFINE) & np.isfinite(form.required).any(axis=1)
    tracked[: form.unknowns] = tracked[first] = tracked[last] = tracked[form.leading] = True
    nodes = np.flatnonzero(tracked)
    variables = padded(len(nodes) + len(atoms) + len(form.equations), SINGLES) + SINGLES
    columns = padded(form.unknowns + len(atoms), SINGLES)
    if variables * columns > _MOST_ENTRIES or is_crowded(len(atoms), form.unknowns):
        nodes = atoms = first = last = nodes[:0]
        variables = columns = 0
    stride = padded(len(atoms), SINGLES)
    arguments = np.zeros((2, stride), np.int32)
    arguments[:, : len(atoms)] = np.searchsorted(nodes, (first, last))
    first_slope, last_slope, limit = aligned_zeros((3, CUTS, stride), np.float32)
    limit[:] = INF
    scale, centre, size, error, low, high = np.zeros((6, variables))
    column_variable, generator = np.zeros((2, columns), np.int64)
    residual, column_low, column_high = aligned_zeros((3, columns))
    return Polytope(
        nodes,
        scale,
        form.unknowns,
        len(atoms),
        variables,
        np.zeros(2, np.int64),
        column_variable,
        aligned_zeros((variables, columns)),
        centre,
        size,
        error,
        low,
        high,
        Cuts(arguments[0], arguments[1], first_slope, last_slope, limit),
        generator,
        np.zeros(forms.row.shape[1]),
        residual,
        column_low,
        column_high,
    )


@kernel
def _gather_row(lp: Polytope, variable: int, rows: np.ndarray, source: int, start: int) -> float:
    """Copy the columns' entries of a row of generators. Returns the size of what is left out,
    from generator `start` on."""
    columns, generator, target, entries = lp.count[1], lp.generator, lp.row[variable], rows[source]
    store(target, columns // DOUBLES * DOUBLES - (DOUBLES if columns == len(target) else 0), 0.0)
    for column in range(columns):
        target[column] = entries[np.uint64(generator[column])]
    left_out = spread(0.0)
    for at in range(start, len(entries), DOUBLES):
        left_out = multiply_add(abs(load(entries, at)), load(lp.dropped, at), left_out)
    return grown(total(left_out), len(entries))


@kernel
def _finish_row(lp: Polytope, variable: int, centre: float, error: float, scale: float) -> float:
    """Divide the row by `scale`, or by more if that is too small for it. Returns the divisor."""
    row, magnitudes = lp.row, spread(0.0)
    for column in range(0, lp.count[1], DOUBLES):
        magnitudes += abs(load(row, (variable, column)))
    size = grown(total(magnitudes) + abs(centre), lp.count[1] + DOUBLES)
    scale = max(scale, _LEAST_SCALE * size) if scale > 0.0 else size if scale == 0.0 else 1.0
    factor = 1.0 / scale
    if not (size + error) * factor < 1e30 or not factor > 1e-300:
        row[variable, :] = 0.0
        lp.centre[variable], lp.size[variable], lp.error[variable] = 0.0, 0.0, INF
        return scale
    for column in range(0, lp.count[1], DOUBLES):
        store(row, (variable, column), load(row, (variable, column)) * factor)
    lp.centre[variable], lp.size[variable] = centre * factor, grown(size * factor, 4)
    lp.error[variable] = grown((error + sum_roundoff(2) * size) * factor, 4)
    return scale


@kernel
def _choose_columns(
    form: Form, forms: AffineForms, solved: Solved, lp: Polytope, influence: np.ndarray
) -> None:
    columns, tracked = 0, len(lp.node)
    lp.dropped[:] = 1.0
    for k in range(form.unknowns + lp.noises):
        if k < form.unknowns:
            variable, generator, kept = k, k, solved.equation_of[k] < 0
        else:
            variable, generator = tracked + k - form.unknowns, forms.first_noise + k - form.unknowns
            kept = influence[generator] > _FAINT_NOISE
        lp.low[variable], lp.high[variable] = -1.0, 1.0
        lp.centre[variable], lp.size[variable], lp.error[variable] = 0.0, 1.0, 0.0 if kept else INF
        for column in range(0, lp.row.shape[1], DOUBLES):
            store(lp.row, (variable, column), 0.0)
        if kept:
            lp.column_variable[columns], lp.generator[columns] = variable, generator
            lp.row[variable, columns], lp.dropped[generator] = 1.0, 0.0
            columns += 1
    lp.count[1] = columns


@kernel
def _substitute(
    form: Form, forms: AffineForms, lp: Polytope, variable: int, middle: float
) -> float:
    """Write the row of a node that is not an unknown, less its middle. Returns its error."""
    node = lp.node[variable]
    error = forms.error[node] + _gather_row(lp, variable, forms.row, node, forms.first_noise)
    centre = forms.centre[node] - middle
    size, row, entries = abs(centre) + forms.norm[node], lp.row, forms.row[node]
    for unknown in range(form.unknowns):
        factor = entries[unknown] * lp.dropped[unknown]
        if factor != 0.0:
            for column in range(0, lp.count[1], DOUBLES):
                source, target = load(row, (unknown, column)), load(row, (variable, column))
                store(row, (variable, column), multiply_add(source, factor, target))
            centre += factor * lp.centre[unknown]
            size += abs(factor) * lp.size[unknown]
            error += abs(factor) * lp.error[unknown]
    lp.centre[variable] = centre
    return grown(error + sum_roundoff(form.unknowns + 2) * size, form.unknowns + 4)


@kernel
def _scale_cuts(relaxation: Relaxation, lp: Polytope) -> None:
    cuts = lp.cuts
    for noise in range(lp.noises):
        first, last = cuts.first[noise], cuts.last[noise]
        usable = lp.error[len(lp.node) + noise] + lp.error[first] + lp.error[last] < 0.01
        for cut in range(CUTS):
            p = relaxation.cuts[noise, cut, 0] * lp.scale[first]
            q = relaxation.cuts[noise, cut, 1] * lp.scale[last]
            limit = relaxation.cuts[noise, cut, 2]
            size = 1.0 + abs(p) + abs(q) + abs(limit)
            if usable and size < _STEEPEST_CUT:
                limit += _TO_SINGLE * size
            else:
                p, q, limit = 0.0, 0.0, INF
            cuts.first_slope[cut, noise], cuts.last_slope[cut, noise] = p, q
            cuts.limit[cut, noise] = limit


@kernel
def build_polytope(
    form: Form,
    forms: AffineForms,
    relaxation: Relaxation,
    solved: Solved,
    lp: Polytope,
    ranges: np.ndarray,
    influence: np.ndarray,
) -> None:
    """Set up the programme from a relaxation that has just been solved.

    `influence` is a guess at each generator's weight in the solved rows.
    """
    _choose_columns(form, forms, solved, lp, influence)
    variables = len(lp.node) + lp.noises
    for row in range(len(form.equations)):
        variable, scale = solved.pivot[row], -1.0  # a generator keeps its own scale
        if variable < 0:
            variable, scale, variables = variables, 0.0, variables + 1
            lp.low[variable] = lp.high[variable] = 0.0
        error = solved.error[row] + _gather_row(lp, variable, solved.row, row, 0)
        _finish_row(lp, variable, solved.centre[row], error, scale)
    lp.count[0] = variables
    for variable in range(len(lp.node)):
        node = lp.node[variable]
        middle, scale = relaxation.middle[node], relaxation.radius[node] + UNDERFLOW
        if node < form.unknowns:
            scale = relaxation.radius[node]
        else:
            error = _substitute(form, forms, lp, variable, middle)
            scale = _finish_row(lp, variable, lp.centre[variable], error, scale)
        bounds = Interval(-1.0, 1.0)
        if 0.0 < scale < INF and forms.error[node] < INF:
            scaled = div(sub(interval_at(ranges, node), point(middle)), point(scale))
            bounds = intersect(bounds, scaled)
        else:
            scale = 0.0  # the variable says nothing of its node
            lp.error[variable] = INF
        lp.scale[variable], lp.low[variable], lp.high[variable] = scale, bounds.lo, bounds.hi
    _scale_cuts(relaxation, lp)
    lp.column_low[:] = 0.0
    lp.column_high[:] = 0.0
    refresh_columns(lp)


@kernel
def refresh_columns(lp: Polytope) -> None:
    """Take in new bounds of the variables that are columns."""
    for column in range(lp.count[1]):
        variable = lp.column_variable[column]
        lp.column_low[column], lp.column_high[column] = lp.low[variable], lp.high[variable]


@inlined
def _add_variable(lp: Polytope, variable: int, weight: float) -> tuple[float, float]:
    """Add a multiple of a variable's row to the residual. Returns the least that the rest of the
    variable adds, and the size of it all."""
    if weight == 0.0:
        return 0.0, 0.0
    residual, row, at = lp.residual, lp.row, np.uint64(variable)
    for column in range(0, lp.count[1], DOUBLES):
        added = multiply_add(load(row, (variable, column)), weight, load(residual, column))
        store(residual, column, added)
    doubt = abs(weight) * lp.error[at]
    return weight * lp.centre[at] - doubt, abs(weight) * (lp.size[at] + 1.0) + doubt


@kernel
def certified_minimum(
    lp: Polytope, target: int, sign: float, constraints: np.ndarray, weights: np.ndarray, count: int
) -> float:
    """A lower bound of sign * target over the polytope, from any multipliers of its constraints.

    Let L = sign * target + the sum of weight * constraint. The rows bound L from below, and the
    constraints' own limits bound the sum from above (Neumaier and Shcherbina). With sign 0, a
    positive result proves the polytope empty. The result is NaN or -inf if it says nothing.
    Single-precision weights times single-precision slopes are exact in double precision.
    """
    cuts, columns = lp.cuts, lp.count[1]
    for column in range(0, columns, DOUBLES):
        store(lp.residual, column, 0.0)
    least, size = _add_variable(lp, target, sign)
    for entry in range(count):
        constraint, weight = constraints[entry], np.float64(np.float32(weights[entry]))
        if 0 <= constraint < lp.count[0]:  # later rows are left over from other boxes
            part, part_size = _add_variable(lp, constraint, weight)
            least += part - weight * (lp.high[constraint] if weight > 0.0 else lp.low[constraint])
            size += part_size
        elif weight > 0.0 and 0 <= constraint - lp.first_cut < cuts.limit.size:
            cut, noise = divmod(constraint - lp.first_cut, cuts.limit.shape[1])
            least -= weight * cuts.limit[cut, noise]
            size += weight * abs(cuts.limit[cut, noise])
            for variable, slope in (
                (len(lp.node) + noise, cut_sign(cut)),
                (index_at(cuts.first, noise), np.float64(cuts.first_slope[cut, noise])),
                (index_at(cuts.last, noise), np.float64(cuts.last_slope[cut, noise])),
            ):
                part, part_size = _add_variable(lp, variable, weight * slope)
                least, size = least + part, size + part_size
    free = spread(0.0)
    for column in range(0, columns, DOUBLES):
        slopes = load(lp.residual, column)
        free += smaller(slopes * load(lp.column_low, column), slopes * load(lp.column_high, column))
    return (
        least + total(free) - grown(sum_roundoff(12 * count + columns + 32) * size, 4 * count + 8)
    )
