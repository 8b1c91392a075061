"""Jobs on a real cluster of two machines, started with the commands of docker-compose.yml."""

import json
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

import rootfence as rf
from rootfence_workers.samples import random_network
from workers.namespaces import Machine, require_namespaces, wait_for

pytestmark = pytest.mark.ray

CHECKOUT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]
HEAD, WORKER = "10.213.0.1", "10.213.0.2"
ROOTFENCE = "python", "-m", "rootfence"
ENDLESS = "endless.npz", "--cross-check=off"


def healthy(machine, service):
    return machine.run(*SERVICES[service]["healthcheck"]["test"][1:]).returncode == 0


@pytest.fixture(scope="module")
def cluster(child_environment):
    require_namespaces()
    with tempfile.TemporaryDirectory(prefix="rf", dir="/tmp") as name:
        folder = Path(name)
        (folder / "token").write_text(secrets.token_hex(32))
        environment = child_environment | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "RAY_AUTH_TOKEN_PATH": str(folder / "token"),
            "RAY_TMPDIR": name,
            "TMPDIR": name,
            "ROOTFENCE_HEAD": HEAD,
            "ROOTFENCE_CPUS": "2",
            "ROOTFENCE_JOBS": str(folder / "volume"),
        }
        with (
            Machine(folder / "head", environment) as head,
            Machine(folder / "worker", environment) as worker,
        ):
            head.connect(HEAD, worker, WORKER)
            for file, neurons in (("small.npz", 14), ("endless.npz", 48)):
                network = random_network(neurons)
                np.savez(worker.folder / file, W=network.W, b=network.b)
            for machine, service in ((head, "head"), (worker, "worker")):
                assert not healthy(machine, service)
                node = machine.start(*SERVICES[service]["command"])
                wait_for(lambda: node.poll() is not None or healthy(machine, service))  # noqa: B023
                assert node.poll() is None, (machine.folder / "started-0.log").read_text()
            yield SimpleNamespace(head=head, worker=worker, folder=folder)


def job(cluster, *arguments, status=0, **variables):
    """A `rootfence job` command, from the machine that is not the head."""
    address = f"--address=http://{HEAD}:8265"
    done = cluster.worker.run(*ROOTFENCE, "job", *arguments, address, **variables)
    assert done.returncode == status, done.stderr
    return (done.stdout or done.stderr).strip()


def progress(cluster, id):
    news = cluster.folder / "volume" / id / "news.json"
    return json.loads(news.read_text())["progress"] if news.exists() else {"workers": 0, "boxes": 0}


def wait_for_workers(cluster, id, count):
    wait_for(lambda: progress(cluster, id)["workers"] == count and progress(cluster, id)["boxes"])


def add_node(cluster, port, **variables):
    """A further node on the worker's machine, so its ports must differ from the first's."""
    ports = f"--dashboard-agent-listen-port={port}", "--min-worker-port=0", "--max-worker-port=0"
    cluster.worker.start(*SERVICES["worker"]["command"], "--cpus=1", *ports, **variables)


def assert_local_roots(result):
    local = rf.solve(random_network(14), workers=1)
    assert result.status == local.status == "complete"
    assert result.points == pytest.approx(local.points, abs=1e-12)


def test_a_job_is_fetched_from_another_machine_with_the_local_roots(cluster):
    id = job(cluster, "submit", "small.npz")
    fetched = cluster.head.run(*ROOTFENCE, "job", "result", id, "--wait", "--out=fetched.json")
    assert fetched.returncode == 0, fetched.stderr + job(cluster, "logs", id)
    result = rf.load_result(cluster.head.folder / "fetched.json")
    assert_local_roots(result)
    assert result.stats.actors >= 1
    assert job(cluster, "status", id).startswith("finished: Exactly")
    assert "Exactly" in job(cluster, "logs", id)
    assert "small.npz" in job(cluster, "list")
    assert (cluster.folder / "volume" / id / "result.json").exists()


def test_an_unfinished_answer_is_not_a_failure_and_can_be_resumed(cluster):
    id = job(cluster, "submit", "small.npz", "--time-limit=0")
    job(cluster, "result", id, "--wait", "--out=unfinished.json", status=3)
    assert job(cluster, "status", id).startswith("finished")
    job(cluster, "result", job(cluster, "submit", "unfinished.json"), "--wait", "--out=whole.json")
    assert_local_roots(rf.load_result(cluster.worker.folder / "whole.json"))


def test_a_missing_or_wrong_token_is_refused(cluster):
    solve = *ROOTFENCE, "solve", "small.npz", f"--address={HEAD}:6379"
    for variables in ({"RAY_AUTH_TOKEN_PATH": ""}, {"RAY_AUTH_TOKEN": "wrong"}):
        assert "missing or wrong" in job(cluster, "submit", "small.npz", status=2, **variables)
        refused = cluster.worker.run(*solve, **variables)
        assert refused.returncode == 2 and "missing or wrong" in refused.stderr
    assert "has no job" in job(cluster, "status", "rootfence-0", status=2)


def test_more_actors_than_cpus_do_not_wait(cluster):
    options = "--address=auto", "--workers=3", "--out=direct.json"
    done = cluster.head.run(*ROOTFENCE, "solve", cluster.worker.folder / "small.npz", *options)
    assert done.returncode == 0, done.stderr
    result = rf.load_result(cluster.head.folder / "direct.json")
    assert_local_roots(result)
    assert result.stats.actors == 3


def test_jobs_share_the_cluster_grow_with_it_and_keep_their_work_when_cancelled(cluster):
    first = job(cluster, "submit", *ENDLESS)
    wait_for_workers(cluster, first, 2)
    assert "done" in job(cluster, "status", first)
    second = job(cluster, "submit", *ENDLESS)
    for id in (first, second):
        wait_for_workers(cluster, id, 1)
    assert job(cluster, "cancel", second).startswith("cancelled")

    altered = cluster.folder / "altered"
    shutil.copytree(CHECKOUT / "workers", altered)
    with (altered / "rootfence_workers" / "__init__.py").open("a") as source:
        source.write("# Another version.\n")
    paths = cluster.worker.environment["PYTHONPATH"]
    add_node(cluster, 52366, PYTHONPATH=f"{altered}:{paths}")
    wait_for(lambda: "another version of rootfence" in job(cluster, "logs", first))
    add_node(cluster, 52367)
    wait_for_workers(cluster, first, 3)

    searched = progress(cluster, first)["boxes"]
    assert job(cluster, "cancel", first).startswith("cancelled")
    job(cluster, "result", first, "--out=partial.json", status=3)
    partial = rf.load_result(cluster.worker.folder / "partial.json")
    assert partial.pending and partial.stats.boxes >= searched
    assert partial.stats.nodes == 2
