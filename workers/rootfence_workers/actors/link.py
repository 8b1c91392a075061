"""The caller's connection to a host. It outlives a run, so the next pays for no start-up."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue

from rootfence.compiled.cache import cache_folder
from rootfence_workers.actors.orders import Order
from rootfence_workers.crew import Event, News

_IDLE_SECONDS = 120.0

_open_links: set["Link"] = set()
_idle_links: dict["Link", threading.Timer] = {}


def _caller_has_ray() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _import_folders() -> list[str]:
    """The caller's. Its own come last, or a `queue.py` there would hide the one that Ray needs."""
    own = {os.getcwd(), os.path.dirname(os.path.realpath(sys.argv[0]))}
    return sorted(map(os.path.abspath, sys.path), key=own.__contains__)


def _start_keeper(connection: Connection, address: str | None) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "rootfence_workers.actors.keeper"]
    command += [str(os.getpid()), str(connection.fileno()), *([address] if address else [])]
    # The keeper changes HOME, on which both of these may depend.
    found_here = {
        "PYTHONPATH": os.pathsep.join(_import_folders()),
        "ROOTFENCE_CACHE": str(cache_folder().resolve()),
    }
    with connection:
        return subprocess.Popen(
            command,
            env=os.environ | found_here,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[connection.fileno()],
            start_new_session=True,  # Ctrl-C in the terminal is for the caller alone
        )


class Link:
    def __init__(self, address: str | None) -> None:
        self.address = address
        self.broken = False
        self.listener: Callable[[int | None, Event], None] = lambda session, event: None
        self._connection, far_end = Pipe()
        self._orders: SimpleQueue[Order | None] = SimpleQueue()
        self._keeper = None
        if address is None and _caller_has_ray():
            from rootfence_workers.actors.host import Host

            self._threads = [threading.Thread(target=Host(far_end, private=False).serve)]
        else:
            self._threads = []
            self._keeper = _start_keeper(far_end, address)
        _open_links.add(self)

    @property
    def private(self) -> bool:
        """Whether the cluster is one that we started."""
        return self.address is None and self._keeper is not None

    @classmethod
    def borrow(cls, address: str | None, listener: Callable[[int | None, Event], None]) -> "Link":
        """A link that no other run is using."""
        for link in list(_idle_links):
            fits = link.address == address and not (link.private and _caller_has_ray())
            if fits and link._claim():
                link.listener = listener
                if not link.broken:
                    return link
                link.close()
        link = cls(address)
        link.listener = listener
        link._threads += [threading.Thread(target=link._read), threading.Thread(target=link._write)]
        for thread in link._threads:
            thread.daemon = True
            thread.start()
        return link

    def give_back(self) -> None:
        self.listener = lambda session, event: None
        if self.broken or self._keeper is None:
            self.close()
            return
        timer = _idle_links[self] = threading.Timer(_IDLE_SECONDS, self._close_if_idle)
        timer.daemon = True
        timer.start()

    def send(self, order: Order) -> None:
        self._orders.put(order)

    def close(self) -> None:
        """When this returns, no process that the link started is left."""
        self.broken = True
        self._orders.put(None)
        if self._keeper is None:
            self._threads[0].join(1.0)
        else:
            self._keeper.terminate()
            self._keeper.wait()
        _open_links.discard(self)

    def _claim(self) -> bool:
        timer = _idle_links.pop(self, None)
        if timer is not None:
            timer.cancel()
        return timer is not None

    def _close_if_idle(self) -> None:
        if self._claim():
            self.close()

    def _write(self) -> None:
        # In a thread of its own, because a host that is still starting reads nothing.
        with contextlib.suppress(OSError):
            for order in iter(self._orders.get, None):
                self._connection.send(order)
            self._connection.send(None)

    def _read(self) -> None:
        collapse = Event(News.COLLAPSE, value="Ray has ended unexpectedly")
        with contextlib.suppress(EOFError, OSError):
            while (message := self._connection.recv())[1].news is not News.COLLAPSE:
                self.listener(*message)
            collapse = message[1]
        self.broken = True
        self.listener(None, collapse)


def close_idle_links() -> None:
    """End the Ray processes that wait for another run. They also end by themselves, in time."""
    for link in list(_idle_links):
        link._close_if_idle()


@atexit.register
def _close_all() -> None:
    for link in list(_open_links):
        link.close()


def _forget_the_parents_links() -> None:
    _open_links.clear()
    _idle_links.clear()


os.register_at_fork(after_in_child=_forget_the_parents_links)
