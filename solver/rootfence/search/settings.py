"""The choices that steer a search."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    eps: float | None = None
    """Boxes narrower than this are not split. By default, rounding error decides."""
    strategy: Literal["auto", "hiba"] = "auto"
    merge_regions: bool = True
    """Report each cluster of undecided boxes as its hull, and coarsen one that keeps growing."""
