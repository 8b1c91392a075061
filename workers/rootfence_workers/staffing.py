"""Which workers a run has: threads, actors, or first the one and then the other."""

import functools
import logging
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import TYPE_CHECKING, Literal

from rootfence.errors import InputError
from rootfence.search.errands import Errands
from rootfence.search.progress import Progress
from rootfence_workers.cores import allowed_cores
from rootfence_workers.crew import Event, is_actor
from rootfence_workers.scheduler import Scheduler
from rootfence_workers.threads import ThreadCrew
from rootfence_workers.worker import Searching, Worker

if TYPE_CHECKING:
    from rootfence_workers.actors.crew import ActorCrew

Workers = int | Literal["auto"]

MOST_WORKERS = 4096
MOST_THREADS = 8
"""Beyond this, threads would queue for the GIL between their kernels."""
# Ray is started once a search has run for so long, and looks like running for four times as long.
# When threads fill the cores already, actors add only the survival of crashes, and can wait.
_RAY_AFTER_SECONDS = 4.0
_RAY_AFTER_SECONDS_WITHOUT_SPARE_CORES = 40.0
_STRAGGLER_SECONDS = 20.0
_VACANT_SECONDS = 20.0

log = logging.getLogger("rootfence")


def check_workers(workers: Workers) -> None:
    if workers != "auto" and not (type(workers) is int and 1 <= workers <= MOST_WORKERS):
        raise InputError(
            f"workers must be 'auto' or a whole number from 1 to {MOST_WORKERS}, not {workers!r}"
        )


def starts_in_process(workers: Workers, address: str | None) -> bool:
    return address is None and workers in ("auto", 1)


def start_failure(reason: str, address: str | None) -> Exception:
    return RuntimeError(reason) if address is None else InputError(reason)


def worth_ray(progress: Progress, cores: int) -> bool:
    after = _RAY_AFTER_SECONDS if cores > MOST_THREADS else _RAY_AFTER_SECONDS_WITHOUT_SPARE_CORES
    left = min(progress.seconds_left, progress.time_limit - progress.seconds)
    return cores > 1 and progress.seconds >= after and left >= 4 * after


class Staffing:
    def __init__(
        self,
        scheduler: Scheduler,
        make_searcher: Callable[[], Searching],
        errands: Errands | None,
        workers: Workers,
        address: str | None,
    ) -> None:
        self.events: SimpleQueue[Event] = SimpleQueue()
        self.threads = ThreadCrew(self.events, make_searcher)
        self.actors: ActorCrew | None = None
        self._scheduler = scheduler
        self._make_searcher = make_searcher
        self._errands = errands
        self._workers = workers
        self._address = address
        self._cores = 1 if workers == 1 else allowed_cores()
        self._may_start_ray = workers == "auto" and address is None
        self._gathering: set[int] | None = None
        self._gathered_at = self._staffed_at = 0.0

    def begin(self, first: Worker) -> None:
        if starts_in_process(self._workers, self._address):
            self._hire_threads(first)
        else:
            self._start_actors()
            self._gathering = None if self._workers == "auto" else set()

    def welcome(self, worker: int) -> None:
        if not is_actor(worker):
            self._scheduler.welcome(self.threads, worker)
        elif self._gathering is not None:
            # Starting together keeps start-up out of the measured search.
            self._gathering.add(worker)
            self._gathered_at = time.monotonic()
            if len(self._gathering) == self._workers:
                self._end_gathering()
        elif self.actors is not None:
            self._scheduler.welcome(self.actors, worker)
            self._relieve_threads()

    def review(self, progress: Progress) -> None:
        if self._may_start_ray and worth_ray(progress, self._cores):
            self._start_actors()
        if self._gathering and time.monotonic() > self._gathered_at + _STRAGGLER_SECONDS:
            self._end_gathering()
        if self._scheduler.workers or self._gathering or not self.actors or self.actors.starting:
            self._staffed_at = progress.seconds
        elif progress.seconds > self._staffed_at + _VACANT_SECONDS and not len(self.threads):
            log.warning("no actor is ready on the cluster; searching in this process until one is")
            self.threads.hire()

    def survive_collapse(self, reason: str) -> None:
        if not self._scheduler.tally.actors and not starts_in_process(self._workers, self._address):
            raise start_failure(reason, self._address)
        log.warning("%s; the search goes on in this process", reason)
        self._gathering = None
        for worker in filter(is_actor, self._scheduler.workers):
            self._scheduler.dismiss(worker)
        self._hire_threads(None)

    def close(self) -> None:
        self.threads.close()
        if self.actors is not None:
            self.actors.close()

    def _hire_threads(self, first: Worker | None) -> None:
        while len(self.threads) < min(self._cores, MOST_THREADS):
            self.threads.hire(first)
            first = None

    def _start_actors(self) -> None:
        from rootfence_workers.actors.crew import ActorCrew

        self._may_start_ray = False
        shared = None if self._errands is None else self._errands.shared
        if shared is not None:
            shared.load()
        self.actors = ActorCrew(
            self.events,
            functools.partial(Worker, self._make_searcher),
            None if self._workers == "auto" else self._workers,
            self._address,
            shared,
        )

    def _end_gathering(self) -> None:
        gathered, self._gathering = self._gathering or (), None
        for worker in gathered:
            self.welcome(worker)

    def _relieve_threads(self) -> None:
        """Threads leave as actors come, so that the cores stay full and are not overfilled."""
        workers = self._scheduler.workers
        threads = [worker for worker in workers if not is_actor(worker)]
        room = 0 if self._address else max(0, self._cores - (len(workers) - len(threads)))
        for worker in threads[room:]:
            self._scheduler.retire(worker)
