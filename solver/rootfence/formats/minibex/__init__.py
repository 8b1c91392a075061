"""Minibex, the language of IBEX."""

import os
from pathlib import Path

from rootfence.errors import InputError
from rootfence.system.system import System

MAX_CHARACTERS = 4_000_000


def read_minibex(path: str | os.PathLike[str]) -> System:
    """The system in a `.bch` or `.mbx` file. A decimal in it stands for its exact value."""
    try:
        # Only comments may hold more than ASCII, so their encoding does not matter.
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            return parse_minibex(file.read(MAX_CHARACTERS + 1))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_minibex(text: str) -> System:
    """The system that a text in Minibex describes."""
    from rootfence.formats.minibex.program import Program
    from rootfence.formats.minibex.syntax import parse

    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a Minibex file may have at most {MAX_CHARACTERS:,} characters")
    return Program().system(parse(text))
