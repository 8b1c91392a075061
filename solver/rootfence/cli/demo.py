"""`rootfence demo`."""

from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.exits import exit_status


@click.command()
@shared.strategy_option
@shared.worker_options
@shared.time_limit_option
@shared.quiet_option
def command(quiet: bool, **options: Any) -> int:
    """Compute Tables 1 and 2 of Kubica, Hoser and Wilinski (2020), and print them beside the
    paper's figures: all fixed points of five Hopfield networks, and whether any weights store
    their patterns exactly.
    """
    from rootfence.api.demo import demo
    from rootfence.report.progress import Display

    with Display() as display:
        shown = demo(**shared.given(options), on_progress=None if quiet else display)
    click.echo(str(shown))
    return exit_status(shown.status, shown.interrupted)
