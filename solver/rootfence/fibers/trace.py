"""One fiber with its whole path, to look at."""

import math
from dataclasses import dataclass

import numpy as np

from rootfence.errors import InputError
from rootfence.fibers.duplicates import Sightings
from rootfence.fibers.starts import Source, Starts
from rootfence.fibers.terrain import Step, Terrain, terrain_of
from rootfence.fibers.walker import Ending, Walk, empty_log, walk_on
from rootfence.system.problem import Problem

_STEPS_A_CALL = 256


@dataclass(frozen=True, repr=False, eq=False)
class Fiber:
    """The curve on which f(x) = alpha c, in order from one end to the other."""

    variables: tuple[str, ...]
    points: np.ndarray
    """A row for each step, in the problem's variables."""
    alpha: np.ndarray
    arclength: np.ndarray
    """In the coordinates of the walk, alpha among them."""
    roots: np.ndarray
    """The proved roots that were met, in the problem's variables."""
    root_arclength: np.ndarray
    closed: bool

    def __repr__(self) -> str:
        shape = "closed" if self.closed else "open"
        return f"Fiber({shape}, {len(self.points)} points, {len(self.roots)} proved roots)"


def trace_fiber(
    problem: Problem, *, step: Step = "adaptive", seed: int = 0, max_steps: int = 20_000
) -> Fiber:
    """Walk the fiber that `seed` chooses, for at most `max_steps` each way."""
    if step not in ("adaptive", "theorem"):
        raise InputError(f"step must be adaptive or theorem, not {step!r}")
    if seed < 0 or max_steps < 1:
        raise InputError("the seed must not be negative, and max_steps must be positive")
    terrain = terrain_of(problem, problem.lift(), step)
    starts = Starts(terrain, (seed, 0), np.empty(0))
    walks = starts.walks(Source.WHOLE_FIBER, max_steps, from_origin=True)
    if not walks:
        raise InputError("the system is undefined at every start that was tried for a fiber")
    path, candidates, closed = _both_ways(terrain, walks)

    kit, form = terrain.kit, terrain.lifted.form
    candidates = candidates[Sightings(terrain.form.unknowns, odd=False).add(candidates)]
    candidates = candidates[terrain.plausible(candidates)]
    roots, proved = kit.prover.prove(kit.unknowns_of(candidates), math.inf)
    arclength = np.append(0.0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    places = [_place(path, arclength, np.append(point, 0.0)) for point in candidates[proved]]
    order = np.argsort(places)
    return Fiber(
        problem.variables,
        kit.variables_of(path[:, :-1]),
        path[:, -1],
        arclength,
        (roots.lower / 2 + roots.upper / 2)[order, form.unknowns :],
        np.sort(places),
        closed,
    )


def _both_ways(terrain: Terrain, walks: list[Walk]) -> tuple[np.ndarray, np.ndarray, bool]:
    path, candidates, ending = _one_way(terrain, walks[0])
    if ending == Ending.CLOSED:
        path[-1] = path[0]
        return path, candidates, True
    other, more = _one_way(terrain, walks[1])[:2] if len(walks) > 1 else (-path, -candidates)
    return np.concatenate([path[:0:-1], other]), np.concatenate([candidates, more]), False


def _one_way(terrain: Terrain, walk: Walk) -> tuple[np.ndarray, np.ndarray, Ending]:
    kit, size, ending = terrain.kit, terrain.form.unknowns, Ending.PAUSED
    path, candidates = [walk.point[None].copy()], []
    while ending == Ending.PAUSED:
        log = empty_log(size, _STEPS_A_CALL, _STEPS_A_CALL)
        ending = walk_on(kit.field, kit.theorem, kit.scratch, walk, log, math.inf)
        candidates.append(log.candidates[: log.used[0]])
        path.append(log.path[: log.used[1]])
    return np.concatenate(path)[:, : size + 1], np.concatenate(candidates)[:, :size], ending


def _place(path: np.ndarray, arclength: np.ndarray, point: np.ndarray) -> float:
    """The arclength at which the path comes nearest to `point`."""
    chords, lengths = np.diff(path, axis=0, append=path[-1:]), np.diff(arclength, append=0.0)
    along = ((point - path) * chords).sum(axis=1) / np.maximum((chords**2).sum(axis=1), 1e-300)
    along = along.clip(0.0, 1.0)
    nearest = np.linalg.norm(path + along[:, None] * chords - point, axis=1).argmin()
    return float(arclength[nearest] + along[nearest] * lengths[nearest])
