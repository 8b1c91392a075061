"""What a crew asks of the host. Payloads stay pickled, so the host need not understand them."""

from typing import NamedTuple


class Hire(NamedTuple):
    session: int
    """Events come back with this number, which tells them from those of an earlier run."""
    recipe: bytes
    """What makes a worker, and the object that its tasks share."""
    actors: int | None
    """None asks for a fair share of the cluster's CPUs."""


class Call(NamedTuple):
    worker: int
    ticket: int
    task: bytes | None


class Dismiss(NamedTuple):
    worker: int


class Release(NamedTuple):
    """The run is over."""


Order = Hire | Call | Dismiss | Release
