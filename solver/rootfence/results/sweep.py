"""The results of one network under many inputs or gains."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rootfence.report.text import Report
from rootfence.results.result import Result, Status, least_finished
from rootfence.results.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rootfence.networks.model import Model

Parameter = Literal["input", "gain"]
MOST_VALUES = 20_000


def varied(model: Any, parameter: Parameter, value: np.ndarray) -> Model:
    """The model at one value of a sweep. The gain of a `Network` is its `beta`."""
    from rootfence.networks.cycles import Cycles

    if isinstance(model, Cycles):
        return replace(model, model=varied(model.model, parameter, value))  # type: ignore[arg-type]
    if parameter == "gain":
        return replace(model, beta=float(value))
    return model.with_input(value if len(value) > 1 else float(value[0]))


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Shown):
    parameter: Parameter
    values: np.ndarray
    """One gain, or one row of inputs, for each result."""
    results: tuple[Result, ...]
    seconds: float
    interrupted: bool = False

    @property
    def status(self) -> Status:
        return least_finished(self.results)

    @property
    def resumable(self) -> bool:
        return any(result.resumable for result in self.results)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.results[0].variables

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole sweep as .json, or the roots as .csv or .npz."""
        from rootfence.formats.result_files import save

        save(self, path)

    def plot(self, **options: Any) -> Figure:
        from rootfence.report.plots import plot_sweep

        return plot_sweep(self, **options)

    def summary(self) -> Report:
        from rootfence.report.analyses import sweep_summary

        return sweep_summary(self)
