"""Kill or stop a worker, a node or the driver in mid-search, and compare the roots.

It starts a Ray cluster of a head and two worker nodes on loopback. Each round runs `rootfence
solve` on it, strikes at a seeded point of the search, and resumes if the driver was hit.
"""

import argparse
import contextlib
import itertools
import json
import math
import os
import random
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import rootfence as rf
from rootfence_workers.actors.keeper import adopt_orphans, end_descendants
from rootfence_workers.samples import random_network

FAULTS = {
    "kill-worker": signal.SIGKILL,
    "kill-node": signal.SIGKILL,
    "kill-driver": signal.SIGKILL,
    "stop-worker": signal.SIGSTOP,
    "stop-node": signal.SIGSTOP,
    "terminate-driver": signal.SIGTERM,
    "interrupt-driver": signal.SIGINT,
}
PATIENCE_SECONDS = 900
FEWEST_NEURONS, LEAST_SEARCH_SECONDS = 24, 3.0
ROOTFENCE = [sys.executable, "-m", "rootfence"]
SILENT: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition: Callable[[], Any], what: str) -> None:
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > give_up_at:
            raise SystemExit(f"waited in vain for {what}")
        time.sleep(0.05)


def family(process: psutil.Process) -> dict[psutil.Process, str]:
    """The process and its descendants, with their command lines."""
    members = {}
    for member in [process, *process.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            members[member] = " ".join(member.cmdline())
    return members


def signal_all(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Cluster:
    def __init__(self) -> None:
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self._start_node("head", f"--port={port}", "--include-dashboard=false")
        self.nodes = [self._start_worker() for _ in range(2)]

    def replace(self, node: psutil.Process) -> None:
        self.nodes[self.nodes.index(node)] = self._start_worker()

    def _start_worker(self) -> psutil.Process:
        return self._start_node("worker", "--cpus=1", f"--address={self.address}")

    def _start_node(self, role: str, *options: str) -> psutil.Process:
        command = [sys.executable, "-m", "rootfence_workers.node", role, "--head=127.0.0.1"]
        ports = f"--dashboard-agent-listen-port={free_port()}", "--min-worker-port=0"
        node = psutil.Popen([*command, *ports, "--max-worker-port=0", *options], **SILENT)
        wait_until(
            lambda: node.poll() is not None or any("/raylet " in c for c in family(node).values()),
            f"the {role} to start",
        )
        if node.returncode is not None:
            raise SystemExit(f"the {role} did not start")
        return node


def actors_on(node: psutil.Process) -> list[psutil.Process]:
    return [member for member, command in family(node).items() if "ray::Rootfence" in command]


def read(result: Path) -> dict[str, Any]:
    return json.loads(result.read_bytes())


def same_roots(result: dict[str, Any], expected: dict[str, Any]) -> bool:
    """Whether the result is complete, and its boxes meet the expected ones one to one."""
    if result["status"] != "complete" or len(result["roots"]) != len(expected["roots"]):
        return False
    lower, upper, known_lower, known_upper = (
        np.array([root[side] for root in source["roots"]])
        for source in (result, expected)
        for side in ("lower", "upper")
    )
    meet = ((lower[:, None] <= known_upper) & (known_lower <= upper[:, None])).all(axis=2)
    return bool((meet.sum(axis=0) == 1).all() and (meet.sum(axis=1) == 1).all())


def play(cluster: Cluster, problem: Path, fault: str, chance: random.Random, boxes: int) -> Any:
    """The round's result, and whether the fault was felt."""
    out = problem.with_name("result.json")
    out.unlink(missing_ok=True)
    options = ["--address", cluster.address, "--time-limit=inf", "--cross-check=off"]
    command = [*ROOTFENCE, "solve", problem, *options, "--workers=4", "--checkpoint-every=0.1"]
    driver = psutil.Popen([*command, "--out", out], **SILENT)
    moment, node = chance.uniform(0.02, 0.4) * boxes, chance.choice(cluster.nodes)

    def ripe() -> bool:
        return out.exists() and read(out)["stats"]["boxes"] >= moment

    wait_until(lambda: driver.poll() is not None or ripe(), "the moment to strike")
    node = node if actors_on(node) else max(cluster.nodes, key=lambda n: len(actors_on(n)))
    target = fault.partition("-")[2]
    victims = {"worker": actors_on(node)[:1], "node": list(family(node)), "driver": [driver]}[
        target
    ]
    signal_all(victims, FAULTS[fault])
    driver.wait(PATIENCE_SECONDS)
    signal_all(victims, signal.SIGKILL)
    if target == "node":
        cluster.replace(node)
    if target != "driver":
        return read(out), read(out)["stats"]["lost_workers"] > 0
    felt = read(out)["status"] == "incomplete"
    resuming = chance.choice([["--workers=1"], [*options, "--workers=3"]])
    subprocess.run([*ROOTFENCE, "resume", out, *resuming], timeout=PATIENCE_SECONDS, **SILENT)
    return read(out), felt


def undisturbed_search(neurons: int | None) -> rf.Result:
    """Without `neurons`, of the smallest network whose search is long enough to be struck."""
    rf.solve(random_network(2))  # loads the kernels
    for size in itertools.count(neurons or FEWEST_NEURONS):
        started = time.process_time()
        result = rf.solve(random_network(size), workers=1, cross_check="off", time_limit=math.inf)
        if neurons or time.process_time() - started > LEAST_SEARCH_SECONDS:
            break
    return result


def run_rounds(folder: Path, rounds: int, neurons: int | None, faults: list[str]) -> int:
    """How many rounds failed."""
    os.environ.update(RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_TMPDIR=str(folder))
    problem, undisturbed = folder / "network.npz", folder / "undisturbed.json"
    local = undisturbed_search(neurons)
    local.save(undisturbed)
    np.savez(problem, W=local.problem.W, b=local.problem.b)
    expected = read(undisturbed)
    print(f"undisturbed: {len(expected['roots'])} roots, {expected['stats']['boxes']} boxes")
    cluster, failures = Cluster(), 0
    for seed in range(rounds):
        fault = faults[seed % len(faults)]
        result, felt = play(
            cluster, problem, fault, random.Random(seed), expected["stats"]["boxes"]
        )
        verdict = "same roots" if felt else "TOO LATE: the search is too short; raise --neurons"
        verdict = verdict if same_roots(result, expected) else "DIFFERENT ROOTS"
        failures += verdict != "same roots"
        print(f"round {seed + 1:2}  {fault:16} {result['stats']['boxes']:9} boxes  {verdict}")
    print(f"{rounds - failures} of {rounds} rounds gave exactly the undisturbed roots")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument(
        "--neurons", type=int, help="of the random network; by default, just enough"
    )
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="rf", dir="/tmp") as folder:  # short, for Ray's sockets
        try:
            failures = run_rounds(Path(folder), options.rounds, options.neurons, options.faults)
        finally:
            end_descendants()
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
