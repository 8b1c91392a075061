"""Weight design as a general nonlinear system, without inverting the activation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.networks import checks
from rootfence.networks.design.patterns import checked_patterns
from rootfence.system import functions
from rootfence.system.expression import pi, variable
from rootfence.system.limits import MAX_UNKNOWNS
from rootfence.system.system import System

_FORMULAS: dict[str, Callable[[Any], Any]] = {
    "tanh": functions.tanh,
    "sigmoid": lambda t: functions.tanh(t / 2),
    "logistic": lambda t: (1 + functions.tanh(t / 2)) / 2,
    "arctan": lambda t: 2 / pi * functions.atan(t),
    "relu": lambda t: functions.max(t, 0),
    "softplus": lambda t: functions.log(1 + functions.exp(t)),
}


def design_system(
    patterns: ArrayLike, *, activation: str = "tanh", beta: float = 1.0, bound: float | None = None
) -> System:
    """`x_ki = sigma(beta sum_j w_ij x_kj)` for each pattern k and neuron i, in the unknowns w_ij
    with i != j: equation 7 of Kubica, Hoser and Wilinski. They are unbounded without `bound`."""
    states = checked_patterns(patterns)
    size = states.shape[1]
    if not 0 < size * (size - 1) <= MAX_UNKNOWNS:
        raise InputError(
            f"this system needs 2 or more neurons, and at most {MAX_UNKNOWNS:,} weights"
        )
    sigma = _FORMULAS[checks.choice("activation", activation, _FORMULAS)]
    beta = checks.positive("beta", beta)
    limit = math.inf if bound is None else checks.positive("the bound", bound)
    equations, unknowns = [], []
    for i in range(size):
        others = np.delete(np.arange(size), i)
        weights = [variable(f"w{i + 1}_{j + 1}", -limit, limit) for j in others]
        unknowns += weights
        for state in states:
            current = sum(w * x for w, x in zip(weights, state[others].tolist(), strict=True))
            equations.append(sigma(beta * current) == float(state[i]))
    return System(equations, unknowns)
