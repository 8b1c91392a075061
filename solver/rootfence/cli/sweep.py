"""`rootfence sweep`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.running import check_outputs, run_options, run_search
from rootfence.errors import InputError


def _range_list_or_file(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """A range or a list gives one number a run; rows, as in 1,0;0,1, give one vector a run."""
    if text is None:
        return None
    try:
        rows = [[float(word) for word in row.split(",")] for row in text.split(";") if row.strip()]
    except ValueError:
        return _range(text) if text.count(":") == 2 else Path(text)
    return rows if ";" in text or not rows else rows[0]


def _range(text: str) -> list[float]:
    from fractions import Fraction

    from rootfence.results.sweep import MOST_VALUES

    words = text.split(":")
    try:
        # Decimal fractions make 0.1:0.3:3 pass through 0.2 itself.
        first, last = (Fraction(repr(float(word))) for word in words[:2])
        count = int(words[2])
    except ValueError:
        raise InputError(f"{text!r} is not FIRST:LAST:COUNT, as in 0.5:3:26") from None
    if not 2 <= count <= MOST_VALUES:
        raise InputError(f"a range needs a count from 2 to {MOST_VALUES:,}, not {count}")
    return [float(first + (last - first) * step / (count - 1)) for step in range(count)]


@click.command()
@click.argument("file", type=shared.FILE)
@click.option(
    "--gains",
    metavar="VALUES",
    callback=_range_list_or_file,
    help="Values of beta: FIRST:LAST:COUNT, a list such as 1,1.5,2, or a file.",
)
@click.option(
    "--inputs",
    metavar="VALUES",
    callback=_range_list_or_file,
    help="Constant inputs: a file with one in each row, or rows such as '1,0;0,1'. "
    "A range or a list, as for --gains, gives each number to every input channel.",
)
@run_options
@shared.settings_options
@shared.cross_check_option
@shared.period_option
@shared.model_options
def command(file: Path, **options: Any) -> int:
    """Solve a network for many gains or constant inputs, spread over the workers.

    The time limit is for the whole sweep. `rootfence plot` draws the result, and
    `rootfence resume` goes on with it.
    """
    check_outputs(options, [file])
    from rootfence.api.sweep import sweep
    from rootfence.formats.matrix import read_matrix

    for swept, single in (("gains", "beta"), ("inputs", "input")):
        if options[swept] is not None and options[single] is not None:
            raise InputError(f"--{swept} takes the place of --{single}; give only one of them")
        if isinstance(options[swept], Path):
            options[swept] = read_matrix(options[swept])
    return run_search(partial(sweep, shared.load_problem(file, options)), options)
