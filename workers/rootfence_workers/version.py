"""Tells installations apart. Boxes mean the same only to the same code."""

import functools
import hashlib
from pathlib import Path

import rootfence


@functools.cache
def source_stamp() -> str:
    digest = hashlib.sha256()
    for package in (Path(rootfence.__file__).parent, Path(__file__).parent):
        for file in sorted(package.rglob("*.py")):
            digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:12]
