"""The equations of a network's fixed points or cycles."""

import math
from typing import Any

import numpy as np

from rootfence.check.arithmetic import Arithmetic, middles
from rootfence.check.equations import Equations
from rootfence.check.inverses import Inverse, NotRegularError, SlopesInverse
from rootfence.check.layers import LAYERS, Plain

NETWORK_TYPES = (*LAYERS, "stacked", "cycles")
_LARGEST_DENSE = 1024


class NetworkEquations(Equations):
    """x - F(x), over the hidden states of all layers.

    A cycle has a block of unknowns for each step, with the cell states after the hidden ones, and
    its equations are x[k] - F(x[k - 1]).
    """

    def __init__(self, record: dict[str, Any], arithmetic: Arithmetic) -> None:
        self.arithmetic, self._period = arithmetic, record.get("period")
        model = record.get("model", record)
        layers = [LAYERS[part["type"]](part, arithmetic) for part in model.get("layers", [model])]
        sizes = [layer.size for layer in layers]
        sizes += [layer.cells if self._period else 0 for layer in layers]
        ends = np.cumsum(sizes).tolist()
        self._layers = layers
        self._plain = layers[0] if len(layers) == 1 and isinstance(layers[0], Plain) else None
        self._parts = [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]
        ranges = [(layer.floor, layer.ceiling) for layer in layers]
        ranges += [(-math.inf, math.inf)] * len(layers)
        self.floor, self.ceiling = np.repeat(ranges, sizes, axis=0).T
        # Then F maps a large box into itself, and the indices of its fixed points sum to 1.
        self.bounded = all(layer.curve.ceiling < math.inf for layer in layers)

    def _map(self, state: np.ndarray) -> np.ndarray:
        """Where every layer is at rest, the new output of the one below is its old one."""
        parts, count = [state[part] for part in self._parts], len(self._layers)
        if not self._period:
            inputs = zip(self._layers, parts, [None, *parts], strict=False)
            return np.concatenate([layer.rest(hidden, below) for layer, hidden, below in inputs])
        for index, layer in enumerate(self._layers):
            below = parts[index - 1] if index else None
            parts[index::count] = layer.step(parts[index], parts[index + count], below)
        return np.concatenate(parts)

    def enter(self, box: np.ndarray) -> np.ndarray:
        states = [box[:, None]]
        while len(states) < (self._period or 1):
            states.append(self._map(states[-1]))
        return np.concatenate(states)[:, 0]

    def guesses(self, box: np.ndarray) -> list[np.ndarray]:
        """A stiff cycle's middle may be far from any orbit, so its first state is followed too."""
        middle = middles(box)
        if not self._period:
            return [middle]
        return [middle, middles(self.enter(middle[: len(self.floor)]))]

    def residual(self, box: np.ndarray) -> np.ndarray:
        return box - self.image(box)

    def jacobian(self, box: np.ndarray) -> np.ndarray:
        size, jacobian = len(self.floor), self.arithmetic.identity(len(box))
        for start in range(0, len(box), size):
            own, after = slice(start, start + size), (start + size) % len(box)
            state = np.column_stack([box[own], self.arithmetic.identity(size)])
            jacobian[after : after + size, own] -= self._map(state)[:, 1:]
        return jacobian

    def inverse(self, box: np.ndarray) -> Inverse:
        if (layer := self._plain) and not self._period and layer.factors:
            try:
                return layer.low_rank_inverse(box, layer.factors)
            except NotRegularError:
                if layer.size > _LARGEST_DENSE:
                    raise
        try:
            return super().inverse(box)
        except NotRegularError:
            return self._inverse_by_slopes(box, at_solutions=False)

    def prove_at_most_one(self, box: np.ndarray) -> None:
        try:
            self._inverse_by_slopes(box, at_solutions=True)
        except NotRegularError:
            super().inverse(box)

    def _inverse_by_slopes(self, box: np.ndarray, at_solutions: bool) -> Inverse:
        if not (layer := self._plain) or (self._period and layer.leaky):
            raise NotRegularError
        states = box.reshape(-1, layer.size)
        steps = zip(states, np.roll(states, 1, axis=0), strict=True)
        slopes = np.concatenate([layer.slopes(*step, at_solutions) for step in steps])
        weights = np.kron(np.roll(np.eye(len(states), dtype=int), 1, axis=0), layer.coupling())
        return SlopesInverse(weights, slopes, layer.rate, self.arithmetic)

    def image(self, enclosure: np.ndarray) -> np.ndarray:
        """A fixed point is its own image, which is far narrower where a neuron is saturated."""
        *earlier, last = enclosure.reshape(-1, len(self.floor), 1)
        return np.concatenate([self._map(state) for state in (last, *earlier)])[:, 0]
