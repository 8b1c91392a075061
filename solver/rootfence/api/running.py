"""The options that say how a search is run, and do not change what it finds."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from rootfence.api import options as checks
from rootfence.api.checkpoints import CHECKPOINT_SECONDS, Checkpoints, log
from rootfence.errors import InputError
from rootfence.formats.output import check_output
from rootfence.results.result import Result
from rootfence.results.sweep import Sweep
from rootfence.search.blas import one_blas_thread
from rootfence.search.progress import Progress
from rootfence_workers.limits import remembering_signals
from rootfence_workers.staffing import Workers

Resumable = TypeVar("Resumable", Result, Sweep)


class RunOptions(TypedDict, total=False):
    """`rootfence.solve` explains them."""

    workers: Workers
    address: str | None
    time_limit: float
    checkpoint: bool | str | PathLike[str] | Callable[[Any], None]
    checkpoint_every: float
    on_progress: Callable[[Progress], None] | None
    stop: threading.Event | None


@dataclass(frozen=True)
class Running:
    """`RunOptions` once they are checked."""

    workers: Workers
    address: str | None
    time_limit: float
    on_progress: Callable[[Progress], None] | None = None
    on_checkpoint: Callable[[Any], None] | None = None
    checkpoint_every: float = CHECKPOINT_SECONDS
    stop: threading.Event | None = None
    forecasts: bool = True
    """Say early if the search will not finish."""


def with_checkpoints(
    work: Callable[[Running], Resumable],
    *,
    workers: Workers = "auto",
    address: str | None = None,
    time_limit: float = checks.TIME_LIMIT,
    checkpoint: Any = True,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    on_progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
    **unknown: Any,
) -> Resumable:
    if unknown:
        raise TypeError(f"there is no option named {min(unknown)!r}")
    own = _own_checkpoints(checkpoint)
    running = Running(
        checks.checked_workers(workers),
        address,
        checks.seconds("the time limit", time_limit),
        on_progress,
        own or checkpoint or None,
        checks.seconds("the time between checkpoints", checkpoint_every),
        stop,
    )
    with remembering_signals(), one_blas_thread():
        result = work(running)
    if own is not None:
        try:
            own.close(result, keep=result.interrupted and own.written)
        except OSError as error:  # the caller still gets the result
            log.warning("the last checkpoint was not written (%s)", error)
    return result


def _own_checkpoints(checkpoint: Any) -> Checkpoints | None:
    if checkpoint is True:
        return Checkpoints()
    if isinstance(checkpoint, str | PathLike):
        check_output(Path(checkpoint), [".json"])
        return Checkpoints(Path(checkpoint))
    if checkpoint and not callable(checkpoint):
        raise InputError("checkpoint must be True, False, the name of a .json file or a function")
    return None
