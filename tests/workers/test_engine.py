"""The engine in process."""

import math
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rootfence.errors import InputError
from rootfence.search.progress import Progress
from rootfence_workers import staffing
from rootfence_workers.actors.parcels import packed, unpacked
from rootfence_workers.cores import cgroup_quota
from rootfence_workers.parallel import mapped
from workers.fakes import ROOTS, Walks, square_here
from workers.trees import assert_covers, assert_whole, search, tree

ENDLESS = {"box_seconds": 0.05}


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_threads_search_each_box_once(cores, monkeypatch):
    monkeypatch.setattr(staffing, "allowed_cores", lambda: cores)
    fake = tree(box_seconds=1e-4)
    outcome = search(fake)
    assert_whole(fake, outcome.state)
    assert (outcome.statistics.threads, outcome.statistics.actors) == (cores, 0)
    assert not outcome.interrupted


def test_a_tiny_search_starts_no_thread_and_no_errand(monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")
    fake, walks = tree(leaf_width=1.0), Walks(1)
    assert_whole(fake, search(fake, errands=walks).state)
    assert walks.count == 1


@pytest.mark.parametrize("time_limit", [0.0, 0.002, 0.1])
def test_a_time_limit_leaves_a_state_that_resumes(time_limit):
    fake = tree(box_seconds=1e-3)
    outcome = search(fake, time_limit=time_limit)
    assert len(outcome.state.boxes) and not outcome.interrupted
    assert_covers(fake, outcome.state)
    assert_whole(fake, search(tree(), outcome.state).state)


def test_the_time_limit_cuts_into_a_box():
    fake = tree(box_seconds=3600.0)
    assert_covers(fake, search(fake, time_limit=0.3).state)


def test_a_box_that_outlasts_its_slices_is_finished_in_the_end():
    fake = tree(leaf_width=1.0, box_seconds=1.2)
    assert_whole(fake, search(fake, time_limit=120).state)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_an_outcome_and_the_handler_back(number):
    fake, handler = tree(**ENDLESS), signal.getsignal(number)
    outcome = search(fake, on_progress=lambda _: os.kill(os.getpid(), number))
    assert outcome.interrupted and len(outcome.state.boxes)
    assert_covers(fake, outcome.state)
    assert signal.getsignal(number) is handler


def test_a_run_off_the_main_thread_can_be_stopped():
    fake, stop = tree(**ENDLESS), threading.Event()
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(search, fake, stop=stop, on_progress=lambda _: stop.set()).result()
    assert outcome.interrupted
    assert_covers(fake, outcome.state)


def test_progress_grows_and_each_checkpoint_covers_the_roots():
    fake, reports, checkpoints, stop = tree(box_seconds=0.01), [], [], threading.Event()

    def report(progress):
        reports.append(progress)
        if len(reports) >= 3 and checkpoints and progress.roots:
            stop.set()

    search(
        fake,
        on_progress=report,
        on_checkpoint=checkpoints.append,
        checkpoint_seconds=0.1,
        stop=stop,
    )
    assert stop.is_set()
    assert 0 <= reports[0].done < reports[-1].done < 1
    assert 0 < reports[-1].seconds_left < math.inf
    for checkpoint in checkpoints:
        assert_covers(fake, checkpoint.state)


def test_a_full_disk_does_not_end_the_search(caplog):
    def fail(_):
        raise OSError("No space left on device")

    fake = tree(box_seconds=1e-4)
    assert_whole(fake, search(fake, on_checkpoint=fail, checkpoint_seconds=0.0).state)
    assert "No space left" in caplog.text


def test_an_error_is_raised_after_a_checkpoint():
    def fail(progress):
        if progress.boxes > 10:
            raise ZeroDivisionError

    fake, checkpoints = tree(**ENDLESS), []
    with pytest.raises(ZeroDivisionError):
        search(fake, on_progress=fail, on_checkpoint=checkpoints.append, checkpoint_seconds=1e9)
    assert_covers(fake, checkpoints[0].state)


def test_errands_can_be_walked_to_their_end():
    fake, walks = tree(leaf_width=1.0), Walks(2, finish=True)
    outcome = search(fake, errands=walks)
    assert_whole(fake, outcome.state)
    assert len(walks.notes) == 2 * len(ROOTS)
    assert np.array_equal(np.unique(outcome.errand_roots.lower), ROOTS)


@pytest.mark.parametrize("share", [0.0, 0.5])
def test_errands_run_beside_the_search_if_they_have_a_share(share):
    fake, walks = tree(box_seconds=2e-4), Walks(100, share=share)
    outcome = search(fake, errands=walks, workers=1)
    assert_whole(fake, outcome.state)
    assert bool(walks.notes) == bool(share) == bool(outcome.statistics.errand_seconds)


@pytest.mark.parametrize("workers", [0, -1, 1.5, "many", True, 10**6])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="workers must be"):
        search(tree(), workers=workers)


def test_a_dashboard_is_not_a_cluster_address():
    with pytest.raises(InputError, match="host:port"):
        search(tree(), address="http://127.0.0.1:8265")


@pytest.mark.parametrize(
    ("seconds", "left", "limit", "cores", "worth"),
    [
        (1, 1e6, math.inf, 64, False),
        (5, 60, math.inf, 64, True),
        (5, 5, math.inf, 64, False),
        (5, 1e6, 10, 64, False),
        (5, 60, math.inf, 2, False),
        (60, 1e6, 600, 2, True),
        (60, 1e6, 600, 1, False),
    ],
)
def test_ray_is_started_only_for_a_gain(seconds, left, limit, cores, worth):
    progress = Progress(seconds, limit, 0.1, left, 0, 0, 1, 1, 1)
    assert staffing.worth_ray(progress, cores) == worth


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 2.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        (
            "3:memory:/x\n2:cpu,cpuacct:/docker/x",
            {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"},
            3,
        ),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_the_cgroup_quota_is_read(membership, files, quota, tmp_path):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroup_quota(tmp_path, tmp_path / "cgroup") == quota


def test_a_short_map_stays_in_process():
    assert dict(mapped(square_here, [3, 4])) == {0: (9, os.getpid()), 1: (16, os.getpid())}
    assert list(mapped(square_here, [3, 4], time_limit=0)) == []


def test_the_shared_object_is_left_out_of_a_parcel():
    here, there = np.zeros(100_000), object()
    parcel = packed({"terrain": here, "rest": None}, here)
    assert len(parcel) < 100
    assert unpacked(parcel, there) == {"terrain": there, "rest": None}
