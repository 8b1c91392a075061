"""Read files of named arrays into one flat dictionary. Nothing is unpickled unsafely."""

import pickle
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.formats.reading import check_bytes, decoding

Entries = dict[str, Any]

DEEPEST_NESTING = 16
MOST_ENTRIES = 100_000
_UNPACKED = "unpacked, the file"


def read_npy(path: Path) -> np.ndarray:
    with decoding("a .npy"):
        # Mapping the file finds one that is shorter than its header says, and allocates nothing.
        return np.lib.format.open_memmap(path, mode="r")


def read_npz(path: Path) -> Entries:
    """An array of pickled objects is never read, and stands as an array that holds None."""
    entries = {}
    with decoding("an .npz"), zipfile.ZipFile(path) as archive:
        _check_unpacked(archive)
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as stream:
                    entries[member.removesuffix(".npy")] = _read_member(stream)
    return entries


def _read_member(stream: Any) -> np.ndarray:
    try:
        return np.lib.format.read_array(stream, allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return np.array(None)


def _check_unpacked(archive: zipfile.ZipFile) -> None:
    check_bytes(sum(member.file_size for member in archive.infolist()), what=_UNPACKED)


def read_mat(path: Path) -> Entries:
    from scipy.io import loadmat, matlab

    with decoding("a MATLAB"):
        version, _ = matlab.matfile_version(path)
        if version == 2:
            raise InputError("MATLAB's -v7.3 format is not read; use save(..., '-v7')")
        if version == 1:
            check_bytes(sum(_mat_variable_sizes(path)), what=_UNPACKED)
        variables = loadmat(path, simplify_cells=True)
    return flattened({name: value for name, value in variables.items() if name[:2] != "__"})


def _mat_variable_sizes(path: Path) -> Iterator[int]:
    """Each variable starts with its type and size; a compressed one holds another such tag."""
    header_size, compressed = 128, 15
    with path.open("rb") as stream:
        tag = struct.Struct("<II" if stream.read(header_size).endswith(b"IM") else ">II")
        while start := stream.read(tag.size):
            kind, size = tag.unpack(start)
            end = stream.tell() + size
            if kind == compressed:
                _, size = tag.unpack(zlib.decompressobj().decompress(stream.read(4096), tag.size))
            yield size
            stream.seek(end)


_SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "BOOL": "?"} | {
    f"{letter}{8 * size}": f"<{letter.lower()}{size}" for letter in "IU" for size in (1, 2, 4, 8)
}


def read_safetensors(path: Path) -> Entries:
    from safetensors import deserialize

    with decoding("a .safetensors"):
        return {name: _safetensor(**tensor) for name, tensor in deserialize(path.read_bytes())}


def _safetensor(dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    if dtype not in _SAFETENSORS_TYPES:
        raise InputError(f"tensors of type {dtype} are not read; save them as float32")
    array = np.frombuffer(data, _SAFETENSORS_TYPES[dtype])
    if dtype == "BF16":  # the upper half of a float32
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.reshape(shape)


def read_torch(path: Path) -> Entries:
    try:
        import torch
    except ImportError:
        raise InputError(
            "reading this file needs PyTorch: pip install torch, "
            "or save the state dict as .safetensors or .npz"
        ) from None

    with decoding("a PyTorch"), warnings.catch_warnings(action="ignore"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_unpacked(archive)
        try:
            return flattened(torch.load(path, map_location="cpu", weights_only=True))
        except (pickle.UnpicklingError, RuntimeError) as error:
            if "GLOBAL" not in str(error) and "TorchScript" not in str(error):
                raise
    raise InputError(
        "it holds Python objects or code besides tensors, which cannot be loaded safely; "
        "save the weights alone, with torch.save(model.state_dict(), path)"
    )


def flattened(content: Any) -> Entries:
    """The leaves of nested dictionaries, under names joined by dots. A lone value is W."""
    if not isinstance(content, Mapping | list | tuple):
        return {"W": content}
    entries: Entries = {}
    pending, seen = [("", content, 0)], 0
    while pending:
        prefix, branch, depth = pending.pop()
        seen += len(branch)
        if depth > DEEPEST_NESTING or seen > MOST_ENTRIES:
            raise InputError(
                f"the limits are {MOST_ENTRIES:,} entries, nested {DEEPEST_NESTING} deep"
            )
        for name, value in branch.items() if isinstance(branch, Mapping) else enumerate(branch):
            if _is_branch(value):
                pending.append((f"{prefix}{name}.", value, depth + 1))
            else:
                entries[f"{prefix}{name}"] = value
    return entries


def _is_branch(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(isinstance(item, Mapping) for item in value)
    return isinstance(value, Mapping)


ARCHIVE_READERS: dict[str, Callable[[Path], Entries]] = {
    ".npz": read_npz,
    ".mat": read_mat,
    ".safetensors": read_safetensors,
    ".pt": read_torch,
    ".pth": read_torch,
    ".ckpt": read_torch,
}
