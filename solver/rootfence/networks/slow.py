"""The states where a network hardly moves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.networks.layer import Bounds, Layer
from rootfence.networks.stacked import Stacked
from rootfence.networks.wiring import MINUS_ONE, Term, each, new_builder, rows
from rootfence.system.builder import FormBuilder
from rootfence.system.evaluate import enclose_nodes
from rootfence.system.form import Lifted


@dataclass(frozen=True)
class SlowStates:
    """max |F(x) - x| <= delta, with the whole state as unknowns.

    The domain is the model's `state_bounds`, widened by delta. For a plain network that holds all
    slow states. A gated unit can also be slow far outside, where no trajectory from inside goes.
    """

    model: Layer | Stacked
    delta: float
    as_equations: bool = False
    """Lower it as F(x) - x + e = 0, with an interval constant e. What is proved holds for each e,
    so the boxes of the result still cover every slow state."""

    @property
    def variables(self) -> tuple[str, ...]:
        return self.model.state_variables

    @property
    def equation(self) -> str:
        return f"max |F(x) - x| <= {self.delta!r}"

    def lift(self) -> Lifted:
        builder = new_builder(len(self.variables))
        state = builder.unknowns
        terms = self._velocity(builder)
        if self.as_equations:
            builder.equate(rows(builder, terms, Ball(np.zeros(len(state)), self.delta)))
        else:
            velocity = rows(builder, terms)
            builder.bound(velocity, -self.delta, self.delta)
            builder.require(velocity, -self.delta, self.delta)
        builder.bound(state, *self._domain())
        return Lifted(builder.finish(state))

    def speed_bounds(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """For each box, a proved upper bound of max |F(x) - x|."""
        builder = new_builder(len(self.variables))
        form = builder.finish(rows(builder, self._velocity(builder)))
        return abs(enclose_nodes(form, lower, upper)[:, form.outputs]).max(axis=(1, 2))

    def _velocity(self, builder: FormBuilder) -> list[Term]:
        state = builder.unknowns
        return [each(self.model.add_update(builder, state)), each(state, MINUS_ONE)]

    def _domain(self) -> Bounds:
        lower, upper = self.model.state_bounds()
        return np.nextafter(lower - self.delta, -np.inf), np.nextafter(upper + self.delta, np.inf)

    def record(self) -> dict[str, Any]:
        return {"type": "slow states", "model": self.model.record(), "delta": self.delta}
