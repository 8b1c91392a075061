"""Tell a table's numbers from the titles, headers and row labels around them."""

from collections.abc import Sequence
from itertools import takewhile

from rootfence.errors import InputError
from rootfence.formats.cells import Row, is_label, is_number


def unlabelled(rows: list[Row], square: bool, columns: Sequence[str]) -> list[Row]:
    """The rows of the matrix itself. `square` says that it is expected to be square.

    If the header names each of `columns`, those are taken, in that order.
    """
    header, body = _header_and_body(rows)
    if columns and all(header.count(name) == 1 for name in columns):
        places = [header.index(name) - len(header) for name in columns]
        return [Row(line, [cells[place] for place in places]) for line, cells in body]
    first_column = [row.cells[0] for row in body]
    if _has_row_labels(header, first_column, len(body[0].cells)):
        body = _without_first_column(body)
        _check_order(header[-len(body[0].cells) :], first_column)
    else:
        others = _without_first_column(body)
        fits = len(body) == len(others[0].cells) if square else None
        if _counts_as_labels(first_column, others, fits, "the first column"):
            body = others
    if not header:
        fits = len(body) - 1 == len(body[0].cells) if square else None
        if _counts_as_labels(body[0].cells, body[1:], fits, f"line {body[0].line}"):
            body = body[1:]
    return body


def _header_and_body(rows: list[Row]) -> tuple[list[str], list[Row]]:
    while (
        rows and _is_text(rows[-1]) and len(rows[-1].cells) == 1 < len(rows[len(rows) // 2].cells)
    ):
        rows = rows[:-1]  # a note below the table
    width = len(rows[-1].cells) if rows else 0
    above = list(takewhile(lambda row: _is_text(row) or _is_title(row, width), rows))
    body = rows[len(above) :]
    if not body:
        raise InputError("it holds no numbers")
    header = above[-1].cells if above else []
    if len(body) > 1 and _is_numbered_header(body):
        header, body = body[0].cells, body[1:]
    for line, cells in body:
        if len(cells) != len(body[0].cells):
            raise InputError(
                f"the rows differ in length: line {body[0].line} has {len(body[0].cells)} cells, "
                f"and line {line} has {len(cells)}"
            )
    width = len(body[0].cells)
    if not body[0].cells[0] and _counts(body[0].cells[1:]):
        raise InputError(
            f"line {body[0].line} lacks its first number, or is a header over row labels that "
            "are not distinct whole numbers or names"
        )
    return header if len(header) == width or 1 < len(header) == width - 1 else [], body


def _is_text(row: Row) -> bool:
    return any(map(is_label, row.cells)) and not any(map(is_number, row.cells))


def _is_title(row: Row, width: int) -> bool:
    """Words with a number among them, which cannot be a labelled row of the table."""
    if not is_label(row.cells[0]):
        return False
    words, numbers = sum(map(is_label, row.cells)), sum(map(is_number, row.cells))
    return words > numbers + 1 or (len(row.cells) != width and (words > 1 or numbers == 1))


def _is_numbered_header(rows: list[Row]) -> bool:
    """Whether the first row numbers the columns, to the right of a column of row labels."""
    names, first_column = rows[0].cells, [row.cells[0] for row in rows[1:]]
    if len(names) == len(rows[1].cells) - 1:  # R leaves out the corner
        return len(names) > 1 and _counts(names) and _are_labels(first_column)
    corner, *names = names
    if (corner and not is_label(corner)) or not _are_labels(first_column):
        return False
    if corner and any(map(is_label, first_column)):
        return False
    return _counts(names) or sorted(names) == sorted(first_column)


def _has_row_labels(header: list[str], first_column: list[str], width: int) -> bool:
    if width == 1:
        return False
    if all(map(is_label, first_column)):
        return True
    if not header or not _are_labels(first_column):
        return False
    has_corner = not header[0] or not any(map(is_label, header[1:]))
    return has_corner or (len(header) < width and _counts(first_column))


def _are_labels(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(cell.isdigit() or is_label(cell) for cell in cells)


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def _counts_as_labels(cells: list[str], others: list[Row], fits: bool | None, where: str) -> bool:
    """Whether a bare 0, 1, 2, ... or 1, 2, 3, ... labels the other cells.

    `fits` is whether dropping it gives the expected shape, or None if no shape is expected.
    """
    if len(cells) < 2 or not _counts(cells) or not others or not others[0].cells:
        return False
    set_apart = not any(cell.lstrip("+-").isdigit() for row in others for cell in row.cells)
    signs = [set_apart, len(cells) > 2, fits and cells[0] == "0"]
    strong = sum(map(bool, signs)) >= 2
    if strong and fits is not False:
        return True
    if not strong and (fits is False or (fits is None and not any(signs))):
        return False
    raise InputError(
        f"{'the matrix is not square, unless' if fits else 'it is unclear whether'} {where} "
        f"({', '.join(cells[:3])}{', ...' * (len(cells) > 3)}) holds labels; "
        "remove it if so, or else write its numbers with a decimal point"
    )


def _without_first_column(rows: list[Row]) -> list[Row]:
    return [Row(line, cells[1:]) for line, cells in rows]


def _check_order(columns: list[str], rows: list[str]) -> None:
    if columns != rows and sorted(columns) == sorted(rows):
        raise InputError("the rows and the columns have the same labels in different orders")
