"""Meet a bound on the weights, and keep silent ReLU neurons silent, by linear programming.

The program only guesses: its weights are projected onto the exact solutions and checked there, and
its multipliers are checked in exact and ball arithmetic.
"""

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat
from scipy import sparse
from scipy.optimize import linprog

from rootfence.networks.design import exact
from rootfence.networks.design.linear import listed
from rootfence.networks.design.solutions import Solutions
from rootfence.networks.design.targets import PRECISIONS, Unsolved


def roomiest_weights(solutions: Solutions, guess: np.ndarray, failing: np.ndarray) -> np.ndarray:
    """The guess, with new rows for the failing neurons. Raises if it proves that there are none."""
    guess, size = guess.copy(), solutions.size
    states, currents = solutions.targets.patterns, solutions.targets.enclosures()
    plain = exact.floats(states), exact.floats(currents)
    together = [np.arange(size)] if solutions.shape.symmetric else np.flatnonzero(failing)[:, None]
    for neurons in together:
        weights, multipliers = _maximise_margin(solutions, neurons, *plain)
        if multipliers is not None:
            _try_to_refute(solutions, neurons, multipliers)
        if weights is not None:
            guess[neurons] = weights
    return guess


def _unknowns(solutions: Solutions, neurons: np.ndarray) -> sparse.csr_array:
    """The map from the free weights to the neurons' rows of W, laid end to end."""
    row, column = np.meshgrid(neurons, np.arange(solutions.size), indexing="ij")
    if solutions.shape.symmetric:
        row, column = np.minimum(row, column), np.maximum(row, column)
    (kept,) = np.nonzero((row != column).ravel() | (not solutions.shape.zero_diagonal))
    distinct, unknown = np.unique((row * solutions.size + column).flat[kept], return_inverse=True)
    return sparse.csr_array((np.ones(len(kept)), (kept, unknown)), (row.size, len(distinct)))


def _maximise_margin(
    solutions: Solutions, neurons: np.ndarray, states: np.ndarray, currents: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The weights with the most room in every inequality and, if that is none, a multiplier for
    each neuron and pattern."""
    anchor_states, anchor_currents = solutions.anchored(states, currents)
    spread, bound = _unknowns(solutions, neurons), solutions.shape.bound
    rows = sparse.block_diag([states - anchor_states[n] for n in neurons], format="csr") @ spread
    sides = (currents - anchor_currents)[:, neurons].T.ravel()
    capped, count = solutions.capped[:, neurons].T.ravel(), spread.shape[1]
    limits, limit_sides = [rows[capped]], [sides[capped]]
    if bound is not None:
        limits += [sparse.eye_array(count), -sparse.eye_array(count)]
        limit_sides += [np.full(2 * count, bound)]
    limit = sparse.vstack(limits)
    found = linprog(
        np.append(np.zeros(count), -1.0),
        sparse.hstack([limit, sparse.csr_array(np.ones((limit.shape[0], 1)))]),
        np.concatenate(limit_sides),
        sparse.hstack([rows[~capped], sparse.csr_array((np.count_nonzero(~capped), 1))]),
        sides[~capped],
        [(None, None)] * count + [(None, max(abs(currents).max(), 1e-3) / 2)],
        method="highs-ipm" if solutions.shape.symmetric else "highs",
    )
    if not found.success:
        return None, None
    weights = (spread @ found.x[:-1]).reshape(len(neurons), -1)
    if found.x[-1] > 0:
        return weights, None
    multipliers = np.empty(len(sides))
    multipliers[~capped] = found.eqlin.marginals
    multipliers[capped] = np.minimum(found.ineqlin.marginals[: np.count_nonzero(capped)], 0)
    return weights, multipliers.reshape(len(neurons), -1)


def _try_to_refute(solutions: Solutions, neurons: np.ndarray, guessed: np.ndarray) -> None:
    """With multipliers y that are not positive on the inequalities, any solution has
    `sum y t <= sum y x'w`. The right side is at most the bound times the sum of the absolute
    coefficients of the weights; without a bound, those must cancel exactly."""
    shape, states = solutions.shape, solutions.targets.patterns
    with ctx.workprec(PRECISIONS[0]):
        currents = solutions.targets.enclosures()
        anchor_states, anchor_currents = solutions.anchored(states, currents)
        multipliers = exact.rational(
            np.where(abs(guessed) > 1e-12 * abs(guessed).max(), guessed, 0)
        )
        if shape.bound is None:
            fed = states - anchor_states[neurons[0]]
            fed = np.delete(fed, neurons, axis=1) if shape.zero_diagonal else fed
            multipliers = _cancelling(multipliers[0], fed)[None]
        if (multipliers[solutions.capped.T[neurons]] > 0).any():
            return
        needed = (multipliers * (currents - anchor_currents).T[neurons]).sum()
        coefficients = exact.product(fmpq_mat, multipliers, states)
        coefficients -= multipliers.sum(axis=1, keepdims=True) * anchor_states[neurons]
        if shape.zero_diagonal:
            coefficients[np.arange(len(neurons)), neurons] = fmpq(0)
        if shape.symmetric:
            coefficients = (coefficients + coefficients.T) / 2
        reach = arb(abs(coefficients).sum())
        if not needed > reach * (shape.bound or 0):
            return
    who = "symmetric weights" if shape.symmetric else f"the weights into neuron {neurons[0] + 1}"
    if shape.bound is None or reach.is_zero():
        involved = listed(np.flatnonzero(multipliers[0]))
        raise Unsolved(f"{who} cannot both drive it and keep it silent in {involved}", proved=True)
    raise Unsolved(
        f"{who} must reach about {float(needed / reach):.4g} in size, above the bound "
        f"{shape.bound:g}",
        proved=True,
    )


def _cancelling(multipliers: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Nearby multipliers, zero where these are, that combine the rows to exactly zero."""
    (used,) = np.nonzero(multipliers)
    reduced, pivots = exact.echelon(rows[used].T)
    vectors = exact.null_vectors(reduced, pivots)
    multipliers[used] = exact.product(
        fmpq_mat, np.delete(multipliers[used], pivots)[None], vectors
    )[0]
    return multipliers
