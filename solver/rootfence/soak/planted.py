"""What the generators of problems share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from rootfence.system.problem import Problem

Item = TypeVar("Item")


class Planted(NamedTuple):
    problem: Problem
    points: np.ndarray  # a row for each root
    exact: bool  # if not, rounding the weights has moved the roots a little


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def scales(rng: np.random.Generator, count: int) -> np.ndarray:
    """All 1 half of the time, else from 1e-8 to 1e8."""
    return 10 ** rng.uniform(-8, 8, count) if rng.random() < 0.5 else np.ones(count)


def scattered(rng: np.random.Generator, count: int, size: int) -> np.ndarray:
    """Points of order 1. Sometimes two are so close that the roots are nearly singular."""
    points = rng.normal(size=(count, size))
    if count > 1 and rng.random() < 0.4:
        points[1] = points[0] + 10 ** rng.uniform(-15, -1) * points[1]
    return points
