"""Split a text table into cells, and read the numbers in them."""

import csv
import re
from typing import NamedTuple

import numpy as np

from rootfence.errors import InputError

MOST_CELLS = 5_000_000
LONGEST_LINE = 1_000_000
_DELIMITERS = "\t;,| "  # the first wins a tie
_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)", re.I | re.A)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|\"?sep=.\"?$)")  # but not a spreadsheet's error
_MISSING = re.compile(r"|NA|N/A|#.*", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_label(cell: str) -> bool:
    """Words, as opposed to a number, a missing number or a mistyped one."""
    return not (is_number(cell) or _MISSING.fullmatch(cell)) and any(map(str.isalpha, cell))


def split_rows(text: str) -> list[Row]:
    """The rows that are neither blank nor comments, without empty cells at their ends."""
    if "\0" in text:
        raise InputError("not UTF-8 text; save it as CSV UTF-8")
    _check_cells(text.count("\n"))
    lines = [
        (number, line)
        for number, line in enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1)
        if line.strip() and not _COMMENT.match(line)
    ]
    if any(len(line) > LONGEST_LINE for _, line in lines):
        raise InputError(f"a line is longer than the limit of {LONGEST_LINE:,} characters")
    sample = [line for _, line in lines[-20:]]
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(sample, delimiter))
    rows, count = [], 0
    for number, line in lines:
        cells = _split(line, delimiter)
        count += len(cells)
        _check_cells(count)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(line, cells[margin:]) for line, cells in rows]


def _check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(f"the limit for text is {MOST_CELLS:,} cells; save the matrix as .npy")


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # one overlong cell
        return [line]
    return [cell.strip() for cell in cells]


def _fit(lines: list[str], delimiter: str) -> int:
    """How many more numbers than other things this delimiter separates."""
    rows = [cells for line in lines if len(cells := _split(line, delimiter)) > 1]
    if not rows and delimiter != " ":
        return -MOST_CELLS
    return sum(
        sum(1 if is_number(cell) else -1 for cell in cells if cell)
        for cells in rows
        if any(map(is_number, cells))
    )


def values(rows: list[Row]) -> np.ndarray:
    """Each cell as the nearest double, with either a decimal point or a decimal comma."""
    for line, cells in rows:
        for cell in cells:
            if not is_number(cell):
                found = f"{cell[:30]!r}, which is not a number" if cell else "an empty cell"
                raise InputError(f"line {line} has {found}")
    with_comma = [(line, cell) for line, cells in rows for cell in cells if "," in cell]
    if with_comma:
        line, cell = with_comma[0]
        if any("." in cell for _, cells in rows for cell in cells):
            raise InputError(f"line {line} has {cell!r}, but other numbers have a decimal point")
        if all(_GROUPED.fullmatch(cell) for _, cell in with_comma):
            raise InputError(
                f"the comma of {cell!r} in line {line} may mark decimals or thousands; "
                "write decimal points, and no thousands separators"
            )
    return np.array([[float(cell.replace(",", ".")) for cell in cells] for _, cells in rows])
