"""What a run gives back."""

from dataclasses import dataclass

from rootfence.search.findings import Roots
from rootfence.search.ledger import State


@dataclass(frozen=True)
class WorkerStatistics:
    threads: int = 1
    """The most threads that searched at once in this process."""
    actors: int = 0
    """The most Ray actors that searched at once."""
    nodes: int = 0
    """The Ray nodes on which actors ran."""
    startup_seconds: float = 0.0
    """The part of the run in which nothing searched, because Ray was starting."""
    idle_share: float = 0.0
    """The share of the workers' time that they spent waiting."""
    errand_seconds: float = 0.0
    """Summed over the workers."""
    slices: int = 1
    lost_workers: int = 0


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
