"""The engine on real Ray actors. The tests share one start-up of Ray where they can."""

import os
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

import rootfence as rf
from rootfence.errors import InputError
from rootfence.search import ledger
from rootfence.search.findings import no_findings
from rootfence_workers import staffing
from rootfence_workers.actors.link import close_idle_links
from rootfence_workers.actors.switches import QUIET, private_home
from rootfence_workers.parallel import mapped
from rootfence_workers.samples import random_network
from workers.fakes import ROOTS, Walks, square_here
from workers.trees import assert_covers, assert_whole, search, tree

pytestmark = pytest.mark.ray


def ray_processes():
    keepers = [
        child
        for child in psutil.Process().children()
        if child.status() != psutil.STATUS_ZOMBIE
        and "rootfence_workers.actors.keeper" in child.cmdline()
    ]
    return keepers + [process for keeper in keepers for process in keeper.children(recursive=True)]


@pytest.fixture(scope="module", autouse=True)
def no_ray_afterwards():
    yield
    close_idle_links()


def test_a_run_that_ends_while_ray_starts_leaves_no_process():
    close_idle_links()
    fake, stop, seen = tree(), threading.Event(), []

    def stop_once_ray_has_begun(_):
        seen[:] = ray_processes()
        if len(seen) > 2:
            stop.set()

    outcome = search(fake, workers=2, stop=stop, on_progress=stop_once_ray_has_begun)
    assert outcome.interrupted
    assert_covers(fake, outcome.state)
    assert not any(process.is_running() for process in seen)


def test_actors_do_the_search_and_serve_the_next_one_too():
    environment, fake = dict(os.environ), tree(box_seconds=1e-3)
    first, second = Walks(3, finish=True), Walks(3, finish=True)
    for walks in (first, second):
        outcome = search(fake, workers=3, errands=walks)
        assert_whole(fake, outcome.state)
        assert np.array_equal(np.unique(outcome.errand_roots.lower), ROOTS)
        assert (outcome.statistics.actors, outcome.statistics.threads) == (3, 0)
        assert 0 < outcome.statistics.startup_seconds < outcome.seconds
    assert set(first.notes) == set(second.notes) - {os.getpid()}
    assert dict(os.environ) == environment


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_the_boxes_of_a_dead_or_hung_actor_are_lent_again(fault, tmp_path):
    (trap := tmp_path / "trap").touch()
    fake = tree(box_seconds=1e-3, trap=trap, trap_signal=fault)
    outcome = search(fake, workers=2, patience=3.0)
    assert_whole(fake, outcome.state)
    assert outcome.statistics.lost_workers >= 1


def test_a_box_that_keeps_killing_actors_is_given_up(monkeypatch):
    fake, given_up = tree(leaf_width=0.02, poison=0.5), []
    monkeypatch.setattr(
        ledger, "abandoned", lambda _, boxes: given_up.append(boxes) or no_findings(1, 1)
    )
    outcome = search(fake, workers=2)
    [[(width, left)]] = map(fake.spans, given_up)
    assert left <= 0.5 < left + width <= left + fake.leaf_width
    assert_covers(fake, outcome.state._replace(boxes=given_up[0]))


@pytest.mark.parametrize("cross_check", ["off", "full"])
def test_the_roots_do_not_depend_on_the_workers(cross_check):
    alone = rf.solve(random_network(20), workers=1)
    together = rf.solve(random_network(20), workers=3, cross_check=cross_check)
    assert together.status == alone.status == "complete" and together.stats.actors == 3
    assert together.points == pytest.approx(alone.points, abs=1e-12)
    assert bool(together.cross_check.found) == (cross_check == "full")


def test_ctrl_c_takes_the_loans_back():
    def interrupt(progress):
        if progress.boxes:
            os.kill(os.getpid(), signal.SIGINT)

    fake = tree(box_seconds=0.05)
    outcome = search(fake, workers=2, on_progress=interrupt)
    assert outcome.interrupted and len(outcome.state.boxes)
    assert_covers(fake, outcome.state)


def test_a_map_runs_on_actors_and_passes_errors_on():
    results = dict(mapped(square_here, range(12), workers=2))
    assert [results[number][0] for number in range(12)] == [number**2 for number in range(12)]
    assert os.getpid() not in {process for _, process in results.values()}
    with pytest.raises(LookupError, match="no number"):
        list(mapped(square_here, [1, None], workers=2))


def test_a_long_search_moves_to_actors_and_outlives_ray(monkeypatch, caplog):
    monkeypatch.setattr(staffing, "worth_ray", lambda *_: True)
    monkeypatch.setattr(staffing, "allowed_cores", lambda: 1)
    fake, walks, stop, seen = tree(box_seconds=0.2), Walks(1000), threading.Event(), []

    def kill_ray_once_it_works(_):
        if not seen and set(walks.notes) - {os.getpid()}:
            seen.extend(ray_processes())
            next(p for p in seen if "rootfence_workers.actors.host" in p.cmdline()).kill()
        elif "goes on in this process" in caplog.text and walks.notes[-1] == os.getpid():
            stop.set()

    outcome = search(fake, errands=walks, stop=stop, on_progress=kill_ray_once_it_works)
    assert outcome.interrupted and outcome.statistics.threads and outcome.statistics.actors
    assert_covers(fake, outcome.state)
    assert not any(process.is_running() for process in seen)


def test_an_address_without_a_cluster_is_refused():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="could not reach a cluster"):
            search(tree(), address=f"127.0.0.1:{unheard.getsockname()[1]}")


OWN_RAY = """
import psutil, ray
from workers.trees import assert_whole, search, tree

ray.init(address="local", num_cpus=1, num_gpus=0, include_dashboard=False)
outcome = search(tree(), workers=2)
assert_whole(tree(), outcome.state)
assert outcome.statistics.actors == 2
assert [p.name() for p in psutil.Process().children(recursive=True)].count("raylet") == 1
assert ray.get(ray.remote(lambda: 7).remote()) == 7
"""


def test_a_caller_who_has_started_ray_keeps_that_cluster(tmp_path, child_environment):
    environment = child_environment | QUIET | private_home(tmp_path)
    subprocess.run([sys.executable, "-c", OWN_RAY], env=environment, check=True, timeout=300)


def test_the_callers_own_modules_do_not_reach_ray(tmp_path):
    for name in ("solver", "workers", "ray", "grpc", "msgpack"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (tmp_path / "study.py").write_text(
        "import rootfence as rf\n"
        "result = rf.solve(rf.Network([[2.0]]), workers=2)\n"
        "assert len(result.roots) == 3 and result.stats.actors == 2\n"
    )
    subprocess.run([sys.executable, "study.py"], cwd=tmp_path, check=True)
