"""Write files so that a crash or a full disk leaves the last good version."""

import os
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rootfence.errors import InputError

TABLE_SUFFIXES = (".csv", ".npz")
RESULT_SUFFIXES = (".json", *TABLE_SUFFIXES)


def _partial_beside(path: Path) -> Path:
    return path.with_name(f".rootfence-{secrets.token_hex(8)}.partial")


def check_suffix(path: Path, suffixes: Collection[str]) -> str:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: the name must end in {' or '.join(suffixes)}")
    return path.suffix.lower()


def check_output(path: Path, suffixes: Collection[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or is one of the inputs."""
    check_suffix(path, suffixes)
    try:
        if path.exists():
            if not path.is_file():
                raise InputError(f"cannot write {path}: it is not a regular file")
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError(f"will not overwrite {path}: it is an input of this command")
            path.open("ab").close()
        probe = _partial_beside(path.resolve())
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on the disk."""
    target = path.resolve()
    partial = _partial_beside(target)
    try:
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
