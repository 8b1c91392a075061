"""Workers in this process. Kernels release the GIL, so threads search in parallel."""

import itertools
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from rootfence_workers.crew import Event, News
from rootfence_workers.worker import Searching, Worker


class ThreadCrew:
    depth = 1

    def __init__(self, events: SimpleQueue[Event], make_searcher: Callable[[], Searching]) -> None:
        self._events = events
        self._make_searcher = make_searcher
        self._numbers = itertools.count(-1, -1)
        self._inboxes: dict[int, SimpleQueue[tuple[int, Any] | None]] = {}
        self._workers: dict[int, Worker] = {}

    def __len__(self) -> int:
        return len(self._inboxes)

    def hire(self, worker: Worker | None = None) -> None:
        number = next(self._numbers)
        inbox = self._inboxes[number] = SimpleQueue()
        # A daemon, so that a thread which ignores `stop` cannot keep the process alive.
        threading.Thread(
            target=self._serve, args=(number, inbox, worker), name="rootfence", daemon=True
        ).start()

    def send(self, worker: int, ticket: int, task: Any) -> None:
        self._inboxes[worker].put((ticket, task))

    def dismiss(self, worker: int) -> None:
        self._inboxes.pop(worker).put(None)

    def stop(self) -> None:
        for worker in list(self._workers.values()):
            worker.searcher.stop()

    def close(self) -> None:
        self.stop()
        for worker in list(self._inboxes):
            self.dismiss(worker)

    def _serve(
        self, number: int, inbox: SimpleQueue[tuple[int, Any] | None], worker: Worker | None
    ) -> None:
        try:
            worker = self._workers[number] = worker or Worker(self._make_searcher)
            self._events.put(Event(News.READY, number))
            for ticket, task in iter(inbox.get, None):
                self._events.put(Event(News.ANSWER, number, ticket, worker(task)))
        except Exception as error:
            self._events.put(Event(News.ERROR, number, value=error))
