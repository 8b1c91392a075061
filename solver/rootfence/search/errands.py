"""Side work, such as walking fibers, that shares the workers of a search."""

from collections import deque
from typing import Any, NamedTuple, Protocol

from rootfence.search.findings import Roots
from rootfence.search.progress import Progress

SHORTEST_LEG_SECONDS = 0.002


class Errand(Protocol):
    """Picklable, and small but for `Errands.shared`: it travels with every leg."""

    def advance(self, seconds: float, stop_at: float) -> "Leg":
        """Work for about `seconds`, and end by `stop_at` on `compiled.machine.clock`.

        Several errands run at once, in threads or on actors. This one must stay as it was: if its
        worker dies, it is advanced again.
        """


class Leg(NamedTuple):
    roots: Roots
    """Proved, in the columns of the search's findings. Repeats are welcome."""
    rest: Errand | None
    """What goes on from here; None at the errand's end."""
    note: Any = None
    """For the owner, such as a count of steps."""


class Shared(Protocol):
    """What all the errands of a run hold. It may be large: it travels to each actor only once."""

    def load(self) -> None:
        """Load or compile the errands' kernels: before actors start, and then in each of them."""


class Errands(Protocol):
    """The owner of errands. It stays with the scheduler, whose thread alone calls it."""

    @property
    def finish(self) -> bool:
        """Whether errands go on after the search, until `start` has no more and all have ended."""

    @property
    def shared(self) -> Shared | None:
        """None if there will be no errands."""

    def share(self, progress: Progress) -> float:
        """The share of the workers' time that errands should get from now on."""

    def start(self) -> Errand | None:
        """A new errand, or None if there is none at present. Must be quick."""

    def take_in(self, leg: Leg) -> None:
        """Called once for each leg that came back."""


class Agenda:
    """The errands that wait for a worker, and the time that they are owed."""

    def __init__(self, owner: Errands) -> None:
        self.owner = owner
        self.owed_seconds = 0.0
        self._waiting: deque[Errand] = deque()

    def next_errand(self) -> Errand | None:
        return self._waiting.popleft() if self._waiting else self.owner.start()

    def put_back(self, errand: Errand) -> None:
        self._waiting.append(errand)

    def take_in(self, leg: Leg) -> None:
        self.owner.take_in(leg)
        if leg.rest is not None:
            self.put_back(leg.rest)
