"""What ends a run early: the time limit, Ctrl-C, SIGTERM, or the caller."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self

from rootfence.compiled.cache import loading_seconds
from rootfence.compiled.machine import clock

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_remembered = threading.local()


def _remember_and_raise(number: int, frame: FrameType | None) -> None:
    _remembered.signal = True
    raise KeyboardInterrupt


@contextmanager
def remembering_signals() -> Iterator[None]:
    """Inside, a KeyboardInterrupt also interrupts every `Limits` of this thread. The exception
    alone may get lost: numpy swallows one that is raised while it looks up an attribute."""
    is_main = threading.current_thread() is threading.main_thread()
    usual = [n for n in _SIGNALS if is_main and signal.getsignal(n) is signal.default_int_handler]
    try:
        for number in usual:
            signal.signal(number, _remember_and_raise)
        yield
    finally:
        for number in usual:
            signal.signal(number, signal.default_int_handler)
            _remembered.signal = False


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
        signalled = self._signalled or getattr(_remembered, "signal", False)
        return signalled or (self._stop is not None and self._stop.is_set())

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                # None is a handler installed from C, which could not be put back.
                if signal.getsignal(number) is not None:
                    self._handlers[number] = signal.signal(number, self._note_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note_signal(self, number: int, frame: FrameType | None) -> None:
        self._signalled = True
