"""One run, from the loaded problem to the finished result."""

import importlib
from dataclasses import replace

import numpy as np

from rootfence.api.assembly import assembled
from rootfence.api.checkpoints import log
from rootfence.api.options import CrossChecking, is_model
from rootfence.api.running import Running
from rootfence.compiled.machine import clock
from rootfence.fibers.crosscheck import CrossCheck, FiberHunt
from rootfence.fibers.verdict import NOT_EXAMINED
from rootfence.networks.stability import unstable_directions
from rootfence.report.numbers import counted
from rootfence.results.boxes import UNKNOWN
from rootfence.results.result import Result
from rootfence.results.stats import Stats
from rootfence.search.findings import Roots, no_findings, rows, stacked
from rootfence.search.settings import Settings
from rootfence.search.settle import same_roots, settle
from rootfence.search.start import starting_boxes
from rootfence.system.form import Form
from rootfence.system.problem import Problem
from rootfence_workers import engine
from rootfence_workers.engine import Outcome, State
from rootfence_workers.limits import Limits

Errands = CrossCheck | FiberHunt

_STABILITY_GRACE_SECONDS = 0.5
"""How long stability may go on after the time limit or an interruption."""


def _stability_batch(form: Form) -> int:
    """How many roots take a fraction of a second. Ctrl-C is noticed between batches."""
    return 50_000_000 // max(form.unknowns**3, 1000 * len(form.outputs)) + 1


def _is_same_lowering(stored: Form, fresh: Form) -> bool:
    """The last digits of derived coefficients may depend on the machine."""
    structure = ("unknowns", "kind", "start", "operand", "equations", "outputs")
    return (
        all(np.array_equal(getattr(stored, name), getattr(fresh, name)) for name in structure)
        and np.allclose(stored.coefficient, fresh.coefficient, rtol=1e-12, atol=1e-300)
        and np.allclose(stored.constant, fresh.constant, rtol=1e-9, atol=1e-12)
    )


class Run:
    """Its clock starts as it is made. It goes on from `earlier` if that is given."""

    def __init__(
        self, problem: Problem, settings: Settings, running: Running, earlier: Result | None = None
    ) -> None:
        # Importing kernels is part of loading them, which is not on the clock.
        for module in ("searcher", settings.strategy):
            importlib.import_module(f"rootfence.search.{module}")
        self._limits = Limits(running.time_limit, running.stop)
        self.problem, self.settings, self._running = problem, settings, running
        self._earlier = earlier
        self.familiar = True
        """Whether the unknowns mean what they mean today, as stability and fibers assume."""
        if earlier is None or earlier.continuation is None:
            self.lifted = problem.lift()
            boxes = starting_boxes(self.lifted, settings, clock() + self.seconds_left())
            form = self.lifted.form
            self.start = State(boxes, no_findings(form.unknowns, len(form.outputs)))
        else:
            self.lifted = earlier.continuation.lifted
            self.start = State(earlier.continuation.boxes, earlier.continuation.findings)
            self.familiar = _is_same_lowering(self.lifted.form, problem.lift().form)

    def seconds_left(self) -> float:
        return max(0.0, self._limits.seconds_left())

    def search(self, errands: Errands | None = None) -> Result:
        """A `FiberHunt` runs alone, and all boxes stay pending."""
        running, errands_alone = self._running, isinstance(errands, FiberHunt)
        set_aside = self.start.boxes if errands_alone else self.start.boxes[:0]

        def whole(outcome: Outcome) -> State:
            return State(
                set_aside if errands_alone else outcome.state.boxes, outcome.state.findings
            )

        def on_checkpoint(outcome: Outcome) -> None:
            if running.on_checkpoint is not None:
                running.on_checkpoint(self._snapshot(whole(outcome), outcome))

        outcome = engine.run(
            self.lifted,
            self.settings,
            self.start._replace(boxes=self.start.boxes[len(set_aside) :]),
            workers=running.workers,
            address=running.address,
            time_limit=self.seconds_left(),
            errands=errands,
            on_progress=running.on_progress,
            on_checkpoint=on_checkpoint if running.on_checkpoint else None,
            checkpoint_seconds=running.checkpoint_every,
            stop=running.stop,
        )
        with self._limits:  # from here on, Ctrl-C only hurries the end, and loses nothing
            return self._finish(whole(outcome), outcome, errands)

    def _snapshot(self, state: State, outcome: Outcome) -> Result:
        roots = stacked([state.findings.roots, outcome.errand_roots])
        findings = settle(state.findings._replace(roots=roots), self.settings)
        directions = np.full(len(findings.roots.lower), NOT_EXAMINED)
        self._recall_stability(findings.roots, directions)
        return self._result(State(state.boxes, findings), directions, outcome)

    def _finish(self, state: State, outcome: Outcome, errands: Errands | None) -> Result:
        findings = settle(state.findings, self.settings)
        if errands is None:
            directions, report = np.full(len(findings.roots.lower), NOT_EXAMINED), None
        else:
            verdict = errands.verdict(findings, state.boxes)
            findings, report = verdict.findings, verdict.report
            directions = verdict.unstable_directions.copy()
        self._recall_stability(findings.roots, directions)
        self._prove_stability(findings.roots, directions, outcome.interrupted)
        result = self._result(State(state.boxes, findings), directions, outcome)
        return replace(
            result,
            stats=replace(result.stats, seconds=self._seconds()),
            cross_check=report,
            interrupted=outcome.interrupted or self._limits.interrupted,
        )

    def _result(self, state: State, directions: np.ndarray, outcome: Outcome) -> Result:
        stats = Stats(seconds=self._seconds(), **vars(outcome.statistics))
        return assembled(self.problem, self.lifted, self.settings, state, directions, stats)

    def _seconds(self) -> float:
        return self._limits.seconds() + (self._earlier.stats.seconds if self._earlier else 0.0)

    def _recall_stability(self, roots: Roots, directions: np.ndarray) -> None:
        if self._earlier is not None and len(self._earlier.roots):
            twins = same_roots(roots, self.start.findings.roots)
            known = np.where(twins >= 0, self._earlier.roots.unstable_directions[twins], UNKNOWN)
            np.copyto(directions, known, where=known >= 0)

    def _prove_stability(self, roots: Roots, directions: np.ndarray, interrupted: bool) -> None:
        waiting = np.flatnonzero(directions == NOT_EXAMINED)
        if not (is_model(self.problem) and self.familiar and len(waiting)):
            directions[waiting] = UNKNOWN
            return
        limits = self._limits
        size = _stability_batch(self.lifted.form)
        end = max(limits.time_limit, limits.seconds()) + _STABILITY_GRACE_SECONDS
        while len(waiting) and limits.seconds() < end:
            if interrupted or limits.interrupted:
                end = min(end, limits.seconds() + _STABILITY_GRACE_SECONDS)
            batch, stop_at = waiting[:size], clock() + end - limits.seconds()
            directions[batch] = unstable_directions(
                self.problem, self.lifted, rows(roots, batch), stop_at
            )
            # A batch that was cut short is tried again if it was compiling that took the time.
            if clock() < stop_at:
                waiting = waiting[size:]
        if len(late := waiting[directions[waiting] < 0]):
            directions[late] = NOT_EXAMINED
            log.warning("no time was left to prove the stability of %s", counted(len(late), "root"))


def searched(
    problem: Problem,
    settings: Settings,
    cross_check: CrossChecking,
    earlier: Result | None,
    running: Running,
) -> Result:
    """A whole run of the search, with the cross-check beside it."""
    run = Run(problem, settings, running, earlier)
    if not run.familiar:
        log.warning("another version began this search: it goes on without stability and fibers")
        return run.search()
    if earlier is not None and not earlier.pending:  # only stability is left
        return replace(run.search(), cross_check=earlier.cross_check)
    witness = CrossCheck(
        problem,
        run.lifted,
        mode=cross_check,
        on_notice=log.warning if running.forecasts else None,
        known=None if earlier is None else run.start.findings.roots,
    )
    return run.search(witness)
