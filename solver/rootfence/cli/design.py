"""`rootfence design`."""

from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.exits import Exit, exit_status
from rootfence.cli.running import notice
from rootfence.errors import InputError
from rootfence.formats.output import check_output

_NETWORK = ("activation", "beta", "time")
_SEARCH = ("workers", "address", "time_limit")


def _row_numbers(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise click.BadParameter("give pattern numbers, such as 1,3")
    return [int(word) - 1 for word in words]


@click.command()
@click.argument("patterns", type=shared.FILE)
@click.option("--out", type=shared.FILE, help="Save the answer (.json) or the network (.npz).")
@click.option("--basis", type=shared.FILE, help="Save a basis of all solutions (sparse .npz).")
@click.option("--activation", metavar="NAME", help="As for `rootfence solve`. [tanh]")
@click.option("--beta", type=float, help="Scales the activation's argument. [1]")
@click.option("--time", metavar="discrete|continuous", help="For stability. [discrete]")
@click.option("--diagonal", is_flag=True, help="Let neurons feed themselves.")
@click.option("--bias", is_flag=True, help="Choose a bias too.")
@click.option("--symmetric", is_flag=True, help="W must equal its transpose.")
@click.option("--bound", type=float, help="No weight may exceed this in size.")
@click.option("--stable", is_flag=True, help="Every pattern must be stable.")
@click.option(
    "--stable-only", metavar="1,3", callback=_row_numbers, help="These patterns must be stable."
)
@click.option("--hebb", is_flag=True, help="Use Hebb's rule instead, for comparison.")
@click.option("--solve", is_flag=True, help="Go on to prove and classify all fixed points.")
@shared.worker_options
@shared.time_limit_option
@shared.quiet_option
def command(patterns: Path, out: Path | None, basis: Path | None, **options: Any) -> int:
    """Find weights that make each row of PATTERNS (.npy, .csv, .tsv, .txt) a fixed point, or prove
    that there are none. Either answer has exit status 0; an undecided one has 3."""
    hebb, solve, quiet = (options.pop(name) for name in ("hebb", "solve", "quiet"))
    model, search = (
        shared.given({n: options.pop(n) for n in names}) for names in (_NETWORK, _SEARCH)
    )
    if hebb and (basis or any(shared.given(options).values())):
        raise InputError("Hebb's rule fixes the weights, so it takes no conditions and no --basis")
    if options["stable"] and options["stable_only"]:
        raise InputError("give either --stable or --stable-only")
    if out is not None:
        check_output(out, (".npz",) if hebb else (".json", ".npz"), [patterns])
    if basis is not None:
        check_output(basis, (".npz",), [patterns])
        if out is not None and basis.resolve() == out.resolve():
            raise InputError("--out and --basis must be different files")
    from rootfence.formats.matrix import read_matrix

    states = read_matrix(patterns)
    if hebb:
        network, status = _hebb(states, model, out), Exit.COMPLETE
    else:
        network, status = _design(states, model, options, out, basis)
    return _recall(network, states, search, quiet) if solve and network is not None else status


def _hebb(states: Any, model: dict[str, Any], out: Path | None) -> Any:
    from rootfence.formats.npz import save_network
    from rootfence.networks.design.hebb import hebb
    from rootfence.networks.network import Network

    network = Network(hebb(states), **model)
    moved = abs(network.update(states) - states).max()
    click.echo(f"Hebb's rule for {network.equation}")
    click.echo(f"One update moves a pattern by up to {moved:.3g}.")
    if out is not None:
        save_network(network, out)
    return network


def _design(
    states: Any,
    model: dict[str, Any],
    options: dict[str, Any],
    out: Path | None,
    basis: Path | None,
) -> tuple[Any, Exit]:
    from rootfence.api.design import design
    from rootfence.formats.design_files import save_basis

    options["zero_diagonal"] = not options.pop("diagonal")
    options["stable"] = options.pop("stable_only") or options["stable"]
    found = design(states, **model, **options)
    click.echo(str(found))
    for path, save in ((out, found.save), (basis, lambda path: save_basis(found, path))):
        if path is not None and (found.network is not None or path.suffix.lower() == ".json"):
            save(path)
        elif path is not None:
            notice(f"there are no weights, so {path} is not written")
    return found.network, Exit.UNFINISHED if found.status == "undecided" else Exit.COMPLETE


def _recall(network: Any, states: Any, search: dict[str, Any], quiet: bool) -> Exit:
    from rootfence.api.recall import recall
    from rootfence.report.progress import Display

    with Display() as display:
        progress = None if quiet else display
        found = recall(network, states, **search, checkpoint=False, on_progress=progress)
    click.echo(f"\n{found}")
    return exit_status(found.result.status, found.result.interrupted)
