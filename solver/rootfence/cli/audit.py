"""`rootfence audit`."""

from pathlib import Path

import click

from rootfence.cli import options as shared
from rootfence.cli.exits import exit_status
from rootfence.formats.output import TABLE_SUFFIXES, check_output


@click.command()
@click.argument("result", type=shared.FILE)
@click.argument("points", type=shared.FILE)
@click.option(
    "--tolerance",
    type=float,
    default=1e-3,
    help="How far, in any coordinate, a point may be from its root. [0.001]",
)
@click.option("--out", type=shared.FILE, help="Save the verdict on each point: .csv or .npz.")
def command(result: Path, points: Path, tolerance: float, out: Path | None) -> int:
    """Say of another tool's points which are near a proved root, duplicates or neither, and list
    the roots that they miss.

    RESULT is from `rootfence solve`. POINTS (.npy, .csv, .tsv, .txt) has a point in each row.
    The exit status is that of RESULT.
    """
    if out is not None:
        check_output(out, TABLE_SUFFIXES, [result, points])
    from rootfence.api.audit import audit
    from rootfence.formats.matrix import read_matrix
    from rootfence.formats.result_files import load_result

    proved = load_result(result)
    audited = audit(proved, read_matrix(points, columns=proved.variables), tolerance=tolerance)
    click.echo(str(audited))
    if out is not None:
        audited.save(out)
    return exit_status(audited.result.status)
