"""The plain recurrent network."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.interval.matrices import Ball
from rootfence.networks import checks
from rootfence.networks.activations import ACTIVATIONS, Activation, definition
from rootfence.networks.dense import lower_dense
from rootfence.networks.factored import Loop, lower_factored, network_loop
from rootfence.networks.layer import Bounds, Layer, Orbit
from rootfence.networks.model import numbered
from rootfence.networks.right_side import add_right_side, right_side_range
from rootfence.networks.structure import SMALLEST_STRUCTURED, lift_structured
from rootfence.networks.twins import Twins, find_twins
from rootfence.networks.wiring import ONE, Signal, applied
from rootfence.report.numbers import counted
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Lifted

FORMS = ("rate", "current")
TIMES = ("discrete", "continuous")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Network(Layer):
    """A network whose fixed points solve `x = sigma(W x + b + W_in input)`, or in current form
    `u = W sigma(u) + b + W_in input`. `beta` scales the argument of sigma.

    Row i of `W` holds the weights into neuron i. In its place give `U` and `V`, and perhaps a
    diagonal `d`, for `W = U V' + diag(d)`. Without `W_in`, the input adds to the bias. `b_in`
    is PyTorch's second bias, which adds to `b` without rounding; the state is then called h.

    With F the right-hand side, the dynamics are `x <- (1 - leak) x + leak F(x)` in discrete time
    and `tau dx/dt = F(x) - x` in continuous time. They decide stability, not the fixed points.
    `b`, `d`, `leak` and `tau` are one number or one for each neuron, and are kept as vectors.
    """

    record_type: ClassVar[str] = "network"

    W: np.ndarray | None
    b: np.ndarray
    U: np.ndarray | None
    V: np.ndarray | None
    d: np.ndarray | None
    activation: str
    beta: float
    W_in: np.ndarray | None
    b_in: np.ndarray | None
    input: np.ndarray | None
    form: str
    time: str
    leak: np.ndarray
    tau: np.ndarray

    def __init__(
        self,
        W: ArrayLike | None = None,
        b: ArrayLike | None = None,
        *,
        U: ArrayLike | None = None,
        V: ArrayLike | None = None,
        d: ArrayLike | None = None,
        activation: str = "tanh",
        beta: float = 1.0,
        W_in: ArrayLike | None = None,
        b_in: ArrayLike | None = None,
        input: ArrayLike | None = None,
        form: str = "rate",
        time: str = "discrete",
        leak: ArrayLike = 1.0,
        tau: ArrayLike = 1.0,
    ) -> None:
        size, weights = _checked_weights(W, U, V, d)
        W_in = None if W_in is None else checks.matrix("W_in", W_in, size)
        if input is not None:
            inputs = (size, "neuron") if W_in is None else (W_in.shape[1], "column of W_in")
            input = checks.vector("the input", input, *inputs)
        vars(self).update(
            weights,
            b=checks.vector("the bias b", b, size),
            activation=checks.choice("activation", activation, ACTIVATIONS),
            beta=checks.positive("beta", beta),
            W_in=W_in,
            b_in=None if b_in is None else checks.vector("b_in", b_in, size),
            input=input,
            form=checks.choice("form", form, FORMS),
            time=checks.choice("time", time, TIMES),
            leak=checks.vector("leak", leak, size),
            tau=checks.vector("tau", tau, size),
        )
        self._check_dynamics()

    def _check_dynamics(self) -> None:
        if not 0 < self.leak.min() <= self.leak.max() <= 1:
            raise InputError("leak must be above 0 and at most 1")
        if not self.tau.min() > 0:
            raise InputError("tau must be positive")
        if self.time == "continuous" and self.leaky:
            raise InputError("leak belongs to discrete time; in continuous time give tau")
        if self.time == "discrete" and np.count_nonzero(self.tau != 1):
            raise InputError("tau belongs to continuous time; choose that time, or give a leak")

    def __repr__(self) -> str:
        return f"Network({self.equation})"

    @property
    def size(self) -> int:
        return len(self.b)

    @property
    def sigma(self) -> Activation:
        return ACTIVATIONS[self.activation]

    @property
    def input_weights(self) -> np.ndarray | None:
        return self.W_in

    @property
    def leaky(self) -> bool:
        return bool(np.count_nonzero(self.leak != 1))

    @property
    def variables(self) -> tuple[str, ...]:
        return numbered(self._letter(), self.size)

    def _letter(self) -> str:
        return "u" if self.form == "current" else "x" if self.b_in is None else "h"

    @property
    def equation(self) -> str:
        return f"{self.formula()}, {counted(self.size, 'neuron')}{self._remarks()}"

    def formula(self) -> str:
        weights = "W" if self.W is not None else "U V'" if self.d is None else "(U V' + diag(d))"
        offset = " + b" if not self._bias().is_zero else ""
        if self.input is not None and self.input.any():
            offset += " + input" if self.W_in is None else " + W_in input"
        if self.form == "current":
            argument = "u" if self.beta == 1 else f"{self.beta!r} u"
            return f"u = {weights} {self.activation}({argument}){offset}"
        argument = f"{weights} {self._letter()}{offset}"
        if self.beta != 1:
            argument = f"{self.beta!r} ({argument})"
        return f"{self._letter()} = {self.activation}({argument})"

    def _remarks(self) -> str:
        rank = "" if self.U is None else f", rank {self.U.shape[1]}"
        return f"{rank}, {self.time} time{' with a leak' * self.leaky}{definition(self.activation)}"

    @property
    def odd(self) -> bool:
        return self.sigma.odd and self.offset().is_zero

    def gain(self) -> Ball | None:
        """Encloses the factor between a pre-activation and its atom's argument; None is 1."""
        gain = self.sigma.steepness * self.beta  # exact: the steepness is a power of two
        return None if gain == 1 else Ball(gain)

    def _bias(self) -> Ball:
        return Ball(self.b) if self.b_in is None else Ball(self.b) + Ball(self.b_in)

    def offset(self) -> Ball:
        """Encloses `b + b_in + W_in input`."""
        if self.input is None:
            return self._bias()
        drive = Ball(self.input) if self.W_in is None else applied(self.W_in, self.input)
        return self._bias() + drive

    def weights(self) -> Ball:
        """Encloses the whole matrix W."""
        if self.W is not None:
            return Ball(self.W)
        assert self.U is not None and self.V is not None
        checks.check_size("the dense form of U V'", self.size**2)
        product = Ball(self.U) @ Ball(self.V.T)
        return product if self.d is None else product + Ball(np.diag(self.d))

    def currents(self, rates: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        """`W x + b + W_in input`, in plain floating point."""
        if self.W is not None:
            total = rates @ self.W.T
        else:
            assert self.U is not None and self.V is not None
            total = rates @ self.V @ self.U.T + (0.0 if self.d is None else self.d * rates)
        total = total + (self.b if self.b_in is None else self.b + self.b_in)
        drive = self.input if below is None else below
        if drive is None:
            return total
        return total + (drive if self.W_in is None else drive @ self.W_in.T)

    def arguments(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        """The argument of each neuron's atom, in plain floating point."""
        currents = self.currents(states, below) if self.form == "rate" else states
        return self.sigma.steepness * self.beta * currents

    def update(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        if self.form == "rate":
            return self.sigma(self.currents(states, below), self.beta)
        return self.currents(self.sigma(states, self.beta), below)

    def step(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        return (1 - self.leak) * states + self.leak * self.update(states, below)

    def add_update(
        self, builder: FormBuilder, state: np.ndarray, below: Signal | None = None
    ) -> np.ndarray:
        return add_right_side(self, builder, state, below)

    def state_bounds(self, below: tuple[float, float] | None = None) -> Bounds:
        return right_side_range(self)

    def _loop(self, period: int) -> Loop | None:
        """The low-rank equations, where they apply and have fewer unknowns than the dense ones."""
        if self.W is not None:
            return None
        if period > 1 and (self.d is not None or (self.form == "current" and self.leaky)):
            return None
        loop = network_loop(self)
        return loop if loop.unknowns < self.size else None

    def block_size(self, period: int) -> int:
        loop = self._loop(period)
        return self.size if loop is None else loop.unknowns

    def block_of(
        self, states: np.ndarray, period: int, below: np.ndarray | None = None
    ) -> np.ndarray:
        arguments = self.arguments(states, below)
        if (loop := self._loop(period)) is None:
            return arguments
        rates = states if self.form == "rate" else self.sigma(states, self.beta)
        atoms = rates / (self.sigma.height or ONE).mid
        return np.concatenate([atoms @ self.V, arguments[..., loop.kept]], axis=-1)

    def lower(
        self, builder: FormBuilder, blocks: np.ndarray, below: list[Signal] | None = None
    ) -> Orbit:
        if (loop := self._loop(len(blocks))) is not None:
            return Orbit(lower_factored(self, loop, builder, blocks, below))
        return Orbit(lower_dense(self, builder, blocks, self.weights(), self.offset(), below)[0])

    @cached_property
    def twins(self) -> Twins | None:
        """The groups of neurons that `lift` gives one unknown each, if it merges any."""
        return find_twins(self) if self._may_have_structure else None

    @property
    def _may_have_structure(self) -> bool:
        return self.W is not None and self.size >= SMALLEST_STRUCTURED

    def unknowns_of(self, states: np.ndarray) -> np.ndarray:
        unknowns = self.block_of(states, 1)
        return unknowns if self.twins is None else unknowns[..., self.twins.leaders]

    def lift(self) -> Lifted:
        return lift_structured(self) if self._may_have_structure else super().lift()


def _checked_weights(
    W: ArrayLike | None, U: ArrayLike | None, V: ArrayLike | None, d: ArrayLike | None
) -> tuple[int, dict[str, np.ndarray | None]]:
    if W is not None:
        if not (U is None and V is None and d is None):
            raise InputError("give either W, or U and V with an optional diagonal d, but not both")
        W = checks.matrix("W", W)
        if W.shape[0] != W.shape[1]:
            raise InputError(f"W must be square, but is {checks.shape_of(W)}")
        return len(W), {"W": W, "U": None, "V": None, "d": None}
    if U is None or V is None:
        raise InputError("a network needs its weights: W, or both U and V for W = U V'")
    U, V = checks.matrix("U", U), checks.matrix("V", V)
    if U.shape != V.shape:
        raise InputError(
            "for W = U V', both U and V need a row for each neuron and a column for each rank, "
            f"but U is {checks.shape_of(U)} and V is {checks.shape_of(V)}"
        )
    d = None if d is None else checks.vector("the diagonal d", d, len(U))
    return len(U), {"W": None, "U": U, "V": V, "d": d}
