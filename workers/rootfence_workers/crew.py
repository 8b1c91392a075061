"""How the scheduler and a group of workers talk."""

from enum import Enum, auto
from typing import Any, NamedTuple, Protocol


class News(Enum):
    CONNECTED = auto()  # to a cluster; the value is its number of CPUs
    READY = auto()  # a worker has joined, or has answered a roll call
    ANSWER = auto()
    DIED = auto()
    RETIRED = auto()  # a healthy worker has made room, for another search or on another node
    ERROR = auto()  # the value is an exception that ends the run
    NOTICE = auto()  # the value is a line for the user
    COLLAPSE = auto()  # the crew has ended, with all its workers; the value says why


class Event(NamedTuple):
    news: News
    worker: int = 0
    """Threads have negative numbers and actors positive ones. None is used twice."""
    ticket: int = 0
    value: Any = None


class Crew(Protocol):
    """Workers that each take their tasks in order, and put events on the scheduler's queue."""

    @property
    def depth(self) -> int:
        """How many tasks a worker should hold, so that it never waits for the next."""

    def send(self, worker: int, ticket: int, task: Any) -> None:
        """A task of None is a roll call."""

    def dismiss(self, worker: int) -> None: ...


def is_actor(worker: int) -> bool:
    return worker > 0
