"""Save a design."""

from os import PathLike
from pathlib import Path

import orjson

from rootfence.errors import InputError
from rootfence.formats.npz import save_network
from rootfence.formats.output import atomic_file, check_suffix
from rootfence.results.design import Design

DESIGN_SUFFIXES = (".json", ".npz")


def save_design(design: Design, path: str | PathLike[str]) -> None:
    path, network = Path(path), design.network
    if check_suffix(path, DESIGN_SUFFIXES) == ".npz":
        if network is None:
            raise InputError(f"the design is {design.status}, so there is no network to save")
        save_network(network, path)
        return
    document = {"status": design.status, "reason": design.reason, "equation": design.equation}
    numbers = {name: getattr(design, name) for name in ("W", "b", "lower", "upper", "patterns")}
    arrays = {name: None if value is None else value.tolist() for name, value in numbers.items()}
    facts = {"dimension": design.dimension, "stats": {"seconds": design.seconds}}
    with atomic_file(path) as file:
        file.write(orjson.dumps(document | facts | arrays, option=orjson.OPT_APPEND_NEWLINE))


def save_basis(design: Design, path: Path) -> None:
    """In the format of `scipy.sparse.load_npz`."""
    from scipy.sparse import save_npz

    basis = design.basis()
    with atomic_file(path) as file:
        save_npz(file, basis)
