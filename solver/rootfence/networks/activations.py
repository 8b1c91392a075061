"""The activations, each as `height * atom(steepness * beta * t)`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.wiring import Signal
from rootfence.system.builder import FormBuilder
from rootfence.system.kinds import Kind


def logistic(t: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0.0, -t))


@dataclass(frozen=True)
class Activation:
    kind: Kind
    atom: Callable[[np.ndarray], np.ndarray]  # in plain floating point
    atom_range: tuple[float, float]  # rounded outward
    atom_slope: float  # the greatest; the least is 0
    odd: bool
    steepness: float = 1.0
    height: Ball | None = None  # None is exactly 1

    def __call__(self, t: np.ndarray, beta: float = 1.0) -> np.ndarray:
        """sigma(beta t), in plain floating point."""
        value = self.atom(self.steepness * beta * t)
        return value if self.height is None else self.height.mid * value

    @property
    def bounded(self) -> bool:
        return self.atom_range[1] < math.inf

    @property
    def span(self) -> tuple[float, float]:
        """The range of the activation itself. A height scales its atom to (-1, 1)."""
        return self.atom_range if self.height is None else (-1.0, 1.0)

    def tames(self, feedback: Ball) -> np.ndarray:
        """Where `a = atom(t + feedback a)` has one solution for each t, with room to spare."""
        return feedback.bounds()[1] * self.atom_slope < 0.9

    def add_atoms(self, builder: FormBuilder, arguments: np.ndarray) -> Signal:
        """The activation, given the nodes of the atom's arguments."""
        return Signal(builder.atoms(self.kind, arguments), self.atom_range, self.height)


_HALF_PI_ABOVE = math.nextafter(math.pi / 2, math.inf)
# Rounding pi moves the quotient by under 2^-54, and rounding the quotient by at most 2^-54.
_TWO_OVER_PI = Ball(2 / math.pi, 2.0**-53)

ACTIVATIONS = {
    "tanh": Activation(Kind.TANH, np.tanh, (-1.0, 1.0), 1.0, odd=True),
    # 2 / (1 + exp(-t)) - 1 is tanh(t / 2).
    "sigmoid": Activation(Kind.TANH, np.tanh, (-1.0, 1.0), 1.0, odd=True, steepness=0.5),
    "logistic": Activation(Kind.LOGISTIC, logistic, (0.0, 1.0), 0.25, odd=False),
    "arctan": Activation(
        Kind.ATAN, np.arctan, (-_HALF_PI_ABOVE, _HALF_PI_ABOVE), 1.0, odd=True, height=_TWO_OVER_PI
    ),
    "relu": Activation(Kind.RELU, lambda t: np.maximum(t, 0.0), (0.0, math.inf), 1.0, odd=False),
    "softplus": Activation(
        Kind.SOFTPLUS, lambda t: np.logaddexp(0.0, t), (0.0, math.inf), 1.0, odd=False
    ),
}

_DEFINITIONS = {
    "sigmoid": "sigmoid(t) = 2/(1+exp(-t)) - 1",
    "logistic": "logistic(t) = 1/(1+exp(-t))",
    "arctan": "arctan(t) = (2/pi) atan(t)",
}


def definition(name: str) -> str:
    """A clause that defines the activation, if its name means different things to people."""
    return f", where {_DEFINITIONS[name]}" if name in _DEFINITIONS else ""
