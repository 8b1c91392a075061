"""Short forms of the scaling, replay and fault benchmarks."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rootfence.cli import main
from rootfence_workers import scaling
from rootfence_workers.actors.link import close_idle_links

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def benchmark(name, options, environment):
    command = [sys.executable, BENCHMARKS / name, *options.split()]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.ray
def test_scaling_gives_a_table_a_file_and_a_plot(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(scaling, "allowed_cores", lambda: 1)
    out, plot = tmp_path / "scaling.json", tmp_path / "scaling.png"
    status = main(
        ["bench", "scaling", "--workers=2,1", "--neurons=20", f"--out={out}", f"--plot={plot}"]
    )
    close_idle_links()
    assert status == 0
    one, two = json.loads(out.read_text())["runs"]
    assert (one["workers"], one["above_cores"], one["startup_seconds"]) == (1, False, 0)
    assert (two["workers"], two["above_cores"]) == (2, True)
    assert one["roots"] == two["roots"] > 0 and two["startup_seconds"] > 0
    assert two["efficiency"] == pytest.approx(one["seconds"] / two["seconds"] / 2)
    assert "*2" in capsys.readouterr().out
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_an_unfinished_search_gets_no_speed_up(capsys):
    assert main(["bench", "scaling", "--workers=1", "--time-limit=0"]) == 3
    assert "Stopped by the time limit" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["--workers=1,x", "--workers=0", "--out=a.txt", "--beta=2"])
def test_bad_options_are_refused(option, capsys):
    assert main(["bench", "scaling", option]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.ray
def test_the_replay_visits_every_box_and_calls_itself_a_simulation(child_environment):
    said = benchmark("replay.py", "--workers 3 --seconds 1 --neurons 20", child_environment)
    assert said.startswith("Simulation") and said.splitlines()[-1].split()[0] == "3"


def test_replaying_actors_load_no_kernels(child_environment):
    code = "import sys, replay_tree, rootfence_workers.worker; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=BENCHMARKS, env=child_environment, check=True)


@pytest.mark.ray
def test_killing_a_worker_the_driver_or_a_node_costs_no_root(child_environment):
    options = "--rounds 3 --faults kill-worker kill-driver kill-node"
    assert "3 of 3 rounds" in benchmark("faults.py", options, child_environment)
