"""The linear equations `W x_k + b = t_k`, decided exactly.

A bias is removed by subtracting one pattern, the anchor, from the others. What remains is
`R W' = T` for the independent rows R of an echelon form. With N the projector onto the null space
of R, the solutions differ by Z N, or by N Z N for a symmetric Z if W must be symmetric.
"""

from itertools import combinations

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from rootfence.networks.design import exact
from rootfence.networks.design.targets import Targets

_MOST_LISTED = 6


def listed(patterns: np.ndarray) -> str:
    numbers = [str(pattern + 1) for pattern in np.unique(patterns)]
    if len(numbers) > _MOST_LISTED:
        numbers[_MOST_LISTED - 1 :] = [f"{len(numbers) - _MOST_LISTED + 1} more"]
    if len(numbers) == 1:
        return f"pattern {numbers[0]}"
    return f"patterns {', '.join(numbers[:-1])} and {numbers[-1]}"


class Equations:
    """For some neurons, the equations of some patterns. Raises `Unsolved` if they contradict."""

    def __init__(
        self,
        targets: Targets,
        neurons: np.ndarray,
        patterns: np.ndarray,
        *,
        bias: bool,
        zero_diagonal: bool,
    ) -> None:
        self.neurons, self.patterns, self.zero_diagonal = neurons, patterns, zero_diagonal
        self._targets, self.size = targets, targets.patterns.shape[1]
        self._differences = exact.identity(len(patterns))
        if bias:
            self._differences = self._differences[1:] - self._differences[0]
        self._states = exact.product(fmpq_mat, self._differences, targets.patterns[patterns])
        reduced, pivots = exact.echelon(np.hstack([self._states, self._differences]))
        rank = np.count_nonzero(pivots < self.size)
        self.rows, self.pivots = reduced[:rank, : self.size], pivots[:rank]
        self._mixing = reduced[:rank, self.size :]  # the rows, as combinations of the patterns
        for relation in reduced[rank:, self.size :]:
            for neuron in neurons:
                self._require(relation, neuron, "the neurons'")
        self.dimension = self._count_directions()

    def _require(self, relation: np.ndarray, neuron: int, whose: str) -> None:
        """The states that feed the neuron obey this relation, so its currents must."""
        (used,) = np.nonzero(relation)
        involved = listed(self.patterns[used])
        if len(used) == 1:
            reason = f"in {involved} all that feeds neuron {neuron + 1} is zero; allow a bias"
        else:
            reason = (
                f"in {involved}, {whose} values are linearly dependent, and the currents that "
                f"neuron {neuron + 1} needs do not follow the same dependence"
            )
        self._targets.require_zero(self.patterns[used], np.array(neuron), relation[used], reason)

    def _count_directions(self) -> int:
        """If a row of R is a unit vector, the patterns fix that neuron's weight onto itself."""
        self.adjustable = self.neurons[:0]  # the neurons whose diagonal entry must be corrected
        if self.zero_diagonal:
            alone = (np.count_nonzero(self.rows, axis=1) == 1) & np.isin(self.pivots, self.neurons)
            for relation, neuron in zip(self._mixing[alone], self.pivots[alone], strict=True):
                self._require(relation, neuron, "the other neurons'")
            self.adjustable = np.setdiff1d(self.neurons, self.pivots[alone])
        return len(self.neurons) * (self.size - len(self.rows)) - len(self.adjustable)

    def nearest(self, guess: np.ndarray, currents: np.ndarray) -> np.ndarray:
        """Balls round the solution nearest to these neurons' rows of weights."""
        rows, guess = exact.balls(self.rows), exact.balls(guess)
        dual = exact.dual_rows(arb_mat, rows)
        wanted = exact.product(arb_mat, self._mixing, currents[np.ix_(self.patterns, self.neurons)])
        missing = wanted - exact.product(arb_mat, rows, guess.T)
        unit = np.eye(self.size, dtype=int)[self.adjustable]
        free = unit - exact.product(arb_mat, rows.T[self.adjustable], dual)
        weights = self._corrected(guess, exact.product(arb_mat, missing.T, dual), dual, free)
        if self.zero_diagonal:
            weights[np.arange(len(self.neurons)), self.neurons] = arb(0)
        return weights

    def _corrected(
        self, guess: np.ndarray, change: np.ndarray, dual: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        """Add the least change that meets the patterns, and then the least that clears the
        diagonal. `free` holds the adjustable neurons' rows of N."""
        weights, own = guess + change, np.searchsorted(self.neurons, self.adjustable)
        amounts = weights[own, self.adjustable] / free[np.arange(len(own)), self.adjustable]
        weights[own] -= amounts[:, None] * free
        return weights


class SymmetricEquations(Equations):
    """For all neurons at once."""

    def _count_directions(self) -> int:
        self._require_symmetry()
        free, self.adjustable = self.size - len(self.rows), self.neurons[:0]
        if self.zero_diagonal:
            vectors = exact.null_vectors(self.rows, self.pivots)
            gram = exact.product(fmpq_mat, vectors.T, vectors)
            # This has the null space of the map from a diagonal Z to the diagonal of N Z N.
            reduced, self.adjustable = exact.echelon(gram * gram)
            self._require_zero_traces(exact.null_vectors(reduced, self.adjustable))
        return free * (free + 1) // 2 - len(self.adjustable)

    def _require_symmetry(self) -> None:
        for first, second in combinations(range(len(self._states)), 2):
            pair = self._differences[[first, second]]
            (used,) = np.nonzero(np.count_nonzero(pair, axis=0))
            weights = np.outer(pair[0, used], self._states[second])
            weights -= np.outer(pair[1, used], self._states[first])
            reason = (
                f"symmetric weights give x'W y = y'W x, which the currents that "
                f"{listed(self.patterns[used])} need do not allow; drop the symmetry, or give "
                "all values one size"
            )
            self._targets.require_zero(self.patterns[used, None], self.neurons, weights, reason)

    def _require_zero_traces(self, diagonals: np.ndarray) -> None:
        """Where N Z N = 0, the patterns fix the trace of Z W."""
        if not len(diagonals):
            return
        dual = exact.dual_rows(fmpq_mat, self.rows)
        reason = "the patterns force a diagonal on any symmetric weights; allow the diagonal"
        for diagonal in diagonals:
            scaled = dual * diagonal
            inner = exact.product(fmpq_mat, exact.product(fmpq_mat, scaled, self.rows.T), dual)
            weights = exact.product(fmpq_mat, self._mixing.T, 2 * scaled - inner)
            self._targets.require_zero(self.patterns[:, None], self.neurons, weights, reason)

    def _corrected(
        self, guess: np.ndarray, change: np.ndarray, dual: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        shared = exact.product(arb_mat, self.rows.T, exact.product(arb_mat, dual, change))
        weights, own = guess + change + change.T - shared, self.adjustable
        amounts = exact.solve(arb_mat, free[:, own] * free[:, own], weights[own, own, None])
        weights -= exact.product(arb_mat, free.T, amounts * free)
        return np.where(np.tri(self.size, dtype=bool), weights, weights.T)
