"""The layers of networks, written from their records and the models' definitions.

A signal is an array with a row for each neuron. Its first column holds the values, and any further
columns their derivatives by the unknowns.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rootfence.check.arithmetic import Arithmetic, Ball, common, each, vector
from rootfence.check.inverses import Factors, Inverse, LowRankInverse, factored

# Above this many neurons it pays to look for leading directions in a dense W.
_LARGE, _MOST_RANK = 128, 32


class Curve(NamedTuple):
    """An increasing function."""

    value: Callable[[Ball], Ball]
    slope: Callable[[Ball, Ball], Ball]  # from the argument and the value
    floor: float
    ceiling: float

    def over(self, t: Ball) -> Ball:
        """A wide ball is taken at its ends, as Arb's own enclosure may then be useless."""
        if float(t.rad()) < 0.01:
            return self.value(t)
        return self.value(t.lower()).union(self.value(t.upper()))

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        values = each(self.over, signal[:, :1])
        if signal.shape[1] == 1:
            return values
        slopes = vector(list(map(self.slope, signal[:, 0], values[:, 0])))
        return np.hstack([values, signal[:, 1:] * slopes[:, None]])


def _logistic(t: Ball) -> Ball:
    return t.exp() / (1 + t.exp()) if t < 0 else 1 / (1 + (-t).exp())


def _relu(t: Ball) -> Ball:
    return t if t >= 0 else type(t)(0) if t <= 0 else t.union(type(t)(0))


def _relu_slope(t: Ball, y: Ball) -> Ball:
    return type(t)(1) if y > 0 else type(t)(0) if t < 0 else type(t)(0.5, 0.5)


def _softplus(t: Ball) -> Ball:
    return t + (-t).exp().log1p() if t > 0 else t.exp().log1p()


_TANH = Curve(lambda t: t.tanh(), lambda _, y: 1 - y * y, -1.0, 1.0)
_LOGISTIC = Curve(_logistic, lambda _, y: 0.25 - (y - 0.5) * (y - 0.5), 0.0, 1.0)
_ACTIVATIONS = {
    "tanh": _TANH,
    "sigmoid": Curve(lambda t: (t / 2).tanh(), lambda _, y: (1 - y * y) / 2, -1.0, 1.0),
    "logistic": _LOGISTIC,
    "arctan": Curve(
        lambda t: 2 * t.atan() / t.pi(), lambda _, y: (1 + (y.pi() * y).cos()) / y.pi(), -1.0, 1.0
    ),
    "relu": Curve(_relu, _relu_slope, 0.0, math.inf),
    "softplus": Curve(_softplus, lambda _, y: 1 - (-y).exp(), 0.0, math.inf),
}


def _shifted(signal: np.ndarray, constants: np.ndarray) -> np.ndarray:
    signal[:, 0] += constants
    return signal


def _times(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    product = first * second[:, :1]
    product[:, 1:] += second[:, 1:] * first[:, :1]
    return product


class _Layer:
    """`rest` is a map of the hidden state that has the layer's fixed points, and `step` is one step
    of the hidden and the cell state. `below` is the output of the layer underneath, if any."""

    curve, cells, floor, ceiling = _TANH, 0, -1.0, 1.0

    def __init__(self, record: dict[str, Any], arithmetic: Arithmetic) -> None:
        self._record, self._arithmetic = record, arithmetic
        gated = "weight_hh" in record
        self.size = record["weight_hh"].shape[1] if gated else len(record["b"])
        self._bias = arithmetic.balls(record["bias_ih" if gated else "b"]) + record.get("b_in", 0)
        self._input = record.get("input")
        self._input_weights = self._matrix("weight_ih" if gated else "W_in")
        self._weights = self._matrix("weight_hh" if gated else "W")

    def _matrix(self, name: str) -> Any:
        return self._arithmetic.matrix(self._record[name]) if name in self._record else None

    def _fed(self, below: np.ndarray | None, columns: int) -> np.ndarray:
        if below is not None:
            return _shifted(self._input_weights @ below, self._bias)
        fed = np.full((len(self._bias), columns), self._arithmetic.ball(0), object)
        if self._input is not None:
            weights = self._input_weights
            fed[:, 0] += self._input if weights is None else weights @ self._input
        return _shifted(fed, self._bias)

    def _gate_parts(self, hidden: np.ndarray, below: np.ndarray | None) -> list[np.ndarray]:
        """The input's and the hidden state's part of each gate's argument."""
        recurrent = _shifted(self._weights @ hidden, self._record["bias_hh"])
        parts = (self._fed(below, hidden.shape[1]), recurrent)
        return [part.reshape(-1, *hidden.shape) for part in parts]

    def rest(self, hidden: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        raise NotImplementedError

    def step(self, hidden: np.ndarray, cell: np.ndarray, below: np.ndarray | None) -> Any:
        raise NotImplementedError


class Plain(_Layer):
    def __init__(self, record: dict[str, Any], arithmetic: Arithmetic) -> None:
        super().__init__(record, arithmetic)
        self.curve, self._beta = _ACTIVATIONS[record["activation"]], record["beta"]
        self.leaky = bool((record["leak"] != 1).any())
        self.rate = record["form"] == "rate"
        self.floor = self.curve.floor if self.rate else -math.inf
        self.ceiling = self.curve.ceiling if self.rate else math.inf
        if self._weights is None:
            self._U, self._Vt = self._matrix("U"), arithmetic.matrix(record["V"].T)

    def _sigma(self, signal: np.ndarray) -> np.ndarray:
        return self.curve(signal if self._beta == 1 else signal * self._beta)

    def _weighted(self, rates: np.ndarray) -> np.ndarray:
        total = self._U @ (self._Vt @ rates) if self._weights is None else self._weights @ rates
        return total + rates * self._record["d"][:, None] if "d" in self._record else total

    def _currents(self, rates: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        total = self._weighted(rates)
        if below is None:
            return _shifted(total, self._fed(None, 1)[:, 0])
        return total + self._fed(below, rates.shape[1])

    def rest(self, hidden: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        if self.rate:
            return self._sigma(self._currents(hidden, below))
        return self._currents(self._sigma(hidden), below)

    def step(self, hidden: np.ndarray, cell: np.ndarray, below: np.ndarray | None) -> Any:
        leak = self._arithmetic.balls(self._record["leak"])[:, None]
        return hidden * (1 - leak) + self.rest(hidden, below) * leak, cell

    @cached_property
    def factors(self) -> Factors | None:
        record, zeros = self._record, np.zeros(self.size)
        if "U" in record:
            return Factors(record["U"], record["V"], record.get("d", zeros), zeros)
        return factored(record["W"], self._arithmetic, _MOST_RANK) if self.size > _LARGE else None

    def coupling(self) -> np.ndarray:
        """beta W, as a dense matrix."""
        return self._weighted(self._arithmetic.identity(self.size)) * self._beta

    def slopes(self, state: np.ndarray, before: np.ndarray, at_solutions: bool) -> np.ndarray:
        """Encloses sigma' on a step from `before` to `state`, if there is no leak. At a solution
        in rate form the state itself is the activation's value, which says the most."""
        currents = self._currents(before[:, None], None)[:, 0] if self.rate else state
        arguments = currents * self._beta
        values = each(self.curve.over, arguments)
        known = common(values, state) if self.rate and at_solutions else None
        return vector(list(map(self.curve.slope, arguments, values if known is None else known)))

    def low_rank_inverse(self, box: np.ndarray, factors: Factors) -> Inverse:
        ones = self._arithmetic.balls(np.ones(self.size))
        arguments = self._currents(box[:, None], None) if self.rate else box
        slopes = self._sigma(np.column_stack([arguments, ones]))[:, 1]
        left, right = (slopes, ones) if self.rate else (ones, slopes)
        return LowRankInverse(factors, left, right, self._arithmetic)


class _GRU(_Layer):
    def _new_and_share(self, hidden: np.ndarray, below: np.ndarray | None) -> Any:
        fed, recurrent = self._gate_parts(hidden, below)
        reset = _LOGISTIC(fed[0] + recurrent[0])
        return _TANH(fed[2] + _times(reset, recurrent[2])), _LOGISTIC(-fed[1] - recurrent[1])

    def rest(self, hidden: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        return self._new_and_share(hidden, below)[0]

    def step(self, hidden: np.ndarray, cell: np.ndarray, below: np.ndarray | None) -> Any:
        new, share = self._new_and_share(hidden, below)
        return hidden + _times(share, new - hidden), cell


class _LSTM(_Layer):
    _EXP = Curve(lambda t: t.exp(), lambda _, y: y, 0.0, math.inf)

    def __init__(self, record: dict[str, Any], arithmetic: Arithmetic) -> None:
        super().__init__(record, arithmetic)
        self.cells = self.size

    def rest(self, hidden: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        """c = f c + i g gives c = i g / (1 - f) = i g (1 + e^t), where f is the logistic of t."""
        i, f, g, o = np.add(*self._gate_parts(hidden, below))
        gained = _times(_LOGISTIC(i), _TANH(g))
        return _times(_LOGISTIC(o), _TANH(gained + _times(gained, self._EXP(f))))

    def step(self, hidden: np.ndarray, cell: np.ndarray, below: np.ndarray | None) -> Any:
        i, f, g, o = np.add(*self._gate_parts(hidden, below))
        cell = _times(_LOGISTIC(f), cell) + _times(_LOGISTIC(i), _TANH(g))
        return _times(_LOGISTIC(o), _TANH(cell)), cell


LAYERS = {"network": Plain, "gru": _GRU, "lstm": _LSTM}
