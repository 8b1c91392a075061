"""`rootfence job`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rootfence.cli import options as shared
from rootfence.cli.exits import Exit
from rootfence.cli.running import check_outputs, finish, notice
from rootfence.errors import InputError
from rootfence.report.text import Table, printable

if TYPE_CHECKING:
    from rootfence.api.jobs import Cluster, JobStatus

_RESUME_OPTIONS = {"workers", "time_limit", "checkpoint_every", "cross_check"}
_address_option = click.option(
    "--address", metavar="URL", help="The cluster's dashboard. [http://127.0.0.1:8265]"
)
_job_arguments = shared.together(click.argument("job"), _address_option)


def _cluster(address: str | None) -> Cluster:
    from rootfence.api.jobs import Cluster

    return Cluster(address)


def _show(status: JobStatus) -> Exit:
    click.echo(printable(f"{status.state}: {status.summary}" if status.summary else status.state))
    return Exit.FAILURE if status.state == "failed" else Exit.COMPLETE


@click.group()
def command() -> None:
    """Submit searches to a Ray cluster, and follow them from any machine.

    The cluster's token comes from RAY_AUTH_TOKEN, or from the file RAY_AUTH_TOKEN_PATH.
    """


@command.command()
@click.argument("file", type=shared.FILE)
@_address_option
@click.option("--name", help="For the list of jobs. [the file's name]")
@click.option("--workers", metavar="N|auto", help="Actors. [auto: a fair share of the cluster]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Stop after this long. [inf]")
@click.option("--checkpoint-every", type=float, metavar="SECONDS", help="How often. [30]")
@shared.settings_options
@shared.cross_check_option
@shared.period_option
@shared.model_options
def submit(file: Path, address: str | None, name: str | None, **options: Any) -> None:
    """Start a job, and print its id.

    FILE is anything that `solve` takes, or a .json result to resume. It travels with the job.
    """
    if (options["workers"] or "").isdecimal():
        options["workers"] = int(options["workers"])
    if file.suffix.lower() == ".json":
        from rootfence.formats.result_files import load_result

        problem = load_result(file)
        if stray := shared.given(options).keys() - _RESUME_OPTIONS:
            raise InputError(f"a resumed search keeps its own --{min(stray)}")
    else:
        problem = shared.load_problem(file, options)
    click.echo(
        _cluster(address).submit(problem, name=name or file.name, **shared.given(options)).id
    )


@command.command("list")
@_address_option
def list_jobs(address: str | None) -> None:
    """List the cluster's jobs, oldest first."""
    rows = [
        [job.id, job.name, f"{job.submitted:%Y-%m-%d %H:%M}", job.state, job.summary]
        for job in _cluster(address).jobs()
    ]
    click.echo(Table(["id", "name", "submitted", "state", "summary"], rows).text())


@command.command()
@_job_arguments
def status(job: str, address: str | None) -> Exit:
    """Show a job's state, with its progress or its conclusion."""
    return _show(_cluster(address).job(job).status())


@command.command()
@_job_arguments
def logs(job: str, address: str | None) -> None:
    """Print what a job has written so far."""
    for line in _cluster(address).job(job).logs().splitlines():
        click.echo(printable(line))


@command.command()
@_job_arguments
@shared.out_option
@click.option("--wait", is_flag=True, help="Wait for the job to end.")
def result(job: str, address: str | None, out: Path | None, wait: bool) -> Exit:
    """Fetch a job's result, or its last checkpoint if it is still running or has failed."""
    check_outputs({"out": out}, [])
    handle = _cluster(address).job(job)
    latest = handle.wait() if wait else handle.status()
    fetched = handle.result()
    if latest.state in ("running", "failed"):
        notice(printable(f"this is a checkpoint ({latest.state}: {latest.summary})"))
    # It was the job that was interrupted, and not this command.
    outcome = finish(replace(fetched, interrupted=False), out)
    return Exit.FAILURE if latest.state == "failed" else outcome


@command.command()
@_job_arguments
def cancel(job: str, address: str | None) -> Exit:
    """Stop a job. Its partial result is kept, and can be fetched and resumed."""
    return _show(_cluster(address).job(job).cancel())
