"""Lends boxes and errands to workers, and takes their answers in."""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from rootfence.compiled.machine import clock
from rootfence.search.errands import SHORTEST_LEG_SECONDS, Agenda, Errand
from rootfence.search.ledger import STRIKES, Hoard, Ledger, Loan
from rootfence_workers.crew import Crew, is_actor
from rootfence_workers.limits import Limits
from rootfence_workers.worker import Answer, Slice

# The shortest slices, while some worker is hungry and otherwise. A call to an actor costs more.
_THREAD_SLICE_SECONDS = 0.001, 0.002
_ACTOR_SLICE_SECONDS = 0.005, 0.03
_FULL_SLICE_SECONDS = 0.1
_LONGEST_SLICE_SECONDS = 0.25
# One scheduler can make about 1,200 calls a second.
_HUNGRY_CALLS_A_SECOND = 800
_STEADY_CALLS_A_SECOND = 200
_MOST_LENIENCY = 8


class _Task(NamedTuple):
    work: Loan | Errand
    slice: Slice


@dataclass
class _Seat:
    crew: Crew
    heard_at: float
    tasks: dict[int, _Task] = field(default_factory=dict)
    present: bool = True
    """Heard from since the last death. Only such a worker's death is blamed on its box: the
    others may have gone down with the same node."""
    leaving: bool = False


@dataclass
class Tally:
    seat_seconds: float = 0.0
    busy_seconds: float = 0.0
    errand_seconds: float = 0.0
    slices: int = 0
    deaths: int = 0
    threads: int = 0
    actors: int = 0


class Scheduler:
    def __init__(
        self, ledger: Ledger, agenda: Agenda | None, errand_roots: Hoard, limits: Limits
    ) -> None:
        self.tally = Tally()
        self.errand_share = 0.0
        self._ledger = ledger
        self._agenda = agenda
        self._errand_roots = errand_roots
        self._no_findings = errand_roots.findings()
        self._limits = limits
        self._seats: dict[int, _Seat] = {}
        self._gone: set[int] = set()
        self._tickets = itertools.count(1)
        self._counted_until = self._began = limits.seconds()
        self._stop_after = 1.0
        self._errand_deaths = 0
        self._leniency = 1

    @property
    def workers(self) -> list[int]:
        return list(self._seats)

    @property
    def busy_workers(self) -> list[int]:
        return [worker for worker, seat in self._seats.items() if seat.tasks]

    @property
    def finished(self) -> bool:
        if not self._ledger.finished or not self._finishes_errands():
            return self._ledger.finished
        assert self._agenda is not None
        if errand := self._agenda.next_errand():
            self._agenda.put_back(errand)
        return errand is None and not self.busy_workers

    def welcome(self, crew: Crew, worker: int) -> None:
        if worker in self._gone:
            return
        self.count_time()
        if not self._seats:
            self._began = self._limits.seconds()
        seat = self._seats.setdefault(worker, _Seat(crew, clock()))
        seat.present = True
        actors = sum(map(is_actor, self._seats))
        self.tally.actors = max(self.tally.actors, actors)
        self.tally.threads = max(self.tally.threads, len(self._seats) - actors)

    def count_time(self) -> None:
        """Errands earn their share as time passes, even while one long box holds every worker."""
        now = self._limits.seconds()
        seat_seconds = len(self._seats) * (now - self._counted_until)
        self._counted_until = now
        self.tally.seat_seconds += seat_seconds
        if self._agenda is not None:
            self._agenda.owed_seconds += self.errand_share * seat_seconds

    def lend(self) -> None:
        """Give work to idle workers first, then a slice to hold to each that should have one."""
        vacancies = sorted(
            (held, worker)
            for worker, seat in self._seats.items()
            if not seat.leaving
            for held in range(len(seat.tasks), seat.crew.depth)
        )
        if not vacancies:
            return
        # A spare stack feeds the next worker to run dry, which then waits for no other's slice.
        wanted = len(vacancies) + (len(self._seats) > 1)
        spare = self._ledger.divide(wanted) >= wanted
        hungry = not spare and (len(vacancies) > 1 or vacancies[0][0] == 0)
        for _, worker in vacancies:
            seat = self._seats[worker]
            work, seconds = self._choose(seat, self._slice_seconds(worker, hungry))
            if work is not None:
                self._send(worker, work, seconds)
            elif seat.present:
                break

    def take_in(self, worker: int, ticket: int, answer: Answer) -> None:
        seat = self._seats.get(worker)
        if seat is None:  # it was given up for dead, and its boxes were lent again
            return
        task = seat.tasks.pop(ticket)
        seat.heard_at, seat.present = clock(), True
        self.tally.slices += 1
        self.tally.busy_seconds += answer.seconds
        if isinstance(task.work, Loan):
            self._ledger.take_in(task.work, *answer.value)
        else:
            assert self._agenda is not None
            self.tally.errand_seconds += answer.seconds
            self._agenda.owed_seconds += task.slice.seconds - answer.seconds
            self._agenda.take_in(answer.value)
            self._errand_roots.add(self._no_findings._replace(roots=answer.value.roots))
        if answer.seconds >= self._stop_after + task.slice.seconds:
            self._stop_after *= 2  # or a box that needs longer would never be finished
        if seat.leaving and not seat.tasks:
            self.dismiss(worker)

    def retire(self, worker: int) -> None:
        """Dismiss a worker once it has answered."""
        self._seats[worker].leaving = True
        if not self._seats[worker].tasks:
            self.dismiss(worker)

    def dismiss(self, worker: int, *, died: bool = False) -> None:
        """Take back all that a worker holds."""
        self.count_time()
        self._gone.add(worker)
        seat = self._seats.pop(worker, None)
        if seat is None:
            return
        seat.crew.dismiss(worker)
        for position, task in enumerate(seat.tasks.values()):
            blamed = died and position == 0
            if isinstance(task.work, Loan):
                self._ledger.recall(task.work, blamed=blamed)
            elif self._agenda is not None:
                self._errand_deaths += blamed
                self._agenda.put_back(task.work)
        if died:
            self.tally.deaths += 1
            self._call_the_roll()

    def dismiss_hung(self, patience: float) -> None:
        """A healthy actor answers by its slice's `stop_after`; `patience` is the grace after it."""
        now, patience = clock(), patience * self._leniency
        deaths = self.tally.deaths
        for worker, seat in list(self._seats.items()):
            if is_actor(worker) and seat.tasks:
                due = seat.heard_at + next(iter(seat.tasks.values())).slice.stop_after
                if now > due + patience:
                    self.dismiss(worker, died=True)
        if self.tally.deaths > deaths:  # it may only have been slow, or compiling a rare kernel
            self._leniency = min(2 * self._leniency, _MOST_LENIENCY)

    def _call_the_roll(self) -> None:
        for worker, seat in self._seats.items():
            if is_actor(worker):
                seat.present = False
                seat.crew.send(worker, 0, None)

    def _errands_allowed(self) -> bool:
        # Errands are a help and no part of the promise, so those that keep killing are dropped.
        return self._agenda is not None and self._errand_deaths < STRIKES + self.tally.actors

    def _finishes_errands(self) -> bool:
        return self._agenda is not None and self._agenda.owner.finish and self._errands_allowed()

    def _slice_seconds(self, worker: int, hungry: bool) -> float:
        workers = len(self._seats)
        hurried, calm = _ACTOR_SLICE_SECONDS if is_actor(worker) else _THREAD_SLICE_SECONDS
        shortest = max(hurried if hungry else calm, workers / _HUNGRY_CALLS_A_SECOND)
        if hungry:
            return shortest
        # A young search may be a short one, which a long slice would leave to one worker.
        age = self._counted_until - self._began
        steady = max(_FULL_SLICE_SECONDS, workers / _STEADY_CALLS_A_SECOND)
        return max(shortest, min(steady, age / 8), min(_LONGEST_SLICE_SECONDS, age / 64))

    def _choose(self, seat: _Seat, seconds: float) -> tuple[Loan | Errand | None, float]:
        if seat.present and (suspect := self._ledger.lend_suspect()):
            return suspect, 0.0
        if self._agenda is not None and self._errands_allowed():
            owed = self._agenda.owed_seconds
            if self._ledger.finished:
                owed, seconds = math.inf, _FULL_SLICE_SECONDS
            if owed >= max(SHORTEST_LEG_SECONDS, seconds / 2):
                if errand := self._agenda.next_errand():
                    self._agenda.owed_seconds -= min(owed, seconds)
                    return errand, min(owed, seconds)
                self._agenda.owed_seconds = 0.0
        return self._ledger.lend(), seconds

    def _send(self, worker: int, work: Loan | Errand, seconds: float) -> None:
        seat, ticket = self._seats[worker], next(self._tickets)
        stop_after = min(seconds + self._stop_after, self._limits.seconds_left())
        task = Slice(work.boxes if isinstance(work, Loan) else work, seconds, stop_after)
        if not seat.tasks:
            seat.heard_at = clock()
        seat.tasks[ticket] = _Task(work, task)
        seat.crew.send(worker, ticket, task)
