"""Covers of the states where a network hardly moves."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rootfence.report.text import Report
from rootfence.results.boxes import Box, BoxList, RootList
from rootfence.results.result import Result, Status
from rootfence.results.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rootfence.networks.model import Model

Holding = Literal["yes", "no", "unknown"]


@dataclass(frozen=True, eq=False)
class SlowRegion(Box):
    """The hull of one connected part of the outer cover."""

    fixed_point: Holding
    """Whether the part holds a fixed point. "yes" and "no" are proved."""
    slowest: np.ndarray
    """The slowest state that was tried in it."""
    speed: float
    """A proved upper bound of max |F(x) - x| there. If it is at most delta, the part is proved to
    hold slow states."""


@dataclass(frozen=True, eq=False, repr=False)
class SlowPoints(Shown):
    """The states with max |F(x) - x| <= delta include the `inner` boxes, and lie within those and
    the `boundary` boxes together."""

    problem: Model
    delta: float
    eps: float
    """The boundary boxes were split down to this width."""
    inner: BoxList
    boundary: BoxList
    labels: np.ndarray
    """The row in `regions` of each inner box, and then of each boundary box."""
    regions: tuple[SlowRegion, ...]
    fixed_points: Result
    """The search that the regions were marked by."""
    finished: bool
    """If not, the boundary boxes include space that was not searched."""
    seconds: float
    interrupted: bool = False

    @property
    def roots(self) -> RootList:
        return self.fixed_points.roots

    @property
    def variables(self) -> tuple[str, ...]:
        return self.problem.state_variables

    @property
    def status(self) -> Status:
        if not self.finished:
            return "incomplete"
        marks = {region.fixed_point for region in self.regions}
        return "undecided" if "unknown" in marks else "complete"

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything as .json, or the boxes as .csv or .npz."""
        from rootfence.formats.result_files import save

        save(self, path)

    def plot(self, **options: Any) -> Figure:
        from rootfence.report.plots import plot_slow

        return plot_slow(self, **options)

    def summary(self) -> Report:
        from rootfence.report.analyses import slow_summary

        return slow_summary(self)
