"""Layers on top of each other, as with PyTorch's `num_layers`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.networks.activations import definition
from rootfence.networks.gated import GRU, LSTM
from rootfence.networks.layer import Bounds, Layer, Orbit
from rootfence.networks.network import Network
from rootfence.networks.wiring import Signal, new_builder
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Lifted

LAYER_TYPES: dict[str, type[Layer]] = {kind.record_type: kind for kind in (Network, GRU, LSTM)}


@dataclass(frozen=True)
class Stacked:
    """In each step the first layer takes the input, and every other the new state of the one below.

    A state holds the hidden states of all layers from the bottom up, and then their cell states.
    """

    record_type: ClassVar[str] = "stacked"
    time: ClassVar[str] = "discrete"

    layers: Sequence[Layer]

    def __post_init__(self) -> None:
        vars(self)["layers"] = tuple(self.layers)
        if not self.layers or not all(isinstance(layer, Layer) for layer in self.layers):
            raise InputError("a stack needs one or more layers, each a Network, GRU or LSTM")
        for layer in self.layers:
            if isinstance(layer, Network) and (layer.form, layer.time) != ("rate", "discrete"):
                raise InputError("stacked layers must be in rate form and discrete time")
        for number, (below, layer) in enumerate(pairwise(self.layers), 2):
            if layer.input_weights is None or layer.input_weights.shape[1] != below.size:
                raise InputError(
                    f"layer {number} needs input weights with {below.size} columns, "
                    "one for each neuron of the layer below"
                )
            if layer.input is not None:
                raise InputError(f"layer {number} is fed by the layer below, and takes no input")

    @property
    def input(self) -> np.ndarray | None:
        return self.layers[0].input

    @property
    def variables(self) -> tuple[str, ...]:
        return self.state_variables[: sum(layer.size for layer in self.layers)]

    @property
    def state_variables(self) -> tuple[str, ...]:
        names = [
            np.array([f"{name}_l{index}" for name in layer.state_variables])
            for index, layer in enumerate(self.layers)
        ]
        return tuple(self._joined(names).tolist())

    @property
    def equation(self) -> str:
        kinds = [
            layer.activation if isinstance(layer, Network) else type(layer).__name__
            for layer in self.layers
        ]
        parts = (f"{kind} of {layer.size}" for kind, layer in zip(kinds, self.layers, strict=True))
        return (
            f"{self.layers[0].formula()} in the first of the stacked layers {', '.join(parts)}; "
            f"each feeds the next, as in PyTorch{''.join(map(definition, dict.fromkeys(kinds)))}"
        )

    @property
    def odd(self) -> bool:
        return all(layer.odd for layer in self.layers)

    def layer_states(self, states: np.ndarray) -> list[np.ndarray]:
        """The state of each layer, as it is when the layer stands alone."""
        sizes = [layer.size for layer in self.layers]
        sizes += [len(layer.state_variables) - layer.size for layer in self.layers]
        parts, count = np.split(np.asarray(states), np.cumsum(sizes)[:-1], -1), len(self.layers)
        return [np.concatenate(parts[index::count], -1) for index in range(count)]

    def _joined(self, states: list[np.ndarray]) -> np.ndarray:
        pairs = list(zip(self.layers, states, strict=True))
        hidden = [state[..., : layer.size] for layer, state in pairs]
        return np.concatenate(hidden + [state[..., layer.size :] for layer, state in pairs], -1)

    def _upward(self, states: np.ndarray, advance: Callable[..., np.ndarray]) -> np.ndarray:
        results, below = [], None
        for layer, state in zip(self.layers, self.layer_states(states), strict=True):
            results.append(advance(layer, state, below))
            below = results[-1][..., : layer.size]
        return self._joined(results)

    def update(self, states: np.ndarray) -> np.ndarray:
        return self._upward(states, lambda layer, state, below: layer.update(state, below))

    def step(self, states: np.ndarray) -> np.ndarray:
        return self._upward(states, lambda layer, state, below: layer.step(state, below))

    def states_of(self, points: np.ndarray) -> np.ndarray:
        return self._upward(points, lambda layer, point, below: layer.states_of(point, below))

    def block_of(self, states: np.ndarray, period: int) -> np.ndarray:
        afters = self.layer_states(states if period == 1 else self.step(states))
        blocks, below = [], None
        for layer, state, after in zip(self.layers, self.layer_states(states), afters, strict=True):
            blocks.append(layer.block_of(state, period, below))
            below = after[..., : layer.size]
        return np.concatenate(blocks, -1)

    def unknowns_of(self, states: np.ndarray) -> np.ndarray:
        return self.block_of(states, 1)

    def add_update(self, builder: FormBuilder, state: np.ndarray) -> np.ndarray:
        def advance(layer: Layer, nodes: np.ndarray, below: np.ndarray | None) -> np.ndarray:
            return layer.add_update(builder, nodes, None if below is None else Signal(below))

        return self._upward(state, advance)

    def state_bounds(self) -> Bounds:
        boxes, below = [], None
        for layer in self.layers:
            lower, upper = layer.state_bounds(below)
            boxes.append(np.array([lower, upper]))
            below = lower[: layer.size].min(), upper[: layer.size].max()
        lower, upper = self._joined(boxes)
        return lower, upper

    def block_size(self, period: int) -> int:
        return sum(layer.block_size(period) for layer in self.layers)

    def lower_layers(self, builder: FormBuilder, blocks: np.ndarray) -> list[Orbit]:
        cuts = np.cumsum([layer.block_size(len(blocks)) for layer in self.layers])[:-1]
        orbits: list[Orbit] = []
        below: list[Signal] | None = None
        for layer, own in zip(self.layers, np.split(blocks, cuts, axis=1), strict=True):
            orbits.append(layer.lower(builder, own, below))
            below = orbits[-1].hidden[1:] + orbits[-1].hidden[:1]
        return orbits

    def lift(self) -> Lifted:
        builder = new_builder(self.block_size(1))
        orbits = self.lower_layers(builder, builder.unknowns[None])
        outputs = np.concatenate([orbit.hidden[0].as_nodes(builder) for orbit in orbits])
        return Lifted(builder.finish(outputs), odd=self.odd)

    def with_input(self, input: ArrayLike | None) -> Self:
        return type(self)([self.layers[0].with_input(input), *self.layers[1:]])

    def record(self) -> dict[str, Any]:
        return {"type": self.record_type, "layers": [layer.record() for layer in self.layers]}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls([LAYER_TYPES[layer["type"]].from_record(layer) for layer in record["layers"]])
