"""Small random models of every kind, and plain floating-point twins to test them against."""

from dataclasses import replace

import numpy as np
from scipy.optimize import approx_fprime, root
from scipy.special import expit

from rootfence.networks.activations import ACTIVATIONS
from rootfence.networks.cycles import Cycles
from rootfence.networks.gated import GRU, LSTM
from rootfence.networks.network import Network
from rootfence.networks.stacked import Stacked
from rootfence.system.kinds import Kind

ATOMS = {
    Kind.TANH: np.tanh,
    Kind.ATAN: np.arctan,
    Kind.LOGISTIC: expit,
    Kind.RELU: lambda t: max(t, 0.0),
    Kind.SOFTPLUS: lambda t: np.logaddexp(0.0, t),
}


def node_values(form, unknowns):
    values = np.zeros(len(form.kind))
    values[: form.unknowns] = unknowns
    for node in range(form.unknowns, len(form.kind)):
        terms = slice(form.start[node], form.start[node + 1])
        operands, constant = values[form.operand[terms]], form.constant[node].mean()
        if form.kind[node] == Kind.AFFINE:
            values[node] = form.coefficient[terms] @ operands + constant
        elif form.kind[node] == Kind.PRODUCT:
            values[node] = operands.prod()
        else:
            for _ in range(400 if constant else 1):  # damped iteration solves an implicit atom
                value = ATOMS[form.kind[node]](operands[0] + constant * values[node])
                values[node] += (value - values[node]) / (1 + max(-constant, 0))
    return values


def newton_states(model, starts=30, seed=0, spread=1.0):
    """The distinct fixed points that a local solver reaches from random states."""
    found = []
    shape = (starts, len(model.state_variables))

    def residual(state):
        return model.update(state) - state

    for start in np.random.default_rng(seed).uniform(-spread, spread, shape):
        state = root(residual, start, tol=1e-14).x
        # Far out, a gate rounds to 1 and every state looks fixed.
        slopes = np.atleast_2d(approx_fprime(state, residual))
        converged = abs(residual(state)).max() < 1e-12 and np.linalg.norm(slopes, -2) > 1e-5
        if converged and all(abs(state - other).max() > 1e-6 for other in found):
            found.append(state)
    return found


def dense(seed, size=3, inputs=2, fed=True, **options):
    rng = np.random.default_rng(seed)
    gain = 2.0 if ACTIVATIONS[options.get("activation", "tanh")].bounded else 0.4
    return Network(
        gain * rng.normal(size=(size, size)),
        0.3 * rng.normal(size=size),
        W_in=rng.normal(size=(size, inputs)),
        input=0.2 * rng.normal(size=inputs) if fed else None,
        **options,
    )


def gated(kind, seed, size=2, inputs=2, fed=True):
    rng = np.random.default_rng(seed)
    height = kind.gates * size
    return kind(
        2 * rng.normal(size=(height, size)),
        0.3 * rng.normal(size=height),
        weight_ih=rng.normal(size=(height, inputs)),
        bias_ih=0.3 * rng.normal(size=height),
        input=0.2 * rng.normal(size=inputs) if fed else None,
    )


def low_rank(seed, size=7, rank=2, diagonal=None, **options):
    rng = np.random.default_rng(seed)
    U = rng.normal(size=(size, rank))
    gain = 2.5 if ACTIVATIONS[options.get("activation", "tanh")].bounded else -0.7
    V = gain * (U + 0.5 * rng.normal(size=U.shape)) / size
    d = None if diagonal is None else np.resize(diagonal, size)
    return Network(U=U, V=V, d=d, b=0.2 * rng.normal(size=size), **options)


def as_dense(network, dtype=np.float64):
    return replace(network, W=network.weights().mid.astype(dtype), U=None, V=None, d=None)


def hebbian(seed, size=30, patterns=2, scale=0.1, **options):
    stored = np.random.default_rng(seed).choice([-1.0, 1.0], (patterns, size))
    return Network(scale * (stored.T @ stored - patterns * np.eye(size)), **options)


def flipping_low_rank(**options):
    return Network(U=[1.0, -0.5, 2.0], V=[-3.0, 1.0, -2.0], b=[0.1, 0.2, -0.1], **options)


def flipping(**options):
    """A network with orbits of period 2."""
    return Network([[-9.0, 0.7], [0.4, 3.0]], [0.2, -0.1], **options)


def flipping_gated(kind):
    """One unit that forgets quickly and overshoots, so that it has an orbit of period 2."""
    if kind is GRU:
        return GRU([[0.3], [0.2], [-6.0]], [1.0, -2.0, 0.1], weight_ih=[0.2, 0.1, 0.3])
    return LSTM([[0.3], [0.2], [-6.0], [0.1]], [2.0, -2.0, 0.1, 2.0], weight_ih=[0.2, 0.1, 0.3, 0])


MODELS = {
    **{
        f"{name}-{form}": dense(
            2 if ACTIVATIONS[name].odd else 1, activation=name, form=form, beta=1.3
        )
        for name in ACTIVATIONS
        for form in ("rate", "current")
    },
    "low-rank": low_rank(1),
    "low-rank-relu": low_rank(1, activation="relu", form="current", beta=0.8),
    "diagonal": low_rank(2, diagonal=[-0.8, 0.0, 0.4, 1.3], activation="arctan", beta=1.4),
    "diagonal-current": low_rank(3, diagonal=[-0.8, 0.0, 0.4, 1.3], form="current", beta=1.1),
    "diagonal-softplus": low_rank(4, diagonal=[-0.8, 0.3], activation="softplus"),
    "hebbian": hebbian(1),
    "hebbian-current": hebbian(2, form="current", activation="arctan", beta=1.7),
    "hebbian-logistic": hebbian(3, scale=0.3, activation="logistic", b=0.1),
    "second-bias": dense(2, b_in=[0.1, -0.3, 0.2]),
    "gru": gated(GRU, 2),
    "lstm": gated(LSTM, 3),
    "stacked-rnn": Stacked([dense(4, 2, activation="arctan"), dense(5, 2, fed=False, beta=0.7)]),
    "stacked-relu": Stacked([dense(1, 2, activation="relu"), dense(5, 2, fed=False)]),
    "stacked-gated": Stacked([gated(LSTM, 6, 1), gated(GRU, 7, 2, 1, fed=False)]),
    "stacked-low-rank": Stacked(
        [dense(4, 2), low_rank(5, 5, 1, diagonal=[0.2, 0, 0, 1.5], W_in=np.ones((5, 2)))]
    ),
    "cycles-low-rank": Cycles(flipping_low_rank(leak=[0.9, 0.8, 0.7], activation="arctan"), 2),
    "cycles-low-rank-current": Cycles(flipping_low_rank(form="current"), 4),
    "cycles-diagonal": Cycles(flipping_low_rank(d=0.2), 2),
    "cycles-rate": Cycles(flipping(), 2),
    "cycles-current": Cycles(flipping(form="current", beta=1.5), 2),
    "cycles-leaky-rate": Cycles(flipping(leak=[0.9, 0.3], activation="arctan"), 4),
    "cycles-leaky-current": Cycles(flipping(leak=[0.9, 0.3], form="current"), 2),
    "cycles-gru": Cycles(flipping_gated(GRU), 2),
    "cycles-lstm": Cycles(flipping_gated(LSTM), 2),
    "cycles-stacked": Cycles(Stacked([flipping_gated(LSTM), dense(8, 1, 1, fed=False)]), 2),
}
