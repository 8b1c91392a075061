"""What a run gives back."""

from dataclasses import dataclass

from rootfence.results.stats import WorkerStatistics
from rootfence.search.findings import Roots
from rootfence.search.ledger import State


@dataclass(frozen=True)
class Outcome:
    state: State
    """Its findings may hold repeats: settle them."""
    errand_roots: Roots
    """Apart from the search's roots, so that the two can be compared. They may repeat too."""
    interrupted: bool
    """By Ctrl-C, SIGTERM or the caller; not by the time limit."""
    seconds: float
    """Without the loading of kernels."""
    statistics: WorkerStatistics
    cluster_cpus: int = 0
    """Those of the Ray cluster when the run joined it."""
