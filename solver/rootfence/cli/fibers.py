"""`rootfence fibers`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.details import check_details, detail_options
from rootfence.cli.running import check_outputs, run_options, run_search


@click.command()
@click.argument("file", type=shared.FILE)
@run_options
@detail_options
@click.option(
    "--step",
    type=click.Choice(["adaptive", "theorem"]),
    help="An adaptive step (default), or the guaranteed one of Katz and Reggia's Theorem 1.",
)
@click.option("--count", type=int, help="Walk so many fibers. [while new points turn up]")
@click.option("--seed", type=int, help="Chooses the fibers' directions. [0]")
@shared.period_option
@shared.model_options
def command(file: Path, **options: Any) -> int:
    """Find fixed points along directional fibers, and prove each.

    This suits a network too large to search. Fibers can miss points, so the result is incomplete
    (exit status 3), and `rootfence resume` runs the search for the rest.
    """
    check_outputs(options, [file])
    problem = shared.load_problem(file, options)
    check_details(problem, options)
    from rootfence.api.solve import fibers

    return run_search(partial(fibers, problem), options)
