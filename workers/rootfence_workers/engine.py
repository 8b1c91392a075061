"""Run a search to its end or to a limit, in this process or on Ray actors."""

import functools
import math
import threading
from collections.abc import Callable

from rootfence.results.stats import WorkerStatistics
from rootfence.search.errands import Errands
from rootfence.search.findings import Roots, joined
from rootfence.search.ledger import State
from rootfence.search.progress import Progress
from rootfence.search.searcher import Searcher
from rootfence.search.settings import Settings
from rootfence.system.form import Lifted
from rootfence_workers.limits import Limits
from rootfence_workers.outcome import Outcome
from rootfence_workers.staffing import Workers, check_workers, starts_in_process
from rootfence_workers.supervisor import Reporting, Supervisor
from rootfence_workers.worker import Searching, Slice, Worker

__all__ = ["Outcome", "Progress", "State", "Workers", "run"]

_FIRST_SLICE_SECONDS = 0.005
_FIRST_STOP_AFTER_SECONDS = 0.1

_loaded_strategies: set[str] = set()


def _loaded_searcher(lifted: Lifted, settings: Settings) -> Searching:
    searcher = Searcher(lifted, settings)
    if settings.strategy not in _loaded_strategies:  # loading again would outlast a tiny search
        searcher.load()
        _loaded_strategies.add(settings.strategy)
    return searcher


def run(
    lifted: Lifted,
    settings: Settings,
    state: State,
    *,
    workers: Workers = "auto",
    address: str | None = None,
    time_limit: float = math.inf,
    errands: Errands | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_checkpoint: Callable[[Outcome], None] | None = None,
    checkpoint_seconds: float = 30.0,
    stop: threading.Event | None = None,
    patience: float = 30.0,
    make_searcher: Callable[[], Searching] | None = None,
) -> Outcome:
    """Advance `state`. However the run ends, the outcome's state covers every solution.

    Ctrl-C, SIGTERM and `stop` end the run with an outcome, and raise nothing. The callbacks run in
    the caller's thread: `on_progress` a few times a second, and `on_checkpoint` every
    `checkpoint_seconds` and before an error is raised. Saving the last outcome is left to the
    caller. An actor that is `patience` seconds late with an answer is taken for hung.
    `make_searcher` must be picklable, and stands in for the real searcher in simulations.
    """
    check_workers(workers)
    make_searcher = make_searcher or functools.partial(_loaded_searcher, lifted, settings)
    limits = Limits(time_limit, stop)

    def unsupervised(interrupted: bool) -> Outcome:
        no_roots = Roots(*(column[:0] for column in state.findings.roots))
        return Outcome(state, no_roots, interrupted, limits.seconds(), WorkerStatistics(slices=1))

    try:  # Compiling is done once and here, where Ctrl-C can still break it off.
        first = Worker(make_searcher)
        if not starts_in_process(workers, address) and errands and errands.shared:
            errands.shared.load()
    except KeyboardInterrupt:
        return unsupervised(True)
    with limits:
        stop_after = min(_FIRST_STOP_AFTER_SECONDS, limits.seconds_left())
        if starts_in_process(workers, address) and len(state.boxes) and stop_after > 0:
            findings, left = first(Slice(state.boxes, _FIRST_SLICE_SECONDS, stop_after)).value
            state = State(left, joined([state.findings, findings]))
        unfinished = len(state.boxes) or (errands is not None and errands.finish)
        if not unfinished or limits.interrupted or limits.seconds_left() <= 0:
            return unsupervised(limits.interrupted)
        reporting = Reporting(on_progress, on_checkpoint, checkpoint_seconds)
        supervisor = Supervisor(lifted, settings, state, errands, limits, reporting)
        return supervisor.run(first, make_searcher, workers, address, patience)
