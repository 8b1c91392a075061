"""Time one search with several numbers of workers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rootfence.compiled.machine import clock
from rootfence.search.findings import Count, no_findings
from rootfence.search.settings import Settings
from rootfence.search.settle import settle
from rootfence.search.start import starting_boxes
from rootfence.system.form import Lifted
from rootfence_workers.actors.link import close_idle_links
from rootfence_workers.cores import allowed_cores
from rootfence_workers.engine import State, run


@dataclass(frozen=True)
class Measurement:
    """The comparisons are with the first measurement, and None unless both searches finished."""

    workers: int
    seconds: float
    """Of the search alone, start-up apart."""
    startup_seconds: float
    speed_up: float | None
    """Over one worker; the first measurement is taken to have scaled perfectly."""
    efficiency: float | None
    idle_share: float
    boxes: int
    extra_boxes: float | None
    """As a share of the first measurement's."""
    roots: int
    finished: bool
    above_cores: bool


def measure_scaling(
    lifted: Lifted,
    settings: Settings,
    counts: Iterable[int],
    *,
    address: str | None,
    time_limit: float,
) -> Iterator[Measurement]:
    """Ctrl-C drops the measurement in hand, and raises KeyboardInterrupt."""
    boxes = starting_boxes(lifted, settings, clock() + time_limit)
    start = State(boxes, no_findings(lifted.form.unknowns, len(lifted.form.outputs)))
    first: Measurement | None = None
    for workers in counts:
        close_idle_links()  # so that each pays its whole start-up, and has the machine to itself
        outcome = run(
            lifted, settings, start, workers=workers, address=address, time_limit=time_limit
        )
        if outcome.interrupted:
            raise KeyboardInterrupt
        statistics, finished = outcome.statistics, not len(outcome.state.boxes)
        seconds = outcome.seconds - statistics.startup_seconds
        searched = int(outcome.state.findings.counts[Count.BOXES])
        speed_up = extra_boxes = None
        if finished and first is None:
            speed_up, extra_boxes = float(workers), 0.0
        elif finished and first is not None and first.finished:
            speed_up = first.workers * first.seconds / seconds
            extra_boxes = (searched - first.boxes) / max(1, first.boxes)
        cores = allowed_cores() if address is None else outcome.cluster_cpus
        measurement = Measurement(
            workers=workers,
            seconds=seconds,
            startup_seconds=statistics.startup_seconds,
            speed_up=speed_up,
            efficiency=None if speed_up is None else speed_up / workers,
            idle_share=statistics.idle_share,
            boxes=searched,
            extra_boxes=extra_boxes,
            roots=len(settle(outcome.state.findings, settings).roots.lower),
            finished=finished,
            above_cores=workers > cores,
        )
        first = first or measurement
        yield measurement
