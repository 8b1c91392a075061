"""Another tool's points, judged against a result."""

from dataclasses import dataclass
from os import PathLike

import numpy as np

from rootfence.report.text import Report
from rootfence.results.result import Result
from rootfence.results.shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Shown):
    """Distances are in the maximum norm. Every array but `missed` has a row for each point."""

    result: Result
    points: np.ndarray
    tolerance: float
    verdict: np.ndarray
    """Of the points within the tolerance of a proved root, the closest is "near" and the others are
    "duplicate". The rest are "neither"."""
    root: np.ndarray
    """The row of the nearest root in `result.roots`; -1 if there are no roots."""
    distance: np.ndarray
    """To that root."""
    refuted: np.ndarray
    """bool: it is proved that no solution lies within the tolerance of the point."""
    missed: np.ndarray
    """The rows of the roots that have no point within the tolerance."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write a row for each point, as .csv or .npz."""
        from rootfence.formats.result_tables import save_table

        columns = ("points", "verdict", "root", "distance", "refuted")
        table = {name: getattr(self, name) for name in columns}
        save_table(path, table, self.result.variables, missed=self.missed)

    def summary(self) -> Report:
        from rootfence.report.analyses import audit_summary

        return audit_summary(self)
