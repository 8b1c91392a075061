"""Stored files of format 1, which every later version must open. Never write them anew."""

from pathlib import Path

import numpy as np
import pytest

import rootfence as rf

STORED = Path(__file__).parent / "format1"


def test_the_stored_result_opens_and_passes_the_check():
    result = rf.load_result(STORED / "result.json")
    assert str(result).endswith("Exactly 9 fixed points: 4 stable, 5 unstable.")
    assert result.points == pytest.approx(np.tanh(2 * result.points + 0.1), abs=1e-14)
    assert rf.check(result)


@pytest.mark.parametrize(
    ("name", "roots"), [("checkpoint", 9), ("hiba-checkpoint", 9), ("unbounded-checkpoint", 3)]
)
def test_a_stored_checkpoint_resumes(name, roots):
    stopped = rf.load_result(STORED / f"{name}.json")
    assert stopped.status == "incomplete"
    assert len(stopped.roots) < roots
    resumed = rf.resume(stopped, workers=1)
    assert (resumed.status, len(resumed.roots)) == ("complete", roots)
    assert rf.check(resumed)


def test_the_stored_analyses_open():
    sweep, slow = (rf.load_result(STORED / name) for name in ("sweep.json", "slow.json"))
    assert [len(result.roots) for result in sweep.results] == [3, 1]
    assert [region.fixed_point for region in slow.regions] == ["no", "yes"]
