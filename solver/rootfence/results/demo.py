"""The outcome of the demonstration."""

from dataclasses import dataclass

from rootfence.report.text import Report
from rootfence.results.design import Design
from rootfence.results.result import Result, Status, least_finished
from rootfence.results.shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Demo(Shown):
    """In the order of `rootfence.networks.paper.CASES`. Ctrl-C leaves the later searches out."""

    searches: tuple[Result, ...]
    designs: tuple[Design, ...]

    @property
    def status(self) -> Status:
        return least_finished(self.searches)

    @property
    def interrupted(self) -> bool:
        return self.searches[-1].interrupted

    def summary(self) -> Report:
        from rootfence.report.demo import demo_summary

        return demo_summary(self)
