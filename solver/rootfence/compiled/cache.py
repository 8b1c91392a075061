"""The disk cache of compiled kernels.

numba's own cache misses edits to a callee in another file, and its shared index is corrupted when
processes compile at once. Here each kernel and signature has one file, named by a digest of all
that its machine code depends on, and written atomically under a lock.
"""

import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from llvmlite import binding, ir
from numba.core import compiler, serialize

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (rootfence[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_NOTICE_AFTER_SECONDS = 1.0
_noticed = threading.Event()
_IMPORTED_AT = time.time()


class _Stopwatch:
    """Runs while any thread is inside it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._started = self._seconds = 0.0

    def __enter__(self) -> None:
        with self._lock:
            self._started = self._started if self._inside else time.monotonic()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            self._seconds += 0.0 if self._inside else time.monotonic() - self._started

    def seconds(self) -> float:
        with self._lock:
            return self._seconds + (time.monotonic() - self._started if self._inside else 0.0)


loading = _Stopwatch()


def loading_seconds() -> float:
    """The time that this process has spent on loading and compiling kernels."""
    return loading.seconds()


@functools.cache
def cache_folder() -> Path:
    """ROOTFENCE_CACHE, else the user's cache folder; a temporary one if that is read-only."""
    folder = Path(os.environ.get("ROOTFENCE_CACHE") or platformdirs.user_cache_dir("rootfence"))
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError:
        return _temporary_folder()
    return folder if os.access(folder, os.W_OK) or any(folder.iterdir()) else _temporary_folder()


@functools.cache
def _temporary_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="rootfence-kernels-")


def _temporary_folder() -> Path:
    return Path(_temporary_directory().name)


@functools.cache
def _imported_files(source: Path) -> list[Path]:
    modules = [
        _SOURCE_ROOT.joinpath(*package.split("."), name)
        for package, names in _IMPORT.findall(source.read_text(encoding="utf-8"))
        for name in ["", *re.findall(r"\w+", names)]
    ]
    files = [file for path in modules for file in (path.with_suffix(".py"), path / "__init__.py")]
    return [file for file in files if file.is_file() and file.parent.parent != _SOURCE_ROOT]


@functools.cache
def _sources(source: Path) -> set[Path]:
    """This file and every file of the package that it imports, at any depth."""
    reached, waiting = {source}, [source]
    while waiting:
        new = set(_imported_files(waiting.pop())) - reached
        reached |= new
        waiting += new
    return reached


@functools.cache
def source_digest(source: Path) -> str:
    """A digest of the sources. If one changed after this process started, it may not be the code
    that was imported, and the digest is one that no other process uses."""
    digest = hashlib.sha256(b"\0".join(sorted(file.read_bytes() for file in _sources(source))))
    if any(_IMPORTED_AT < file.stat().st_ctime <= time.time() for file in _sources(source)):
        digest.update(os.urandom(16))
    return digest.hexdigest()


def _announce() -> None:
    if not _noticed.is_set():
        _noticed.set()
        print(
            "rootfence: compiling kernels for this machine; later runs skip this", file=sys.stderr
        )


class KernelCache:
    """Stands in for a numba dispatcher's cache, and compiles what the disk does not hold."""

    def __init__(self, function: Callable[..., Any], compile_for: Callable[..., Any]) -> None:
        self._function = function
        self._compile_for = compile_for

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context)
        return _read(cache_folder() / name, context) or self._compile(name, signature, context)

    def _file_name(self, signature: Any, context: Any) -> str:
        key = (
            source_digest(Path(self._function.__code__.co_filename)),
            self._function.__qualname__,
            str(signature),
            (sys.version, numba.__version__, llvmlite.__version__),
            (numba.config.BOUNDSCHECK, int(numba.config.OPT)),
            context.codegen().magic_tuple(),
        )
        return f"{self._function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"

    def _compile(self, name: str, signature: Any, context: Any) -> Any:
        from filelock import FileLock

        folder = cache_folder() if os.access(cache_folder(), os.W_OK) else _temporary_folder()
        notice = threading.Timer(_NOTICE_AFTER_SECONDS, _announce)
        notice.daemon = True
        notice.start()
        try:
            with FileLock(folder / f"{name}.lock"):
                compiled = _read(folder / name, context)
                if compiled is None:
                    compiled = self._compile_for(tuple(signature), None)
                    _write(folder / name, _pickled(compiled))
                return compiled
        finally:
            notice.cancel()


def _pickled(compiled: Any) -> bytes:
    """numba stores LLVM IR beside the machine code, for inlining, and parsing that is most of the
    time to load a kernel. Callers here lower a kernel anew, so only its symbols' names are kept."""
    (name, kind, (machine_code, _)), *rest = compiled._reduce()
    module, names = compiled.library._final_module, ir.Module()
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name and not symbol.is_declaration:
            ir.GlobalVariable(names, ir.IntType(8), symbol.name).initializer = ir.IntType(8)(0)
    bitcode = binding.parse_assembly(str(names)).as_bitcode()
    return serialize.dumps(((name, kind, (machine_code, bitcode)), *rest))


def _read(path: Path, context: Any) -> Any:
    """The stored kernel, or None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:32], stored[32:]
    if hashlib.sha256(payload).digest() != checksum:
        return None
    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))


def _write(path: Path, payload: bytes) -> None:
    partial = path.with_suffix(".partial")
    try:
        partial.write_bytes(hashlib.sha256(payload).digest() + payload)
        partial.replace(path)
    except OSError:  # a full disk costs the next run a compilation, and this run nothing
        partial.unlink(missing_ok=True)
