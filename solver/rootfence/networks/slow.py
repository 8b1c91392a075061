"""The states where a network hardly moves, as a system of inequalities alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rootfence.networks.layer import Layer
from rootfence.networks.stacked import Stacked
from rootfence.networks.wiring import MINUS_ONE, each, new_builder, rows
from rootfence.system.form import Form, Lifted


@dataclass(frozen=True)
class SlowStates:
    """max |F(x) - x| <= delta, with the whole state as unknowns.

    The domain is the model's `state_bounds`, widened by delta. For a plain network that holds all
    slow states. A gated unit can also be slow far outside, where no trajectory from inside goes.
    """

    model: Layer | Stacked
    delta: float

    @property
    def variables(self) -> tuple[str, ...]:
        return self.model.state_variables

    @property
    def equation(self) -> str:
        return f"max |F(x) - x| <= {self.delta!r}"

    def form_and_velocity(self) -> tuple[Form, np.ndarray]:
        """The form, and its nodes F(x) - x."""
        builder = new_builder(len(self.variables))
        state = builder.unknowns
        velocity = rows(
            builder, [each(self.model.add_update(builder, state)), each(state, MINUS_ONE)]
        )
        builder.bound(velocity, -self.delta, self.delta)
        builder.require(velocity, -self.delta, self.delta)
        lower, upper = self.model.state_bounds()
        builder.bound(
            state,
            np.nextafter(lower - self.delta, -np.inf),
            np.nextafter(upper + self.delta, np.inf),
        )
        return builder.finish(state), velocity

    def lift(self) -> Lifted:
        return Lifted(self.form_and_velocity()[0], odd=self.model.odd)

    def record(self) -> dict[str, Any]:
        return {"type": "slow states", "model": self.model.record(), "delta": self.delta}
