"""The two errands: look for candidates, and prove those that are new.

Each lasts one leg. What it leaves unfinished goes back to its owner, who drops duplicates between
the two, since a proof costs far more than a step.
"""

import copy
from typing import NamedTuple

import numpy as np

from rootfence.compiled.machine import clock
from rootfence.fibers.newton import converge_rows
from rootfence.fibers.starts import FIBER_SOURCES, Source, Starts
from rootfence.fibers.terrain import Terrain
from rootfence.fibers.walker import Ending, Log, Walk, empty_log, walk_on
from rootfence.search.errands import Leg
from rootfence.search.findings import Roots, no_findings, rows, stacked

NOT_EXAMINED = -2
"""In place of a count of unstable directions."""

_CANDIDATES_A_TRIP = 256
_NEWTON_STARTS = 32
_NEWTON_PATIENCE = {
    Source.NEWTON_FROM_RANDOM: 30,
    Source.NEWTON_FROM_TRAJECTORY: 20,
    Source.NEWTON_BETWEEN_ROOTS: 10,
}
_FIRST_PROOFS_WORK = 200_000  # points times unknowns cubed


def no_roots(terrain: Terrain) -> Roots:
    return no_findings(terrain.lifted.form.unknowns, len(terrain.lifted.form.outputs)).roots


class Haul(NamedTuple):
    source: Source
    candidates: np.ndarray
    walks: list[Walk]
    """What is left of the fiber in hand."""
    alone: bool
    fibers: int
    steps: int
    factorisations: int


class Trip(NamedTuple):
    """Candidates from one source. It finishes `walks` before it starts anything."""

    terrain: Terrain
    source: Source
    seed: tuple[int, int]
    roots: np.ndarray
    """Some that are known, as points of the walk."""
    walks: list[Walk]
    most_steps: int
    alone: bool
    """One fiber and no more."""

    def advance(self, seconds: float, stop_at: float) -> Leg:
        kit, size = self.terrain.kit, self.terrain.form.unknowns
        until = clock() + min(seconds, (stop_at - clock()) / 3)  # leave time for the proofs
        starts, log = (
            Starts(self.terrain, self.seed, self.roots),
            empty_log(size, _CANDIDATES_A_TRIP, 0),
        )
        kit.scratch.factorisations[0], kit.scratch.deadline[0] = 0, stop_at
        with np.errstate(all="ignore"):  # trajectories run away, and starts fall on poles
            if self.source in FIBER_SOURCES:
                walks, fibers, steps = self._walk(starts, log, until)
            else:
                walks, fibers, steps = [], 0, 0
                self._converge(starts, log, until)
            candidates = log.candidates[: log.used[0], :size]
            candidates = candidates[self.terrain.plausible(candidates)]
        work = int(kit.scratch.factorisations[0])
        haul = Haul(self.source, candidates, walks, self.alone, fibers, steps, work)
        return Leg(no_roots(self.terrain), None, haul)

    def _walk(self, starts: Starts, log: Log, until: float) -> tuple[list[Walk], int, int]:
        kit, walks, fibers, steps = self.terrain.kit, copy.deepcopy(self.walks), 0, 0
        while True:
            if not walks:
                # In an odd problem every other fiber is the one through the origin.
                from_origin = (self.seed[1] + fibers) % 2 == 0
                walks = starts.walks(self.source, self.most_steps, from_origin=from_origin)
            if walks:
                steps -= walks[0].gauges["steps"][0]
                ending = walk_on(kit.field, kit.theorem, kit.scratch, walks[0], log, until)
                steps += walks[0].gauges["steps"][0]
                if ending != Ending.PAUSED:
                    walks = [] if ending == Ending.CLOSED else walks[1:]
            fibers += not walks
            if clock() >= until or log.used[0] == len(log.candidates) or (self.alone and fibers):
                return walks, fibers, int(steps)

    def _converge(self, starts: Starts, log: Log, until: float) -> None:
        kit, size = self.terrain.kit, self.terrain.form.unknowns
        while len(points := log.candidates[log.used[0] :][:_NEWTON_STARTS]):
            points[:, :size] = starts.points(self.source, len(points))
            converged = np.zeros(len(points), bool)
            patience = _NEWTON_PATIENCE[self.source]
            converge_rows(kit.field, kit.scratch, points, converged, patience, until)
            points[: converged.sum()] = points[converged]
            log.used[0] += converged.sum()
            if clock() >= until:
                return


class Proved(NamedTuple):
    source: Source
    points: np.ndarray
    """The candidates that were proved."""
    unstable_directions: np.ndarray
    """Of the leg's roots."""
    untried: np.ndarray


class Proofs(NamedTuple):
    """Proves candidates, and their stability too: that way thousands fit within the time limit."""

    terrain: Terrain
    source: Source
    candidates: np.ndarray

    def advance(self, seconds: float, stop_at: float) -> Leg:
        terrain, kit = self.terrain, self.terrain.kit
        started, tried = clock(), 0
        count = 1 + min(_FIRST_PROOFS_WORK // terrain.lifted.form.unknowns**3, 32)
        found, directions, proved = [], [], []
        while count > 0 and len(batch := self.candidates[tried : tried + count]):
            roots, rows_proved = kit.prover.prove(kit.unknowns_of(batch), stop_at)
            roots = _with_mirror_images(roots) if terrain.lifted.odd else roots
            found.append(roots)
            directions.append(_stability(terrain, roots, stop_at))
            proved.append(batch[rows_proved])
            if clock() >= stop_at:  # the batch was cut short, so it is tried again
                break
            tried += len(batch)
            count = int(tried * (seconds / (clock() - started) - 1))
        untried = self.candidates[tried:]
        note = Proved(self.source, np.concatenate(proved), np.concatenate(directions), untried)
        return Leg(stacked(found), None, note)


def _with_mirror_images(roots: Roots) -> Roots:
    images = Roots(0.0 - roots.upper, 0.0 - roots.lower, -roots.unique_upper, -roots.unique_lower)
    off_origin = ((roots.unique_lower > 0) | (roots.unique_upper < 0)).any(axis=1)
    return stacked([roots, rows(images, np.flatnonzero(off_origin))])


def _stability(terrain: Terrain, roots: Roots, stop_at: float) -> np.ndarray:
    if terrain.model is None or not len(roots.lower):
        return np.full(len(roots.lower), NOT_EXAMINED)
    from rootfence.networks.stability import unstable_directions

    directions = unstable_directions(terrain.model, terrain.lifted, roots, stop_at)
    return np.where((directions < 0) & (clock() >= stop_at), NOT_EXAMINED, directions)
