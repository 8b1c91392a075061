"""A plain network's right-hand side F at any state, as opposed to its fixed-point equations."""

from typing import TYPE_CHECKING

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.layer import Bounds
from rootfence.networks.wiring import Signal, Term, each, reach, rows, scaled
from rootfence.system.builder import FormBuilder

if TYPE_CHECKING:
    from rootfence.networks.network import Network


def add_right_side(
    network: "Network", builder: FormBuilder, state: np.ndarray, below: Signal | None
) -> np.ndarray:
    sigma, gain = network.sigma, network.gain()
    if network.form == "rate":
        arguments = _add_currents(network, builder, Signal(state), below, gain)
        return sigma.add_atoms(builder, arguments).as_nodes(builder)
    rates = sigma.add_atoms(builder, Signal(state, scale=gain).as_nodes(builder))
    return _add_currents(network, builder, rates, below, None)


def _add_currents(
    network: "Network",
    builder: FormBuilder,
    rates: Signal,
    below: Signal | None,
    factor: Ball | None,
) -> np.ndarray:
    if network.V is None:
        terms = [rates.through(Ball(network.W))]
    else:
        terms = [Term(rows(builder, [rates.through(Ball(network.V.T))]), Ball(network.U))]
        if network.d is not None:
            terms.append(each(rates.nodes, scaled(Ball(network.d), rates.scale)))
    if below is not None:
        terms.append(below.through(Ball(network.W_in)))
    terms = [Term(nodes, scaled(weights, factor)) for nodes, weights in terms]
    return rows(builder, terms, scaled(network.offset(), factor))


def right_side_range(network: "Network") -> Bounds:
    span = network.sigma.span
    if network.form == "rate":
        return np.full(network.size, span[0]), np.full(network.size, span[1])
    if not network.sigma.bounded:
        return np.full(network.size, -np.inf), np.full(network.size, np.inf)
    if network.V is None:
        return reach([(Ball(network.W), span)], network.offset()).bounds()
    latent = reach([(Ball(network.V.T), span)], Ball(np.zeros(network.V.shape[1])))
    own = [] if network.d is None else [(Ball(network.d[:, None]), span)]
    return reach(own, Ball(network.U) @ latent + network.offset()).bounds()
