"""Periodic orbits, as the fixed points of several steps."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.networks.layer import Layer
from rootfence.networks.stacked import LAYER_TYPES, Stacked
from rootfence.networks.wiring import new_builder
from rootfence.search.findings import Roots
from rootfence.system.form import Lifted

LONGEST_PERIOD = 256
UNKNOWN = -1


class Orbits(NamedTuple):
    """For each root: its least period, or `UNKNOWN` if its boxes do not decide that, and the
    number of its orbit, counted from 1 in the order of the roots."""

    period: np.ndarray
    orbit: np.ndarray


@dataclass(frozen=True)
class Cycles:
    """The states to which `period` steps of a model in discrete time return, leak included.

    The unknowns are one block for each step. The whole state is reported, an LSTM's c too.
    """

    record_type: ClassVar[str] = "cycles"
    time: ClassVar[str] = "discrete"

    model: Layer | Stacked
    period: int

    def __post_init__(self) -> None:
        if not isinstance(self.model, Layer | Stacked):
            raise InputError("a period applies to networks only")
        if self.model.time != "discrete":
            raise InputError("a period counts steps, so it needs a network in discrete time")
        if not isinstance(self.period, Integral) or not 1 <= self.period <= LONGEST_PERIOD:
            raise InputError(
                f"the period must be a whole number from 1 to {LONGEST_PERIOD}, not {self.period}"
            )
        vars(self)["period"] = int(self.period)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.model.state_variables

    @property
    def state_variables(self) -> tuple[str, ...]:
        return self.variables

    @property
    def equation(self) -> str:
        return f"F^{self.period}(x) = x, where F is one step of {self.model.equation}"

    def trajectory(self, states: np.ndarray) -> list[np.ndarray]:
        """The states at steps 0 to `period` - 1."""
        visited = [np.asarray(states)]
        while len(visited) < self.period:
            visited.append(self.model.step(visited[-1]))
        return visited

    def update(self, states: np.ndarray) -> np.ndarray:
        return self.model.step(self.trajectory(states)[-1])

    def step(self, states: np.ndarray) -> np.ndarray:
        return self.update(states)

    def states_of(self, points: np.ndarray) -> np.ndarray:
        return points

    def unknowns_of(self, states: np.ndarray) -> np.ndarray:
        blocks = [self.model.block_of(state, self.period) for state in self.trajectory(states)]
        return np.concatenate(blocks, axis=-1)

    def lift(self) -> Lifted:
        builder = new_builder(self.period * self.model.block_size(self.period))
        blocks = builder.unknowns.reshape(self.period, -1)
        if isinstance(self.model, Stacked):
            orbits = self.model.lower_layers(builder, blocks)
        else:
            orbits = [self.model.lower(builder, blocks)]
        outputs = [orbit.hidden[0].as_nodes(builder) for orbit in orbits]
        outputs += [orbit.cells for orbit in orbits]
        return Lifted(builder.finish(np.concatenate(outputs)), odd=self.model.odd)

    def orbits(self, roots: Roots) -> Orbits:
        """Group distinct proved roots of `lift().form` into orbits.

        Rolling a root's blocks by k encloses the point k steps on, which is a solution too. It is
        a given root if it lies in its uniqueness box, and is not if it misses its enclosure.
        """
        count, unknowns = roots.unique_lower.shape
        lower, upper = roots.lower[:, :unknowns], roots.upper[:, :unknowns]
        period, first = np.full(count, self.period), np.arange(count)
        for steps in range(self.period - 1, 0, -1):
            shift = -steps * unknowns // self.period
            later = np.roll(lower, shift, axis=1), np.roll(upper, shift, axis=1)
            source, target = _inside(*later, roots.unique_lower, roots.unique_upper)
            np.minimum.at(first, source, target)
            np.minimum.at(first, target, source)
            if self.period % steps == 0:
                period[((later[0] <= upper) & (lower <= later[1])).all(axis=1)] = UNKNOWN
                period[source[source == target]] = steps
        while (first[first] != first).any():
            first = first[first]
        return Orbits(period, np.unique(first, return_inverse=True)[1] + 1)

    def with_input(self, input: ArrayLike | None) -> Self:
        return type(self)(self.model.with_input(input), self.period)

    def record(self) -> dict[str, Any]:
        return {"type": self.record_type, "model": self.model.record(), "period": self.period}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        inner = record["model"]
        kind = Stacked if inner["type"] == Stacked.record_type else LAYER_TYPES[inner["type"]]
        return cls(kind.from_record(inner), record["period"])


def _inside(
    lower: np.ndarray, upper: np.ndarray, outer_lower: np.ndarray, outer_upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All pairs (i, j) such that box i lies in outer box j."""
    order = np.argsort(lower[:, 0])
    starts = np.searchsorted(lower[order, 0], outer_lower[:, 0], "left")
    ends = np.searchsorted(lower[order, 0], outer_upper[:, 0], "right")
    pairs = []
    for outer, (start, end) in enumerate(zip(starts, ends, strict=True)):
        near = order[start:end]
        within = (outer_lower[outer] <= lower[near]) & (upper[near] <= outer_upper[outer])
        pairs += [(inner, outer) for inner in near[within.all(axis=1)]]
    inners, outers = np.array(pairs, np.int64).reshape(-1, 2).T
    return inners, outers
