"""Local Ray contacts nothing outside, listens on loopback only, and leaves nothing behind."""

import json
import os
import re
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

import rootfence as rf
from rootfence_workers.samples import random_network
from workers.namespaces import Machine, require_namespaces, wait_for

STAND_IN_FOR_RAY = """
import json, os, pathlib, types

exceptions = types.SimpleNamespace(AuthenticationError=PermissionError)
at_import = dict(os.environ)

def init(**options):
    bootstrap = (pathlib.Path.home() / "ray_bootstrap_config.yaml").read_text()
    record = {"environment": at_import, "options": options, "bootstrap": bootstrap}
    pathlib.Path(__file__).with_name("seen.json").write_text(json.dumps(record))
    raise RuntimeError("this is not Ray")
"""
SEARCH = """
import sys
from workers.trees import search, tree

try:
    search(tree(), workers=2)
except RuntimeError as error:
    print(error, "ray" in sys.modules)
"""


def test_local_start_up_sets_every_switch_by_itself(tmp_path, child_environment):
    """No Ray runs here: a module of its name records what Ray would have met."""
    (tmp_path / "ray.py").write_text(STAND_IN_FOR_RAY)
    (home := tmp_path / "home").mkdir()
    environment = child_environment | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path), child_environment["PYTHONPATH"]]),
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "1",
        "RAY_ADDRESS": "the caller's",
    }
    said = subprocess.check_output([sys.executable, "-c", SEARCH], env=environment, text=True)
    assert said.strip() == "Ray could not start: this is not Ray False"
    seen = json.loads((tmp_path / "seen.json").read_text())
    switches = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_AUTH_MODE": "token",
        "OPENBLAS_NUM_THREADS": "1",
    }
    assert seen["environment"].items() >= switches.items()
    assert "RAY_ADDRESS" not in seen["environment"]
    assert len(seen["environment"]["RAY_AUTH_TOKEN"]) == 64
    assert seen["bootstrap"].strip() == "{}"
    options = {"address": "local", "num_gpus": 0, "include_dashboard": False}
    assert seen["options"].items() >= options.items()
    assert not os.path.exists(seen["environment"]["HOME"])
    assert not any(home.iterdir())


@pytest.mark.ray
def test_a_local_run_stays_on_loopback_and_ctrl_c_leaves_nothing(tmp_path, child_environment):
    require_namespaces("strace", "ss")
    network = random_network(48)
    with Machine(tmp_path / "alone", child_environment) as machine:
        out, trace = machine.folder / "result.json", machine.folder / "trace"
        np.savez(machine.folder / "network.npz", W=network.W, b=network.b)
        calls = "--trace=connect,bind,sendto,sendmmsg"
        tracer = machine.start(
            *("strace", "-f", "--seccomp-bpf", calls, "-s0", "-o", trace),
            *(sys.executable, "-m", "rootfence", "solve", "network.npz", "--workers=2"),
            *("--checkpoint-every=0.5", "--out", out),
        )
        wait_for(
            lambda: tracer.poll() is not None or (out.exists() and rf.load_result(out).stats.boxes)
        )
        listening = machine.run("ss", "--listening", "--tcp", "--udp", "-nH").stdout.splitlines()
        processes = tracer.children(recursive=True)
        tracer.children()[0].send_signal(signal.SIGINT)
        assert tracer.wait(600) == 130
    loopback = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    listeners = {line.split()[4].rpartition(":")[0].strip("[]") for line in listening}
    assert listeners and listeners <= loopback
    named = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(.*?)"', trace.read_text()))
    assert named and named <= loopback
    assert len(processes) > 5 and not psutil.wait_procs(processes, timeout=0)[1]
    result = rf.load_result(out)
    assert result.interrupted and result.pending and result.stats.actors == 2
