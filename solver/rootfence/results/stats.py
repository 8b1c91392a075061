"""What a run cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WorkerStatistics:
    """Of the last run alone."""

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
    slices: int = 0
    lost_workers: int = 0


@dataclass(frozen=True)
class Stats(WorkerStatistics):
    """The time and the counts are totals over a run and the runs that it resumed."""

    seconds: float = 0.0
    """Wall time from the loaded problem to the finished result, but for loading kernels."""
    share_done: float = 1.0
    boxes: int = 0
    bisections: int = 0
    function_evaluations: int = 0
    gradient_evaluations: int = 0
    hessian_evaluations: int = 0
    preconditionings: int = 0
    sobol_excluded: int = 0
    sobol_resulting: int = 0
    pivots: int = 0
