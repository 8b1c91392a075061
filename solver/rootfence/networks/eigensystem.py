"""Eigenvalues and eigenvectors at a point, in plain floating point. Nothing here is proved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.interval.matrices import Ball
from rootfence.networks import checks, jacobians
from rootfence.networks.cycles import Cycles
from rootfence.networks.gated import GRU, LSTM
from rootfence.networks.layer import Layer
from rootfence.networks.model import Model
from rootfence.networks.network import Network
from rootfence.networks.stacked import Stacked

_LARGEST = 4096


class Eigensystem(NamedTuple):
    """The least stable eigenvalue comes first. Column i of `vectors` belongs to `values[i]`, and
    has a row for each of the model's `state_variables`."""

    values: np.ndarray
    vectors: np.ndarray


def eigensystem(model: Model, point: ArrayLike) -> Eigensystem:
    """Of the Jacobian at a fixed point: that of the step in discrete time, of the velocity in
    continuous time, and of the whole period for a cycle."""
    values, vectors = np.linalg.eig(jacobian(model, point))
    order = _least_stable_first(model, values)
    return Eigensystem(values[order].astype(complex), vectors[:, order].astype(complex))


def eigenvalues(model: Model, point: ArrayLike) -> np.ndarray:
    """The `values` of `eigensystem`; in linear time for `W = U V'` with one leak or tau."""
    if isinstance(model, Network) and (found := _low_rank_eigenvalues(model, point)) is not None:
        values = found
    else:
        values = np.linalg.eigvals(jacobian(model, point))
    return values[_least_stable_first(model, values)].astype(complex)


def jacobian(model: Model, point: ArrayLike) -> np.ndarray:
    """The matrix of `eigensystem`. At a ReLU's kink it takes the slope 1/2."""
    state = _state(model, point)
    if len(state) > _LARGEST:
        raise InputError(f"a whole Jacobian is limited to {_LARGEST} state variables")
    if not isinstance(model, Cycles):
        return _of_step(model, state)
    product = np.eye(len(state))
    for visited in model.trajectory(state):
        product = _of_step(model.model, visited) @ product
    return product


def _state(model: Model, point: ArrayLike) -> np.ndarray:
    if not hasattr(model, "states_of"):
        raise InputError("stability and eigenvalues apply to networks only")
    return model.states_of(checks.vector("the point", point, len(model.variables), "variable"))


def _least_stable_first(model: Model, values: np.ndarray) -> np.ndarray:
    return np.argsort(-(values.real if model.time == "continuous" else abs(values)), kind="stable")


def _low_rank_eigenvalues(network: Network, point: ArrayLike) -> np.ndarray | None:
    U, V = network.U, network.V
    if U is None or V is None or network.d is not None or U.shape[1] >= network.size:
        return None
    if np.ptp(network.leak) or np.ptp(network.tau):
        return None
    arguments = jacobians.network_arguments(network, Ball(_state(network, point)[None]), None)
    decay, gain = jacobians.diagonal_parts(network, arguments)
    values = np.pad(np.linalg.eigvals(V.T * gain.mid @ U), (0, network.size - U.shape[1]))
    return values if decay is None else values + decay.mid


def _of_step(model: Model | Layer, state: np.ndarray) -> np.ndarray:
    if not isinstance(model, Stacked):
        assert isinstance(model, Layer)
        return _of_layer(model, state, None)
    matrix, below, below_rows = np.zeros((len(state), len(state))), None, np.empty(0, int)
    for layer, own in zip(model.layers, model.layer_states(np.arange(len(state))), strict=True):
        matrix[np.ix_(own, own)] = _of_layer(layer, state[own], below)
        if below is not None:
            matrix[own] += _response(layer, state[own], below) @ matrix[below_rows]
        below, below_rows = layer.step(state[own], below)[: layer.size], own[: layer.size]
    return matrix


def _of_layer(layer: Layer, state: np.ndarray, below: np.ndarray | None) -> np.ndarray:
    whole, fed = Ball(state[None]), None if below is None else Ball(below[None])
    if isinstance(layer, GRU):
        return jacobians.gru_jacobian(layer, whole, fed).mid[0]
    if isinstance(layer, LSTM):
        hidden, cell = whole[:, : layer.size], whole[:, layer.size :]
        return jacobians.lstm_jacobian(layer, hidden, cell, fed).mid[0]
    assert isinstance(layer, Network)
    arguments = jacobians.network_arguments(layer, whole, fed)
    return jacobians.network_jacobian(layer, Ball(layer.weights().mid), arguments).mid[0]


def _response(layer: Layer, state: np.ndarray, below: np.ndarray) -> np.ndarray:
    """The derivative by the layer below, by central differences. No eigenvalue depends on it."""
    step = 2.0**-17
    nudges, states = step * np.eye(len(below)), np.tile(state, (len(below), 1))
    return (layer.step(states, below + nudges) - layer.step(states, below - nudges)).T / (2 * step)
