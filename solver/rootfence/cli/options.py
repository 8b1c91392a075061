"""Options that several commands share. An option that is not given has the value None."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rootfence.system.problem import Problem

Decorator = Callable[[Any], Any]
FILE = click.Path(path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def numbers_option(name: str, meaning: str) -> Decorator:
    """Its value is text for `formats.matrix.read_numbers`."""
    return click.option(name, metavar="NUMBERS|FILE", help=meaning)


def _worker_count(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    return int(text) if text is not None and text.isdecimal() else text


_MODEL = {
    "activation": click.option(
        "--activation",
        metavar="NAME",
        help="tanh (default), sigmoid, logistic, arctan, relu or softplus.",
    ),
    "beta": click.option("--beta", type=float, help="Scales the activation's argument. [1]"),
    "bias": numbers_option("--bias", "The bias b, such as 0.1,-0.2."),
    "input": numbers_option("--input", "A constant input. [0]"),
    "form": click.option(
        "--form",
        type=click.Choice(["rate", "current"]),
        help="x = sigma(W x + b) (default), or u = W sigma(u) + b.",
    ),
    "time": click.option(
        "--time",
        type=click.Choice(["discrete", "continuous"]),
        help="The dynamics that stability refers to. [discrete]",
    ),
    "leak": numbers_option("--leak", "Discrete time: x <- (1 - leak) x + leak F(x). [1]"),
    "tau": numbers_option("--tau", "Continuous time: tau dx/dt = F(x) - x. [1]"),
    "key": click.option("--key", help="Which network to take from a file that holds several."),
}
model_options = together(*_MODEL.values())


def load_problem(file: Path, options: dict[str, Any]) -> Problem:
    """Read the file. The values of `model_options` are taken out of `options`."""
    from rootfence.formats.load import load

    return load(file, **{name: options.pop(name) for name in _MODEL})


def input_files(*values: Any) -> list[Path]:
    """The files that these arguments name, which `--out` must not overwrite."""
    names = (value for value in values if isinstance(value, str | Path))
    return [Path(name) for name in names if os.path.exists(name)]


out_option = click.option(
    "--out", type=FILE, help="Save the result: .json (whole), .csv or .npz (the roots)."
)
quiet_option = click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
time_limit_option = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Stop after this long; inf for never. [600]"
)
worker_options = together(
    click.option(
        "--workers",
        metavar="N|auto",
        callback=_worker_count,
        help="1 is in process; more is that many Ray actors. [auto]",
    ),
    click.option("--address", help="Use this Ray cluster."),
)
eps_option = click.option("--eps", type=float, help="Boxes narrower than this are not split.")
strategy_option = click.option(
    "--strategy",
    type=click.Choice(["auto", "hiba"]),
    help="The fastest pipeline (default), or that of HIBA_USNE.",
)
settings_options = together(eps_option, strategy_option)
period_option = click.option("--period", type=int, metavar="K", help="Solve F^K(x) = x.")
cross_check_option = click.option(
    "--cross-check",
    type=click.Choice(["auto", "full", "off"]),
    help="Walk fibers beside the search, as a witness against it. [auto]",
)
