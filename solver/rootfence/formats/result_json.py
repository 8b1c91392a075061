"""A search's result as the JSON document of format 1, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rootfence.fibers.report import CrossCheckReport
from rootfence.formats.result_state import read_state, write_state
from rootfence.formats.result_values import (
    Json,
    bound_rows,
    decoded,
    encoded,
    packed,
    read_bounds,
    read_plain,
    read_rows,
    require,
    unpacked_bounds,
)
from rootfence.results.boxes import (
    UNKNOWN,
    BoxList,
    PieceList,
    RegionList,
    RootList,
    stability_of,
)
from rootfence.results.result import Result
from rootfence.results.stats import Stats
from rootfence.search.findings import Reason
from rootfence.search.settings import Settings
from rootfence.system.problem import Problem

_REASONS = {reason.name.lower(): reason for reason in Reason}


def write_problem(problem: Problem) -> Json:
    return encoded(problem.record())


def read_problem(stored: Json) -> Problem:
    if stored["type"] == "system":
        from rootfence.system.system import System

        return System.from_record(stored)
    from rootfence.networks.records import model_from_record

    return model_from_record(decoded(stored))


def write_boxes(boxes: Any, **columns: list[Any]) -> list[Json]:
    columns = {"lower": bound_rows(boxes.lower), "upper": bound_rows(boxes.upper), **columns}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _or_null(numbers: np.ndarray) -> list[int | None]:
    return [None if number < 0 else number for number in numbers.tolist()]


def _write_roots(roots: RootList) -> list[Json]:
    columns = {
        "point": bound_rows(roots.points),
        "stability": list(map(stability_of, roots.unstable_directions.tolist())),
        "unstable_directions": _or_null(roots.unstable_directions),
    }
    if roots.period is not None and roots.orbit is not None:
        columns |= {"period": _or_null(roots.period), "orbit": roots.orbit.tolist()}
    return write_boxes(roots, **columns)


def write_result(result: Result) -> Json:
    """All but the problem, which the results of a sweep share."""
    pieces, regions, state = result.pieces, result.undecided, result.continuation
    return {
        "status": result.status,
        "roots": _write_roots(result.roots),
        "pieces": write_boxes(pieces, free=[np.flatnonzero(free) for free in pieces.free]),
        "undecided": write_boxes(regions, reason=[region.reason for region in regions]),
        "pending": result.pending,
        "pending_boxes": write_boxes(result.pending_boxes),
        "interrupted": result.interrupted,
        "cross_check": {} if result.cross_check is None else asdict(result.cross_check),
        "stats": asdict(result.stats),
        "settings": asdict(result.settings),
        "uniqueness": {
            "lower": packed(result.roots.unique_lower),
            "upper": packed(result.roots.unique_upper),
        },
        "state": None if state is None else write_state(state),
    }


def read_result(stored: Json, problem: Problem) -> Result:
    width, pending = len(problem.variables), stored["pending"]
    require(type(pending) is int and pending >= 0, "'pending' is not a count")
    roots, state, report = _read_roots(stored, width), stored["state"], stored["cross_check"]
    require(state is not None or not (pending and len(roots)), "the search's state is missing")
    result = Result(
        problem=problem,
        roots=roots,
        pieces=_read_pieces(stored["pieces"], width),
        undecided=_read_regions(stored["undecided"], width),
        pending=pending,
        pending_boxes=BoxList(*read_bounds(stored["pending_boxes"], width)),
        settings=_read_settings(stored["settings"]),
        stats=read_plain(Stats, stored["stats"]),
        cross_check=read_plain(CrossCheckReport, report) if report else None,
        continuation=None if state is None else read_state(state, roots, pending),
        interrupted=stored["interrupted"] is True,
    )
    require(stored["status"] == result.status, "the status does not fit the boxes")
    require(0 <= result.stats.share_done <= 1, "'share_done' is not a share")
    return result


def _read_numbers(roots: list[Json], key: str) -> np.ndarray:
    numbers = [root[key] for root in roots]
    counts = all(number is None or (type(number) is int and number >= 0) for number in numbers)
    require(counts, f"a root's '{key}' is not a count")
    return np.array([UNKNOWN if number is None else number for number in numbers], np.int64)


def _read_roots(stored: Json, width: int) -> RootList:
    roots = stored["roots"]
    lower, upper = read_bounds(roots, width)
    points = read_rows(roots, "point", width)
    require(np.isfinite(points).all(), "a root's point is not finite")
    directions = _read_numbers(roots, "unstable_directions")
    words = list(map(stability_of, directions.tolist()))
    require([root["stability"] for root in roots] == words, "a root's stability contradicts itself")
    # Their number is not checked here, so that `check` can judge a file with a root added to it.
    unique = unpacked_bounds(stored["uniqueness"], None, None)
    if len(unique[0]) != len(roots):
        unique = (np.empty((len(roots), 0)),) * 2
    periodic = bool(roots) and "orbit" in roots[0]
    orbits = [_read_numbers(roots, key) for key in ("period", "orbit")] if periodic else []
    return RootList(lower, upper, points, directions, *unique, *orbits)


def _read_pieces(pieces: list[Json], width: int) -> PieceList:
    lower, upper = read_bounds(pieces, width)
    free = np.zeros(lower.shape, bool)
    for row, piece in zip(free, pieces, strict=True):
        known = all(type(index) is int and 0 <= index < width for index in piece["free"])
        require(known, "a piece's 'free' names a variable that is not there")
        row[list(piece["free"])] = True
    return PieceList(lower, upper, free)


def _read_regions(regions: list[Json], width: int) -> RegionList:
    bounds = read_bounds(regions, width)
    require(all(region["reason"] in _REASONS for region in regions), "a reason is unknown")
    reasons = np.array([_REASONS[region["reason"]] for region in regions], np.int64)
    return RegionList(*bounds, reasons)


def _read_settings(stored: Json) -> Settings:
    settings = read_plain(Settings, stored)
    require(settings.strategy in ("auto", "hiba"), "the strategy is unknown")
    require(settings.eps is None or settings.eps > 0, "'eps' is not positive")
    return settings
