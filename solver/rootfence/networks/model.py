"""What all network models have in common."""

from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from rootfence.system.problem import Problem


class Model(Problem, Protocol):
    """A network's state is its reported `variables`, followed by any LSTM cell states.

    The methods work in plain floating point, on one state or on a batch with a state in each row.
    """

    @property
    def state_variables(self) -> tuple[str, ...]:
        """The names of all the coordinates of a state."""

    @property
    def time(self) -> str:
        """Either "discrete" or "continuous"."""

    def update(self, states: np.ndarray) -> np.ndarray:
        """The right-hand side F, whose fixed points are sought."""

    def step(self, states: np.ndarray) -> np.ndarray:
        """One step in discrete time: F, mixed with the old state if the model has a leak."""

    def states_of(self, points: np.ndarray) -> np.ndarray:
        """The whole states of fixed points, from their reported coordinates."""

    def unknowns_of(self, states: np.ndarray) -> np.ndarray:
        """The unknowns of `lift().form` at fixed points in these states."""

    def with_input(self, input: ArrayLike | None) -> Self:
        """The same network under another constant input."""

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self: ...


def numbered(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{index}" for index in range(1, count + 1))
