"""Ray's driver: keeps the ordered number of actors alive, and passes calls to them.

python -m rootfence_workers.actors.host SOCKET_DESCRIPTOR [ADDRESS]
"""

import contextlib
import functools
import itertools
import logging
import pickle
import secrets
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import Any

import ray

from rootfence.errors import InputError
from rootfence_workers.actors.actor import RootfenceActor
from rootfence_workers.actors.orders import Call, Dismiss, Hire, Order, Release
from rootfence_workers.actors.placement import ACTOR_PREFIX, ANYWHERE, Placement
from rootfence_workers.actors.switches import OBJECT_STORE_BYTES
from rootfence_workers.cores import allowed_cores
from rootfence_workers.crew import Event, News
from rootfence_workers.tokens import token_refusal

_REVIEW_SECONDS = 0.5
_SPARE_FAILED_STARTS = 8
_REACH_SECONDS = 10.0


@dataclass
class _Member:
    actor: Any
    node: str
    ready: bool = False
    open_calls: int = 0


class Host:
    def __init__(self, connection: Connection, *, private: bool) -> None:
        self._connection = connection
        self._private = private
        self._actor_class = ray.remote(max_restarts=0, enable_task_events=False)(RootfenceActor)
        self._name = secrets.token_hex(8)
        self._steps: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._numbers = itertools.count(1)
        self._members: dict[int, _Member] = {}
        self._spare_actors: list[Any] = []
        self._hire: Hire | None = None
        self._failed_starts = 0

    def serve(self) -> None:
        threading.Thread(target=self._read_orders, daemon=True).start()
        try:
            self._take_steps()
        except Exception as error:
            _report_collapse(self._connection, f"Ray has failed: {_first_line(error)}")
        finally:
            with contextlib.suppress(ray.exceptions.RayError):
                self._release()
            _report_collapse(self._connection, "Ray was shut down")

    def _read_orders(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            for order in iter(self._connection.recv, None):
                self._steps.put(functools.partial(self._obey, order))
        self._steps.put(None)

    def _take_steps(self) -> None:
        review_at = 0.0
        while True:
            with contextlib.suppress(Empty):
                step = self._steps.get(timeout=_REVIEW_SECONDS)
                if step is None:
                    return
                step()
            if time.monotonic() >= review_at:
                self._review()
                review_at = time.monotonic() + _REVIEW_SECONDS

    def _tell(self, news: News, worker: int = 0, ticket: int = 0, value: Any = None) -> None:
        if self._hire is not None:
            self._connection.send((self._hire.session, Event(news, worker, ticket, value)))

    def _obey(self, order: Order) -> None:
        match order:
            case Hire():
                self._hire, self._recipe = order, ray.put(order.recipe)
                self._placement = Placement(lambda line: self._tell(News.NOTICE, value=line))
                self._failed_starts = 0
                self._tell(News.CONNECTED, value=int(ray.cluster_resources().get("CPU", 0)))
                self._review()
            case Call(worker, ticket, task) if worker in self._members:
                actor = self._members[worker].actor
                call = actor.node.remote() if task is None else actor.work.remote(task)
                self._await(call, worker, News.READY if task is None else News.ANSWER, ticket)
            case Dismiss(worker):
                self._remove(worker)
            case Release():
                self._release()

    def _review(self) -> None:
        if self._hire is None:
            return
        if self._private:
            wanted: Counter[str] | None = Counter({ANYWHERE: self._hire.actors or 0})
        else:
            try:
                wanted = self._placement.wanted(self._hire.actors, self._name)
            except InputError as refusal:
                self._tell(News.ERROR, value=pickle.dumps(refusal))
                self._release()
                return
        if wanted is None:
            return
        # Those that are not ready yet are the first to go.
        for worker, member in sorted(self._members.items(), key=lambda item: not item[1].ready):
            wanted[member.node] -= 1
            if wanted[member.node] < 0:
                self._remove(worker)
                self._tell(News.RETIRED, worker)
        for node in wanted.elements():
            self._add(node)

    def _add(self, node: str) -> None:
        worker = next(self._numbers)
        if self._spare_actors:
            actor = self._spare_actors.pop()
        else:
            options = {"num_cpus": 0} if self._private else self._placement.options(node)
            name = f"{ACTOR_PREFIX}:{self._name}:{worker}"
            actor = self._actor_class.options(name=name, **options).remote()
        self._members[worker] = _Member(actor, node)
        self._await(actor.prepare.remote(self._recipe), worker, News.READY, 0)

    def _remove(self, worker: int) -> None:
        if member := self._members.pop(worker, None):
            ray.kill(member.actor)

    def _release(self) -> None:
        """Our own cluster's idle actors wait for the next run; another's CPUs are given back."""
        self._hire = None
        for worker, member in list(self._members.items()):
            if self._private and not member.open_calls:
                self._spare_actors.append(self._members.pop(worker).actor)
            else:
                self._remove(worker)

    def _await(self, call: Any, worker: int, news: News, ticket: int) -> None:
        self._members[worker].open_calls += 1
        finish = functools.partial(self._finish, call, worker, news, ticket)
        call.future().add_done_callback(lambda done: self._steps.put(lambda: finish(done)))

    def _finish(self, call: Any, worker: int, news: News, ticket: int, done: Future[Any]) -> None:
        """`call` is held until now because Ray drops the answer to a call that nobody holds."""
        member = self._members.get(worker)
        if member is None:
            return
        member.open_calls -= 1
        error = done.exception()
        if error is None:
            member.ready, self._failed_starts = True, 0
            self._tell(news, worker, ticket, done.result())
        elif isinstance(error, ray.exceptions.RayTaskError) and not isinstance(error, MemoryError):
            self._tell(News.ERROR, worker, value=pickle.dumps(error.cause))
        else:
            self._remove(worker)
            self._tell(News.DIED, worker)
            self._failed_starts += not member.ready
            if self._failed_starts > len(self._members) + _SPARE_FAILED_STARTS:
                raise RuntimeError(f"its actors die as they start ({_first_line(error)})")


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _report_collapse(connection: Connection, reason: str) -> None:
    with contextlib.suppress(OSError):
        connection.send((None, Event(News.COLLAPSE, value=reason)))


def _connect(address: str | None) -> None:
    quietly = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address is None:
        ray.init(
            address="local",
            num_cpus=allowed_cores(),
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            **quietly,
        )
        return
    if address != "auto":  # Ray itself would go on trying for minutes
        machine, _, port = address.rpartition(":")
        socket.create_connection((machine.strip("[]"), int(port)), _REACH_SECONDS).close()
    ray.init(address=address, **quietly)


def main(connection: Connection, address: str | None) -> None:
    try:
        _connect(address)
    except ray.exceptions.AuthenticationError:
        _report_collapse(connection, token_refusal(address))
    except Exception as error:
        action = "start" if address is None else f"reach a cluster at {address}"
        _report_collapse(connection, f"Ray could not {action}: {_first_line(error)}")
    else:
        Host(connection, private=address is None).serve()


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])), sys.argv[2] if sys.argv[2:] else None)
