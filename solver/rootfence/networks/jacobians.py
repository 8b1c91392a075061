"""Enclose the Jacobian of one layer's own dynamics, for a batch of states at once."""

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.enclosures import slopes, values
from rootfence.networks.gated import GRU, LSTM, Gated
from rootfence.networks.layer import Bounds
from rootfence.networks.network import Network
from rootfence.networks.wiring import ONE, scaled
from rootfence.prove.stability import scaled_rows
from rootfence.system.kinds import Kind


def diagonal_parts(network: Network, arguments: Bounds) -> tuple[Ball | None, Ball]:
    """D and G, such that the Jacobian is D + G W in rate form, and has its eigenvalues in current
    form. None stands for D = 0. `arguments` are those of the neurons' atoms."""
    decay, speed = _decay_and_speed(network)
    return decay, scaled(_steepness(network, arguments), speed)


def network_jacobian(network: Network, weights: Ball, arguments: Bounds) -> Ball:
    """Of the step in discrete time, and of the velocity in continuous time."""
    decay, speed = _decay_and_speed(network)
    steepness = _steepness(network, arguments)
    if network.form == "rate" and weights.is_exact:
        jacobian = scaled_rows(scaled(steepness, speed), weights.mid)
    else:
        across = steepness[:, :, None] if network.form == "rate" else steepness[:, None]
        jacobian = across * (weights if speed is None else speed[:, None] * weights)
    return jacobian if decay is None else plus_diagonal(jacobian, decay)


def network_arguments(network: Network, state: Ball, below: Ball | None) -> Bounds:
    """The arguments of the neurons' atoms in these states."""
    currents = _currents(network, state, below) if network.form == "rate" else state
    return scaled(currents, network.gain()).bounds()


def network_step(network: Network, state: Ball, arguments: Bounds) -> Ball:
    """The next state in discrete time."""
    rates = scaled(values(network.sigma.kind, arguments), network.sigma.height)
    update = rates if network.form == "rate" else _currents(network, rates, None)
    return (ONE - Ball(network.leak)) * state + Ball(network.leak) * update


def _currents(network: Network, rates: Ball, below: Ball | None) -> Ball:
    if network.W is not None:
        total = rates @ Ball(network.W.T)
    else:
        total = rates @ Ball(network.V) @ Ball(network.U).T
        if network.d is not None:
            total = total + Ball(network.d) * rates
    return total + (
        network.offset() if below is None else network.offset() + below @ Ball(network.W_in).T
    )


def _steepness(network: Network, arguments: Bounds) -> Ball:
    sigma = network.sigma
    return scaled(scaled(slopes(sigma.kind, arguments), network.gain()), sigma.height)


def _decay_and_speed(network: Network) -> tuple[Ball | None, Ball | None]:
    if network.time == "continuous":
        speed = ONE / Ball(network.tau)
        return -speed, speed
    return (ONE - Ball(network.leak), Ball(network.leak)) if network.leaky else (None, None)


def gru_jacobian(layer: GRU, hidden: Ball, below: Ball | None) -> Ball:
    """Of h <- (1 - z) n + z h."""
    fed, recurrent, weights = _gate_parts(layer, hidden, below)
    reset, reset_slope = _activated(Kind.LOGISTIC, fed[0] + recurrent[0])
    keep, keep_slope = _activated(Kind.LOGISTIC, fed[1] + recurrent[1])
    new, new_slope = _activated(Kind.TANH, fed[2] + reset * recurrent[2])
    through_new = (ONE - keep) * new_slope
    jacobian = (
        scaled_rows(through_new * recurrent[2] * reset_slope, weights[0])
        + scaled_rows((hidden - new) * keep_slope, weights[1])
        + scaled_rows(through_new * reset, weights[2])
    )
    return plus_diagonal(jacobian, keep)


def lstm_jacobian(layer: LSTM, hidden: Ball, cell: Ball, below: Ball | None) -> Ball:
    """Of c <- f c + i g and h <- o tanh(c), with h first."""
    fed, recurrent, weights = _gate_parts(layer, hidden, below)
    kinds = (Kind.LOGISTIC, Kind.LOGISTIC, Kind.TANH, Kind.LOGISTIC)
    (i, i_slope), (f, f_slope), (g, g_slope), (o, o_slope) = (
        _activated(kind, fed[gate] + recurrent[gate]) for gate, kind in enumerate(kinds)
    )
    shown, shown_slope = _activated(Kind.TANH, f * cell + i * g)
    cell_by_hidden = (
        scaled_rows(g * i_slope, weights[0])
        + scaled_rows(cell * f_slope, weights[1])
        + scaled_rows(i * g_slope, weights[2])
    )
    exposure, identity = o * shown_slope, np.eye(layer.size)
    hidden_by_hidden = scaled_rows(shown * o_slope, weights[3])
    blocks = [
        [
            hidden_by_hidden + exposure[:, :, None] * cell_by_hidden,
            scaled_rows(exposure * f, identity),
        ],
        [cell_by_hidden, scaled_rows(f, identity)],
    ]
    return Ball(
        np.block([[block.mid for block in row] for row in blocks]),
        np.block([[block.radius for block in row] for row in blocks]),
    )


def _gate_parts(
    layer: Gated, hidden: Ball, below: Ball | None
) -> tuple[list[Ball], list[Ball], list[np.ndarray]]:
    """For each gate: the input's part of its argument, the hidden state's part, and its weights."""
    fed = layer.input_offset()
    if below is not None:
        fed = fed + below @ Ball(layer.weight_ih).T
    recurrent = hidden @ Ball(layer.weight_hh.T) + Ball(layer.bias_hh)
    gates = [slice(gate * layer.size, (gate + 1) * layer.size) for gate in range(layer.gates)]
    return (
        [fed[..., own] for own in gates],
        [recurrent[..., own] for own in gates],
        [layer.weight_hh[own] for own in gates],
    )


def _activated(kind: Kind, argument: Ball) -> tuple[Ball, Ball]:
    bounds = argument.bounds()
    return values(kind, bounds), slopes(kind, bounds)


def plus_diagonal(matrices: Ball, diagonal: Ball) -> Ball:
    """In place."""
    entries = np.s_[:, np.arange(matrices.mid.shape[1]), np.arange(matrices.mid.shape[1])]
    total = matrices[entries] + diagonal
    matrices.mid[entries], matrices.radius[entries] = total.mid, total.radius
    return matrices
