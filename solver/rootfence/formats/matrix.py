"""Read one matrix or vector from a file."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.formats.archives import read_npy
from rootfence.formats.cells import is_number, split_rows, values
from rootfence.formats.labels import unlabelled
from rootfence.formats.reading import MEBIBYTE, MOST_BYTES, reading
from rootfence.networks import checks

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
MATRIX_SUFFIXES = (".npy", *TEXT_SUFFIXES)
MOST_TEXT_BYTES = 128 * MEBIBYTE


def read_matrix(
    path: str | PathLike[str], *, square: bool = False, columns: Sequence[str] = ()
) -> np.ndarray:
    """The float64 matrix in a file, without its titles and labels. A 1-D array is one row.

    `square` demands a square matrix, which also helps to tell numeric labels from values.
    If a table's header names each of `columns`, those are taken, in that order.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    with reading(path, MOST_TEXT_BYTES if suffix in TEXT_SUFFIXES else MOST_BYTES):
        if suffix == ".npy":
            found = read_npy(path)
        elif suffix in TEXT_SUFFIXES:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            found = values(unlabelled(split_rows(text), square, columns))
        else:
            raise InputError(f"a matrix or vector is read from {', '.join(MATRIX_SUFFIXES)} files")
        matrix = checks.matrix("the matrix", np.atleast_2d(found))
        if square and matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"the matrix must be square, but is {checks.shape_of(matrix)}")
        return matrix


def read_numbers(given: Any) -> Any:
    """An option's value: text is numbers separated by commas or spaces, or else a file's name."""
    if not isinstance(given, str | PathLike):
        return given
    if isinstance(given, str):
        parts = given.strip("[]() ").replace(",", " ").split()
        if parts and all(map(is_number, parts)):
            return float(parts[0]) if len(parts) == 1 else [float(part) for part in parts]
        if Path(given).suffix.lower() not in MATRIX_SUFFIXES:
            raise InputError(
                f"{given[:60]!r} is neither numbers, as in 0.5,-1,2, "
                f"nor a file ending in {', '.join(MATRIX_SUFFIXES)}"
            )
    return read_matrix(given)
