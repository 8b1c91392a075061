"""GRU and LSTM layers, in PyTorch's conventions."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.interval.matrices import Ball
from rootfence.networks import checks
from rootfence.networks.activations import logistic
from rootfence.networks.layer import Bounds, Layer, Orbit
from rootfence.networks.model import numbered
from rootfence.networks.wiring import MINUS_ONE, Signal, Term, applied, each, reach, rows
from rootfence.report.numbers import counted
from rootfence.system.builder import FormBuilder
from rootfence.system.kinds import Kind

_UNIT = (-1.0, 1.0)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Gated(Layer):
    """The parameters are those of `torch.nn`, with the gates stacked along the rows."""

    gates: ClassVar[int]
    time = "discrete"

    weight_hh: np.ndarray
    bias_hh: np.ndarray
    weight_ih: np.ndarray | None
    bias_ih: np.ndarray
    input: np.ndarray | None

    def __init__(
        self,
        weight_hh: ArrayLike,
        bias_hh: ArrayLike | None = None,
        *,
        weight_ih: ArrayLike | None = None,
        bias_ih: ArrayLike | None = None,
        input: ArrayLike | None = None,
    ) -> None:
        weight_hh = checks.matrix("weight_hh", weight_hh)
        height, size = weight_hh.shape
        if height != self.gates * size:
            raise InputError(
                f"the weight_hh of {type(self).__name__} layers has {self.gates} times as many "
                f"rows as columns, but this is {checks.shape_of(weight_hh)}"
            )
        weight_ih = None if weight_ih is None else checks.matrix("weight_ih", weight_ih, height)
        if input is not None:
            if weight_ih is None:
                raise InputError("an input needs the input weights, weight_ih")
            input = checks.vector("the input", input, weight_ih.shape[1], "column of weight_ih")
        vars(self).update(
            weight_hh=weight_hh,
            bias_hh=checks.vector("bias_hh", bias_hh, height, "row of weight_hh"),
            weight_ih=weight_ih,
            bias_ih=checks.vector("bias_ih", bias_ih, height, "row of weight_hh"),
            input=input,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({counted(self.size, 'unit')})"

    @property
    def size(self) -> int:
        return self.weight_hh.shape[1]

    @property
    def input_weights(self) -> np.ndarray | None:
        return self.weight_ih

    @property
    def variables(self) -> tuple[str, ...]:
        return numbered("h", self.size)

    @property
    def equation(self) -> str:
        return f"{self.formula()} as in PyTorch, {counted(self.size, 'unit')}"

    def _input_name(self) -> str:
        return "input" if self.input is not None and self.input.any() else "0"

    def input_offset(self) -> Ball:
        """Encloses `weight_ih input + bias_ih`."""
        if self.input is None or self.weight_ih is None:
            return Ball(self.bias_ih)
        return Ball(self.bias_ih) + applied(self.weight_ih, self.input)

    def _sums(self, hidden: np.ndarray, below: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The input's and the hidden state's part of each gate's argument, gates first."""
        drive = self.input if below is None else below
        fed = self.bias_ih
        if drive is not None and self.weight_ih is not None:
            fed = fed + drive @ self.weight_ih.T
        fed, recurrent = np.broadcast_arrays(fed, hidden @ self.weight_hh.T + self.bias_hh)
        return np.array(np.split(fed, self.gates, -1)), np.array(
            np.split(recurrent, self.gates, -1)
        )

    def _rows_of(self, gate: int) -> slice:
        return slice(gate * self.size, (gate + 1) * self.size)

    def _fed(self, gate: int, below: Signal | None) -> list[Term]:
        if below is None:
            return []
        return [below.through(Ball(self.weight_ih)[self._rows_of(gate)])]

    def _argument(
        self, gate: int, hidden: np.ndarray, below: Signal | None
    ) -> tuple[list[Term], Ball]:
        own = self._rows_of(gate)
        terms = [Term(hidden, Ball(self.weight_hh[own])), *self._fed(gate, below)]
        return terms, self.input_offset()[own] + Ball(self.bias_hh[own])

    def _gate(
        self,
        builder: FormBuilder,
        gate: int,
        hidden: np.ndarray,
        below: Signal | None,
        kind: Kind = Kind.LOGISTIC,
    ) -> np.ndarray:
        return builder.atoms(kind, rows(builder, *self._argument(gate, hidden, below)))

    def _complement(
        self, builder: FormBuilder, gate: int, hidden: np.ndarray, below: Signal | None
    ) -> np.ndarray:
        """One minus a gate, as logistic(-t), which stays positive where the gate rounds to 1."""
        terms, constant = self._argument(gate, hidden, below)
        negated = [Term(operand, -weights) for operand, weights in terms]
        return builder.atoms(Kind.LOGISTIC, rows(builder, negated, -constant))

    def _argument_reach(self, gate: int, below: tuple[float, float] | None) -> Ball:
        """Encloses a gate's argument, even if another gate scales its recurrent part."""
        own = self._rows_of(gate)
        products = [(Ball(self.weight_hh[own]), _UNIT), (Ball(self.bias_hh[own, None]), _UNIT)]
        if below is not None:
            products.append((Ball(self.weight_ih)[own], below))
        return reach(products, self.input_offset()[own])


class GRU(Gated):
    """`h <- (1 - z) n + z h`, with `n = tanh(W_in x + b_in + r (W_hn h + b_hn))`.

    The gates are stacked as r, z, n.
    """

    record_type = "gru"
    gates = 3
    _RESET, _KEEP, _NEW = range(3)

    def formula(self) -> str:
        return f"h = GRU({self._input_name()}, h)"

    def _new_argument(self, fed: np.ndarray, recurrent: np.ndarray) -> np.ndarray:
        reset = logistic(fed[self._RESET] + recurrent[self._RESET])
        return fed[self._NEW] + reset * recurrent[self._NEW]

    def update(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        fed, recurrent = self._sums(states, below)
        keep = logistic(fed[self._KEEP] + recurrent[self._KEEP])
        return (1 - keep) * np.tanh(self._new_argument(fed, recurrent)) + keep * states

    def block_of(
        self, states: np.ndarray, period: int, below: np.ndarray | None = None
    ) -> np.ndarray:
        return states if period > 1 else self._new_argument(*self._sums(states, below))

    def lower(
        self, builder: FormBuilder, blocks: np.ndarray, below: list[Signal] | None = None
    ) -> Orbit:
        """The unknowns are the argument of n at a fixed point, and h along a longer orbit."""
        if len(blocks) == 1:
            return self._lower_fixed_point(builder, blocks[0], below[0] if below else None)
        for step, (hidden, after) in enumerate(zip(blocks, np.roll(blocks, -1, 0), strict=True)):
            change = self._change(builder, hidden, below[step] if below else None)
            builder.equate(rows(builder, [each(hidden), each(change), each(after, MINUS_ONE)]))
            builder.bound(hidden, *_UNIT)  # on a closed orbit, h is a mean of values of n
        return Orbit([Signal(hidden, _UNIT) for hidden in blocks])

    def add_update(
        self, builder: FormBuilder, state: np.ndarray, below: Signal | None = None
    ) -> np.ndarray:
        return rows(builder, [each(state), each(self._change(builder, state, below))])

    def state_bounds(self, below: tuple[float, float] | None = None) -> Bounds:
        return -np.ones(self.size), np.ones(self.size)

    def _change(self, builder: FormBuilder, hidden: np.ndarray, below: Signal | None) -> np.ndarray:
        """The nodes (1 - z) (n - h)."""
        new = builder.atoms(Kind.TANH, rows(builder, *self._lower_new(builder, hidden, below)))
        gap = rows(builder, [each(new), each(hidden, MINUS_ONE)])
        share = self._complement(builder, self._KEEP, hidden, below)
        return builder.atoms(Kind.PRODUCT, share, gap)

    def _lower_fixed_point(
        self, builder: FormBuilder, argument: np.ndarray, below: Signal | None
    ) -> Orbit:
        """The factor 1 - z is never zero, so h = n."""
        hidden = builder.atoms(Kind.TANH, argument)
        terms, constant = self._lower_new(builder, hidden, below)
        builder.equate(rows(builder, [each(argument, MINUS_ONE), *terms], constant))
        builder.bound(argument, *self._argument_reach(self._NEW, below and below.span).bounds())
        return Orbit([Signal(hidden, _UNIT)])

    def _lower_new(
        self, builder: FormBuilder, hidden: np.ndarray, below: Signal | None
    ) -> tuple[list[Term], Ball]:
        own = self._rows_of(self._NEW)
        reset = self._gate(builder, self._RESET, hidden, below)
        recurrent = rows(
            builder, [Term(hidden, Ball(self.weight_hh[own]))], Ball(self.bias_hh[own])
        )
        gated = builder.atoms(Kind.PRODUCT, reset, recurrent)
        return [each(gated), *self._fed(self._NEW, below)], self.input_offset()[own]


class LSTM(Gated):
    """`c <- f c + i g` and `h <- o tanh(c)`. The gates are stacked as i, f, g, o.

    A state is h followed by c. Fixed points are reported in h, which determines c.
    """

    record_type = "lstm"
    gates = 4
    _INPUT, _FORGET, _NEW, _OUTPUT = range(4)

    def formula(self) -> str:
        return f"(h, c) = LSTM({self._input_name()}, (h, c))"

    @property
    def state_variables(self) -> tuple[str, ...]:
        return self.variables + numbered("c", self.size)

    def update(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        hidden, cell = np.split(np.asarray(states), 2, axis=-1)
        i, f, g, o = np.add(*self._sums(hidden, below))
        cell = logistic(f) * cell + logistic(i) * np.tanh(g)
        return np.concatenate([logistic(o) * np.tanh(cell), cell], axis=-1)

    def states_of(self, points: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        i, f, g, _ = np.add(*self._sums(points, below))
        return np.concatenate([points, logistic(i) * np.tanh(g) / logistic(-f)], axis=-1)

    def block_of(
        self, states: np.ndarray, period: int, below: np.ndarray | None = None
    ) -> np.ndarray:
        return states

    def lower(
        self, builder: FormBuilder, blocks: np.ndarray, below: list[Signal] | None = None
    ) -> Orbit:
        """The unknowns are h and c."""
        hiddens, cells = np.split(blocks, 2, axis=1)
        for step, (hidden, cell) in enumerate(zip(hiddens, cells, strict=True)):
            fed, after = below[step] if below else None, (step + 1) % len(blocks)
            balance = self._cell_change(builder, hidden, cell, fed)
            if after != step:
                balance += [each(cell), each(cells[after], MINUS_ONE)]
            builder.equate(rows(builder, balance))
            shown = self._shown(builder, hidden, cells[after], fed)
            builder.equate(rows(builder, [each(shown), each(hiddens[after], MINUS_ONE)]))
            builder.bound(blocks[step], *self.state_bounds(fed and fed.span))
        return Orbit([Signal(hidden, _UNIT) for hidden in hiddens], cells[0])

    def add_update(
        self, builder: FormBuilder, state: np.ndarray, below: Signal | None = None
    ) -> np.ndarray:
        hidden, cell = np.split(state, 2)
        cell = rows(builder, [each(cell), *self._cell_change(builder, hidden, cell, below)])
        return np.concatenate([self._shown(builder, hidden, cell, below), cell])

    def state_bounds(self, below: tuple[float, float] | None = None) -> Bounds:
        """The largest |c| of an orbit is below 1 / (1 - f) = 1 + e^t, and e is below 2^1.5."""
        _, largest = self._argument_reach(self._FORGET, below).bounds()
        exponent = np.ceil(1.5 * np.clip(largest, 0, 1000)).astype(int) + 1
        cell = np.where(exponent < 1000, np.ldexp(1.0, np.minimum(exponent, 1000)), np.inf)
        upper = np.concatenate([np.ones(self.size), cell])
        return -upper, upper

    def _cell_change(
        self, builder: FormBuilder, hidden: np.ndarray, cell: np.ndarray, below: Signal | None
    ) -> list[Term]:
        """The terms of i g - (1 - f) c."""
        new = self._gate(builder, self._NEW, hidden, below, Kind.TANH)
        gained = builder.atoms(Kind.PRODUCT, self._gate(builder, self._INPUT, hidden, below), new)
        share = self._complement(builder, self._FORGET, hidden, below)
        return [each(gained), each(builder.atoms(Kind.PRODUCT, share, cell), MINUS_ONE)]

    def _shown(
        self, builder: FormBuilder, hidden: np.ndarray, new_cell: np.ndarray, below: Signal | None
    ) -> np.ndarray:
        output = self._gate(builder, self._OUTPUT, hidden, below)
        return builder.atoms(Kind.PRODUCT, output, builder.atoms(Kind.TANH, new_cell))
