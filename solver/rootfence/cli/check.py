"""`rootfence check`."""

import itertools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from rootfence.cli.exits import Exit
from rootfence.cli.options import FILE


@click.command("check")
@click.argument("file", metavar="RESULT", type=FILE)
@click.option("--digits", type=int, metavar="N", help="Print each root to N proved digits.")
@click.option("--pyinterval", is_flag=True, help="Isolate the roots in pyinterval too.")
def command(file: Path, digits: int | None, pyinterval: bool) -> Exit:
    """Prove a result's roots again, in Arb and without the solver's arithmetic or prover.

    The exit status is 1 if a box is refuted or cannot be confirmed. Of a sweep, the first
    result is reported in full, and so is each one that fails.
    """
    from rootfence.check.digits import check_digits, digits_text
    from rootfence.formats.result_files import load_result
    from rootfence.results.slow import SlowPoints
    from rootfence.results.sweep import Sweep

    if digits is not None:
        check_digits(digits)
    loaded = load_result(file)
    if isinstance(loaded, SlowPoints):
        loaded = loaded.fixed_points
    results = loaded.results if isinstance(loaded, Sweep) else [loaded]
    reports = _checked(results, pyinterval)
    for number, (result, report) in enumerate(zip(results, reports, strict=True), 1):
        if len(results) > 1 and report.passed and digits is None and number > 1:
            continue
        place = f"Result {number:,} of {len(results):,}: " if len(results) > 1 else ""
        click.echo(place + result.problem.equation)
        if digits is not None and report.passed:
            click.echo(digits_text(result, digits))
        click.echo(report)
    passed = sum(report.passed for report in reports)
    if len(results) > 1:
        word = "passed" if passed == len(results) else "failed"
        click.echo(f"\nThe check of the sweep {word}: {passed:,} of {len(results):,} results pass.")
    return Exit.COMPLETE if passed == len(results) else Exit.FAILURE


def _checked(results: Sequence[Any], pyinterval: bool) -> list[Any]:
    from rootfence.check.results import check
    from rootfence.report.progress import Display

    began, total = time.monotonic(), sum(len(result.roots) for result in results)
    counter = itertools.count(1)

    def show(_: int) -> None:
        done = next(counter)
        display.show(time.monotonic() - began, done / total, f"{done:,} of {total:,} roots checked")

    with Display() as display:
        return [check(result, pyinterval=pyinterval, on_progress=show) for result in results]
