"""What a search has decided.

Each box here has a column for every unknown of the form, and then one for every output.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from rootfence.prove.proved import Roots as Roots


class Reason(IntEnum):
    """Why a region is undecided. The numbers are stored in results, and never change."""

    SINGULAR = 0  # a multiple root, or one that rounding hides
    CONTINUUM = 1  # a cluster that kept growing, and was coarsened
    IRREGULAR = 2  # a pole, a jump or the edge of a function's domain
    BOUNDARY = 3  # on the edge of the domain or of an inequality
    UNBOUNDED = 4  # a tail that could not be excluded
    OVERDETERMINED = 5  # more equations than unknowns: existence cannot be proved
    NARROW = 6  # narrower than the user's eps
    FAULTY = 7  # it kept killing workers


class Count(IntEnum):
    """Positions in `Findings.counts`."""

    BOXES = 0
    BISECTIONS = 1
    FUNCTION_EVALUATIONS = 2
    GRADIENT_EVALUATIONS = 3
    HESSIAN_EVALUATIONS = 4
    PRECONDITIONINGS = 5
    SOBOL_EXCLUDED = 6
    SOBOL_RESULTING = 7
    PIVOTS = 8


class Pieces(NamedTuple):
    """Each box holds exactly one solution for each value of the unknowns that `free` marks."""

    lower: np.ndarray
    upper: np.ndarray
    free: np.ndarray  # bool, a column for each unknown


class Regions(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray
    reason: np.ndarray  # int64 `Reason`


class Findings(NamedTuple):
    roots: Roots
    pieces: Pieces
    regions: Regions
    counts: np.ndarray  # int64, by `Count`


Table = TypeVar("Table", Roots, Pieces, Regions)


def no_findings(unknowns: int, outputs: int) -> Findings:
    shown, unknown = np.empty((0, unknowns + outputs)), np.empty((0, unknowns))
    return Findings(
        Roots(shown, shown, unknown, unknown),
        Pieces(shown, shown, unknown.astype(bool)),
        Regions(shown, shown, np.empty(0, np.int64)),
        np.zeros(len(Count), np.int64),
    )


def stacked(tables: Sequence[Table]) -> Table:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def rows(table: Table, chosen: np.ndarray) -> Table:
    return type(table)(*(column[chosen] for column in table))


def joined(parts: Sequence[Findings]) -> Findings:
    """All the findings together, duplicates included."""
    roots, pieces, regions, counts = zip(*parts, strict=True)
    return Findings(stacked(roots), stacked(pieces), stacked(regions), np.add.reduce(counts))
