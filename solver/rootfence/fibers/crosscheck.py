"""Fibers as errands: beside a search, as its witness and its stand-in, or alone."""

import functools
from collections.abc import Callable
from typing import Literal

import numpy as np

from rootfence.compiled.cache import loading_seconds
from rootfence.compiled.machine import clock
from rootfence.fibers.budget import hopeless
from rootfence.fibers.expedition import Expedition
from rootfence.fibers.index import index_sum, index_work
from rootfence.fibers.report import CrossCheckReport
from rootfence.fibers.terrain import Step, Terrain, terrain_of
from rootfence.fibers.verdict import NOT_EXAMINED, Comparison, Verdict, compare
from rootfence.networks.network import Network
from rootfence.report.numbers import counted
from rootfence.search.errands import Errand, Leg
from rootfence.search.findings import Findings, Roots
from rootfence.search.progress import Progress
from rootfence.system.form import Lifted
from rootfence.system.problem import Problem

FULL_FIBERS = 16
FULL_STEPS = 50_000

_WITNESS_SHARE = 0.08
_HUNTING_SHARE = 0.8
_INQUIRY_SECONDS = 0.5
# Errands cannot be cut finer than their set-up and one proof, so they wait until these are small
# beside the search. The costs are rough, and only their order of magnitude matters.
_SET_UP_SECONDS = 0.01
_PROOF_SECONDS_A_CUBED_UNKNOWN = 3e-9
_INDEX_SECONDS, _INDEX_SECONDS_AN_OPERATION = 5e-5, 2e-10


def _running_clock() -> float:
    return clock() - loading_seconds()


class CrossCheck:
    """Errands beside a search. `known` are the roots of the run that it resumes."""

    def __init__(
        self,
        problem: Problem,
        lifted: Lifted,
        *,
        mode: Literal["auto", "full", "off"],
        on_notice: Callable[[str], None] | None = None,
        known: Roots | None = None,
    ) -> None:
        self._terrain, self._mode, self._known = Terrain(problem, lifted), mode, known
        self._on_notice = on_notice
        self._began = _running_clock()
        self._usable = mode != "off" and self._terrain.obstacle is None
        self._hopeless = self._started = False
        self._share = self._reviewed_at = self._diverted_seconds = 0.0

    @functools.cached_property
    def _expedition(self) -> Expedition:
        # A resumed run must not retrace the fibers of the one before.
        seed = 0 if self._known is None else len(self._known.lower)
        if self._mode == "full":
            return Expedition(self._terrain, seed, FULL_FIBERS, FULL_STEPS)
        return Expedition(self._terrain, seed, known=self._known)

    @property
    def finish(self) -> bool:
        return self._usable and self._mode == "full"

    @property
    def shared(self) -> Terrain | None:
        return self._terrain if self._usable else None

    def share(self, progress: Progress) -> float:
        self._diverted_seconds += self._share * (progress.seconds - self._reviewed_at)
        self._reviewed_at = progress.seconds
        searching = 1 - self._diverted_seconds / progress.seconds if progress.seconds else 1.0
        self._hopeless = hopeless(progress, searching)
        if self._hopeless and self._on_notice is not None:
            instead = "; time now goes to finding and proving points while new ones turn up"
            self._on_notice(f"the search is unlikely to finish in time{instead * self._usable}")
            self._on_notice = None
        self._share = self._fair_share()
        return self._share

    def _fair_share(self) -> float:
        if not self._usable or (self._started and self._expedition.full):
            return 0.0
        if self._hopeless and not (self._expedition.dry and self._expedition.proved):
            return _HUNTING_SHARE
        return _WITNESS_SHARE

    def start(self) -> Errand | None:
        proof = _PROOF_SECONDS_A_CUBED_UNKNOWN * self._terrain.lifted.form.unknowns**3
        if not self._usable or not (self._hopeless or self._affords(_SET_UP_SECONDS + proof)):
            return None
        self._started = True
        witnessing = self._mode == "auto" and not self._expedition.dry
        return self._expedition.next_errand(hunting=self._hopeless or witnessing)

    def _affords(self, seconds: float) -> bool:
        return self._mode == "full" or seconds < _WITNESS_SHARE * (_running_clock() - self._began)

    def take_in(self, leg: Leg) -> None:
        self._expedition.take_in(leg)

    def verdict(self, findings: Findings, pending: np.ndarray) -> Verdict:
        """On settled findings. Raises `CrossCheckError` if the search has lost a root."""
        complete = not (len(pending) or len(findings.regions.lower))
        index = self._index_sum(findings.roots) if complete and self._mode != "off" else None
        if index not in (None, 1) and self._usable:
            self._inquire()
        expedition = self._expedition if self._started else None
        comparison = _comparison(expedition, findings, pending)
        if self._mode == "off":
            note = "The cross-check was off"
        elif not self._usable:
            note = f"No cross-check: {self._terrain.obstacle}"
        elif expedition is None or not (self.finish or expedition.proved or expedition.dry):
            note = "The run was too short for a cross-check by fibers"
        else:
            note = _agreement(comparison, len(findings.roots.lower))
        if index is not None:
            doubt = ", but should be 1: a root is missing or nearly singular"
            note += f"; the index sum is {index}{doubt * (index != 1)}"
        return _verdict(self._mode, expedition, comparison, index, note)

    def _inquire(self) -> None:
        """A wrong index sum rests on floats, so look for the missing root that would prove it."""
        self._started, expedition = True, self._expedition
        self._terrain.load()
        stop_at = clock() + _INQUIRY_SECONDS
        while clock() < stop_at and (errand := expedition.next_errand(hunting=True)):
            expedition.take_in(errand.advance(_INQUIRY_SECONDS / 20, stop_at))

    def _index_sum(self, roots: Roots) -> int | None:
        network = self._terrain.problem
        if not isinstance(network, Network) or not network.sigma.bounded:
            return None
        work = index_work(network, len(roots.lower))
        if not self._affords(_INDEX_SECONDS + _INDEX_SECONDS_AN_OPERATION * work):
            return None
        return index_sum(network, roots.lower[:, self._terrain.lifted.form.unknowns :])


class FiberHunt:
    """Errands without a search: `count` fibers to their ends, or else the mix until it is dry."""

    finish = True

    def __init__(
        self,
        problem: Problem,
        lifted: Lifted,
        *,
        step: Step = "adaptive",
        count: int | None = None,
        seed: int = 0,
    ) -> None:
        self._expedition = Expedition(terrain_of(problem, lifted, step), seed, count or 0)
        self._hunts = count is None

    @property
    def shared(self) -> Terrain:
        return self._expedition.terrain

    def share(self, progress: Progress) -> float:
        return 1.0

    def start(self) -> Errand | None:
        return self._expedition.next_errand(hunting=self._hunts and not self._expedition.dry)

    def take_in(self, leg: Leg) -> None:
        self._expedition.take_in(leg)

    def verdict(self, findings: Findings, pending: np.ndarray) -> Verdict:
        expedition = self._expedition
        comparison = _comparison(expedition, findings, pending)
        mixed = self._hunts and expedition.terrain.rates is None
        note = (
            f"Fibers{' and Newton starts' * mixed} gave {counted(comparison.only_fibers, 'root')} "
            f"in {counted(expedition.steps, 'step')}"
        )
        if self._hunts and expedition.dry:
            note += ", and then no new ones"
        return _verdict("alone", expedition, comparison, None, note)


def _comparison(
    expedition: Expedition | None, findings: Findings, pending: np.ndarray
) -> Comparison:
    if expedition is not None:
        roots, directions = expedition.found()
        if len(directions):
            return compare(expedition.terrain.lifted, findings, pending, roots, directions)
    return Comparison(findings, np.full(len(findings.roots.lower), NOT_EXAMINED))


def _agreement(comparison: Comparison, searched: int) -> str:
    if not comparison.both + comparison.only_fibers:
        return "Fibers found no root that the search could be checked against"
    if not searched:
        found = counted(comparison.only_fibers, "root")
        return f"Fibers found {found}, and none in space that the search discarded"
    note = f"Fibers found {comparison.both:,} of the search's {counted(searched, 'root')}"
    if comparison.only_fibers:
        note += f", {comparison.only_fibers:,} more where it has not decided"
    return f"{note}, and none in space that it discarded"


def _verdict(
    mode: str, expedition: Expedition | None, comparison: Comparison, index: int | None, note: str
) -> Verdict:
    found = comparison.both + comparison.only_fibers
    if expedition is not None and expedition.full:
        note += "; they stopped at the limit on a result's size"
    report = CrossCheckReport(
        mode=mode,
        fibers=0 if expedition is None else expedition.fibers,
        steps=0 if expedition is None else expedition.steps,
        found=found,
        only_fibers=comparison.only_fibers,
        only_search=len(comparison.findings.roots.lower) - found,
        index_sum=index,
        note=f"{note}.",
    )
    return Verdict(comparison.findings, comparison.unstable_directions, report)
