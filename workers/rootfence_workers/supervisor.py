"""The loop of a run that outlasts its first slice: events, progress, checkpoints and the end."""

import math
from collections.abc import Callable
from dataclasses import replace
from queue import Empty
from typing import NamedTuple

from rootfence.compiled.cache import loading_seconds
from rootfence.compiled.machine import clock
from rootfence.results.stats import WorkerStatistics
from rootfence.search.boxes import SHARE
from rootfence.search.errands import Agenda, Errands
from rootfence.search.findings import Count, Findings, no_findings
from rootfence.search.ledger import Hoard, Ledger, State
from rootfence.search.progress import Progress
from rootfence.search.settings import Settings
from rootfence.system.form import Lifted
from rootfence_workers.crew import Event, News, is_actor
from rootfence_workers.limits import Limits
from rootfence_workers.outcome import Outcome
from rootfence_workers.scheduler import Scheduler
from rootfence_workers.staffing import Staffing, Workers, log
from rootfence_workers.worker import Searching, Worker

_POLL_SECONDS = 0.05
_REVIEW_SECONDS = 0.25
_LAST_ANSWERS_SECONDS = 0.4
_MOST_NEW_SOLUTIONS = 1_000_000
"""Roots and pieces. A system may have no end of them, and they would fill the memory."""
_CHORE_SPACING = 30
"""A chore, such as a checkpoint, is not repeated until this many times its cost has passed."""


class Reporting(NamedTuple):
    on_progress: Callable[[Progress], None] | None
    on_checkpoint: Callable[[Outcome], None] | None
    checkpoint_seconds: float


class _Chore:
    def __init__(self, action: Callable[[], None], interval: float) -> None:
        self._action, self._interval = action, interval
        self._due = clock() + interval

    def do_if_due(self) -> None:
        started, loaded = clock(), loading_seconds()
        if started >= self._due:
            self._action()
            cost = clock() - started - (loading_seconds() - loaded)
            self._due = started + max(self._interval, _CHORE_SPACING * cost)


def _solutions(findings: Findings) -> int:
    return len(findings.roots.lower) + len(findings.pieces.lower)


class Supervisor:
    def __init__(
        self,
        lifted: Lifted,
        settings: Settings,
        state: State,
        errands: Errands | None,
        limits: Limits,
        reporting: Reporting,
    ) -> None:
        self._ledger = Ledger(lifted, settings, state)
        nothing = no_findings(lifted.form.unknowns, len(lifted.form.outputs))
        self._errand_roots = Hoard(nothing, settings)
        agenda = None if errands is None else Agenda(errands)
        self._scheduler = Scheduler(self._ledger, agenda, self._errand_roots, limits)
        self._errands = errands
        self._limits = limits
        self._reporting = reporting
        self._first_share = float(state.boxes[:, SHARE].sum())
        self._startup_seconds = 0.0
        self._most_solutions = _solutions(state.findings) + _MOST_NEW_SOLUTIONS
        self._full = False

    def run(
        self,
        first: Worker,
        make_searcher: Callable[[], Searching],
        workers: Workers,
        address: str | None,
        patience: float,
    ) -> Outcome:
        self._patience = patience
        self._staffing = Staffing(self._scheduler, make_searcher, self._errands, workers, address)
        try:
            self._staffing.begin(first)
            self._ask_errand_share(self._progress())
            self._supervise()
            self._collect_last_answers()
        except Exception:
            if self._scheduler.tally.slices:
                self._checkpoint()
            raise
        finally:
            self._staffing.close()
        return self._outcome()

    def _supervise(self) -> None:
        limits, scheduler = self._limits, self._scheduler
        chores = [
            _Chore(self._settle, _REVIEW_SECONDS),
            _Chore(self._weigh, _REVIEW_SECONDS),
            _Chore(self._review, _REVIEW_SECONDS),
            _Chore(self._checkpoint, self._reporting.checkpoint_seconds),
        ]
        while not (limits.interrupted or scheduler.finished or self._full):
            scheduler.count_time()
            if limits.seconds_left() > 0:
                scheduler.lend()
                for chore in chores:
                    chore.do_if_due()
            elif not self._threads_are_busy():
                # A busy thread may be compiling, and that time is then put back on the clock.
                return
            self._take_events()

    def _threads_are_busy(self) -> bool:
        return not all(map(is_actor, self._scheduler.busy_workers))

    def _collect_last_answers(self) -> None:
        """What does not come back in time stays pending. Only an interruption leaves a thread."""
        give_up_at = clock() + _LAST_ANSWERS_SECONDS
        while self._scheduler.busy_workers and (
            clock() < give_up_at or (self._threads_are_busy() and not self._limits.interrupted)
        ):
            self._staffing.threads.stop()
            self._take_events()
        for worker in self._scheduler.busy_workers:
            self._scheduler.dismiss(worker)
        self._scheduler.count_time()

    def _take_events(self) -> None:
        queue, tally = self._staffing.events, self._scheduler.tally
        try:
            events = [queue.get(timeout=_POLL_SECONDS)]
        except Empty:
            events = []
        if self._staffing.actors is not None and not (tally.threads or tally.actors):
            self._startup_seconds = self._limits.seconds()
        for event in events + [queue.get() for _ in range(queue.qsize())]:
            self._take(event)

    def _take(self, event: Event) -> None:
        match event.news:
            case News.ANSWER:
                self._scheduler.take_in(event.worker, event.ticket, event.value)
            case News.READY:
                self._staffing.welcome(event.worker)
            case News.DIED | News.RETIRED:
                self._scheduler.dismiss(event.worker, died=event.news is News.DIED)
            case News.NOTICE:
                log.warning("%s", event.value)
            case News.COLLAPSE if not self._limits.interrupted:  # SIGTERM may have hit Ray too
                if self._scheduler.tally.slices:
                    self._checkpoint()
                self._staffing.survive_collapse(event.value)
            case News.ERROR:
                raise event.value

    def _settle(self) -> None:
        if self._reporting.on_progress is not None or self._errands is not None:
            self._ledger.found.settle()
            self._errand_roots.settle()

    def _weigh(self) -> None:
        self._full = _solutions(self._ledger.found.findings()) > self._most_solutions
        if self._full:
            log.warning(
                "stopping after %s roots and pieces, to bound the memory; "
                "if they have no end, narrow the variables' domains",
                f"{_MOST_NEW_SOLUTIONS:,}",
            )

    def _review(self) -> None:
        if self._staffing.events.empty():  # or an answer may be waiting that was not late
            self._scheduler.dismiss_hung(self._patience)
        progress = self._progress()
        self._staffing.review(progress)
        self._ask_errand_share(progress)
        if self._reporting.on_progress is not None:
            self._reporting.on_progress(progress)

    def _ask_errand_share(self, progress: Progress) -> None:
        if self._errands is not None:
            # Waiting for Ray is no sign of a slow search.
            seconds = progress.seconds - self._startup_seconds
            limit = progress.time_limit - self._startup_seconds
            searching = replace(progress, seconds=seconds, time_limit=limit)
            self._scheduler.errand_share = self._errands.share(searching)

    def _checkpoint(self) -> None:
        if self._reporting.on_checkpoint is not None:
            try:
                self._reporting.on_checkpoint(self._outcome())
            except OSError as error:
                log.warning("no checkpoint was written (%s); the search goes on", error)

    def _progress(self) -> Progress:
        pending, seconds = self._ledger.pending(), self._limits.seconds()
        share = float(pending[:, SHARE].sum())
        decided, searching = self._first_share - share, seconds - self._startup_seconds
        return Progress(
            seconds=seconds,
            time_limit=self._limits.time_limit,
            done=max(0.0, 1.0 - share),
            seconds_left=searching * share / decided if decided > 0 else math.inf if share else 0.0,
            roots=self._ledger.found.settled_roots,
            errand_roots=self._errand_roots.settled_roots,
            boxes=int(self._ledger.found.counts[Count.BOXES]),
            pending=len(pending),
            workers=len(self._scheduler.workers),
        )

    def _outcome(self) -> Outcome:
        tally, actors = self._scheduler.tally, self._staffing.actors
        busy_share = tally.busy_seconds / tally.seat_seconds if tally.seat_seconds > 0 else 1.0
        statistics = WorkerStatistics(
            threads=tally.threads,
            actors=tally.actors,
            nodes=0 if actors is None else len(actors.nodes),
            startup_seconds=self._startup_seconds,
            idle_share=max(0.0, 1.0 - busy_share),
            errand_seconds=tally.errand_seconds,
            slices=tally.slices,
            lost_workers=tally.deaths,
        )
        return Outcome(
            self._ledger.state(),
            self._errand_roots.findings().roots,
            self._limits.interrupted,
            self._limits.seconds(),
            statistics,
            cluster_cpus=0 if actors is None else actors.cluster_cpus or 0,
        )
