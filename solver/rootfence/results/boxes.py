"""The boxes of a result, in the user's coordinates.

A list keeps its boxes as arrays, one row a box, and makes an object only for the row asked for.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypeVar, overload

import numpy as np

from rootfence.search.findings import Reason

Stability = Literal["stable", "unstable", "unknown"]
UNKNOWN = -1
"""In an array of unstable directions: the count is not proved."""
Item = TypeVar("Item", bound="Box")


@dataclass(frozen=True, eq=False)
class Box:
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class Root(Box):
    """The box is proved to hold exactly one solution, and `point` lies in it."""

    point: np.ndarray
    stability: Stability
    unstable_directions: int | None
    period: int | None = None
    """With `period=K`: the least period, or None if rounding hides it."""
    orbit: int | None = None
    """With `period=K`: the roots of one orbit share this number."""


@dataclass(frozen=True, eq=False)
class Piece(Box):
    """The box is proved to hold one solution for each value of the variables numbered in `free`."""

    free: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Region(Box):
    """The hull of a cluster of boxes that could be neither excluded nor proved."""

    reason: str


def stability_of(unstable_directions: int) -> Stability:
    if unstable_directions < 0:
        return "unknown"
    return "unstable" if unstable_directions else "stable"


def middle(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """A point of each finite box. Halving first cannot overflow; adding zero turns -0 into 0."""
    return np.minimum(np.maximum(lower / 2 + upper / 2, lower), upper) + 0.0


@dataclass(frozen=True, eq=False, repr=False)
class _Rows(Sequence[Item]):
    lower: np.ndarray
    upper: np.ndarray

    def __post_init__(self) -> None:
        for column in vars(self).values():
            if column is not None:
                column.setflags(write=False)

    @abstractmethod
    def _item(self, row: int) -> Item: ...

    def __len__(self) -> int:
        return len(self.lower)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> Self: ...
    def __getitem__(self, index: Any) -> Item | Self:
        """One box for a number; a shorter list for a slice, a mask or an array of numbers."""
        if isinstance(index, int | np.integer):
            return self._item(int(index))
        columns = (getattr(self, field.name) for field in fields(self))
        chosen: list[Any] = [None if column is None else column[index] for column in columns]
        return type(self)(*chosen)

    def meeting(self, box: Box) -> np.ndarray:
        """The rows of the boxes that share a point with this one."""
        near = np.flatnonzero(
            (self.lower[:, 0] <= box.upper[0]) & (box.lower[0] <= self.upper[:, 0])
        )
        return near[((self.lower[near] <= box.upper) & (box.lower <= self.upper[near])).all(axis=1)]

    def meets(self, other: "_Rows[Any]") -> np.ndarray:
        """For each of these boxes, whether it shares a point with one of the others."""
        if len(self) < len(other):
            return np.array([len(other.meeting(box)) > 0 for box in self], bool)
        met = np.zeros(len(self), bool)
        for box in other:
            met[self.meeting(box)] = True
        return met

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} in {self.lower.shape[1]} variables>"


@dataclass(frozen=True, eq=False, repr=False)
class BoxList(_Rows[Box]):
    def _item(self, row: int) -> Box:
        return Box(self.lower[row], self.upper[row])

    def merged(self, most: int) -> "BoxList":
        """At most so many boxes that cover these: the hulls of runs of neighbours in the list."""
        if len(self) <= most:
            return self
        starts = np.arange(0, len(self), len(self) // most + 1)
        return BoxList(
            np.minimum.reduceat(self.lower, starts), np.maximum.reduceat(self.upper, starts)
        )


def joined_boxes(*lists: _Rows[Any]) -> BoxList:
    lower, upper = zip(*((boxes.lower, boxes.upper) for boxes in lists), strict=True)
    return BoxList(np.vstack(lower), np.vstack(upper))


@dataclass(frozen=True, eq=False, repr=False)
class RootList(_Rows[Root]):
    points: np.ndarray
    unstable_directions: np.ndarray
    """int64; UNKNOWN where the count is not proved, and for a system that has no dynamics."""
    unique_lower: np.ndarray
    unique_upper: np.ndarray
    """Each root is the only solution in this box over the unknowns of the lifted form."""
    period: np.ndarray | None = None
    """int64; UNKNOWN where the least period is not proved."""
    orbit: np.ndarray | None = None

    def _item(self, row: int) -> Root:
        directions = int(self.unstable_directions[row])
        return Root(
            self.lower[row],
            self.upper[row],
            self.points[row],
            stability_of(directions),
            None if directions < 0 else directions,
            None if self.period is None or self.period[row] < 0 else int(self.period[row]),
            None if self.orbit is None else int(self.orbit[row]),
        )


@dataclass(frozen=True, eq=False, repr=False)
class PieceList(_Rows[Piece]):
    free: np.ndarray
    """bool, a column for each variable."""

    def _item(self, row: int) -> Piece:
        free = np.flatnonzero(self.free[row]).tolist()
        return Piece(self.lower[row], self.upper[row], tuple(free))


@dataclass(frozen=True, eq=False, repr=False)
class RegionList(_Rows[Region]):
    reason: np.ndarray
    """int64 `Reason`."""

    def _item(self, row: int) -> Region:
        return Region(self.lower[row], self.upper[row], Reason(self.reason[row]).name.lower())
