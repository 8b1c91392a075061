"""`rootfence bench`."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rootfence.cli import options as shared
from rootfence.cli.exits import Exit
from rootfence.cli.running import notice
from rootfence.errors import InputError
from rootfence.formats.output import atomic_file, check_output
from rootfence.report.text import Report, Table

if TYPE_CHECKING:
    from rootfence.system.problem import Problem
    from rootfence_workers.scaling import Measurement

_DEFAULT_NEURONS = 28
_HEADER = "workers", "search s", "start-up s", "speed-up", "efficiency", "idle", "extra boxes"
_PANELS = {
    "seconds": "search time (s)",
    "speed_up": "speed-up",
    "efficiency": "efficiency",
    "idle_share": "idle share",
    "extra_boxes": "extra boxes (share)",
    "startup_seconds": "start-up (s)",
}


def _worker_counts(text: str | None) -> list[int]:
    from rootfence_workers.cores import allowed_cores
    from rootfence_workers.staffing import check_workers

    if text is None:
        cores = allowed_cores()
        return sorted({cores, *(2**power for power in range(cores.bit_length()))})
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise InputError(f"--workers takes whole numbers such as 1,2,4, not {text!r:.40}")
    counts = sorted(set(map(int, words)))
    for count in counts:
        check_workers(count)
    return counts


def _problem(file: Path | None, neurons: int | None, options: dict[str, Any]) -> Problem:
    from rootfence_workers.samples import random_network

    if file is not None and neurons is not None:
        raise InputError("give a FILE or --neurons, not both")
    if file is not None:
        return shared.load_problem(file, options)
    if stray := shared.given(options):
        raise InputError(f"--{min(stray)} needs a FILE")
    return random_network(neurons or _DEFAULT_NEURONS)


def _row(measured: Measurement) -> list[str]:
    def shown(value: float | None, style: str) -> str:
        return "-" if value is None else format(value, style)

    return [
        f"{'*' * measured.above_cores}{measured.workers}",
        f"{'' if measured.finished else '>'}{measured.seconds:.2f}",
        f"{measured.startup_seconds:.1f}",
        shown(measured.speed_up, ".2f"),
        shown(measured.efficiency, ".0%"),
        f"{measured.idle_share:.1%}",
        shown(measured.extra_boxes, "+.1%"),
        str(measured.roots),
    ]


def _report(problem: Problem, measurements: list[Measurement]) -> Report:
    blocks: list[str | Table] = [problem.equation]
    blocks.append(Table([*_HEADER, "roots"], [_row(measured) for measured in measurements]))
    if any(measured.above_cores for measured in measurements):
        blocks.append("* More workers than cores: this measures overhead, not scaling.")
    if not all(measured.finished for measured in measurements):
        blocks.append("> Stopped by the time limit.")
    if measurements[0].workers > 1:
        blocks.append(f"Speed-ups take {measurements[0].workers} workers to scale perfectly.")
    return Report(blocks)


def _plot(measurements: list[Measurement], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5.5), layout="constrained")
    counts = [measured.workers for measured in measurements]
    crowded = [measured.workers for measured in measurements if measured.above_cores]
    panels = dict(zip(_PANELS, figure.subplots(2, 3, sharex=True).flat, strict=True))
    for field, axes in panels.items():
        values = [getattr(measured, field) for measured in measurements]
        axes.plot(counts, [math.nan if value is None else value for value in values], "o-")
        if crowded:
            axes.axvspan(crowded[0] / 1.1, crowded[-1] * 1.1, color="0.9", label="above the cores")
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, map(str, counts))
        axes.set(xlabel="workers", ylabel=_PANELS[field])
        axes.update_datalim([(counts[0], 0.0)])
        axes.autoscale_view()
    panels["speed_up"].plot(counts, counts, ":", color="0.4", label="ideal")
    panels["speed_up"].legend()
    with atomic_file(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())


@click.group()
def command() -> None:
    """Measure rootfence on this machine or on a cluster."""


@command.command()
@click.argument("file", type=shared.FILE, required=False)
@click.option("--workers", metavar="N,N,...", help="1 is in process. [1,2,4,... up to the cores]")
@click.option("--address", help="Use this Ray cluster, for one worker too.")
@click.option(
    "--neurons",
    type=click.IntRange(1, 1000),
    help=f"Of the random network that is searched without a FILE. [{_DEFAULT_NEURONS}]",
)
@click.option("--out", type=shared.FILE, help="Save the figures as .json.")
@click.option("--plot", type=shared.FILE, help="Draw them, as .png, .svg or .pdf.")
@shared.time_limit_option
@shared.model_options
def scaling(
    file: Path | None,
    workers: str | None,
    address: str | None,
    neurons: int | None,
    out: Path | None,
    plot: Path | None,
    time_limit: float | None,
    **options: Any,
) -> Exit:
    """Time the same search with each number of workers, without fibers or stability."""
    from rootfence.api.options import TIME_LIMIT, seconds
    from rootfence.search.settings import Settings
    from rootfence_workers.scaling import measure_scaling

    for path, suffixes in ((out, [".json"]), (plot, [".png", ".svg", ".pdf"])):
        if path is not None:
            check_output(path, suffixes, shared.input_files(file, *options.values()))
    counts, problem = _worker_counts(workers), _problem(file, neurons, options)
    limit = seconds("the time limit", TIME_LIMIT if time_limit is None else time_limit)
    measurements: list[Measurement] = []
    try:
        for measured in measure_scaling(
            problem.lift(), Settings(), counts, address=address, time_limit=limit
        ):
            notice(f"measured {len(measurements) + 1} of {len(counts)}: {measured.seconds:.2f} s")
            measurements.append(measured)
    except KeyboardInterrupt:
        if not measurements:
            raise
    click.echo(_report(problem, measurements).text())
    if out is not None:
        document = {"equation": problem.equation, "runs": list(map(asdict, measurements))}
        with atomic_file(out) as stream:
            stream.write(json.dumps(document, indent=1).encode())
    if plot is not None:
        _plot(measurements, plot)
    if len(measurements) < len(counts):
        return Exit.INTERRUPTED
    return Exit.COMPLETE if all(run.finished for run in measurements) else Exit.UNFINISHED
