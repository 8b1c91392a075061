"""`rootfence soak`."""

import logging
import sys
from collections import Counter
from functools import partial

import click

from rootfence.cli.exits import Exit


@click.command()
@click.option("--problems", type=click.IntRange(1), default=1000, help="How many. [1000]")
@click.option("--seed", type=click.IntRange(0), default=0, help="That of the first problem. [0]")
@click.option("--ray/--no-ray", default=True, help="Run a few of the problems on Ray. [--ray]")
def command(problems: int, seed: int, ray: bool) -> Exit:
    """Solve random problems with planted roots, under random budgets, strategies and workers.

    The exit status is 1 if a planted root is in no box, or a proved box fails the check.
    """
    from rootfence.soak.trial import run_trial

    log = logging.getLogger("rootfence")
    click.get_current_context().call_on_close(partial(log.setLevel, log.level))
    log.setLevel(logging.ERROR)  # many budgets are too short on purpose
    totals = Counter[str]()
    seeds, hidden = range(seed, seed + problems), not sys.stderr.isatty()
    with click.progressbar(seeds, file=sys.stderr, hidden=hidden) as trials:
        for trial in trials:
            outcome = run_trial(trial, ray)
            totals.update(outcome.counts, failed=bool(outcome.failures))
            if outcome.failures:
                click.echo(f"FAILED; to replay: rootfence soak --seed {trial} --problems 1")
                click.echo("\n".join(f"  {failure}" for failure in outcome.failures[:10]))
    failed = totals.pop("failed")
    for name, total in sorted(totals.items()):
        click.echo(f"{name}: {total:,}")
    click.echo(f"{failed:,} of {problems:,} problems failed.")
    return Exit.FAILURE if failed else Exit.COMPLETE
