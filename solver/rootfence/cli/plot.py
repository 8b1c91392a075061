"""`rootfence plot`."""

from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.errors import InputError
from rootfence.formats.output import atomic_file, check_output

_SUFFIXES = (".png", ".svg", ".pdf")


@click.command()
@click.argument("result", type=shared.FILE)
@click.option("--out", type=shared.FILE, help="A .png, .svg or .pdf file. [RESULT, as .png]")
@click.option(
    "--view",
    type=click.Choice(["states", "eigenvalues", "fiber"]),
    help="The roots (default), their eigenvalues, or one directional fiber of the problem.",
)
@click.option("--variables", metavar="x1,x2", help="One to three variables to use as the axes.")
@click.option("--dimensions", type=click.IntRange(2, 3), help="Of the principal components. [2]")
@click.option(
    "--trajectories",
    type=shared.FILE,
    multiple=True,
    help="A file with a row for each time; a .npy file may hold several. Can be repeated.",
)
@click.option("--seed", type=click.IntRange(0), help="Which fiber to draw. [0]")
@click.option("--title", help="In place of the result's conclusion.")
def command(result: Path, out: Path | None, trajectories: tuple[Path, ...], **options: Any) -> None:
    """Draw the .json file of `rootfence solve`, `fibers`, `sweep` or `slow`."""
    out = out or result.parent / f"{result.stem}.png"
    check_output(out, _SUFFIXES, [result, *trajectories])
    from rootfence.formats.result_files import load_result

    answer, options = load_result(result), shared.given(options)
    if "variables" in options:
        options["variables"] = options["variables"].replace(",", " ").split()
    if trajectories:
        options["trajectories"] = [
            _read_trajectories(path, answer.variables) for path in trajectories
        ]
    figure = _draw(answer, options)
    with atomic_file(out) as file:
        figure.savefig(file, format=out.suffix[1:].lower(), dpi=150)
    click.echo(f"Wrote {out}")


def _read_trajectories(path: Path, variables: tuple[str, ...]) -> Any:
    from rootfence.formats.archives import read_npy
    from rootfence.formats.matrix import read_matrix
    from rootfence.formats.reading import MOST_BYTES, reading

    if path.suffix.lower() != ".npy":
        return read_matrix(path, columns=variables)
    with reading(path, MOST_BYTES):
        paths = read_npy(path)
    return paths[:, None] if paths.ndim == 1 else paths


def _draw(answer: Any, options: dict[str, Any]) -> Any:
    from inspect import signature

    from rootfence.report import plots
    from rootfence.results.result import Result
    from rootfence.results.sweep import Sweep

    if options.get("view") == "states":
        del options["view"]
    draw: Any
    if not isinstance(answer, Result):
        draw = plots.plot_sweep if isinstance(answer, Sweep) else plots.plot_slow
    elif options.get("view") == "fiber":
        from rootfence.fibers.trace import trace_fiber

        del options["view"]
        draw, answer = plots.plot_fiber, trace_fiber(answer.problem, seed=options.pop("seed", 0))
    else:
        draw = plots.plot_result
    for name in options.keys() - signature(draw).parameters.keys():
        raise InputError(f"--{name} does not apply to this picture")
    return draw(answer, **options)
