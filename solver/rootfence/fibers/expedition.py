"""The scheduler's side of the errands: what to do next, and what has been found."""

from collections import defaultdict, deque

import numpy as np

from rootfence.fibers.duplicates import Sightings
from rootfence.fibers.mix import Mix
from rootfence.fibers.starts import NEED_DYNAMICS, NEED_ROOTS, Source
from rootfence.fibers.terrain import Terrain
from rootfence.fibers.trips import Haul, Proofs, Proved, Trip, no_roots
from rootfence.fibers.walker import Walk
from rootfence.search.errands import Errand, Leg
from rootfence.search.findings import Roots, stacked

UNLIMITED = 2**62
MOST_COORDINATES = 2_000_000
"""Of all the roots together. It bounds memory, and the size of the result."""

_MOST_STEPS = {
    Source.WHOLE_FIBER: 5000,
    Source.FIBER_FROM_SLOW_POINT: 200,
    Source.FIBER_FROM_ROOT: 300,
}
_ROOTS_A_TRIP = 128


class Expedition:
    """It walks `owed` fibers of at most `owed_steps` each way, and hunts with the mix if asked."""

    def __init__(
        self,
        terrain: Terrain,
        seed: int,
        owed: int = 0,
        owed_steps: int = UNLIMITED,
        known: Roots | None = None,
    ) -> None:
        self.terrain, self.mix = terrain, Mix()
        self.fibers = self.steps = self.proved = 0
        self._seed, self._owed, self._owed_steps = seed, owed, owed_steps
        self._owed_started = self._trips = 0
        self._random = np.random.default_rng(seed)
        self._sightings = Sightings(terrain.form.unknowns, terrain.lifted.odd)
        self._unproved: deque[Proofs] = deque()
        self._owed_walks: list[list[Walk]] = []
        self._parked: defaultdict[Source, list[list[Walk]]] = defaultdict(list)
        self._points: list[np.ndarray] = []
        self._roots, self._directions = [no_roots(terrain)], [np.empty(0, np.int64)]
        if known is not None and terrain.form is terrain.lifted.form:
            points = known.lower[:, : terrain.form.unknowns]
            self._points += list(points[self._sightings.add(points)])
            self.proved = len(points)

    @property
    def full(self) -> bool:
        return self.proved * self._roots[0].lower.shape[1] >= MOST_COORDINATES

    @property
    def dry(self) -> bool:
        return self.mix.dry and not self._unproved

    def found(self) -> tuple[Roots, np.ndarray]:
        """The proved roots, perhaps with repeats, and their unstable directions."""
        return stacked(self._roots), np.concatenate(self._directions)

    def next_errand(self, *, hunting: bool) -> Errand | None:
        if self.full:
            return None
        if self._unproved:
            return self._unproved.popleft()
        self._trips += 1
        owing = bool(self._owed_walks) or self._owed_started < self._owed
        if owing and not (hunting and self._trips % 2):
            return self._owed_trip()
        return self._hunting_trip() if hunting else None

    def _owed_trip(self) -> Trip:
        walks = self._owed_walks.pop() if self._owed_walks else []
        seed = (self._seed, self._owed_started)
        self._owed_started += not walks
        return Trip(
            self.terrain, Source.WHOLE_FIBER, seed, np.empty(0), walks, self._owed_steps, True
        )

    def _hunting_trip(self) -> Trip:
        if self.terrain.rates is not None:  # Theorem 1's steps are for the paper's method alone
            source, most_steps = Source.WHOLE_FIBER, UNLIMITED
        else:
            barred = NEED_DYNAMICS * (not self.terrain.has_dynamics) + NEED_ROOTS * (
                not self._points
            )
            source = self.mix.choose([source for source in Source if source not in barred])
            most_steps = _MOST_STEPS.get(source, 0)
        walks = self._parked[source].pop() if self._parked[source] else []
        count = _ROOTS_A_TRIP if source in NEED_ROOTS else 0
        roots = np.array([self._points[i] for i in self._random.choice(len(self._points), count)])
        seed = (self._seed, self._owed + self._trips - 1)
        return Trip(self.terrain, source, seed, roots, walks, most_steps, False)

    def take_in(self, leg: Leg) -> None:
        if isinstance(leg.note, Haul):
            self._take_haul(leg.note)
        else:
            self._take_proofs(leg.roots, leg.note)

    def _take_haul(self, haul: Haul) -> None:
        self.fibers += haul.fibers
        self.steps += haul.steps
        self.mix.note_trip(haul.source, len(haul.candidates), haul.factorisations)
        if haul.walks:
            (self._owed_walks if haul.alone else self._parked[haul.source]).append(haul.walks)
        self._queue(haul.source, haul.candidates[self._sightings.add(haul.candidates)])

    def _take_proofs(self, roots: Roots, proved: Proved) -> None:
        self.proved += len(roots.lower)
        self._roots.append(roots)
        self._directions.append(proved.unstable_directions)
        self._points += list(proved.points)
        self.mix.note_roots(proved.source, len(proved.points))
        self._queue(proved.source, proved.untried)

    def _queue(self, source: Source, candidates: np.ndarray) -> None:
        if len(candidates):
            self._unproved.append(Proofs(self.terrain, source, candidates))
