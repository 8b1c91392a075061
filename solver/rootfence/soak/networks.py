"""Random networks whose weights are fitted to chosen fixed points or cycles."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rootfence.networks.activations import ACTIVATIONS, logistic
from rootfence.networks.cycles import Cycles
from rootfence.networks.gated import GRU, LSTM
from rootfence.networks.network import Network
from rootfence.networks.stacked import Stacked
from rootfence.soak.planted import Planted, pick, scales, scattered


def _fitted(matrix: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The matrix nearest to this one that maps each row of `sources` to that of `targets`."""
    return matrix + np.linalg.lstsq(sources, targets - sources @ matrix.T, rcond=1e-15)[0].T


def _affine(
    rng: Generator, sources: np.ndarray, targets: np.ndarray, gain: float = 1.5
) -> tuple[np.ndarray, np.ndarray]:
    """Random weights and a bias that map each row of `sources` to that of `targets`."""
    weights = gain * rng.normal(size=(targets.shape[1], sources.shape[1]))
    weights = _fitted(weights, sources[1:] - sources[0], targets[1:] - targets[0])
    return weights, targets[0] - weights @ sources[0]


def _neurons(rng: Generator, count: int, size: int) -> tuple[dict[str, Any], np.ndarray, Any, Any]:
    """A network's options, and the currents, the rates and the reported states of its roots."""
    name, form = pick(rng, list(ACTIVATIONS)), pick(rng, ("rate", "current"))
    beta = scales(rng, 1)[0]
    currents = scattered(rng, count, size) * pick(rng, (0.01, 1, 1, 3, 30)) / beta
    rates = ACTIVATIONS[name](currents, beta)
    options = {"activation": name, "form": form, "beta": beta}
    return options, currents, rates, rates if form == "rate" else currents


def dense(rng: Generator) -> Planted:
    size, period = int(rng.integers(1, 7)), pick(rng, (1, 1, 1, 1, 2, 3))
    size = size if period == 1 else int(rng.integers(2, 4))
    count = int(rng.integers(1, size + 2)) if period == 1 else period
    options, currents, rates, states = _neurons(rng, count, size)
    gain = pick(rng, (1.0, 2.0, scales(rng, 1)[0])) / options["beta"]
    targets = currents if period == 1 else np.roll(currents, -1, axis=0)
    network = Network(*_affine(rng, rates, targets, gain), **options)
    return Planted(network if period == 1 else Cycles(network, period), states, exact=False)


def low_rank(rng: Generator) -> Planted:
    size, rank = pick(rng, (3, 8, 30)), rng.integers(1, 3)
    options, currents, rates, states = _neurons(rng, 1, size)
    U, V = (
        rng.normal(size=(2, size, rank)) * np.array([2 / options["beta"], 2 / size])[:, None, None]
    )
    d = rng.normal(size=size) * pick(rng, (0, 0.2, 0.2, 1)) / options["beta"]
    W = U @ V.T + np.diag(d)
    b = currents[0] - W @ rates[0]
    weights = {"W": W} if rng.random() < 0.3 else {"U": U, "V": V, "d": d if d.any() else None}
    return Planted(Network(b=b, **weights, **options), states, exact=False)


def near_bifurcation(rng: Generator) -> Planted:
    """An odd network whose origin has an eigenvalue at or next to 1."""
    size = rng.integers(1, 5)
    direction = rng.integers(-2, 3, (1, size)).astype(float)
    growth = 1 + pick(rng, (-1, 0, 1, 1)) * 10 ** rng.uniform(-16, -1)
    W = _fitted(rng.normal(size=(size, size)), direction, growth * direction)
    return Planted(Network(W, form=pick(rng, ("rate", "current"))), np.zeros((1, size)), exact=True)


def kinked(rng: Generator) -> Planted:
    """ReLU with short binary fractions, so that roots lie exactly on kinks and on continua."""
    size = rng.integers(1, 5)
    W = rng.integers(-4, 5, (size, size)) / pick(rng, (2, 4, 8))
    currents = rng.integers(-1, 3, size) * 2.0 ** rng.integers(-26, 27)
    rates, form = np.maximum(currents, 0), pick(rng, ("rate", "current"))
    network = Network(W, currents - W @ rates, activation="relu", form=form)
    return Planted(network, (rates if form == "rate" else currents)[None], exact=True)


def _layer(rng: Generator, below: np.ndarray, fed: bool) -> tuple[Any, np.ndarray]:
    """A layer that is at rest over this input, and its hidden state there."""
    size, kind = rng.integers(1, 3), pick(rng, (Network, GRU, LSTM))
    sums = rng.normal(size=({Network: 1, GRU: 3, LSTM: 4}[kind], size)) * pick(rng, (1, 1, 8))
    if kind is LSTM:
        cell = logistic(sums[0]) * np.tanh(sums[2]) / logistic(-sums[1])
        hidden = logistic(sums[3]) * np.tanh(cell)
    else:
        hidden = np.tanh(sums[-1])
    feed, drive = rng.normal(size=(sums.size, len(below))), below if fed else None
    if kind is Network:
        W, b = _affine(rng, hidden[None], sums - feed @ below)
        return Network(W, b, W_in=feed, input=drive), hidden
    recurrent = rng.normal(size=sums.shape)
    passed = recurrent.copy()
    if kind is GRU:
        passed[2] *= logistic(sums[0])
    weights, bias = _affine(rng, hidden[None], recurrent.reshape(1, -1), 2.5)
    own = (sums - passed).ravel() - feed @ below
    return kind(weights, bias, weight_ih=feed, bias_ih=own, input=drive), hidden


def layered(rng: Generator) -> Planted:
    first, hidden = _layer(rng, rng.normal(size=2), fed=True)
    if rng.random() < 0.7:
        return Planted(first, hidden[None], exact=False)
    second, above = _layer(rng, hidden, fed=False)
    return Planted(Stacked([first, second]), np.concatenate([hidden, above])[None], exact=False)
