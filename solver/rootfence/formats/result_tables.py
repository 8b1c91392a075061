"""The roots of a result as a table: .csv for spreadsheets and .npz for numpy."""

import csv
import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson

from rootfence.formats.output import TABLE_SUFFIXES, atomic_file, check_suffix
from rootfence.results.boxes import stability_of
from rootfence.results.result import Result
from rootfence.results.slow import SlowPoints
from rootfence.results.sweep import Sweep

_FORMULA_STARTS = tuple("=+-@\t\r\n")


def _as_text(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{name}" if name.lstrip(" ").startswith(_FORMULA_STARTS) else name


def root_columns(answer: Result | Sweep) -> dict[str, np.ndarray]:
    """Arrays with a row for each root."""
    if isinstance(answer, Sweep):
        parts = [root_columns(result) for result in answer.results]
        counts = [len(result.roots) for result in answer.results]
        filled = [part for part, count in zip(parts, counts, strict=True) if count] or parts[:1]
        return {
            "run": np.repeat(np.arange(len(counts)), counts),
            answer.parameter: np.repeat(answer.values, counts, axis=0),
        } | {name: np.concatenate([part[name] for part in filled]) for name in filled[0]}
    roots = answer.roots
    columns = {
        "points": roots.points,
        "lower": roots.lower,
        "upper": roots.upper,
        "stability": np.array(list(map(stability_of, roots.unstable_directions.tolist())), "U8"),
        "unstable_directions": roots.unstable_directions,
    }
    if roots.period is not None and roots.orbit is not None:
        columns |= {"period": roots.period, "orbit": roots.orbit}
    return columns


def slow_columns(slow: SlowPoints) -> dict[str, np.ndarray]:
    """Arrays with a row for each box."""
    marks = np.array([region.fixed_point for region in slow.regions], "U7")
    return {
        "region": slow.labels,
        "fixed_point": marks[slow.labels],
        "cover": np.repeat(["inner", "boundary"], [len(slow.inner), len(slow.boundary)]),
        "lower": np.vstack([slow.inner.lower, slow.boundary.lower]),
        "upper": np.vstack([slow.inner.upper, slow.boundary.upper]),
    }


def save_table(
    path: str | PathLike[str], columns: dict[str, Any], variables: tuple[str, ...], **more: Any
) -> None:
    """`more` are arrays that only an .npz file has room for."""
    suffix = check_suffix(Path(path), TABLE_SUFFIXES)
    with atomic_file(Path(path)) as file:
        if suffix == ".csv":
            _write_csv(file, columns, variables)
        else:
            np.savez(file, variables=np.array(variables), **columns, **more)


def _write_csv(file: BinaryIO, columns: dict[str, np.ndarray], variables: tuple[str, ...]) -> None:
    """Floats are exact. A count that is not known is an empty cell."""
    header = io.StringIO()
    names = (name for item in columns.items() for name in _names(*item, variables))
    csv.writer(header, lineterminator="\r\n").writerow(map(_as_text, names))
    file.write(header.getvalue().encode())
    rows = zip(*map(_cells, columns.values()), strict=True)
    file.writelines(b",".join(row) + b"\r\n" for row in rows)


def _names(name: str, column: np.ndarray, variables: tuple[str, ...]) -> Iterable[str]:
    if column.ndim == 1:
        return [name]
    if name == "points":
        return variables
    if name == "input":
        return [f"input{index}" for index in range(1, column.shape[1] + 1)]
    return [f"{variable}_{name}" for variable in variables]


def _cells(column: np.ndarray) -> Iterable[bytes]:
    if column.dtype.kind == "U":
        return (word.encode() for word in column.tolist())
    if column.dtype.kind in "ib":
        return (b"" if number < 0 else b"%d" % number for number in column.tolist())
    rows = np.ascontiguousarray(column[:, None] if column.ndim == 1 else column)
    if not np.isfinite(rows).all():
        return (",".join(map(repr, row)).encode() for row in rows.tolist())
    # A JSON list without its brackets is a CSV row, and orjson prints floats far faster than repr.
    return (orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] for row in rows)
