"""The base of the models that can stand alone or be one layer of a stack."""

from abc import ABC, abstractmethod
from dataclasses import fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rootfence.networks.wiring import Signal, new_builder
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Lifted

Bounds = tuple[np.ndarray, np.ndarray]


class Orbit(NamedTuple):
    """A layer's states along an orbit of K steps, as nodes. A fixed point has K = 1."""

    hidden: list[Signal]  # at each step
    cells: np.ndarray = np.empty(0, np.int64)  # an LSTM's cell state at the first step


class Layer(ABC):
    """`below` is the output of the layer underneath, which takes the place of the input."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    record_type: ClassVar[str]
    input: np.ndarray | None
    time: str

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of neurons."""

    @property
    @abstractmethod
    def variables(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def input_weights(self) -> np.ndarray | None: ...

    @abstractmethod
    def formula(self) -> str:
        """The equation alone, without remarks."""

    @property
    @abstractmethod
    def equation(self) -> str: ...

    @property
    def state_variables(self) -> tuple[str, ...]:
        return self.variables

    @property
    def odd(self) -> bool:
        """Whether negating the state and the layer below negates the update."""
        return False

    @abstractmethod
    def update(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray: ...

    def step(self, states: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        return self.update(states, below)

    def states_of(self, points: np.ndarray, below: np.ndarray | None = None) -> np.ndarray:
        return points

    @abstractmethod
    def block_of(
        self, states: np.ndarray, period: int, below: np.ndarray | None = None
    ) -> np.ndarray:
        """The unknowns that `lower` uses for the step that leaves these states."""

    def unknowns_of(self, states: np.ndarray) -> np.ndarray:
        return self.block_of(states, 1)

    def block_size(self, period: int) -> int:
        """The number of unknowns that `lower` uses for each step."""
        return len(self.state_variables)

    @abstractmethod
    def lower(
        self, builder: FormBuilder, blocks: np.ndarray, below: list[Signal] | None = None
    ) -> Orbit:
        """Add the equations of an orbit that closes after one step for each row of unknowns.

        `below[k]` drives the step from state k to the next. Rolling the rows of a solution gives
        the solution that starts one step later.
        """

    @abstractmethod
    def add_update(
        self, builder: FormBuilder, state: np.ndarray, below: Signal | None = None
    ) -> np.ndarray:
        """Add the nodes of F, given the nodes of any whole state."""

    @abstractmethod
    def state_bounds(self, below: tuple[float, float] | None = None) -> Bounds:
        """A box that holds every fixed point and cycle, given a range for the layer below.

        For a plain network it holds every value of F.
        """

    def lift(self) -> Lifted:
        builder = new_builder(self.block_size(1))
        orbit = self.lower(builder, builder.unknowns[None])
        return Lifted(builder.finish(orbit.hidden[0].as_nodes(builder)), odd=self.odd)

    def with_input(self, input: ArrayLike | None) -> Self:
        return replace(self, input=input)

    def record(self) -> dict[str, Any]:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"type": self.record_type} | {
            name: value for name, value in given.items() if value is not None
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            **{field.name: record[field.name] for field in fields(cls) if field.name in record}
        )
