"""The proved stability of a network's fixed points and cycles.

A layer depends only on those below it, so the Jacobian of a stack is block triangular, and each
layer's own block is counted alone. Round a cycle, that block is the product over the steps.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from rootfence.compiled.machine import clock
from rootfence.interval.matrices import Ball
from rootfence.interval.rounding import INF, check_environment
from rootfence.networks import jacobians
from rootfence.networks.cycles import Cycles
from rootfence.networks.gated import GRU, LSTM, Gated
from rootfence.networks.layer import Bounds, Layer
from rootfence.networks.model import Model
from rootfence.networks.network import Network
from rootfence.networks.split_weights import split_weights
from rootfence.networks.stacked import Stacked
from rootfence.networks.twin_stability import twin_counter
from rootfence.networks.wiring import scaled
from rootfence.prove.low_rank_stability import count_low_rank, sandwich
from rootfence.prove.lyapunov import UNKNOWN
from rootfence.prove.stability import count_unstable
from rootfence.search.findings import Roots
from rootfence.system.form import Lifted

_BATCH_ENTRIES = 2**16  # of one array, so that memory is bounded and the clock is read often
_LARGEST_DENSE = 2048


class _Path(NamedTuple):
    """What the roots say of one layer: its unknowns, as (2, root, step, unknown) bounds, and its
    first hidden state."""

    blocks: np.ndarray
    start: np.ndarray


def unstable_directions(
    model: Model, lifted: Lifted, roots: Roots, stop_at: float = INF
) -> np.ndarray:
    """For each root, the number of eigenvalues beyond the boundary of stability.

    It is -1 where that is not proved, and for the roots that `stop_at` leaves no time for.
    """
    check_environment()
    period, stack = (model.period, model.model) if isinstance(model, Cycles) else (1, model)
    layers = list(stack.layers) if isinstance(stack, Stacked) else [cast(Layer, stack)]
    counts = np.full(len(roots.lower), UNKNOWN)
    unknowns, entries = lifted.form.unknowns, roots.lower.shape[1]
    with np.errstate(all="ignore"):
        if isinstance(model, Network) and (count_twins := twin_counter(model)):
            for batch in _batches(len(counts), entries + unknowns**2, stop_at):
                arguments = roots.lower[batch, :unknowns], roots.upper[batch, :unknowns]
                counts[batch] = count_twins(arguments, stop_at)
            return counts
        for batch in _batches(len(counts), entries, stop_at):
            bounds = np.array([roots.lower[batch], roots.upper[batch]])
            counts[batch] = _count_layers(layers, _paths(layers, period, bounds, unknowns), stop_at)
    return counts


def _batches(count: int, entries: int, stop_at: float) -> Iterator[slice]:
    length = max(1, _BATCH_ENTRIES // entries)
    for start in range(0, count, length):
        if clock() >= stop_at:
            return
        yield slice(start, start + length)


def _paths(layers: list[Layer], period: int, bounds: np.ndarray, unknowns: int) -> list[_Path]:
    blocks = bounds[:, :, :unknowns].reshape(2, -1, period, unknowns // period)
    outputs, paths = bounds[:, :, unknowns:], []
    for layer in layers:
        width = layer.block_size(period) if len(layers) > 1 else blocks.shape[-1]
        paths.append(_Path(blocks[..., :width], outputs[..., : layer.size]))
        blocks, outputs = blocks[..., width:], outputs[..., layer.size :]
    return paths


def _count_layers(layers: list[Layer], paths: list[_Path], stop_at: float) -> np.ndarray:
    found: list[np.ndarray] = []
    below: list[Ball | None] = [None] * paths[0].blocks.shape[2]
    for layer, path in zip(layers, paths, strict=True):
        if isinstance(layer, Network):
            arguments, hidden = _follow(layer, path, below, feeds=len(layers) > 1)
            found.append(_count_network(layer, arguments, stop_at))
        else:
            assert isinstance(layer, Gated)
            hidden = [Ball.around(*path.start)]
            hidden += [
                Ball.around(*path.blocks[:, :, k, : layer.size]) for k in range(1, len(below))
            ]
            found.append(_count_gated(layer, path, hidden, below, stop_at))
        below = [*hidden[1:], *hidden[:1]]
    return reduce(lambda a, b: np.where(np.minimum(a, b) == UNKNOWN, UNKNOWN, a + b), found)


def _follow(
    network: Network, path: _Path, below: list[Ball | None], *, feeds: bool
) -> tuple[list[Bounds], list[Ball]]:
    """The atoms' arguments at each step and, if they are needed, the states."""
    dense = path.blocks.shape[-1] == network.size  # then the unknowns are the arguments
    arguments = [(path.blocks[0, :, step], path.blocks[1, :, step]) for step in range(len(below))]
    if dense and not feeds:
        return arguments, []
    states = [Ball.around(*path.start)]
    for step, fed in enumerate(below):
        if step:
            states.append(jacobians.network_step(network, states[-1], arguments[step - 1]))
        if not dense:
            arguments[step] = jacobians.network_arguments(network, states[-1], fed)
    return arguments, states


def _count_network(network: Network, arguments: list[Bounds], stop_at: float) -> np.ndarray:
    counts = _count_factored(network, arguments, stop_at)
    (left,) = np.nonzero(counts == UNKNOWN)
    if len(left) and network.size <= _LARGEST_DENSE:
        weights = network.weights()
        for batch in _batches(len(left), network.size**2, stop_at):
            chosen = left[batch]
            steps = (
                jacobians.network_jacobian(network, weights, (lower[chosen], upper[chosen]))
                for lower, upper in arguments
            )
            counts[chosen] = count_unstable(_product(steps), network.time == "continuous", stop_at)
    return counts


def _count_factored(network: Network, arguments: list[Bounds], stop_at: float) -> np.ndarray:
    counts, factors = np.full(len(arguments[0][0]), UNKNOWN), split_weights(network)
    cyclic = len(arguments) > 1
    if factors is None or (
        cyclic and (network.leaky or network.V is None or network.d is not None)
    ):
        return counts
    weights, feedback = factors
    for batch in _batches(len(counts), weights.U.size // 4 + 1, stop_at):
        steps = [jacobians.diagonal_parts(network, (lo[batch], hi[batch])) for lo, hi in arguments]
        if cyclic:
            product = _product(sandwich(weights.V, gain, weights.U) for _, gain in steps)
            counts[batch] = count_unstable(product, False, stop_at)
            continue
        ((decay, gain),) = steps
        diagonal = (
            Ball(np.zeros_like(gain.mid)) if feedback is None else scaled(gain, Ball(feedback))
        )
        diagonal = diagonal if decay is None else diagonal + decay
        counts[batch] = count_low_rank(
            diagonal, gain, weights, network.time == "continuous", stop_at
        )
    return counts


def _count_gated(
    layer: Gated, path: _Path, hidden: list[Ball], below: list[Ball | None], stop_at: float
) -> np.ndarray:
    def jacobian(batch: slice, step: int, fed: Ball | None) -> Ball:
        fed = None if fed is None else fed[batch]
        if isinstance(layer, GRU):
            return jacobians.gru_jacobian(layer, hidden[step][batch], fed)
        assert isinstance(layer, LSTM)
        cell = Ball.around(*path.blocks[:, batch, step, layer.size :])
        return jacobians.lstm_jacobian(layer, hidden[step][batch], cell, fed)

    counts = np.full(path.start.shape[1], UNKNOWN)
    for batch in _batches(len(counts), path.blocks.shape[-1] ** 2, stop_at):
        steps = (jacobian(batch, step, fed) for step, fed in enumerate(below))
        counts[batch] = count_unstable(_product(steps), False, stop_at)
    return counts


def _product(steps: Iterable[Ball]) -> Ball:
    return reduce(lambda earlier, later: later @ earlier, steps)
