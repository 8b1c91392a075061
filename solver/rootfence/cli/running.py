"""What the commands that search have in common: output files, progress, checkpoints, the end."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rootfence.cli import options as shared
from rootfence.cli.details import print_details
from rootfence.cli.exits import Exit, exit_status
from rootfence.cli.notices import notice
from rootfence.formats.output import RESULT_SUFFIXES, check_output

if TYPE_CHECKING:
    from rootfence.formats.result_files import Answer
    from rootfence.results.result import Result
    from rootfence.results.sweep import Sweep

run_options = shared.together(
    shared.out_option,
    shared.worker_options,
    shared.time_limit_option,
    click.option(
        "--checkpoint",
        type=shared.FILE,
        help="Keep checkpoints in this .json file. [--out if that is .json, else a temporary file]",
    ),
    click.option("--checkpoint-every", type=float, metavar="SECONDS", help="How often. [30]"),
    shared.quiet_option,
)


def check_outputs(options: dict[str, Any], inputs: Iterable[Path]) -> None:
    """Call this before anything slow. `inputs` are joined by the files among the options."""
    written = {"out": RESULT_SUFFIXES, "checkpoint": (".json",)}
    read = shared.input_files(*inputs, *(options[name] for name in options.keys() - written))
    for name, suffixes in written.items():
        if options.get(name) is not None:
            check_output(options[name], suffixes, read)


def _save(answer: Answer, out: Path) -> None:
    """If that fails, the state folder may be on another disk, and stdout on none."""
    from rootfence.api.checkpoints import Checkpoints

    try:
        answer.save(out)
    except OSError:
        click.echo(str(answer))
        with contextlib.suppress(OSError):
            rescue = Checkpoints()
            rescue.write(answer)
            notice(f"the result is saved in {rescue.path} instead")
        raise


def finish(answer: Answer, out: Path | None) -> Exit:
    """Save and print."""
    if out is not None:
        _save(answer, out)
    click.echo(str(answer))
    return exit_status(answer.status, answer.interrupted)


def run_search(search: Callable[..., Result | Sweep], options: dict[str, Any]) -> Exit:
    """Call `search` with the options, among them `run_options`, and see the run to its end."""
    from rootfence.api.checkpoints import Checkpoints
    from rootfence.report.progress import Display
    from rootfence_workers.limits import Limits

    options = shared.given(options)
    out, quiet = options.pop("out", None), options.pop("quiet")
    details = {name: options.pop(name) for name in ("digits", "eigenvalues") if name in options}
    whole = out if out is not None and out.suffix.lower() == ".json" else None
    checkpoints = Checkpoints(options.pop("checkpoint", whole))
    with Display() as display:
        answer = search(**options, checkpoint=checkpoints, on_progress=None if quiet else display)
    with Limits(0.0, None):  # a second Ctrl-C must not cost the result
        if out is not None:
            _save(answer, out)
        if whole is None or checkpoints.path != whole:
            checkpoints.close(answer, keep=whole is None)
    *body, conclusion = str(answer).splitlines()
    click.echo("\n".join(body))
    try:
        if not answer.interrupted:
            print_details(answer, **details)
    finally:
        click.echo(conclusion)
    if answer.resumable:
        notice(f"to go on: rootfence resume {shlex.quote(str(whole or checkpoints.path))}")
    return exit_status(answer.status, answer.interrupted)
