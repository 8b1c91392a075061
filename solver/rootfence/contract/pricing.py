"""The simplex's view of a polytope: single precision, one point, and what that point violates."""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import (
    SINGLES,
    aligned_zeros,
    gather,
    greatest,
    larger,
    load,
    multiply_add,
    smaller,
    spread,
    store,
    total,
    where,
)
from rootfence.contract.polytope import Polytope
from rootfence.contract.relax import CUTS, cut_sign

NEVER = np.float32(1e30)
ZERO = np.float32(0.0)
ONE = np.float32(1.0)
_TOLERANCE = np.float32(0.01)  # a smaller violation is not worth a pivot


class Point(NamedTuple):
    by_variable: np.ndarray  # the polytope's rows
    by_column: np.ndarray  # and their transpose, in the blocks of variables that are not all noise
    block: np.ndarray  # where those blocks start
    blocks: np.ndarray  # how many there are
    column_low: np.ndarray
    column_high: np.ndarray
    # By variable.
    centre: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray  # 1 over the length of its row: a gap times this is a distance
    least_seen: np.ndarray  # over the feasible points found so far
    most_seen: np.ndarray
    cut_weight: np.ndarray
    # By block of noise generators: where their first arguments start, if those are consecutive.
    run: np.ndarray
    has_pairs: bool
    lane_numbers: np.ndarray


def new_point(lp: Polytope) -> Point:
    variables, columns = lp.row.shape
    numbers = np.arange(SINGLES, dtype=np.float32)
    first = lp.cuts.first.reshape(-1, SINGLES)
    unused = np.arange(first.size).reshape(first.shape) >= lp.noises
    consecutive = ((first - first[:, :1] == numbers) | unused).all(axis=1)
    column_low, column_high = aligned_zeros((2, columns), np.float32)
    centre, value, low, high, weight, least_seen, most_seen = aligned_zeros(
        (7, variables), np.float32
    )
    return Point(
        aligned_zeros((variables, columns), np.float32),
        aligned_zeros((columns, variables), np.float32),
        np.zeros(variables, np.int64),
        np.zeros(1, np.int64),
        column_low,
        column_high,
        centre,
        value,
        low,
        high,
        weight,
        least_seen,
        most_seen,
        np.zeros_like(lp.cuts.limit),
        np.where(consecutive, first[:, 0], -1).astype(np.int64),
        bool((lp.cuts.first != lp.cuts.last).any()),
        numbers,
    )


@kernel
def take_bounds(lp: Polytope, point: Point, variable: int) -> None:
    error = min(lp.error[variable], 1e20)
    point.low[variable], point.high[variable] = lp.low[variable] - error, lp.high[variable] + error


@kernel
def take_column_bounds(lp: Polytope, point: Point) -> None:
    for column in range(len(point.column_low)):
        point.column_low[column] = lp.column_low[column]
        point.column_high[column] = lp.column_high[column]


@kernel
def _weigh_cuts(lp: Polytope, point: Point) -> None:
    cuts, weight = lp.cuts, point.weight
    for noise in range(lp.noises):
        first, last = ONE / weight[cuts.first[noise]], ONE / weight[cuts.last[noise]]
        for cut in range(CUTS):
            p, q = cuts.first_slope[cut, noise] * first, cuts.last_slope[cut, noise] * last
            point.cut_weight[cut, noise] = ONE / np.sqrt(ONE + p * p + q * q)


@kernel
def take_polytope(lp: Polytope, point: Point) -> None:
    variables, columns, tracked = lp.count[0], lp.count[1], len(lp.node)
    point.low[variables:] = -NEVER
    point.high[variables:] = NEVER
    point.value[:] = ZERO
    point.least_seen[:] = NEVER
    point.most_seen[:] = -NEVER
    for variable in range(variables):
        source, target, squares = lp.row[variable], point.by_variable[variable], spread(ZERO)
        target[columns:] = ZERO
        for column in range(columns):
            target[column] = source[column]
        for at in range(0, columns, SINGLES):
            squares = multiply_add(load(target, at), load(target, at), squares)
        point.weight[variable] = ONE / np.sqrt(total(squares) + np.float32(1e-12))
        point.centre[variable] = lp.centre[variable]
        take_bounds(lp, point, variable)
    point.blocks[0] = 0
    for at in range(0, variables, SINGLES):
        end = min(at + SINGLES, variables)
        if at < tracked or end > tracked + lp.noises:
            point.block[point.blocks[0]] = at
            point.blocks[0] += 1
            for column in range(np.uint64(columns)):
                for variable in range(np.uint64(at), np.uint64(end)):
                    point.by_column[column, variable] = point.by_variable[variable, column]
    take_column_bounds(lp, point)
    _weigh_cuts(lp, point)


@kernel
def note_feasible(lp: Polytope, point: Point) -> None:
    for at in range(0, len(lp.node), SINGLES):
        values = load(point.value, at)
        store(point.least_seen, at, smaller(values, load(point.least_seen, at)))
        store(point.most_seen, at, larger(values, load(point.most_seen, at)))


@inlined
def most_violated(lp: Polytope, point: Point) -> int:
    """The constraint that is furthest from being met, or -1."""
    value, cuts, tracked = point.value, lp.cuts, len(lp.node)
    best, chosen, numbers = spread(ZERO), spread(-ONE), load(point.lane_numbers, 0)
    for at in range(0, lp.count[0], SINGLES):
        values = load(value, at)
        gap = larger(load(point.low, at) - values, values - load(point.high, at))
        score = where(gap > _TOLERANCE, gap * load(point.weight, at), ZERO)
        best, chosen = larger(score, best), where(score > best, numbers + at, chosen)
    for at in range(0, lp.noises, SINGLES):
        run = point.run[np.uint64(at // SINGLES)]
        first = load(value, run) if run >= 0 else gather(value, cuts.first, at)
        last = gather(value, cuts.last, at) if point.has_pairs else first
        noise = load(value, tracked + at)
        for cut in range(CUTS):
            p, q = load(cuts.first_slope, (cut, at)), load(cuts.last_slope, (cut, at))
            gap = multiply_add(noise, cut_sign(cut), -load(cuts.limit, (cut, at)))
            gap = multiply_add(p, first, multiply_add(q, last, gap))
            score = where(gap > _TOLERANCE, gap * load(point.cut_weight, (cut, at)), ZERO)
            number = numbers + (lp.first_cut + cut * cuts.limit.shape[1] + at)
            best, chosen = larger(score, best), where(score > best, number, chosen)
    return int(greatest(where(best == greatest(best), chosen, -ONE)))


@inlined
def write_row(
    lp: Polytope, point: Point, constraint: int, row: np.ndarray
) -> tuple[np.float32, np.float32, np.float32]:
    """Write a violated constraint in terms of the columns. Returns the way (+1 or -1) that it must
    move, how far, and the distance between its limits."""
    rows, value, cuts = point.by_variable, point.value, lp.cuts
    if constraint < lp.first_cut:
        for at in range(0, lp.count[1], SINGLES):
            store(row, at, load(rows, (constraint, at)))
        variable = np.uint64(constraint)
        low, high = point.low[variable], point.high[variable]
        if value[variable] < low:
            return ONE, low - value[variable], high - low
        return -ONE, value[variable] - high, high - low
    generator, cut = constraint - lp.first_cut, 0
    while generator >= cuts.limit.shape[1]:
        generator, cut = generator - cuts.limit.shape[1], cut + 1
    noise, sign = len(lp.node) + generator, np.float32(cut_sign(cut))
    first, last = cuts.first[generator], cuts.last[generator]
    p, q = cuts.first_slope[cut, generator], cuts.last_slope[cut, generator]
    for at in range(0, lp.count[1], SINGLES):
        arguments = multiply_add(load(rows, (first, at)), p, load(rows, (last, at)) * q)
        store(row, at, multiply_add(load(rows, (noise, at)), sign, arguments))
    limit = cuts.limit[cut, generator]
    gap = sign * value[noise] + p * value[first] + q * value[last] - limit
    return -ONE, gap, limit + ONE + abs(p) + abs(q)
