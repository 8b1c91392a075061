"""Write a network as an .npz file that `load` reads."""

from os import PathLike
from pathlib import Path

import numpy as np

from rootfence.formats.output import atomic_file, check_output
from rootfence.networks.network import Network


def save_network(network: Network, path: str | PathLike[str]) -> None:
    arrays = {name: value for name, value in network.record().items() if name != "type"}
    check_output(Path(path), (".npz",))
    with atomic_file(Path(path)) as file:
        np.savez(file, **arrays)
