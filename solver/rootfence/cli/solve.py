"""`rootfence solve`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.details import check_details, detail_options
from rootfence.cli.running import check_outputs, run_options, run_search


@click.command()
@click.argument("file", type=shared.FILE)
@run_options
@detail_options
@shared.settings_options
@shared.cross_check_option
@shared.period_option
@shared.model_options
def command(file: Path, **options: Any) -> int:
    """Find and prove all fixed points of a network, or all solutions of a Minibex system.

    FILE holds weights (.npz, .mat, .npy, .csv, .tsv, .txt), a PyTorch state dict (.pt, .pth,
    .safetensors, .npz) or a system (.bch, .mbx).
    """
    check_outputs(options, [file])
    problem = shared.load_problem(file, options)
    check_details(problem, options)
    from rootfence.api.solve import solve

    return run_search(partial(solve, problem), options)
