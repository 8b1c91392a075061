import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rootfence as rf
from problem_samples import chaotic


def started(line):
    """A real process, once it has written a checkpoint; and where that is."""
    command = [sys.executable, "-m", "rootfence", *line.split(), "--checkpoint-every", "0.1"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    notice = next(line for line in process.stderr if "keeping a checkpoint in" in line)
    return process, Path(notice.split()[-1])


@pytest.mark.parametrize(
    ("number", "out"), [(signal.SIGINT, "--out result.json"), (signal.SIGTERM, "")]
)
def test_a_signal_saves_the_result_so_far(number, out):
    process, checkpoint = started(f"solve endless.npz --workers 1 --time-limit 60 {out}")
    process.send_signal(number)
    printed, notices = process.communicate()
    assert process.returncode == 130
    assert printed.endswith("of the search is done.\n")
    assert f"rootfence resume {checkpoint}" in notices
    saved = rf.load_result(checkpoint)
    assert saved.interrupted
    assert saved.status == "incomplete"


def test_a_killed_run_goes_on_from_its_checkpoint(run):
    process, checkpoint = started("solve endless.npz --workers 1 --time-limit 60 --out roots.csv")
    process.kill()
    process.communicate()
    before = rf.load_result(checkpoint)
    assert run(f"resume {checkpoint} --workers 1 --time-limit 0.2").status == 3
    after = rf.load_result(checkpoint)
    assert after.stats.seconds > before.stats.seconds
    assert len(after.roots) >= len(before.roots)


def test_a_finished_run_removes_its_checkpoint(run, folder):
    rf.save_network(chaotic(20), "net.npz")
    done = run("solve net.npz --workers 1 --checkpoint-every 0")
    assert done.status == 0
    assert "keeping a checkpoint in" in done.err
    assert not list(folder.glob("state/*/*"))


def test_a_full_disk_leaves_the_last_good_file(run, folder, monkeypatch):
    run("solve two.npz --workers 1 --time-limit 0 --out result.json")
    before = Path("result.json").read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    done = run("resume result.json --workers 1")
    assert done.status == 1
    assert "No space left" in done.err
    assert "result.json" in done.err
    assert "Exactly 9 fixed points" in done.out
    assert Path("result.json").read_bytes() == before
    assert not list(folder.rglob("*.partial"))
