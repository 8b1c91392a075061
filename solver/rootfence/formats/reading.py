"""What every reader of network files does: bound the size, and name the file in its errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rootfence.errors import InputError

MEBIBYTE = 2**20
MOST_BYTES = 512 * MEBIBYTE


def check_bytes(size: int, limit: int = MOST_BYTES, what: str = "the file") -> None:
    if size > limit:
        raise InputError(
            f"{what} takes {size / MEBIBYTE:,.0f} MiB; the limit is {limit // MEBIBYTE} MiB"
        )


@contextmanager
def reading(path: Path, limit: int = MOST_BYTES) -> Iterator[None]:
    """Check that the file is there and not too large, and put its name before any complaint."""
    try:
        if not path.is_file():
            raise InputError("not a regular file" if path.exists() else "no such file")
        if not path.stat().st_size:
            raise InputError("the file is empty")
        check_bytes(path.stat().st_size, limit)
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Libraries raise errors of any type on a damaged file."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0][:100] or type(error).__name__
        raise InputError(f"truncated, damaged or not {kind} file ({detail})") from None
