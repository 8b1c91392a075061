"""`rootfence check`."""

from pathlib import Path

import click

from rootfence.cli.exits import Exit
from rootfence.cli.options import FILE


@click.command("check")
@click.argument("file", metavar="RESULT", type=FILE)
@click.option("--digits", type=int, metavar="N", help="Print each root to N proved digits.")
@click.option("--pyinterval", is_flag=True, help="Isolate the roots in pyinterval too.")
def command(file: Path, digits: int | None, pyinterval: bool) -> Exit:
    """Prove a result's roots again, in Arb and without the solver's arithmetic or prover.

    The exit status is 1 if a box is refuted or cannot be confirmed.
    """
    from rootfence.check.digits import check_digits, digits_text
    from rootfence.check.results import check
    from rootfence.formats.result_files import load_result
    from rootfence.results.slow import SlowPoints
    from rootfence.results.sweep import Sweep

    if digits is not None:
        check_digits(digits)
    loaded, passed = load_result(file), True
    if isinstance(loaded, SlowPoints):
        loaded = loaded.fixed_points
    results = loaded.results if isinstance(loaded, Sweep) else [loaded]
    for number, result in enumerate(results, 1):
        place = f"Result {number} of {len(results)}: " if len(results) > 1 else ""
        click.echo(place + result.problem.equation)
        report = check(result, pyinterval=pyinterval)
        if digits is not None and report.passed:
            click.echo(digits_text(result, digits))
        click.echo(report)
        passed &= report.passed
    return Exit.COMPLETE if passed else Exit.FAILURE
