"""Designed weights, and what the designed network recalls."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rootfence.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from rootfence.networks.design.solutions import Solutions
    from rootfence.networks.network import Network
    from rootfence.results.result import Result

Feasibility = Literal["feasible", "infeasible", "undecided"]
_MOST_BASIS_ENTRIES = 10**7


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """ "feasible" and "infeasible" are proved. Only a feasible design has weights."""

    status: Feasibility
    reason: str
    patterns: np.ndarray
    equation: str
    seconds: float
    network: Network | None = None
    """It has the exact solution's weights, rounded to floats."""
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None
    """Bounds of one exact solution: of W, with b as a last column if there is a bias."""
    solutions: Solutions | None = None

    @property
    def W(self) -> np.ndarray | None:
        return None if self.network is None else self.network.W

    @property
    def b(self) -> np.ndarray | None:
        return None if self.network is None else self.network.b

    @property
    def dimension(self) -> int | None:
        """That of the set of all solutions."""
        return None if self.solutions is None else self.solutions.dimension

    def basis(self) -> csr_array:
        """A sparse matrix with `dimension` rows: every solution is this one plus a combination of
        them. A row holds W row by row, and then b if there is a bias."""
        from rootfence.networks.design.basis import basis_of

        if self.solutions is None:
            raise InputError(f"the design is {self.status}, so it has no basis")
        width = min(self.patterns.shape) + 2
        if (
            self.solutions.dimension * width ** (1 + self.solutions.shape.symmetric)
            > _MOST_BASIS_ENTRIES
        ):
            raise InputError(f"a basis is limited to {_MOST_BASIS_ENTRIES:,} entries")
        return basis_of(self.solutions)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole answer as .json, or the network as .npz."""
        from rootfence.formats.design_files import save_design

        save_design(self, path)

    def __repr__(self) -> str:
        return f"<Design, {self.status}: {self.reason}>"

    def __str__(self) -> str:
        from rootfence.report.design import design_summary

        return design_summary(self).text()

    def _repr_html_(self) -> str:
        from rootfence.report.design import design_summary

        return design_summary(self).html()


@dataclass(frozen=True, eq=False, repr=False)
class Recall:
    """The fixed points of a network, beside the patterns that it should hold.

    Each array has an entry for each root of `result`.
    """

    result: Result
    patterns: np.ndarray
    kind: np.ndarray
    """"pattern": within the tolerance of one. "near": the closest root with the signs of a
    pattern that no root meets. "negative": either of these for minus a pattern. Else "spurious"."""
    pattern: np.ndarray
    """The row of that pattern; -1 for a spurious root."""
    distance: np.ndarray
    """To it, or to its negative, in the maximum norm; NaN for a spurious root."""

    def plot(self, **options: Any) -> Any:
        return self.result.plot(**options)

    def __repr__(self) -> str:
        from rootfence.report.design import recall_conclusion

        return f"<Recall: {recall_conclusion(self)}>"

    def __str__(self) -> str:
        from rootfence.report.design import recall_summary

        return recall_summary(self).text()

    def _repr_html_(self) -> str:
        from rootfence.report.design import recall_summary

        return recall_summary(self).html()
