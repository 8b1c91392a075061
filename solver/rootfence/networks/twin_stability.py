"""Count the unstable eigenvalues of a network with twins from a matrix with a row for each group.

At a fixed point twins have one slope. If they share their leak or tau too, they share their entries
of D and G in the Jacobian D + G W. For a neuron j that is s times its leader i, e_i - s e_j is then
a left eigenvector, with the eigenvalue D_i + G_i (W_ii - s W_ij). The other eigenvalues belong to
the states in which all twins agree, and there the Jacobian is that of the merged network.
"""

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks import jacobians
from rootfence.networks.layer import Bounds
from rootfence.networks.network import Network
from rootfence.networks.twins import Twins
from rootfence.prove.lyapunov import UNKNOWN
from rootfence.prove.stability import clearance, count_unstable
from rootfence.system.kinds import Kind

_MOST_GROUPS = 128  # beyond this, the test for low rank is the cheaper one


class TwinCounter:
    def __init__(self, network: Network, twins: Twins) -> None:
        assert network.W is not None
        self._network, self._twins = network, twins
        self._merged = twins.merged(network.W)
        leader = twins.leaders[twins.group]
        self._followers = np.flatnonzero(leader != np.arange(network.size))
        i, j = leader[self._followers], self._followers
        self._feedback = Ball(network.W[i, i]) - Ball(twins.sign[j] * network.W[i, j])

    def __call__(self, arguments: Bounds, stop_at: float) -> np.ndarray:
        """The count for each row of the leaders' arguments. An odd activation's slope is even."""
        twins, continuous = self._twins, self._network.time == "continuous"
        lower, upper = (bounds[:, twins.group] for bounds in arguments)
        decay, gain = jacobians.diagonal_parts(self._network, (lower, upper))
        together = gain[:, twins.leaders, None] * self._merged
        apart = gain[:, self._followers] * self._feedback
        if decay is not None:
            together = jacobians.plus_diagonal(together, decay[twins.leaders])
            apart = apart + decay[self._followers]
        distance, beyond = clearance(apart.mid, continuous)
        counts = count_unstable(together, continuous, stop_at)
        proved = (counts != UNKNOWN) & (distance > apart.radius).all(axis=1)
        return np.where(proved, counts + beyond.sum(axis=1), UNKNOWN)


def twin_counter(network: Network) -> TwinCounter | None:
    """For the fixed points of this network alone, where it applies and pays."""
    twins = network.twins
    if twins is None or len(twins.leaders) > _MOST_GROUPS:
        return None
    if network.sigma.kind == Kind.RELU:  # on a kink, twins that are nudged apart differ in slope
        return None
    leader = twins.leaders[twins.group]
    if any((pace != pace[leader]).any() for pace in (network.leak, network.tau)):
        return None
    return TwinCounter(network, twins)
