"""The summary of a result: the equation, tables of its boxes, and one plain sentence."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rootfence.report.numbers import counted, distance_above, duration, measure, outward
from rootfence.report.sentences import ADVICE, conclusion, has_dynamics
from rootfence.report.text import MOST_ROWS, Report, Table
from rootfence.results.boxes import Root, RootList, joined_boxes
from rootfence.results.result import Result
from rootfence.search.findings import Reason

_MOST_BOUND_COLUMNS = 3
_MOST_POINT_COLUMNS = 8
_MOST_PIECES = 6


def summary(result: Result) -> Report:
    blocks: list[str | Table] = [result.problem.equation]
    if result.roots:
        blocks.append(root_table(result, _orbit_by_orbit(result.roots)))
    if result.pieces:
        free = [
            ", ".join(result.variables[index] for index in piece.free)
            for piece in result.pieces[:_MOST_PIECES]
        ]
        blocks.append(box_table("piece", result.pieces, result.variables, {"free": free}))
    if result.undecided:
        reasons = [region.reason for region in result.undecided[:MOST_ROWS]]
        blocks.append(box_table("undecided", result.undecided, result.variables, {"why": reasons}))
        for reason in map(Reason, np.unique(result.undecided.reason)):
            blocks.append(f"{reason.name.capitalize()}: {ADVICE[reason]}")
    if result.settings.strategy == "hiba":
        blocks.append(Table(["", "hiba"], list(paper_rows(result).items())))
    if result.cross_check is not None and result.cross_check.note:
        blocks.append(result.cross_check.note)
    return Report([*blocks, _effort(result), conclusion(result)])


def _effort(result: Result) -> str:
    stats = result.stats
    where = f" on {counted(stats.actors, 'Ray actor')}" if stats.actors else ""
    if stats.startup_seconds:
        where += f"; Ray took {duration(stats.startup_seconds)} of it to start"
    if result.cross_check is not None and result.cross_check.mode == "alone":
        return f"That took {duration(stats.seconds)}{where}."
    return f"Searched {counted(stats.boxes, 'box', 'boxes')} in {duration(stats.seconds)}{where}."


def paper_rows(result: Result) -> dict[str, str]:
    """The rows of the tables of Kubica, Hoser and Wilinski."""
    stats, possible = result.stats, result.undecided
    verified = joined_boxes(result.roots, result.pieces)
    counts = {
        "function evaluations": stats.function_evaluations,
        "gradient evaluations": stats.gradient_evaluations,
        "Hessian evaluations": stats.hessian_evaluations,
        "bisections": stats.bisections,
        "preconditionings": stats.preconditionings,
        "Sobol boxes excluded": stats.sobol_excluded,
        "Sobol boxes resulting": stats.sobol_resulting,
        "possible boxes": len(possible),
        "verified boxes": len(verified),
    }
    return {name: f"{count:,}" for name, count in counts.items()} | {
        "measure of possible": measure(possible.lower, possible.upper),
        "measure of verified": measure(verified.lower, verified.upper),
        "time": duration(stats.seconds),
    }


def _more_columns(variables: Sequence[str], shown: int) -> list[str]:
    return [f"+{len(variables) - shown:,} more"] if len(variables) > shown else []


def _bounds(box: Any, digits: int | None = None) -> list[str]:
    digits = digits or {1: 15, 2: 12}.get(len(box.lower), 7)
    shown = zip(box.lower[:_MOST_BOUND_COLUMNS], box.upper, strict=False)
    return [outward(lower, upper, digits) for lower, upper in shown]


def box_table(
    title: str,
    boxes: Sequence[Any],
    variables: Sequence[str],
    columns: dict[str, list[str]],
    digits: int | None = None,
) -> Table:
    """Numbered boxes with their bounds, for as many rows as `columns` has."""
    more = _more_columns(variables, _MOST_BOUND_COLUMNS)
    rows = [
        [
            str(number + 1),
            *cells,
            *_bounds(boxes[number], digits),
            *["..."] * len(more),
        ]
        for number, cells in enumerate(zip(*columns.values(), strict=True))
    ]
    header = [title, *columns, *variables[:_MOST_BOUND_COLUMNS], *more]
    return Table(header, rows, len(boxes) - len(rows))


def _stability(root: Root) -> str:
    return f"unstable ({root.unstable_directions})" if root.unstable_directions else root.stability


def _rounded_point(root: Root) -> list[str]:
    """Short decimals, and how far the root can be from them."""
    shown = np.s_[:_MOST_POINT_COLUMNS]
    printed = [f"{value:.5g}" for value in root.point[shown]]
    return [distance_above(printed, root.lower[shown], root.upper[shown]), *printed]


def _orbit_by_orbit(roots: RootList) -> np.ndarray:
    return np.arange(len(roots)) if roots.orbit is None else np.argsort(roots.orbit, kind="stable")


def root_table(result: Result, order: np.ndarray) -> Table:
    """These rows of the roots: as bounds if they fit a line, and else as rounded points."""
    roots, variables = result.roots, result.variables
    as_bounds = len(variables) <= _MOST_BOUND_COLUMNS
    more = _more_columns(variables, _MOST_POINT_COLUMNS)
    rows = []
    for row in order[:MOST_ROWS].tolist():
        root = roots[row]
        cells = [str(row + 1)]
        cells += [] if root.orbit is None else [str(root.orbit), str(root.period or "unknown")]
        cells += [_stability(root)] * has_dynamics(result)
        cells += _bounds(root) if as_bounds else _rounded_point(root)
        rows.append(cells + ["..."] * len(more))
    header = ["root"] + ([] if roots.orbit is None else ["orbit", "period"])
    header += ["stability"] * has_dynamics(result) + ["within"] * (not as_bounds)
    return Table([*header, *variables[:_MOST_POINT_COLUMNS], *more], rows, len(order) - len(rows))
