"""Share the time among the sources of candidates, and tell when they have dried up."""

from collections.abc import Sequence

import numpy as np

from rootfence.fibers.starts import Source

_MEMORY = 0.7  # of a source's yield, from one of its trips to the next
_LEAST_WEIGHT = 0.08
# Until there is a root. Where that takes long, fibers from slow points are much the likeliest.
_OPENING = np.array([5.0 if source == Source.FIBER_FROM_SLOW_POINT else 1.0 for source in Source])
# New roots have dried up when, since the last, there have been more trips than before it, and
# either more sightings or more work than before it; and at least so many.
_DRY_TRIPS = 24
_DRY_SIGHTINGS = 1000
_DRY_FACTORISATIONS = 200_000


class Mix:
    """Each source gets trips by its recent new roots for each factorisation."""

    def __init__(self) -> None:
        self._roots, self._work, self._credit = np.zeros((3, len(Source)))
        self._effort = np.zeros(3, np.int64)  # trips, sightings and factorisations
        self._effort_at_last_root = self._effort.copy()

    def choose(self, sources: Sequence[Source]) -> Source:
        among = list(sources)
        yields = self._roots[among] / (1 + self._work[among])
        weights = _LEAST_WEIGHT + (yields / yields.max()) ** 2 if yields.any() else _OPENING[among]
        weights[self._work[among] == 0] = weights.max()
        self._credit[among] += weights / weights.sum()
        chosen = among[self._credit[among].argmax()]
        self._credit[chosen] -= 1
        return chosen

    def note_trip(self, source: Source, sightings: int, factorisations: int) -> None:
        self._roots[source] *= _MEMORY
        self._work[source] = _MEMORY * self._work[source] + factorisations + 1
        # A trip counts as work even if f was undefined at all its starts.
        self._effort += (1, sightings, max(factorisations, 500))

    def note_roots(self, source: Source, count: int) -> None:
        if count:
            self._roots[source] += count
            self._effort_at_last_root = self._effort.copy()

    @property
    def dry(self) -> bool:
        least = (_DRY_TRIPS, _DRY_SIGHTINGS, _DRY_FACTORISATIONS)
        needed = np.maximum(least, self._effort_at_last_root)
        trips, sightings, work = self._effort - self._effort_at_last_root >= needed
        return bool(trips and (sightings or work))
