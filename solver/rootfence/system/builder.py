"""Assemble a lifted form, whole arrays of nodes at a time."""

import numpy as np
from numpy.typing import ArrayLike

from rootfence.system.form import Form
from rootfence.system.kinds import Kind

_NONE = np.empty(0, np.int64)


def _flat(values: ArrayLike, shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    filled: np.ndarray = np.empty(shape, dtype)
    filled[...] = values
    return filled.reshape(-1)


class FormBuilder:
    """Each method that adds nodes returns their numbers. The unknowns are 0 to `unknowns` - 1.

    An interval is given as a pair (lower, upper), each a number or an array.
    """

    def __init__(self, unknowns: int) -> None:
        self.unknowns = np.arange(unknowns)
        self._size = 0
        self._blocks: list[tuple[np.ndarray, ...]] = []
        self._bounds: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = []
        self._required: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = []
        self._equations = [_NONE]
        self.nodes(Kind.UNKNOWN, np.zeros(unknowns, np.int64), _NONE)

    def nodes(
        self,
        kind: ArrayLike,
        lengths: np.ndarray,
        operand: np.ndarray,
        coefficient: ArrayLike = 0.0,
        slack: ArrayLike = 0.0,
        constant: tuple[ArrayLike, ArrayLike] = (0.0, 0.0),
    ) -> np.ndarray:
        """Nodes of any kinds: node i takes the next `lengths[i]` entries of `operand`."""
        count = (len(lengths),)
        self._blocks.append(
            (
                _flat(kind, count, np.uint8),
                lengths,
                _flat(operand, operand.shape, np.uint32),
                _flat(coefficient, operand.shape),
                _flat(slack, operand.shape),
                _flat(constant[0], count),
                _flat(constant[1], count),
            )
        )
        self._size += len(lengths)
        return np.arange(self._size - len(lengths), self._size)

    def affine(
        self,
        operand: ArrayLike,
        coefficient: np.ndarray,
        slack: ArrayLike = 0.0,
        constant: tuple[ArrayLike, ArrayLike] = (0.0, 0.0),
    ) -> np.ndarray:
        """One node for each row of the matrix `coefficient`; `operand` and `slack` broadcast to it.

        Terms that are exactly zero are left out. No row may name a node twice.
        """
        operands, slacks = (np.broadcast_to(part, coefficient.shape) for part in (operand, slack))
        kept = (coefficient != 0) | (slacks != 0)
        return self.nodes(
            Kind.AFFINE, kept.sum(axis=1), operands[kept], coefficient[kept], slacks[kept], constant
        )

    def atoms(
        self,
        kind: Kind,
        *arguments: np.ndarray,
        parameter: tuple[ArrayLike, ArrayLike] = (0.0, 0.0),
    ) -> np.ndarray:
        """The atom of each node in one array of arguments, or of each pair from two."""
        lengths = np.full(len(arguments[0]), len(arguments))
        return self.nodes(kind, lengths, np.column_stack(arguments), constant=parameter)

    def equate(self, nodes: np.ndarray) -> None:
        """These nodes are zero at a solution."""
        self._equations.append(nodes)
        self.bound(nodes, 0.0, 0.0)

    def bound(self, nodes: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """No solution has these nodes outside these bounds, which are rounded outward."""
        self._bounds.append((nodes, lower, upper))

    def require(self, nodes: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """A root counts only if it is shown to be within these bounds, which are rounded inward.

        A domain or an inequality needs both this and `bound`.
        """
        self._required.append((nodes, lower, upper))

    def finish(self, outputs: np.ndarray, leading: np.ndarray = _NONE) -> Form:
        kind, lengths, operand, coefficient, slack, *constant = map(
            np.concatenate, zip(*self._blocks, strict=True)
        )
        start = np.zeros(self._size + 1, np.int64)
        np.cumsum(lengths, out=start[1:])
        return Form(
            unknowns=len(self.unknowns),
            kind=kind,
            start=start,
            operand=operand,
            coefficient=coefficient,
            slack=slack,
            constant=np.column_stack(constant),
            bounds=self._intersection(self._bounds),
            required=self._intersection(self._required),
            equations=np.concatenate(self._equations, dtype=np.int64),
            outputs=np.array(outputs, np.int64),
            leading=np.array(leading, np.int64),
        )

    def _intersection(self, ranges: list[tuple[ArrayLike, ArrayLike, ArrayLike]]) -> np.ndarray:
        common = np.full((self._size, 2), (-np.inf, np.inf))
        for nodes, lower, upper in ranges:
            np.maximum.at(common[:, 0], np.asarray(nodes), lower)
            np.minimum.at(common[:, 1], np.asarray(nodes), upper)
        return common
