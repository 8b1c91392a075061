"""A bound-flipping dual simplex in single precision. It only guesses multipliers.

There is a slot for each column, which holds one constraint at one of its limits: at first, the
column's own bounds. Few slots ever change hands, so the tableau is kept only for the columns that
have lost theirs, and any other row is formed when its constraint is the one violated most.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.lanes import (
    SINGLES,
    aligned_zeros,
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
from rootfence.contract.pricing import NEVER, ONE, ZERO, Point, most_violated, new_point, write_row

_SPARE_PIVOTS = 10  # beyond one for each column


class Outcome(IntEnum):
    OPTIMAL = 0
    INFEASIBLE = 1
    UNFINISHED = 2


class Simplex(NamedTuple):
    point: Point
    # By slot.
    constraint: np.ndarray  # -1 while it holds its own column
    move: np.ndarray  # from the limit that it is at to the other one
    cost: np.ndarray
    position: np.ndarray  # of its column
    original: np.ndarray  # the violated constraint in terms of the columns ...
    entering: np.ndarray  # ... and of the slots
    ratio: np.ndarray
    tie_break: np.ndarray
    # The first `basics` of these columns have lost their slots; the rest have just been flipped.
    moved: np.ndarray
    shift: np.ndarray
    table: np.ndarray  # each basic column in terms of the slots
    # The multipliers that were found.
    used: np.ndarray
    weight: np.ndarray
    work: np.ndarray  # counters of the pivots, and of the vectors that they touched


def new_simplex(lp: Polytope) -> Simplex:
    columns = lp.row.shape[1]
    move, cost, position, original, entering, ratio, tie_break, shift, weight = aligned_zeros(
        (9, columns + SINGLES), np.float32
    )
    tie_break[:] = 1e-7 * (1 + np.arange(len(move)) * 0.618034 % 1)
    constraint, moved, used = np.zeros((3, columns + 1), np.int64)
    return Simplex(
        new_point(lp),
        constraint,
        move,
        cost,
        position,
        original,
        entering,
        ratio,
        tie_break,
        moved,
        shift,
        aligned_zeros((columns, columns), np.float32),
        used,
        weight,
        np.zeros(2, np.int64),
    )


@inlined
def _restart(lp: Polytope, simplex: Simplex, target: int, sign: float) -> None:
    """Put every column at the limit that the objective prefers."""
    point, position, columns = simplex.point, simplex.position, lp.count[1]
    by_column, value = point.by_column, point.value
    for at in range(0, columns, SINGLES):
        slopes = load(point.by_variable, (target, at)) * sign
        low, high = load(point.column_low, at), load(point.column_high, at)
        store(simplex.cost, at, slopes)
        store(position, at, where(slopes >= 0, low, high))
        store(simplex.move, at, where(slopes >= 0, high - low, low - high))
    for block in range(point.blocks[0]):
        at = point.block[block]
        sum0, sum1, sum2, sum3 = load(point.centre, at), spread(ZERO), spread(ZERO), spread(ZERO)
        for column in range(0, columns, 4):
            sum0 = multiply_add(load(by_column, (column, at)), position[np.uint64(column)], sum0)
            sum1 = multiply_add(
                load(by_column, (column + 1, at)), position[np.uint64(column + 1)], sum1
            )
            sum2 = multiply_add(
                load(by_column, (column + 2, at)), position[np.uint64(column + 2)], sum2
            )
            sum3 = multiply_add(
                load(by_column, (column + 3, at)), position[np.uint64(column + 3)], sum3
            )
        store(value, at, (sum0 + sum1) + (sum2 + sum3))
    for column in range(np.uint64(columns)):
        value[np.uint64(lp.column_variable[column])] = position[column]
        simplex.constraint[column] = -1


@inlined
def _substitute(simplex: Simplex, columns: int, basics: int) -> None:
    """`entering` is `original` with each basic column replaced by its row of the table."""
    original, table, moved, factor = simplex.original, simplex.table, simplex.moved, simplex.ratio
    for basic in range(np.uint64(basics)):
        factor[basic] = original[np.uint64(moved[basic])]
        simplex.shift[basic] = ZERO
    for at in range(0, columns, SINGLES):
        row, other = load(original, at), spread(ZERO)
        for basic in range(np.uint64(basics)):
            row, other = other, multiply_add(load(table, (basic, at)), factor[basic], row)
        store(simplex.entering, at, row + other)


@inlined
def _move_slot(simplex: Simplex, slot: int, distance: np.float32, basics: int, moves: int) -> int:
    """Note how the columns shift when a slot moves. Returns how many have shifted."""
    shift, table = simplex.shift, simplex.table
    for basic in range(np.uint64(basics)):
        shift[basic] += table[basic, np.uint64(slot)] * distance
    if simplex.constraint[np.uint64(slot)] >= 0:
        for basic in range(np.uint64(basics)):
            shift[basic] += distance if simplex.moved[basic] == slot else ZERO
        return moves
    simplex.moved[np.uint64(moves)], shift[np.uint64(moves)] = slot, distance
    return moves + 1


@inlined
def _leaving_slot(
    simplex: Simplex, columns: int, basics: int, way: np.float32, gap: np.float32
) -> tuple[int, int]:
    """Flip slots, cheapest first, until one can close what is left of the gap, and move that one.

    Returns that slot, or -1 if all of them together cannot, and how many columns have shifted.
    """
    ratio, move, entering = simplex.ratio, simplex.move, simplex.entering
    cheapest, moves = spread(NEVER), basics
    for at in range(0, columns, SINGLES):
        steps = load(entering, at)
        prices = (abs(load(simplex.cost, at)) + load(simplex.tie_break, at)) / abs(steps)
        prices = where(steps * load(move, at) * way > np.float32(1e-6), prices, NEVER)
        store(ratio, at, prices)
        cheapest = smaller(prices, cheapest)
    for _ in range(columns):
        price = least(cheapest)
        if not price < NEVER:
            break
        cheapest, slot = spread(NEVER), 0
        for at in range(0, columns, SINGLES):
            prices = load(ratio, at)
            found = mask_bits(prices == price)
            slot = at + lowest_set_bit(found) if found else slot
            cheapest = smaller(where(prices > price, prices, NEVER), cheapest)
        step, distance = way * entering[np.uint64(slot)], move[np.uint64(slot)]
        closes = step * distance >= gap
        moves = _move_slot(simplex, slot, gap / step if closes else distance, basics, moves)
        if closes:
            return slot, moves
        gap -= step * distance
        move[np.uint64(slot)] = -distance
    return -1, moves


@inlined
def _apply_shifts(lp: Polytope, simplex: Simplex, moves: int) -> None:
    point, moved, shift, position = simplex.point, simplex.moved, simplex.shift, simplex.position
    by_column, value = point.by_column, point.value
    for block in range(point.blocks[0]):
        at = point.block[block]
        values, other = load(value, at), spread(ZERO)
        for k in range(np.uint64(moves)):
            values, other = other, multiply_add(load(by_column, (moved[k], at)), shift[k], values)
        store(value, at, values + other)
    for k in range(np.uint64(moves)):
        column = np.uint64(moved[k])
        position[column] += shift[k]
        value[np.uint64(lp.column_variable[column])] = position[column]


@inlined
def _pivot(simplex: Simplex, columns: int, basics: int, leaving: int) -> int:
    """Give the slot to the constraint whose row is `entering`. Returns the new `basics`.

    The table holds each basic column's row less 1 in the column's own slot, so that a column that
    is not basic has, in effect, a row of zeros.
    """
    table, entering, cost, slot = simplex.table, simplex.entering, simplex.cost, np.uint64(leaving)
    factor, inverse = simplex.ratio, ONE / entering[slot]
    if simplex.constraint[slot] < 0:
        simplex.moved[np.uint64(basics)] = leaving
        for at in range(0, columns, SINGLES):
            store(table, (basics, at), ZERO)
        basics += 1
    for basic in range(np.uint64(basics)):
        own = ONE if simplex.moved[basic] == leaving else ZERO
        factor[basic] = (table[basic, slot] + own) * inverse
    price, numbers = cost[slot] * inverse, load(simplex.point.lane_numbers, 0)
    for at in range(0, columns, SINGLES):
        change = where(numbers == leaving - at, ONE, ZERO) - load(entering, at)
        store(cost, at, multiply_add(change, price, load(cost, at)))
        for basic in range(np.uint64(basics)):
            store(table, (basic, at), multiply_add(change, factor[basic], load(table, (basic, at))))
    return basics


@inlined
def _collect(simplex: Simplex, basics: int, row: np.ndarray, factor: np.float32) -> None:
    """List the multipliers `factor * row` of the slots that have changed hands."""
    for basic in range(basics):
        slot = simplex.moved[basic]
        simplex.used[basic], simplex.weight[basic] = simplex.constraint[slot], factor * row[slot]


@kernel
def minimise(lp: Polytope, simplex: Simplex, target: int, sign: float) -> tuple[Outcome, int]:
    """Minimise sign * target. Returns the outcome, and how many of `used` and `weight` are set.

    Those bound the objective, even if unfinished, or refute the polytope if it is infeasible.
    """
    point, columns, basics = simplex.point, lp.count[1], 0
    _restart(lp, simplex, target, sign)
    simplex.work[1] += columns * point.blocks[0]
    # The target's own bound is what is to be improved: as a constraint it would only stall.
    own = point.low if sign > 0.0 else point.high
    kept, own[target] = own[target], -sign * 4.0e3
    outcome, constraint, way = Outcome.UNFINISHED, -1, ONE
    for _ in range(_SPARE_PIVOTS + columns):
        constraint = most_violated(lp, point)
        if constraint < 0:
            outcome = Outcome.OPTIMAL
            break
        way, gap, width = write_row(lp, point, constraint, simplex.original)
        _substitute(simplex, columns, basics)
        slot, moves = _leaving_slot(simplex, columns, basics, way, gap)
        if slot < 0:
            outcome = Outcome.INFEASIBLE
            break
        _apply_shifts(lp, simplex, moves)
        basics = _pivot(simplex, columns, basics, slot)
        simplex.constraint[slot], simplex.move[slot] = constraint, way * width
        simplex.work[0] += 1
        simplex.work[1] += (moves + 8) * (point.blocks[0] + 2 * columns // SINGLES)
    own[target] = kept
    if outcome == Outcome.INFEASIBLE:
        _collect(simplex, basics, simplex.entering, way)
        simplex.used[basics], simplex.weight[basics] = constraint, -way
        return outcome, basics + 1
    _collect(simplex, basics, simplex.cost, -ONE)
    return outcome, basics
