"""What a result says about fibers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CrossCheckReport:
    mode: str
    """The cross-check's "auto", "full" or "off"; or "alone" if there was no search."""
    fibers: int
    """Fibers whose walk has ended."""
    steps: int
    found: int
    """Distinct roots that were proved from fibers and Newton starts."""
    only_fibers: int
    """Those of them that the search has not reached."""
    only_search: int
    index_sum: int | None
    """The sum of the signs of det(I - DF) over all fixed points, where it must be 1."""
    note: str
    """All this in one sentence."""
