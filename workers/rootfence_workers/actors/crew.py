"""Ray actors, as the scheduler sees them."""

import itertools
import pickle
import re
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from rootfence.errors import InputError
from rootfence.search.errands import Shared
from rootfence_workers.actors.link import Link
from rootfence_workers.actors.orders import Call, Dismiss, Hire, Release
from rootfence_workers.actors.parcels import packed, unpacked
from rootfence_workers.cores import allowed_cores
from rootfence_workers.crew import Event, News

_ADDRESS = re.compile(r"auto|(\w[\w.-]*|\[[0-9a-fA-F:]+\]):\d{1,5}")
_sessions = itertools.count()


class ActorCrew:
    """`count` actors, each of which runs what `make_worker` returns. The dead are replaced.

    Without a count there is one for each core here, or a fair share of a running cluster's CPUs.
    `shared` goes to each actor once, however many tasks and answers hold it.
    """

    depth = 2

    def __init__(
        self,
        events: SimpleQueue[Event],
        make_worker: Callable[[], Callable[[Any], Any]],
        count: int | None,
        address: str | None,
        shared: Shared | None = None,
    ) -> None:
        if address is not None and not _ADDRESS.fullmatch(address):
            raise InputError(
                f"a cluster's address is 'auto' or host:port, not {address!r};"
                " a dashboard's address is for `rootfence job`"
            )
        self.nodes: set[str] = set()
        self.cluster_cpus: int | None = None
        self._events = events
        self._session = next(_sessions)
        recipe = pickle.dumps((make_worker, shared))
        self._shared = shared
        self._link = Link.borrow(address, self._hear)
        if count is None and self._link.private:
            count = allowed_cores()
        self._link.send(Hire(self._session, recipe, count))

    @property
    def starting(self) -> bool:
        """Whether actors are sure to come without anyone else making room for them."""
        return not self.nodes if self._link.private else self.cluster_cpus is None

    def send(self, worker: int, ticket: int, task: Any) -> None:
        self._link.send(Call(worker, ticket, None if task is None else packed(task, self._shared)))

    def dismiss(self, worker: int) -> None:
        self._link.send(Dismiss(worker))

    def close(self) -> None:
        if self.starting:
            self._link.close()
        else:
            self._link.send(Release())
            self._link.give_back()

    def _hear(self, session: int | None, event: Event) -> None:
        if session not in (self._session, None):
            return
        if event.news is News.CONNECTED:
            self.cluster_cpus = event.value
            return
        if event.news is News.READY:
            self.nodes.add(event.value)
        if event.news in (News.ANSWER, News.ERROR):
            try:
                event = event._replace(value=unpacked(event.value, self._shared))
            except Exception as error:  # or the run would wait for this answer for ever
                event = Event(News.ERROR, value=error)
        self._events.put(event)
