"""A bound-flipping dual simplex in single precision. It only guesses multipliers.

Each of the tableau's columns is a slot that holds one constraint at one of its limits, and has an
entry for every variable. A cut has no row: it is a sum of three variables' rows, formed only when
it is the constraint that is violated most.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import (
    SINGLES,
    aligned_zeros,
    gather,
    greatest,
    larger,
    least,
    load,
    mask_bits,
    multiply_add,
    smaller,
    spread,
    store,
    where,
)
from rootfence.compiled.machine import lowest_set_bit
from rootfence.contract.polytope import Polytope
from rootfence.contract.relax import CUTS, cut_sign

_NEVER = np.float32(1e30)
_ZERO = np.float32(0.0)
_ONE = np.float32(1.0)
_LANE_NUMBERS = np.arange(SINGLES, dtype=np.float32)
OPTIMAL, INFEASIBLE, UNFINISHED = range(3)


class Simplex(NamedTuple):
    start: np.ndarray  # (columns, variables): the tableau with each column's own variable in it
    table: np.ndarray
    # By variable.
    centre: np.ndarray
    value: np.ndarray
    start_norm: np.ndarray
    norm: np.ndarray  # the sum of its squared entries, for steepest-edge pricing
    low: np.ndarray
    high: np.ndarray
    least_seen: np.ndarray  # over the feasible points found so far
    most_seen: np.ndarray
    # By slot.
    constraint: np.ndarray
    move: np.ndarray  # from the limit that it is at to the other one
    cost: np.ndarray
    entering: np.ndarray  # the row of the violated constraint
    ratio: np.ndarray
    tie_break: np.ndarray
    # By block of noise generators: where their first arguments start, if those are consecutive.
    run: np.ndarray
    has_pairs: bool
    # The multipliers that were found.
    used: np.ndarray
    weight: np.ndarray
    pivots: np.ndarray  # one counter


def new_simplex(lp: Polytope) -> Simplex:
    variables, columns = lp.row.shape
    start, table = aligned_zeros((2, columns, variables), np.float32)
    move, cost, entering, ratio, tie_break, weight = aligned_zeros(
        (6, columns + SINGLES), np.float32
    )
    tie_break[:] = 1e-7 * (1 + np.arange(len(move)) * 0.618034 % 1)
    constraint, used = np.zeros((2, columns + 1), np.int64)
    first = lp.cuts.first.reshape(-1, SINGLES)
    unused = np.arange(first.size).reshape(first.shape) >= lp.noises
    consecutive = ((first - first[:, :1] == _LANE_NUMBERS) | unused).all(axis=1)
    return Simplex(
        start,
        table,
        *aligned_zeros((8, variables), np.float32),
        constraint,
        move,
        cost,
        entering,
        ratio,
        tie_break,
        np.where(consecutive, first[:, 0], -1).astype(np.int64),
        bool((lp.cuts.first != lp.cuts.last).any()),
        used,
        weight,
        np.zeros(1, np.int64),
    )


@kernel
def take_bounds(lp: Polytope, simplex: Simplex, variable: int) -> None:
    error = min(lp.error[variable], 1e20)
    simplex.low[variable], simplex.high[variable] = (
        lp.low[variable] - error,
        lp.high[variable] + error,
    )


@kernel
def take_polytope(lp: Polytope, simplex: Simplex) -> None:
    variables, columns, start = lp.count[0], lp.count[1], simplex.start
    for column in range(columns):
        store(start, (column, (variables - 1) // SINGLES * SINGLES), _ZERO)
    simplex.low[variables:] = -_NEVER
    simplex.high[variables:] = _NEVER
    simplex.centre[variables:] = _ZERO
    for variable in range(variables):
        row = lp.row[variable]
        for column in range(columns):
            start[np.uint64(column), np.uint64(variable)] = row[np.uint64(column)]
        simplex.centre[variable] = lp.centre[variable]
        take_bounds(lp, simplex, variable)
    for at in range(0, variables, SINGLES):
        norms = spread(np.float32(1e-12))
        for column in range(columns):
            norms = multiply_add(load(start, (column, at)), load(start, (column, at)), norms)
        store(simplex.start_norm, at, norms)
        store(simplex.least_seen, at, _NEVER)
        store(simplex.most_seen, at, -_NEVER)


@inlined
def _restart(lp: Polytope, simplex: Simplex, target: int, sign: float) -> None:
    """Put every column at the limit that the objective prefers."""
    variables, columns = lp.count[0], lp.count[1]
    start, table, position = simplex.start, simplex.table, simplex.ratio
    cost, move, constraint = simplex.cost, simplex.move, simplex.constraint
    store(move, columns // SINGLES * SINGLES, _ZERO)
    for slot in range(np.uint64(columns)):
        slope = cost[slot] = np.float32(sign) * start[slot, np.uint64(target)]
        low, high = np.float32(lp.column_low[slot]), np.float32(lp.column_high[slot])
        position[slot], move[slot] = (low, high - low) if slope >= 0 else (high, low - high)
        constraint[slot] = -1
    for at in range(0, variables, SINGLES):
        values = load(simplex.centre, at)
        for slot in range(np.uint64(columns)):
            entries = load(start, (slot, at))
            store(table, (slot, at), entries)
            values = multiply_add(entries, position[slot], values)
        store(simplex.value, at, values)
        store(simplex.norm, at, load(simplex.start_norm, at))


@inlined
def _most_violated(lp: Polytope, simplex: Simplex, tolerance: float) -> int:
    """The constraint that is furthest from being met, or -1."""
    value, norm, cuts, tracked = simplex.value, simplex.norm, lp.cuts, len(lp.node)
    best, chosen, lanes = spread(_ZERO), spread(-_ONE), load(_LANE_NUMBERS, 0)
    for at in range(0, lp.count[0], SINGLES):
        values = load(value, at)
        gap = larger(load(simplex.low, at) - values, values - load(simplex.high, at))
        score = gap * gap / load(norm, at)
        better = (gap > tolerance) & (score > best)
        best, chosen = where(better, score, best), where(better, lanes + at, chosen)
    for at in range(0, lp.noises, SINGLES):
        run = simplex.run[np.uint64(at // SINGLES)]
        if run >= 0:
            first, first_norm = load(value, run), load(norm, run)
        else:
            first, first_norm = gather(value, cuts.first, at), gather(norm, cuts.first, at)
        last, last_norm = first, first_norm
        if simplex.has_pairs:
            last, last_norm = gather(value, cuts.last, at), gather(norm, cuts.last, at)
        noise, noise_norm = load(value, tracked + at), load(norm, tracked + at)
        for cut in range(CUTS):
            p, q = load(cuts.first_slope, (cut, at)), load(cuts.last_slope, (cut, at))
            gap = multiply_add(noise, cut_sign(cut), -load(cuts.limit, (cut, at)))
            gap = multiply_add(p, first, multiply_add(q, last, gap))
            spread_ = multiply_add(p * p, first_norm, multiply_add(q * q, last_norm, noise_norm))
            score = gap * gap / spread_
            better = (gap > tolerance) & (score > best)
            number = lanes + (lp.first_cut + cut * cuts.limit.shape[1] + at)
            best, chosen = where(better, score, best), where(better, number, chosen)
    return int(greatest(where(best == greatest(best), chosen, -_ONE)))


@inlined
def _form_row(lp: Polytope, simplex: Simplex, constraint: int) -> tuple[float, float, float]:
    """Write the constraint's row. Returns the way (+1 or -1) that it must move, how far, and the
    distance between its limits."""
    table, entering, value, cuts = simplex.table, simplex.entering, simplex.value, lp.cuts
    if constraint < lp.first_cut:
        at = np.uint64(constraint)
        for slot in range(np.uint64(lp.count[1])):
            entering[slot] = table[slot, at]
        low, high = simplex.low[at], simplex.high[at]
        if value[at] < low:
            return _ONE, low - value[at], high - low  # type: ignore[return-value]
        return -_ONE, value[at] - high, high - low  # type: ignore[return-value]
    cut, generator = divmod(np.uint64(constraint - lp.first_cut), np.uint64(cuts.limit.shape[1]))
    noise, sign = np.uint64(len(lp.node)) + generator, np.float32(cut_sign(np.int64(cut)))  # type: ignore[arg-type]
    first, last = np.uint64(cuts.first[generator]), np.uint64(cuts.last[generator])
    p, q = cuts.first_slope[cut, generator], cuts.last_slope[cut, generator]
    for slot in range(np.uint64(lp.count[1])):
        entering[slot] = sign * table[slot, noise] + p * table[slot, first] + q * table[slot, last]
    limit = cuts.limit[cut, generator]
    gap = sign * value[noise] + p * value[first] + q * value[last] - limit
    return -_ONE, gap, limit + _ONE + abs(p) + abs(q)  # type: ignore[return-value]


@inlined
def _shift(lp: Polytope, simplex: Simplex, slot: int, distance: float) -> None:
    value, table = simplex.value, simplex.table
    for at in range(0, lp.count[0], SINGLES):
        store(value, at, multiply_add(load(table, (slot, at)), distance, load(value, at)))


@inlined
def _leaving_slot(lp: Polytope, simplex: Simplex, way: float, gap: float) -> int:
    """Flip slots, cheapest first, until one can close what is left of the gap, and move that one.

    -1 if all of them together cannot.
    """
    columns, ratio, move, entering = lp.count[1], simplex.ratio, simplex.move, simplex.entering
    cheapest = spread(_NEVER)
    for at in range(0, columns, SINGLES):
        steps = load(entering, at)
        prices = (abs(load(simplex.cost, at)) + load(simplex.tie_break, at)) / abs(steps)
        prices = where(steps * load(move, at) * way > np.float32(1e-7), prices, _NEVER)
        store(ratio, at, prices)
        cheapest = smaller(prices, cheapest)
    for _ in range(columns):
        price = least(cheapest)
        if not price < _NEVER:
            break
        cheapest, slot = spread(_NEVER), 0
        for at in range(0, columns, SINGLES):
            prices = load(ratio, at)
            found = mask_bits(prices == price)
            slot = at + lowest_set_bit(found) if found else slot
            cheapest = smaller(where(prices > price, prices, _NEVER), cheapest)
        step, distance = way * entering[np.uint64(slot)], move[np.uint64(slot)]
        if step * distance >= gap:
            _shift(lp, simplex, slot, gap / step)
            return slot
        gap -= step * distance
        _shift(lp, simplex, slot, distance)
        move[np.uint64(slot)] = -distance
    return -1


@inlined
def _pivot(lp: Polytope, simplex: Simplex, leaving: int) -> None:
    """Give the slot to the constraint whose row is `entering`."""
    table, entering, cost, columns = simplex.table, simplex.entering, simplex.cost, lp.count[1]
    inverse = _ONE / entering[leaving]
    price = cost[leaving] * inverse
    for at in range(0, columns, SINGLES):
        store(cost, at, multiply_add(load(entering, at), -price, load(cost, at)))
    cost[leaving] = price
    # The leaving column cancels itself in the loop, and is then written anew.
    for at in range(0, lp.count[0], SINGLES):
        column = load(table, (leaving, at)) * -inverse
        norms, other_norms = multiply_add(column, column, np.float32(1e-12)), spread(_ZERO)
        for slot in range(np.uint64(columns)):
            entries = multiply_add(column, entering[slot], load(table, (slot, at)))
            store(table, (slot, at), entries)
            norms, other_norms = other_norms, multiply_add(entries, entries, norms)
        store(table, (leaving, at), -column)
        store(simplex.norm, at, norms + other_norms)


@inlined
def _collect(lp: Polytope, simplex: Simplex, row: np.ndarray, factor: float) -> int:
    """List the multipliers `factor * row` of the slots that have left their own columns."""
    count = 0
    for slot in range(np.uint64(lp.count[1])):
        simplex.used[count], simplex.weight[count] = simplex.constraint[slot], factor * row[slot]
        count += simplex.constraint[slot] >= 0
    return count


@kernel
def minimise(
    lp: Polytope, simplex: Simplex, target: int, sign: float, pivots: int, tolerance: float
) -> tuple[int, int]:
    """Minimise sign * target. Returns the outcome, and how many of `used` and `weight` are set.

    Those bound the objective, even if unfinished, or refute the polytope if it is infeasible.
    """
    _restart(lp, simplex, target, sign)
    # The target's own bound is what is to be improved: as a constraint it would only stall.
    own = simplex.low if sign > 0.0 else simplex.high
    kept, own[target] = own[target], -sign * 4.0e3
    outcome, count = UNFINISHED, 0
    for _ in range(pivots):
        constraint = _most_violated(lp, simplex, np.float32(tolerance))  # type: ignore[arg-type]
        if constraint < 0:
            outcome = OPTIMAL
            break
        simplex.pivots[0] += 1
        way, gap, width = _form_row(lp, simplex, constraint)
        slot = _leaving_slot(lp, simplex, way, gap)
        if slot < 0:
            outcome, count = INFEASIBLE, _collect(lp, simplex, simplex.entering, way)
            simplex.used[count], simplex.weight[count] = constraint, -way
            break
        _pivot(lp, simplex, slot)
        simplex.constraint[slot], simplex.move[slot] = constraint, way * width
    own[target] = kept
    if outcome == INFEASIBLE:
        return outcome, count + 1
    if outcome == OPTIMAL:
        for at in range(0, lp.count[0], SINGLES):
            values = load(simplex.value, at)
            store(simplex.least_seen, at, smaller(values, load(simplex.least_seen, at)))
            store(simplex.most_seen, at, larger(values, load(simplex.most_seen, at)))
    return outcome, _collect(lp, simplex, simplex.cost, -_ONE)  # type: ignore[arg-type]
