"""What a thread or an actor does. Importing this loads no kernels."""

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from rootfence.search.errands import Errand
from rootfence.search.findings import Findings


class Searching(Protocol):
    def advance(
        self, boxes: np.ndarray, seconds: float, stop_at: float
    ) -> tuple[Findings, np.ndarray]: ...

    def stop(self) -> None: ...


class Slice(NamedTuple):
    """Its times are durations, because each machine has its own clock."""

    work: np.ndarray | Errand
    seconds: float
    stop_after: float


class Answer(NamedTuple):
    value: Any
    seconds: float
    """Without the loading of kernels."""


def _loading_seconds() -> float:
    """A process that has not imported the kernel cache has loaded no kernels."""
    cache = sys.modules.get("rootfence.compiled.cache")
    return 0.0 if cache is None else cache.loading_seconds()


class Worker:
    def __init__(self, make_searcher: Callable[[], Searching]) -> None:
        self.searcher = make_searcher()

    def __call__(self, task: Slice) -> Answer:
        started, loaded = time.clock_gettime(time.CLOCK_MONOTONIC), _loading_seconds()
        times = task.seconds, started + task.stop_after
        if isinstance(task.work, np.ndarray):
            value: Any = self.searcher.advance(task.work, *times)
        else:
            value = task.work.advance(*times)
        seconds = time.clock_gettime(time.CLOCK_MONOTONIC) - started
        return Answer(value, max(0.0, seconds - (_loading_seconds() - loaded)))
