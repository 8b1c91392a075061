"""What ends a run early: the time limit, Ctrl-C, SIGTERM, or the caller."""

import signal
import threading
from types import FrameType
from typing import Any, Self

from rootfence.compiled.cache import loading_seconds
from rootfence.compiled.machine import clock


class Limits:
    """Inside its `with` block, a signal sets `interrupted` and breaks nothing off."""

    def __init__(self, time_limit: float, stop: threading.Event | None) -> None:
        self.time_limit = time_limit
        self._stop = stop
        self._signalled = False
        self._zero = clock() - loading_seconds()
        self._handlers: dict[signal.Signals, Any] = {}

    def seconds(self) -> float:
        """Since the run began, without the loading of kernels."""
        return clock() - loading_seconds() - self._zero

    def seconds_left(self) -> float:
        return self.time_limit - self.seconds()

    @property
    def interrupted(self) -> bool:
        return self._signalled or (self._stop is not None and self._stop.is_set())

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                # None is a handler installed from C, which could not be put back.
                if signal.getsignal(number) is not None:
                    self._handlers[number] = signal.signal(number, self._note_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note_signal(self, number: int, frame: FrameType | None) -> None:
        self._signalled = True
