"""Lower a network with the argument of each neuron's atom as an unknown."""

from typing import TYPE_CHECKING

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.spectrum import dominant_directions
from rootfence.networks.wiring import MINUS_ONE, ONE, Signal, Term, each, reach, rows, scaled
from rootfence.system.builder import FormBuilder

if TYPE_CHECKING:
    from rootfence.networks.network import Network


def lower_dense(
    network: "Network",
    builder: FormBuilder,
    blocks: np.ndarray,
    weights: Ball,
    offset: Ball,
    below: list[Signal] | None = None,
) -> tuple[list[Signal], list[Signal]]:
    """The states of an orbit, and what the weights act on at each step.

    Block k is `gain * (weights x_k + offset)`, or in current form `gain * u_k`.
    """
    gain, period = network.gain(), len(blocks)
    weights, offset = scaled(weights, gain), scaled(offset, gain)
    rates = [network.sigma.add_atoms(builder, block) for block in blocks]
    if network.form == "rate":
        rates = rate_states(network, builder, rates)
    for step, block in enumerate(blocks):
        terms = [rates[step].through(weights)]
        products = [(terms[0].weights, rates[step].span)]
        if below is not None:
            terms.append(below[step].through(scaled(Ball(network.W_in), gain)))
            products.append((terms[1].weights, below[step].span))
        # With a leak, each current on an orbit is a mean of such sums, so the bound still holds.
        builder.bound(block, *reach(products, offset).bounds())
        target = block if network.form == "rate" else blocks[(step + 1) % period]
        if network.form == "current" and period > 1 and network.leaky:
            leak = Ball(network.leak)
            terms = [term._replace(weights=term.weights * leak[:, None]) for term in terms]
            terms += [each(block, ONE - leak), each(target, MINUS_ONE)]
            builder.equate(rows(builder, terms, offset * leak))
        else:
            builder.equate(rows(builder, [each(target, MINUS_ONE), *terms], offset))
    if network.form == "rate":
        return rates, rates
    return [current_state(network, block) for block in blocks], rates


def leading_nodes(builder: FormBuilder, coupling: Ball, slope: float, rates: Signal) -> np.ndarray:
    """The coordinates of the rates along the directions that dominate their coupling."""
    return rows(builder, [Term(rates.nodes, Ball(dominant_directions(coupling.mid, slope)))])


def current_state(network: "Network", arguments: np.ndarray) -> Signal:
    gain = network.gain()
    return Signal(arguments, scale=None if gain is None else ONE / gain)


def rate_states(network: "Network", builder: FormBuilder, rates: list[Signal]) -> list[Signal]:
    """The closed orbit of `x_(k+1) = (1 - leak) x_k + leak rates_k`.

    Going once round gives x_0 as the mean of the rates, weighted by (1 - leak)^age.
    """
    if len(rates) == 1 or not network.leaky:
        return rates[-1:] + rates[:-1]
    leak = Ball(network.leak)
    kept = ONE - leak
    shares = [Ball(np.ones(network.size))]
    for _ in rates[1:]:
        shares.append(shares[-1] * kept)
    total = sum(shares[1:], shares[0])
    by_age = zip(rates[::-1], shares, strict=True)
    states = [rows(builder, [each(rate.nodes, share / total) for rate, share in by_age])]
    for rate in rates[:-1]:
        states.append(rows(builder, [each(states[-1], kept), each(rate.nodes, leak)]))
    return [rates[0]._replace(nodes=nodes) for nodes in states]
