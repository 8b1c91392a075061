"""What can be printed about each root on request."""

from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.errors import InputError

detail_options = shared.together(
    click.option("--digits", type=int, metavar="N", help="Print each root to N proved digits."),
    click.option("--eigenvalues", is_flag=True, help="Print the eigenvalues at each fixed point."),
)


def check_details(problem: Any, options: dict[str, Any]) -> None:
    """Call this before the search. A sweep has no one problem."""
    if options["digits"] is not None:
        from rootfence.check.digits import check_digits

        check_digits(options["digits"])
        if problem is None:
            raise InputError("for the digits of a sweep, use rootfence check --digits")
    if options["eigenvalues"] and not hasattr(problem, "step"):
        raise InputError("--eigenvalues applies to the search of one network")


def print_details(result: Any, digits: int | None = None, eigenvalues: bool = False) -> None:
    if eigenvalues:
        from rootfence.networks import eigensystem

        click.echo("\nEigenvalues, least stable first, in plain floating point:")
        for number, point in enumerate(result.points, 1):
            values = eigensystem.eigenvalues(result.problem, point)
            words = (f"{value if value.imag else value.real:.6g}" for value in values)
            click.echo(f"Root {number}: {' '.join(words)}")
        click.echo()
    if digits is not None:
        from rootfence.check.digits import digits_text

        click.echo(f"\n{digits_text(result, digits)}\n")
