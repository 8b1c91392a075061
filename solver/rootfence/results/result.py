"""The result of a search."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from rootfence.report.text import Report
from rootfence.results.boxes import BoxList, PieceList, RegionList, RootList
from rootfence.results.shown import Shown
from rootfence.results.stats import Stats
from rootfence.search.findings import Findings
from rootfence.search.settings import Settings
from rootfence.system.form import Lifted
from rootfence.system.problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rootfence.fibers.report import CrossCheckReport

Status = Literal["complete", "undecided", "incomplete"]


@dataclass(frozen=True, eq=False, repr=False)
class Continuation:
    """All that the search needs to go on, in its own coordinates.

    The rows of `findings.roots` are in the order of the result's roots.
    """

    lifted: Lifted
    boxes: np.ndarray
    findings: Findings


@dataclass(frozen=True, eq=False, repr=False)
class Result(Shown):
    """Every solution lies in a root, a piece, an undecided region or a pending box."""

    problem: Problem
    roots: RootList
    pieces: PieceList
    undecided: RegionList
    pending: int
    """How many boxes the search has left."""
    pending_boxes: BoxList
    """A cover of the space that is not searched yet. Many boxes are merged into few."""
    settings: Settings
    stats: Stats
    cross_check: CrossCheckReport | None = None
    continuation: Continuation | None = None
    """Absent when no work is left, and when the search never began."""
    interrupted: bool = False
    """The run was stopped by Ctrl-C or a signal, and not by its time limit."""

    @property
    def status(self) -> Status:
        if self.pending:
            return "incomplete"
        return "undecided" if self.undecided else "complete"

    @property
    def resumable(self) -> bool:
        """Boxes are pending, or there was no time to examine some root's stability."""
        return bool(self.pending) or self.continuation is not None

    @property
    def variables(self) -> tuple[str, ...]:
        return self.problem.variables

    @property
    def points(self) -> np.ndarray:
        """One row for each root."""
        return self.roots.points

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole result as .json, or the roots as .csv or .npz."""
        from rootfence.formats.result_files import save

        save(self, path)

    def plot(self, **options: Any) -> Figure:
        from rootfence.report.plots import plot_result

        return plot_result(self, **options)

    def summary(self) -> Report:
        from rootfence.report.summary import summary

        return summary(self)


def least_finished(results: Iterable[Result]) -> Status:
    return max((result.status for result in results), key=get_args(Status).index)
