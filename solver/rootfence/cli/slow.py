"""`rootfence slow`."""

from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.running import check_outputs, finish


@click.command()
@click.argument("file", type=shared.FILE)
@click.option("--delta", type=float, required=True, help="The greatest speed that counts as slow.")
@click.option(
    "--eps",
    type=float,
    help="Split the boundary boxes down to this width. [delta / 8, or what their number allows]",
)
@click.option("--out", type=shared.FILE, help="Save: .json (whole), .csv or .npz (the boxes).")
@shared.worker_options
@shared.time_limit_option
@shared.quiet_option
@shared.model_options
def command(file: Path, **options: Any) -> int:
    """Cover the states of a network with max |F(x) - x| <= DELTA, from inside and outside.

    Each connected region is marked by whether it holds a true fixed point. This shows line
    attractors, and the ghosts that bifurcations leave behind.
    """
    check_outputs(options, [file])
    model = shared.load_problem(file, options)
    from rootfence.api.slow import slow_points
    from rootfence.report.progress import Display

    out, quiet = options.pop("out"), options.pop("quiet")
    with Display() as display:
        slow = slow_points(model, **shared.given(options), on_progress=None if quiet else display)
    return finish(slow, out)
