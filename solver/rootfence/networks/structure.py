"""Lift a large dense network, using what structure its weights have."""

from typing import TYPE_CHECKING

from rootfence.networks.dense import leading_nodes, lower_dense
from rootfence.networks.sieve import low_rank_sieve
from rootfence.networks.wiring import new_builder, scaled
from rootfence.system.form import Lifted

if TYPE_CHECKING:
    from rootfence.networks.network import Network

SMALLEST_STRUCTURED = 24


def lift_structured(network: "Network") -> Lifted:
    """Merge twins, and then sieve what is left if it has low rank."""
    weights, offset, twins = network.weights(), network.offset(), network.twins
    if twins is not None:
        weights, offset = twins.merged(weights.mid), offset[twins.leaders]
    builder = new_builder(len(offset.mid))
    (state,), (rates,) = lower_dense(network, builder, builder.unknowns[None], weights, offset)
    outputs = state.as_nodes(builder) if twins is None else twins.spread(builder, state)
    if len(offset.mid) < SMALLEST_STRUCTURED:
        return Lifted(builder.finish(outputs), odd=network.odd)
    gain = network.gain()
    coupling = rates.through(scaled(weights, gain)).weights
    if (sieve := low_rank_sieve(network.sigma, coupling, scaled(offset, gain))) is not None:
        return Lifted(builder.finish(outputs), sieve, network.odd)
    leading = leading_nodes(builder, coupling, network.sigma.atom_slope, rates)
    return Lifted(builder.finish(outputs, leading), odd=network.odd)
