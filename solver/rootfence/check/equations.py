"""What the checker needs of a problem: equations whose first unknowns are the reported ones."""

from abc import ABC, abstractmethod

import numpy as np

from rootfence.check.arithmetic import Arithmetic, Ball, middles
from rootfence.check.inverses import DenseInverse, Inverse


class Equations(ABC):
    arithmetic: Arithmetic
    # Floats that bound each reported coordinate of every solution.
    floor: np.ndarray
    ceiling: np.ndarray

    @abstractmethod
    def enter(self, box: np.ndarray) -> np.ndarray:
        """Begin work near a reported box. Returns a box of all unknowns with its solutions."""

    @abstractmethod
    def residual(self, box: np.ndarray) -> np.ndarray:
        """Encloses one function for each unknown; all are zero at a solution."""

    @abstractmethod
    def jacobian(self, box: np.ndarray) -> np.ndarray:
        """Encloses the residual's slopes between any two points of the box.

        An entry is not finite if the residual may be undefined or jump there.
        """

    def guesses(self, box: np.ndarray) -> list[np.ndarray]:
        """Points from which to seek the box's solution."""
        return [middles(box)]

    def inverse(self, box: np.ndarray) -> Inverse:
        return DenseInverse(self.jacobian(box), self.arithmetic)

    def prove_at_most_one(self, box: np.ndarray) -> None:
        """Raise NotRegularError unless the box is proved to hold at most one solution."""
        self.inverse(box)

    def image(self, enclosure: np.ndarray) -> np.ndarray:
        """Another enclosure of a solution in this one."""
        return enclosure

    def conditions(self, enclosure: np.ndarray) -> list[tuple[Ball, str]]:
        """What else a solution must meet: values that are "<=" or "<" zero."""
        return []
