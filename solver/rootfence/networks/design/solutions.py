"""All the weights that meet the equations of a design: an affine set."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

from rootfence.networks.checks import LARGEST_PARAMETER
from rootfence.networks.design import exact
from rootfence.networks.design.linear import Equations, SymmetricEquations
from rootfence.networks.design.targets import PRECISIONS, Targets, Unsolved

_TIGHT = 2.0**-70


@dataclass(frozen=True)
class Shape:
    """Which weights are allowed."""

    zero_diagonal: bool
    bias: bool
    symmetric: bool
    bound: float | None


class Solution(NamedTuple):
    """One exact solution lies within the bounds. Each array is W, with b as a last column."""

    point: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    quiet: np.ndarray  # for each neuron: its currents are proved negative wherever it is silent


class Solutions:
    """`capped` marks the targets that are inequalities; they are left to the caller.

    With a bias, neuron i takes the one that meets its target in pattern `anchors[i]`.
    """

    def __init__(self, targets: Targets, shape: Shape) -> None:
        self.targets, self.shape, self.size = targets, shape, targets.patterns.shape[1]
        self.capped = targets.silent.copy()
        # The bias of a neuron that is always silent is free. We fix it by one negative current.
        self.idle = np.flatnonzero(self.capped.all(axis=0) & shape.bias)
        targets.factors[0, self.idle], self.capped[0, self.idle] = -1, False
        if not shape.bias:  # a current that no weight feeds is zero, which is allowed
            self.capped &= (targets.patterns != 0).any(axis=1, keepdims=True)
        self.anchors = self.capped.argmin(axis=0)
        masks, group = np.unique(self.capped, axis=1, return_inverse=True)
        self.groups = [
            (SymmetricEquations if shape.symmetric else Equations)(
                targets,
                np.flatnonzero(group == number),
                np.flatnonzero(~mask),
                bias=shape.bias,
                zero_diagonal=shape.zero_diagonal,
            )
            for number, mask in enumerate(masks.T)
        ]
        self.dimension = int(sum(group.dimension for group in self.groups)) + len(self.idle)

    def anchored(self, states: np.ndarray, currents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each neuron's anchor state, as a row, and its current there; zeros without a bias."""
        bias = int(self.shape.bias)
        return states[self.anchors] * bias, currents[self.anchors, np.arange(self.size)] * bias

    def nearest(self, guess: np.ndarray) -> Solution:
        """The solution whose W is nearest to the guess, which is symmetric if W must be."""
        for precision in PRECISIONS:
            with ctx.workprec(precision):
                try:
                    table = self._enclose(guess)
                except ZeroDivisionError:
                    continue
                point, radii = exact.floats(table), exact.floats(_radius(table))
                if not (radii <= _TIGHT * np.maximum(abs(point).max(), 1e-300)).all():
                    continue
                if abs(point).max() <= LARGEST_PARAMETER:
                    point[abs(point) <= radii] = 0.0
                    return Solution(point, *exact.outward(table), self._quiet(table))
                break
        raise Unsolved(
            "the equations have solutions, but they are too large for floating point", proved=False
        )

    def _enclose(self, guess: np.ndarray) -> np.ndarray:
        currents, table = self.targets.enclosures(), np.empty((self.size, self.size + 1), object)
        for group in self.groups:
            table[group.neurons, :-1] = group.nearest(guess[group.neurons], currents)
        states, wanted = self.anchored(self.targets.patterns, currents)
        table[:, -1] = wanted - (table[:, :-1] * states).sum(axis=1) if self.shape.bias else arb(0)
        return table

    def _quiet(self, table: np.ndarray) -> np.ndarray:
        if not self.capped.any():
            return np.ones(self.size, bool)
        currents = exact.product(arb_mat, self.targets.patterns, table[:, :-1].T) + table[:, -1]
        return ((currents < 0) | ~self.capped).all(axis=0)


_radius = np.frompyfunc(arb.rad, 1, 1)
