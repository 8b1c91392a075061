"""Independent solves, such as those of a sweep, spread over actors."""

import functools
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rootfence.search.ledger import STRIKES
from rootfence_workers.cores import allowed_cores
from rootfence_workers.crew import Event, News
from rootfence_workers.limits import Limits
from rootfence_workers.staffing import Workers, check_workers, log, start_failure, starts_in_process

if TYPE_CHECKING:
    from rootfence_workers.actors.crew import ActorCrew

Item = TypeVar("Item")
Value = TypeVar("Value")

_POLL_SECONDS = 0.1
_WORTH_RAY_SECONDS = 20.0
_VACANT_SECONDS = 20.0


def mapped(
    function: Callable[[Item], Value],
    items: Sequence[Item],
    *,
    workers: Workers = "auto",
    address: str | None = None,
    time_limit: float = math.inf,
) -> Iterator[tuple[int, Value]]:
    """Yield (index, function(items[index])) in any order, until all are done or time is up.

    The function and the items must be picklable. An item whose actor dies is done again.
    """
    check_workers(workers)
    return _Map(function, items, workers, address).results(Limits(time_limit, None))


def _call(function: Callable[[Any], Any], arguments: tuple[Any]) -> Any:
    return function(*arguments)


class _Map(Generic[Item, Value]):
    def __init__(
        self,
        function: Callable[[Item], Value],
        items: Sequence[Item],
        workers: Workers,
        address: str | None,
    ) -> None:
        self._function, self._items = function, items
        self._workers, self._address = workers, address
        self._events: SimpleQueue[Event] = SimpleQueue()
        self._crew: ActorCrew | None = None
        self._waiting = deque(range(len(items)))
        self._held: dict[int, int | None] = {}
        self._strikes: Counter[int] = Counter()
        self._here = starts_in_process(workers, address)
        self._staffed_at = 0.0

    def results(self, limits: Limits) -> Iterator[tuple[int, Value]]:
        try:
            while self._unfinished() and limits.seconds_left() > 0 and not limits.interrupted:
                if self._crew is None and self._needs_actors(limits):
                    self._start_actors()
                if self._held or self._crew is None or self._crew.starting:
                    self._staffed_at = limits.seconds()
                vacant = limits.seconds() > self._staffed_at + _VACANT_SECONDS
                if (self._here or vacant) and not self._held and self._events.empty():
                    index = self._waiting.popleft()
                    yield index, self._function(self._items[index])
                else:
                    yield from self._take_event()
        finally:
            if self._crew is not None:
                self._crew.close()

    def _unfinished(self) -> bool:
        return bool(self._waiting) or any(index is not None for index in self._held.values())

    def _needs_actors(self, limits: Limits) -> bool:
        if not self._here:
            return True
        done = len(self._items) - len(self._waiting)
        if self._workers != "auto" or done < 2 or len(self._waiting) < 2:
            return False
        left = min(limits.seconds() / done * len(self._waiting), limits.seconds_left())
        return limits.seconds() > 1 and left > _WORTH_RAY_SECONDS and allowed_cores() > 1

    def _start_actors(self) -> None:
        from rootfence_workers.actors.crew import ActorCrew

        make_worker = functools.partial(functools.partial, _call, self._function)
        count = None if self._workers == "auto" else min(self._workers, len(self._waiting))
        self._crew = ActorCrew(self._events, make_worker, count, self._address)

    def _take_event(self) -> Iterator[tuple[int, Value]]:
        assert self._crew is not None
        try:
            event = self._events.get(timeout=_POLL_SECONDS)
        except Empty:
            return
        match event.news:
            case News.READY | News.ANSWER:
                self._held[event.worker] = None
            case News.DIED | News.RETIRED:
                self._recall(event.worker, died=event.news is News.DIED)
            case News.NOTICE:
                log.warning("%s", event.value)
            case News.COLLAPSE:
                if not self._here and not self._crew.nodes:
                    raise start_failure(event.value, self._address)
                log.warning("%s; the work goes on in this process", event.value)
                self._here = True
                for worker in list(self._held):
                    self._recall(worker, died=False)
            case News.ERROR:
                raise event.value
        for worker, index in self._held.items():
            if index is None and self._waiting:
                index = self._held[worker] = self._waiting.popleft()
                self._crew.send(worker, index, (self._items[index],))
        if event.news is News.ANSWER:
            yield event.ticket, event.value

    def _recall(self, worker: int, *, died: bool) -> None:
        index = self._held.pop(worker, None)
        if index is not None:
            self._strikes[index] += died
            if self._strikes[index] >= STRIKES:
                raise RuntimeError(f"{STRIKES} workers have died on item {index}")
            self._waiting.appendleft(index)
