"""How far a search has come."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    seconds: float
    """Of this run, without the loading of kernels."""
    time_limit: float
    done: float
    """The share of the whole search that is decided, earlier runs included."""
    seconds_left: float
    """A rough forecast, whatever the time limit. Infinite until some share is decided."""
    roots: int
    """Distinct roots that the search has proved."""
    errand_roots: int
    """Distinct roots that errands have proved; the search may have them too."""
    boxes: int
    """Boxes searched, earlier runs included."""
    pending: int
    workers: int
    """Threads and actors at work."""
