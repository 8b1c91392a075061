"""Live progress on stderr: a bar on a terminal, and elsewhere a plain line now and then."""

import math
import sys
from typing import Any, Self

from rootfence.report.numbers import counted, duration, percentage
from rootfence.search.progress import Progress

_BAR_AFTER_SECONDS = 0.5
_FIRST_LINE_SECONDS = 2.0
_MOST_SECONDS_BETWEEN_LINES = 30.0


def search_line(progress: Progress) -> str:
    roots = counted(max(progress.roots, progress.errand_roots), "root")
    if not progress.workers:
        return "waiting for the workers to start"
    if not progress.pending:  # fibers, which may outlast the search
        return f"{roots} so far; walking fibers"
    limit_left = max(0.0, progress.time_limit - progress.seconds)
    left = f"about {duration(progress.seconds_left)} left"
    if progress.seconds_left > 100 * 365 * 86400:
        left = "no end in sight"
    if progress.seconds_left > limit_left and limit_left < math.inf:
        left += f", stopping in {duration(limit_left)}"
    return f"{percentage(progress.done)} done, {roots} so far, {left}"


class Display:
    def __init__(self) -> None:
        self._next_line = _FIRST_LINE_SECONDS
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def __call__(self, progress: Progress) -> None:
        self.show(
            progress.seconds, progress.done if progress.pending else None, search_line(progress)
        )

    def show(self, seconds: float, done: float | None, line: str) -> None:
        if not sys.stderr.isatty():
            if seconds >= self._next_line:
                self._next_line = seconds + min(seconds, _MOST_SECONDS_BETWEEN_LINES)
                print(f"rootfence: {duration(seconds)}: {line}", file=sys.stderr, flush=True)
        elif seconds >= _BAR_AFTER_SECONDS:
            self._bar = self._bar or _started_bar()
            self._bar.update(self._bar.task_ids[0], completed=done or 0.0, description=line)


def _started_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=16),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    bar.add_task("", total=1.0)
    bar.start()
    return bar
