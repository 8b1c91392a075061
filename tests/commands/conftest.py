import shlex
from typing import NamedTuple

import numpy as np
import pytest

import rootfence as rf
from problem_samples import chaotic
from rootfence.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with a few inputs in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    np.savez("two.npz", W=2 * np.eye(2))
    np.savetxt("two.csv", 2 * np.eye(2), delimiter=",")
    rf.save_network(chaotic(60), "endless.npz")
    (tmp_path / "double.bch").write_text("Variables x in [-1,2]; Constraints x^2*(x-1)=0; end")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(line):
        status = main(shlex.split(line))
        return Done(status, *capsys.readouterr())

    return run
