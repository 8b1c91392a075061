"""Where fibers and Newton's method start."""

import math
from enum import IntEnum
from typing import cast

import numpy as np

from rootfence.fibers.descent import descend
from rootfence.fibers.field import values_at
from rootfence.fibers.terrain import Terrain
from rootfence.fibers.theorem import last_alpha
from rootfence.fibers.walker import Walk, start_walk
from rootfence.networks.model import Model

_FAR = 1e12
_ESCAPE = 1e4
_DRAWS = 50
_TRAJECTORIES = 16
_TRAJECTORY_STEPS = 150
_RELAXATION = 0.25


class Source(IntEnum):
    WHOLE_FIBER = 0  # the paper's: from the origin or from a random point
    NEWTON_FROM_TRAJECTORY = 1
    FIBER_FROM_SLOW_POINT = 2  # the best opener in chaotic networks
    NEWTON_FROM_RANDOM = 3
    FIBER_FROM_ROOT = 4  # every direction's fiber passes through every root
    NEWTON_BETWEEN_ROOTS = 5  # saddles lie there


FIBER_SOURCES = (Source.WHOLE_FIBER, Source.FIBER_FROM_SLOW_POINT, Source.FIBER_FROM_ROOT)
NEED_DYNAMICS = (Source.NEWTON_FROM_TRAJECTORY, Source.FIBER_FROM_SLOW_POINT)
NEED_ROOTS = (Source.FIBER_FROM_ROOT, Source.NEWTON_BETWEEN_ROOTS)


class Starts:
    """`roots` are points of the walk that are known to be roots."""

    def __init__(self, terrain: Terrain, seed: tuple[int, ...], roots: np.ndarray) -> None:
        self._terrain, self._roots = terrain, roots
        self._random = np.random.default_rng(seed)
        self._bounds = terrain.form.bounds[: terrain.form.unknowns].T

    def points(self, source: Source, count: int) -> np.ndarray:
        """For Newton's method."""
        if source == Source.NEWTON_BETWEEN_ROOTS:
            share = self._random.random((count, 1))
            return share * self._known(count) + (1 - share) * self._known(count)
        if source == Source.NEWTON_FROM_TRAJECTORY:
            return self._slow_points(count, int(self._random.integers(1, _TRAJECTORY_STEPS)))[0]
        return self._anywhere(count)

    def walks(self, source: Source, most_steps: int, *, from_origin: bool) -> list[Walk]:
        """The halves of a fiber that need walking; none if f is undefined at every start drawn."""
        terrain, size = self._terrain, self._terrain.form.unknowns
        mirrored = source == Source.WHOLE_FIBER and from_origin and terrain.lifted.odd
        for _ in range(_DRAWS):
            point = np.zeros(size) if mirrored else self._fiber_start(source)
            direction = values_at(terrain.kit.field, terrain.form.equations, point[None])[0]
            if (alpha := math.hypot(*direction)) < math.inf:
                break
        else:
            return []
        if alpha == 0 or mirrored or source == Source.FIBER_FROM_ROOT:
            direction, alpha = self._random.normal(size=size), 0.0
        direction /= math.hypot(*direction)
        radius = np.abs(self._bounds, where=np.abs(self._bounds) < _FAR, out=np.zeros((2, size)))
        last_norm = _ESCAPE * (1 + radius.max() + math.hypot(*point, alpha))
        last = math.inf if terrain.rates is None else last_alpha(*terrain.rates, direction)
        return [
            start_walk(
                np.append(point, alpha),
                direction,
                sense,
                last_alpha=last,
                last_norm=last_norm,
                most_steps=most_steps,
            )
            for sense in ([1.0] if mirrored else [-1.0, 1.0])
        ]

    def _fiber_start(self, source: Source) -> np.ndarray:
        if source == Source.FIBER_FROM_ROOT:
            return self._known(1)[0]
        if source == Source.FIBER_FROM_SLOW_POINT:
            points, speeds = self._slow_points(_TRAJECTORIES, _TRAJECTORY_STEPS)
            kit = self._terrain.kit
            return descend(kit.field, kit.scratch, points[speeds.argmin()].copy())
        return self._anywhere(1)[0]

    def _known(self, count: int) -> np.ndarray:
        signs = self._random.choice([1.0, -1.0 if self._terrain.lifted.odd else 1.0], (count, 1))
        return signs * self._random.choice(self._roots, count)

    def _anywhere(self, count: int) -> np.ndarray:
        """Random states of a model. Else points of the domain: half of them even over it, and half
        at every scale around its point nearest 0, since a domain is often far too wide."""
        if self._terrain.has_dynamics:
            return self._terrain.points_of(self._states(count))
        lower, upper = self._bounds
        centre = np.clip(0.0, lower, upper)
        radius = 10 ** self._random.uniform(-1, 3, (count, 1)) * (1 + np.abs(centre))
        even = (self._random.random((count, 1)) < 0.5) & (lower > -_FAR) & (upper < _FAR)
        low = np.where(even, lower, np.maximum(lower, centre - radius))
        high = np.where(even, upper, np.minimum(upper, centre + radius))
        return low + (high - low) * self._random.random(low.shape)

    def _states(self, count: int) -> np.ndarray:
        size = len(cast(Model, self._terrain.model).state_variables)
        scale = 2 ** self._random.uniform(-2, 2, (count, 1))
        return scale * self._random.uniform(-1, 1, (count, size))

    def _slow_points(self, count: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The slowest point on each of some trajectories of dx/dt = F(x) - x, and its speed."""
        model, states = cast(Model, self._terrain.model), self._states(count)
        slowest, speeds = states.copy(), np.full(count, np.inf)
        for _ in range(steps):
            velocity = model.update(states) - states
            speed = np.linalg.norm(velocity, axis=1)
            slower = speed < speeds
            slowest[slower], speeds[slower] = states[slower], speed[slower]
            states += _RELAXATION * velocity
        return self._terrain.points_of(slowest), speeds
