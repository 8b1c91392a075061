"""Minibex, the language of IBEX."""

import os
from pathlib import Path

from rootfence.formats.minibex.program import Program
from rootfence.formats.minibex.syntax import parse
from rootfence.formats.reading import MEBIBYTE, reading
from rootfence.system.system import System

MAX_BYTES = 4 * MEBIBYTE


def read_minibex(path: str | os.PathLike[str]) -> System:
    """The system in a `.bch` or `.mbx` file. A decimal in it stands for its exact value."""
    with reading(Path(path), MAX_BYTES):
        # Only comments may hold more than ASCII, so their encoding does not matter.
        return parse_minibex(Path(path).read_text(encoding="utf-8-sig", errors="replace"))


def parse_minibex(text: str) -> System:
    """The system that a text in Minibex describes."""
    return Program().system(parse(text))
