"""Solve one network for many constant inputs, or many gains."""

import math
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rootfence.api import options as checks
from rootfence.api.assembly import unstarted
from rootfence.api.checkpoints import log
from rootfence.api.options import CrossChecking, Strategy
from rootfence.api.run import searched
from rootfence.api.running import Running, RunOptions, with_checkpoints
from rootfence.errors import InputError
from rootfence.networks.checks import matrix
from rootfence.networks.network import Network
from rootfence.results.result import Result
from rootfence.results.sweep import MOST_VALUES, Parameter, Sweep, varied
from rootfence.search.progress import Progress
from rootfence.system.problem import Problem
from rootfence_workers.limits import Limits
from rootfence_workers.parallel import mapped

_SHORTEST_TURN_SECONDS = 0.1
_LONGEST_TURN_SECONDS = 120.0
"""A search gives its worker back this often, and is then in the checkpoints."""
_PROGRESS_SECONDS = 0.25


def sweep(
    model: Problem,
    *,
    inputs: ArrayLike | None = None,
    gains: ArrayLike | None = None,
    eps: float | None = None,
    strategy: Strategy = "auto",
    cross_check: CrossChecking = "auto",
    period: int | None = None,
    **options: Unpack[RunOptions],
) -> Sweep:
    """Solve a network once for each row of `inputs`, or for each of `gains`.

    A gain takes the place of a `Network`'s `beta`. An input of one number goes to every input
    channel. The other options are those of `solve`; the time limit is for the whole sweep, and is
    shared out so that one hard value cannot starve the others. `on_progress` is called from
    another thread.
    """
    parameter, values = _checked_values(checks.checked_problem(model), inputs, gains)
    problem, settings = (
        checks.checked_problem(model, period),
        checks.checked_settings(eps, strategy),
    )
    results = tuple(unstarted(varied(problem, parameter, value), settings) for value in values)
    begun = Sweep(parameter, values, results, seconds=0.0)
    return with_checkpoints(partial(swept, begun, checks.checked_mode(cross_check)), **options)


def _checked_values(model: Any, inputs: Any, gains: Any) -> tuple[Parameter, np.ndarray]:
    if not checks.is_model(model):
        raise InputError("a sweep needs a network, and this is a general system")
    if (inputs is None) == (gains is None):
        raise InputError("a sweep needs either inputs or gains")
    if gains is not None and not isinstance(model, Network):
        raise InputError(f"a {type(model).__name__} has no gain; sweep its inputs")
    values = matrix("the inputs", inputs) if gains is None else matrix("the gains", gains)
    if gains is not None:
        if min(values.shape) > 1:
            raise InputError("the gains must be one list of numbers, not a matrix")
        values = values.ravel()
    if len(values) > MOST_VALUES:
        raise InputError(f"the sweep has {len(values):,} values; the limit is {MOST_VALUES:,}")
    return "input" if gains is None else "gain", values


@dataclass(frozen=True)
class _Turn:
    """Advance one value's search for a while."""

    cross_check: CrossChecking
    seconds: float
    stop: threading.Event | None = None

    def __call__(self, earlier: Result) -> Result:
        running = Running(
            workers=1, address=None, time_limit=self.seconds, stop=self.stop, forecasts=False
        )
        return searched(earlier.problem, earlier.settings, self.cross_check, earlier, running)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Turn, (self.cross_check, self.seconds)  # an event cannot travel to an actor


@contextmanager
def _repeating(action: Callable[[], None]) -> Iterator[None]:
    """From a thread of its own, because a turn may take minutes."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(_PROGRESS_SECONDS):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def swept(earlier: Sweep, cross_check: CrossChecking, running: Running) -> Sweep:
    """Go on with the values that are not finished."""
    limits, results = Limits(running.time_limit, running.stop), list(earlier.results)
    checkpoint_due = running.checkpoint_every

    def so_far(interrupted: bool) -> Sweep:
        seconds = earlier.seconds + limits.seconds()
        return replace(earlier, results=tuple(results), seconds=seconds, interrupted=interrupted)

    def report() -> None:
        if running.on_progress is not None:
            running.on_progress(_progress(earlier, results, limits))

    turns = _turns(results, cross_check, running, limits)
    with suppress(KeyboardInterrupt), _repeating(report), closing(turns):
        for index, result in turns:
            results[index] = replace(result, problem=results[index].problem)
            if result.interrupted or limits.interrupted:
                break
            if running.on_checkpoint is not None and limits.seconds() >= checkpoint_due:
                try:
                    running.on_checkpoint(so_far(interrupted=False))
                except OSError as error:
                    log.warning("no checkpoint was written (%s); the sweep goes on", error)
                checkpoint_due = limits.seconds() + running.checkpoint_every
        else:
            return so_far(limits.interrupted)
    return so_far(interrupted=True)


def _turns(
    results: list[Result], cross_check: CrossChecking, running: Running, limits: Limits
) -> Generator[tuple[int, Result], None, None]:
    """In each round the unfinished values get equal turns. The caller keeps `results` current."""
    at_once = 1 if running.workers == "auto" else running.workers
    while limits.seconds_left() > 0 and not limits.interrupted:
        waiting = [index for index, result in enumerate(results) if result.resumable]
        if not waiting:
            return
        fair = limits.seconds_left() / math.ceil(len(waiting) / at_once)
        # What an actor still holds at the time limit is lost, so its turn ends well before.
        seconds = min(max(0.8 * fair, _SHORTEST_TURN_SECONDS), _LONGEST_TURN_SECONDS)
        for place, result in mapped(
            _Turn(cross_check, seconds, running.stop),
            [results[index] for index in waiting],
            workers=running.workers,
            address=running.address,
            time_limit=limits.seconds_left(),
        ):
            yield waiting[place], result


def _progress(earlier: Sweep, results: list[Result], limits: Limits) -> Progress:
    before, done = (
        sum(result.stats.share_done for result in runs) / len(runs)
        for runs in (earlier.results, results)
    )
    seconds = limits.seconds()
    return Progress(
        seconds=seconds,
        time_limit=limits.time_limit,
        done=done,
        seconds_left=seconds * (1 - done) / (done - before) if done > before else math.inf,
        roots=sum(len(result.roots) for result in results),
        errand_roots=0,
        boxes=sum(result.stats.boxes for result in results),
        pending=sum(result.pending for result in results),
        workers=1,
    )
