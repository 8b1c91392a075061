"""`rootfence resume`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rootfence.cli import options as shared
from rootfence.cli.details import check_details, detail_options
from rootfence.cli.running import check_outputs, run_options, run_search


@click.command()
@click.argument("result", type=shared.FILE)
@run_options
@detail_options
@shared.cross_check_option
def command(result: Path, **options: Any) -> int:
    """Go on from the result or checkpoint of a stopped run, with any number of workers.

    RESULT itself is brought up to date, unless --out names another file.
    """
    from rootfence.api.solve import resume
    from rootfence.formats.result_files import load_result

    earlier = load_result(result)
    check_details(getattr(earlier, "problem", None), options)
    if options["out"] is None and getattr(earlier, "resumable", False):
        options["out"] = result
    check_outputs(options, [])
    return run_search(partial(resume, earlier), options)
