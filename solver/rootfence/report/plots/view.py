"""Choose the two or three coordinates in which states are shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.networks import checks
from rootfence.networks.network import Network

_LARGEST_DECOMPOSED = 600
_FARTHEST = 1e100  # beyond this, a bound is drawn as if it were infinite
Choice = Sequence[str | int] | None


@dataclass(frozen=True)
class View:
    """A state x is shown at `(x - origin) @ axes`. With one name, the second coordinate is 0."""

    names: tuple[str, ...]
    axes: np.ndarray
    origin: Any = 0.0
    reduced: Network | None = None
    """For a network of low rank: its factored form, whose latent variables are shown."""
    whole: bool = False
    """The coordinates are the states' own, all of them and in order."""

    def points(self, states: np.ndarray) -> np.ndarray:
        return (states - self.origin) @ self.axes

    def boxes(self, boxes: Any, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes round the images of these, cut to the window."""
        lower, upper = (np.clip(ends, -_FARTHEST, _FARTHEST) for ends in (boxes.lower, boxes.upper))
        rising, falling = np.maximum(self.axes, 0), np.minimum(self.axes, 0)
        lower, upper = lower - self.origin, upper - self.origin
        least, greatest = lower @ rising + upper @ falling, upper @ rising + lower @ falling
        if len(self.names) == 1:
            least[:, 1], greatest[:, 1] = -np.inf, np.inf
        return np.clip(least, *window), np.clip(greatest, *window)


def landmarks(*lists: Any) -> np.ndarray:
    """States that a picture of these lists of boxes should show: their corners, or if those are
    infinite the finite points nearest to zero."""
    parts = []
    for boxes in lists:
        nearest = np.clip(np.clip(0.0, boxes.lower, boxes.upper), -_FARTHEST, _FARTHEST)
        parts += [
            np.where(abs(end) < _FARTHEST, end, nearest) for end in (boxes.lower, boxes.upper)
        ]
    return np.concatenate(parts)


def window_round(points: np.ndarray) -> np.ndarray:
    """The lower and upper limits of a picture of these points, which are in its coordinates."""
    if not len(points):
        points = np.zeros((1, points.shape[1]))
    least, greatest = points.min(axis=0), points.max(axis=0)
    span, size = greatest - least, abs(points).max(axis=0)
    fallback = np.maximum(
        span.max() / 2 if span.max() > 1e-9 * (1 + size.max()) else 1.0, size / 10
    )
    margin = np.where(span > 1e-9 * (1 + size), 0.12 * span, fallback)
    return np.array([least - margin, greatest + margin])


def columns_of(chosen: Sequence[str | int], names: Sequence[str]) -> list[int]:
    columns = []
    for item in [chosen] if isinstance(chosen, str | Integral) else chosen:
        if isinstance(item, Integral) and 0 <= int(item) < len(names):
            columns.append(int(item))
        elif isinstance(item, str) and item in names:
            columns.append(names.index(item))
        else:
            known = ", ".join(names[:4]) + ", ..." * (len(names) > 4)
            raise InputError(f"there is no variable {item!r:.40}; the variables are {known}")
    return columns


def choose_view(
    problem: Any, names: Sequence[str], states: np.ndarray, chosen: Choice, dimensions: int | None
) -> View:
    """The chosen variables; else all, if they are few; else a network's latent variables, if they
    are few; else the principal components of the states."""
    if dimensions not in (None, 1, 2, 3):
        raise InputError(f"a picture has 2 or 3 dimensions, not {dimensions!r:.20}")
    if chosen is not None or len(names) <= (dimensions or 3):
        columns = list(range(len(names))) if chosen is None else columns_of(chosen, names)
        if not 1 <= len(columns) <= 3 or len(set(columns)) < len(columns):
            raise InputError("choose one to three different variables to draw")
        axes = np.zeros((len(names), max(len(columns), 2)))
        axes[columns, range(len(columns))] = 1.0
        whole = columns == list(range(len(names)))
        return View(tuple(names[column] for column in columns), axes, whole=whole)
    reduced = _factored(problem)
    if reduced is not None and reduced.U is not None and reduced.U.shape[1] <= (dimensions or 2):
        return _latent_view(reduced)
    return _principal_view(states, dimensions or 2)


def _factored(problem: Any) -> Network | None:
    """The network in the form U V', if its latent variables have dynamics of their own."""
    if not isinstance(problem, Network) or problem.d is not None:
        return None
    if np.ptp(problem.leak) or np.ptp(problem.tau):
        return None
    if problem.W is None:
        return problem
    if problem.size > _LARGEST_DECOMPOSED:
        return None
    left, values, right = np.linalg.svd(problem.W)
    kept = values > 1e-6 * values[0]
    factors = {"U": left[:, kept] * values[kept], "V": right[kept].T}
    return Network.from_record(problem.record() | factors | {"W": None}) if kept.any() else None


def _latent_view(network: Network) -> View:
    """m = V' x in rate form; in current form, the m for which u = U m + b."""
    assert network.U is not None and network.V is not None
    rank, current = network.U.shape[1], network.form == "current"
    axes = np.linalg.pinv(network.U).T if current else network.V
    names = tuple(f"latent m{number + 1}" for number in range(rank))
    origin = network.offset().mid if current else 0.0
    return View(names, np.pad(axes, ((0, 0), (0, rank == 1))), origin, reduced=network)


def _principal_view(states: np.ndarray, dimensions: int) -> View:
    sample = states[:: 1 + len(states) // 4000]
    origin = sample.mean(axis=0) if len(sample) else np.zeros(states.shape[1])
    _, values, directions = np.linalg.svd(
        np.pad(sample - origin, ((0, dimensions), (0, 0))), full_matrices=False
    )
    axes = directions[:dimensions].T
    axes = axes * np.sign(axes[abs(axes).argmax(axis=0), range(dimensions)])
    shares = (values / (values[0] or 1.0)) ** 2
    shares /= shares.sum() or 1.0
    names = tuple(f"PC {i + 1} ({shares[i]:.0%} of variance)" for i in range(dimensions))
    return View(names, np.pad(axes, ((0, 0), (0, dimensions == 1))), origin)


def checked_trajectories(given: Any, problem: Any, width: int) -> list[np.ndarray]:
    """One array (time, variable), or several in a list or along a first axis."""
    if given is None:
        return []
    if isinstance(given, list | tuple) and all(map(_has_rows, given)):
        return [path for part in given for path in checked_trajectories(part, problem, width)]
    paths = checks.numbers("the trajectories", given)
    paths = paths[:, None] if paths.ndim == 1 and width == 1 else paths
    widths = (width, len(getattr(problem, "state_variables", ())) or width)
    if paths.ndim not in (2, 3) or paths.shape[-1] not in widths:
        raise InputError(
            f"a trajectory needs a row for each time and a column for each of the {width} "
            f"variables, but has shape {paths.shape}"
        )
    return [path[:, :width] for path in (paths if paths.ndim == 3 else [paths]) if len(path)]


def _has_rows(part: Any) -> bool:
    if isinstance(part, list | tuple):
        return any(hasattr(row, "__len__") for row in part[:1])
    return getattr(part, "ndim", 0) >= 2
