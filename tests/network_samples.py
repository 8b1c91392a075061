"""Small random models of every kind, and plain floating-point twins to test them against."""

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
        f"{name}-{form}": dense(1, activation=name, form=form, beta=1.3)
        for name in ACTIVATIONS
        for form in ("rate", "current")
    },
    "gru": gated(GRU, 2),
    "lstm": gated(LSTM, 3),
    "stacked-rnn": Stacked([dense(4, 2, activation="arctan"), dense(5, 2, fed=False, beta=0.7)]),
    "stacked-relu": Stacked([dense(1, 2, activation="relu"), dense(5, 2, fed=False)]),
    "stacked-gated": Stacked([gated(LSTM, 6, 1), gated(GRU, 7, 2, 1, fed=False)]),
    "cycles-rate": Cycles(flipping(), 2),
    "cycles-current": Cycles(flipping(form="current", beta=1.5), 2),
    "cycles-leaky-rate": Cycles(flipping(leak=[0.9, 0.3], activation="arctan"), 4),
    "cycles-leaky-current": Cycles(flipping(leak=[0.9, 0.3], form="current"), 2),
    "cycles-gru": Cycles(flipping_gated(GRU), 2),
    "cycles-lstm": Cycles(flipping_gated(LSTM), 2),
    "cycles-stacked": Cycles(Stacked([flipping_gated(LSTM), dense(8, 1, 1, fed=False)]), 2),
}
