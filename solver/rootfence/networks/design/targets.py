"""The currents that hold each neuron at its value in each pattern, as exact symbols.

Entry (k, i) is `factor * inverse(symbol) / beta`, with a rational factor. Values that the
activation's symmetry relates share one symbol, so relations such as t(-x) = -t(x) cancel exactly.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from rootfence.networks.activations import ACTIVATIONS
from rootfence.networks.design import exact

PRECISIONS = (192, 1024, 8192)


class _Inverse(NamedTuple):
    split: Callable[[fmpq], tuple[fmpq | int, fmpq]]  # a value's factor and symbol
    function: Callable[[arb], arb]


def _odd(value: fmpq) -> tuple[int, fmpq]:
    return (value > 0) - (value < 0), abs(value)


_INVERSES = {
    "tanh": _Inverse(_odd, arb.atanh),
    "sigmoid": _Inverse(_odd, lambda x: 2 * x.atanh()),
    "logistic": _Inverse(lambda x: _odd(2 * x - 1), lambda x: 2 * x.atanh()),
    "arctan": _Inverse(_odd, lambda x: (x / 2).tan_pi()),
    "relu": _Inverse(lambda x: (x, fmpq(1)), lambda x: x),
    "softplus": _Inverse(lambda x: (1, x), lambda x: x + (-(-x).expm1()).log()),
}


class Unsolved(Exception):
    """No weights are returned. `proved` says that none exist."""

    def __init__(self, reason: str, *, proved: bool) -> None:
        super().__init__(reason)
        self.proved = proved


def check_range(patterns: np.ndarray, activation: str) -> None:
    least, greatest = ACTIVATIONS[activation].span
    below = patterns < least if activation == "relu" else patterns <= least
    outside = np.argwhere(below | (patterns >= greatest))
    if not len(outside):
        return
    pattern, neuron = outside[0]
    value = patterns[pattern, neuron]
    if least < 0:
        remedy = f"scale the patterns, for example by {0.9 / abs(patterns).max():.3g}"
    else:
        remedy = "shift the patterns into its range" + (
            ", between 0 and 1" if greatest == 1 else ""
        )
    raise Unsolved(
        f"the {activation} never reaches {value:g}, which pattern {pattern + 1} asks of "
        f"neuron {neuron + 1}; {remedy}",
        proved=True,
    )


class Targets:
    """`silent` marks the zeros of a ReLU pattern, where the target is only an upper bound."""

    def __init__(self, patterns: np.ndarray, activation: str, beta: float) -> None:
        self._inverse, self._beta = _INVERSES[activation], beta
        self.patterns = exact.rational(patterns)
        self.silent = (patterns == 0) & (activation == "relu")
        self.factors, self._symbols = np.frompyfunc(self._inverse.split, 1, 2)(self.patterns)

    def enclosures(self) -> np.ndarray:
        """Balls at the current precision."""
        values = {symbol: self._value(symbol) for symbol in set(self._symbols.flat)}
        return np.frompyfunc(values.get, 1, 1)(self._symbols) * self.factors

    def require_zero(
        self, patterns: np.ndarray, neurons: np.ndarray, weights: np.ndarray, otherwise: str
    ) -> None:
        """Raise unless the weighted sum of these entries is exactly zero. The arrays broadcast."""
        totals: dict[fmpq, fmpq] = defaultdict(fmpq)
        terms = weights * self.factors[patterns, neurons]
        for symbol, term in np.broadcast(self._symbols[patterns, neurons], terms):
            totals[symbol] += term
        if not any(totals.values()):
            return
        for precision in PRECISIONS:
            with ctx.workprec(precision):
                parts = (self._value(symbol) * t for symbol, t in totals.items() if t)
                if not sum(parts, arb(0)).contains(0):
                    raise Unsolved(otherwise, proved=True)
        raise Unsolved(
            f"the answer depends on whether a sum of inverse activations is zero, and it is "
            f"zero to {PRECISIONS[-1]:,} bits",
            proved=False,
        )

    def _value(self, symbol: fmpq) -> arb:
        return self._inverse.function(arb(symbol)) / self._beta
