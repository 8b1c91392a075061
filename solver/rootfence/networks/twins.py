"""Find neurons that are equal, or opposite, at every fixed point. Hebbian networks have many.

Let s be 1, or -1 if the activation is odd. Suppose that neuron j has s times the offset of neuron
i and s times its weights from all other neurons, that W_jj = W_ii, and that W_ji = W_ij. Then
t_i - s t_j = p (a_i - s a_j), where p is W_ii - s W_ij in the units of the atom. If p times the
atom's greatest slope is below 1, only t_j = s t_i solves this. All comparisons here are exact.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.wiring import MINUS_ONE, Signal, each, rows, scaled
from rootfence.system.builder import FormBuilder

if TYPE_CHECKING:
    from rootfence.networks.network import Network

_PROBES = 16


class Twins(NamedTuple):
    """Neuron i is `sign[i]` times neuron `leaders[group[i]]`."""

    leaders: np.ndarray
    group: np.ndarray
    sign: np.ndarray

    def merged(self, weights: np.ndarray) -> Ball:
        """Encloses the weights between the groups."""
        signed = Ball(weights[self.leaders] * self.sign)
        sums = [signed[:, self.group == group].sum() for group in range(len(self.leaders))]
        radii = [np.broadcast_to(total.radius, total.mid.shape) for total in sums]
        return Ball(np.column_stack([total.mid for total in sums]), np.column_stack(radii))

    def spread(self, builder: FormBuilder, leaders: Signal) -> np.ndarray:
        """The node of each neuron, given the leaders'."""
        same = leaders.as_nodes(builder)
        flipped = np.unique(self.group[self.sign < 0])
        opposite = same.copy()
        opposite[flipped] = rows(builder, [each(same[flipped], MINUS_ONE)])
        return np.where(self.sign > 0, same[self.group], opposite[self.group])


def find_twins(network: "Network") -> Twins | None:
    """None unless merging removes at least a tenth of the neurons."""
    assert network.W is not None
    size, offset = network.size, network.offset()
    # Twins have the same magnitudes in their rows, in another order.
    digests = abs(network.W).view(np.uint64).sum(axis=1)
    if len(np.unique(digests)) > 0.9 * size:
        return None
    leader, sign = np.arange(size), np.ones(size)
    free = np.broadcast_to(offset.radius == 0, size).copy()
    for neuron in range(size):
        if not free[neuron]:
            continue
        free[neuron] = False
        for side in (1.0, -1.0) if network.sigma.odd else (1.0,):
            alike = free & (digests == digests[neuron]) & (offset.mid == side * offset.mid[neuron])
            if alike.any():
                found = _twins_among(network, neuron, side, np.flatnonzero(alike))
                leader[found], sign[found], free[found] = neuron, side, False
    leaders, group = np.unique(leader, return_inverse=True)
    return Twins(leaders, group, sign) if len(leaders) <= 0.9 * size else None


def _twins_among(network: "Network", neuron: int, side: float, others: np.ndarray) -> np.ndarray:
    weights = network.W
    assert weights is not None
    row = side * weights[neuron]
    for columns in (np.argsort(-abs(row))[:_PROBES], np.arange(len(row))):
        mutual = (columns == neuron) | (columns == others[:, None])
        others = others[((weights[np.ix_(others, columns)] == row[columns]) | mutual).all(axis=1)]
    if not others.size:
        return others
    own = weights[neuron, neuron]
    symmetric = (weights[others, others] == own) & (
        weights[others, neuron] == weights[neuron, others]
    )
    feedback = scaled(scaled(Ball(own) - Ball(row[others]), network.gain()), network.sigma.height)
    return others[symmetric & network.sigma.tames(feedback)]
