"""Load a problem from any supported file, or from a live PyTorch module."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from rootfence.errors import InputError
from rootfence.formats.archives import ARCHIVE_READERS, Entries, flattened
from rootfence.formats.matrix import MATRIX_SUFFIXES, read_matrix, read_numbers
from rootfence.formats.named_arrays import named_network
from rootfence.formats.reading import reading
from rootfence.formats.state_dict import module_entries, recurrent_model
from rootfence.networks.network import Network
from rootfence.system.problem import Problem

SYSTEM_SUFFIXES = (".bch", ".mbx")
_RECURRENT = ("weight_hh_l0", "weight_hh")
_MOST_LISTED = 12


def load(
    path: Any,
    *,
    activation: str | None = None,
    beta: float | None = None,
    bias: Any = None,
    input: Any = None,
    form: str | None = None,
    time: str | None = None,
    leak: Any = None,
    tau: Any = None,
    key: str | None = None,
) -> Problem:
    """The network or Minibex system in a file, or the network in a torch module or state dict.

    Options replace what the file says. `bias`, `input`, `leak` and `tau` take numbers, text such
    as "0.5,-1", or the name of a file. `key` chooses among several networks or matrices.
    """
    vectors = {"b": bias, "input": input, "leak": leak, "tau": tau}
    given = {"activation": activation, "beta": beta, "form": form, "time": time}
    given |= {name: read_numbers(value) for name, value in vectors.items()}
    options = {name: value for name, value in given.items() if value is not None}
    if isinstance(path, str | PathLike):
        return _load_file(Path(path), options, key)
    if isinstance(path, Mapping):
        return _chosen_model(flattened(path), options, key)
    if hasattr(path, "named_modules"):
        return _chosen_model(module_entries(path), options, key)
    raise InputError(
        f"load takes a file's name, a torch module or a state dict, not a {type(path).__name__}"
    )


def _load_file(path: Path, options: dict[str, Any], key: str | None) -> Problem:
    suffix = path.suffix.lower()
    if key is not None and suffix in SYSTEM_SUFFIXES + MATRIX_SUFFIXES:
        raise InputError(f"{path}: a {suffix} file has no keys to choose from")
    if suffix in SYSTEM_SUFFIXES:
        from rootfence.formats.minibex import read_minibex

        if options:
            names = ", ".join("bias" if name == "b" else name for name in options)
            raise InputError(f"{path} is a system, and these options are for networks: {names}")
        return read_minibex(path)
    if suffix in MATRIX_SUFFIXES:
        return Network(read_matrix(path, square=True), **options)
    with reading(path):
        if suffix == ".json":
            raise InputError("a .json file is a result, for `resume`, `check`, `plot` or `audit`")
        if suffix not in ARCHIVE_READERS:
            known = ", ".join([*ARCHIVE_READERS, *MATRIX_SUFFIXES, *SYSTEM_SUFFIXES])
            raise InputError(f"unknown type of file; the name must end in one of {known}")
        return _chosen_model(ARCHIVE_READERS[suffix](path), options, key)


def _chosen_model(entries: Entries, options: dict[str, Any], key: str | None) -> Problem:
    """A candidate is named by the prefix of its entries. A key may also name a square matrix."""
    candidates = _candidates(entries)
    squares = [name for name, value in entries.items() if _is_square(value)]
    if key is None and not candidates and len(entries) == 1 and squares:
        key = squares[0]
    if key in entries and not key.endswith(_RECURRENT):
        prefix, dot, name = key.rpartition(".")
        return named_network(_under(entries, prefix + dot), options, name)
    matching = [prefix for prefix in candidates if key is None or _key_of(prefix) == key]
    matching = matching or [prefix for prefix in candidates if f".{key}." in f".{prefix}."]
    if len(matching) > 1:
        names = _listed(map(_key_of, matching))
        raise InputError(f"there are several networks; choose one with the key option: {names}")
    if not matching:
        raise InputError(_nothing_found(entries, key, [*map(_key_of, candidates)] or squares))
    own = _under(entries, matching[0])
    if any(name in own for name in _RECURRENT):
        return recurrent_model(own, options)
    return named_network(own, options)


def _candidates(entries: Entries) -> list[str]:
    prefixes = {
        name.removesuffix(ending)
        for name in entries
        for ending in _RECURRENT
        if name.endswith(ending) and "parametrizations." not in name
    }
    for name in entries:
        prefix, dot, last = name.rpartition(".")
        if last == "W" or (last == "U" and f"{prefix}{dot}V" in entries):
            prefixes.add(prefix + dot)
    return sorted(prefixes)


def _key_of(prefix: str) -> str:
    return prefix.rstrip("./_") or "."


def _under(entries: Entries, prefix: str) -> Entries:
    return {
        name[len(prefix) :]: value for name, value in entries.items() if name.startswith(prefix)
    }


def _is_square(value: Any) -> bool:
    shape: tuple[int, ...] = getattr(value, "shape", ())
    return len(shape) == 2 and shape[0] == shape[1]


def _nothing_found(entries: Entries, key: str | None, choices: list[str]) -> str:
    if key is not None:
        return f"nothing has the key {key!r}; there are: {_listed(choices or entries)}"
    if derived := [name for name in entries if "weight_hh" in name]:
        return f"{derived[0]!r} is a parametrised or pruned weight; pass the live module"
    found = "found no W, no U and V, and no PyTorch RNN, GRU or LSTM"
    if choices:
        return f"{found}; to take a square matrix as W, give its key: {_listed(choices)}"
    return f"{found}; the entries are: {_listed(entries)}"


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name[:80]) for name in names]
    return ", ".join(shown[:_MOST_LISTED] + ["..."] * (len(shown) > _MOST_LISTED)) or "none"
