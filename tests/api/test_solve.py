import contextlib
import dataclasses
import itertools
import signal
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest

import rootfence as rf
from problem_samples import bistable, chaotic, circle_and_line, half_done


def test_every_export_resolves():
    assert {"solve", "Network", "sin", "max"} <= set(dir(rf))
    assert "max" not in rf.__all__
    assert all(getattr(rf, name) is not None for name in rf.__all__)
    with pytest.raises(AttributeError):
        rf.dissolve  # noqa: B018


@pytest.mark.parametrize("package", ["interval.arithmetic", "fibers.trace", "check.results"])
def test_an_export_survives_the_import_of_its_namesake_package(package):
    script = f"""
import inspect, pickle, pydoc
import rootfence.{package}
import rootfence as rf
function = rf.{package.partition(".")[0]}
assert inspect.isfunction(function) and pickle.loads(pickle.dumps(function)) is function
assert pydoc.render_doc(function).startswith("Python Library Documentation: function")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_result_is_frozen_and_readable():
    result = rf.solve(bistable(), workers=1)
    assert repr(result) == "<Result: Exactly 9 fixed points: 4 stable, 5 unstable.>"
    assert result._repr_html_().count("<tr>") == 10
    assert result.roots[-1].stability == "stable"
    assert len(result.roots[result.roots.unstable_directions == 0]) == 4
    assert ((result.roots.lower <= result.points) & (result.points <= result.roots.upper)).all()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pending = 1
    with pytest.raises(ValueError, match="read-only"):
        result.points[0, 0] = 0


def test_rounding_noise_does_not_decide_the_order():
    signs = np.sign(rf.solve(bistable(4), workers=1).points).tolist()
    assert signs == [list(row) for row in itertools.product([-1, 0, 1], repeat=4)]


def test_a_system_has_no_stability():
    result = rf.solve(circle_and_line(), workers=1)
    assert result.points == pytest.approx(np.array([[-1, -1], [1, 1]]) / 2**0.5)
    assert (result.roots[0].stability, result.roots[0].unstable_directions) == ("unknown", None)
    assert str(result).endswith("Exactly 2 solutions.")


def test_pending_boxes_cover_the_roots_that_are_still_missing():
    whole, half = rf.solve(chaotic(14), workers=1), half_done(chaotic(14))
    covered = whole.roots.meets(half.roots) | whole.roots.meets(half.pending_boxes)
    assert len(half.roots) < len(whole.roots)
    assert covered.all()
    resumed = rf.resume(half, workers=1)
    assert resumed.points == pytest.approx(whole.points, abs=1e-12)
    assert np.array_equal(resumed.roots.unstable_directions, whole.roots.unstable_directions)
    assert resumed.stats.boxes > half.stats.boxes


def test_a_search_from_another_lowering_goes_on_without_stability(caplog):
    half = half_done(chaotic(14))
    lifted = half.continuation.lifted
    reordered = lifted.form._replace(equations=lifted.form.equations[::-1].copy())
    state = dataclasses.replace(
        half.continuation, lifted=dataclasses.replace(lifted, form=reordered)
    )
    resumed = rf.resume(dataclasses.replace(half, continuation=state), workers=1)
    assert resumed.points == pytest.approx(rf.resume(half, workers=1).points, abs=1e-12)
    assert {root.stability for root in resumed.roots} == {"unknown"}
    assert "another version" in caplog.text


def test_progress_checkpoints_and_stopping(tmp_path):
    stop, seen = threading.Event(), []

    def on_progress(progress):
        seen.append(rf.load_result(tmp_path / "run.json"))
        stop.set()

    result = rf.solve(
        chaotic(60),
        workers=1,
        checkpoint=tmp_path / "run.json",
        checkpoint_every=0,
        on_progress=lambda progress: (tmp_path / "run.json").exists() and on_progress(progress),
        stop=stop,
    )
    assert (result.status, result.interrupted) == ("incomplete", True)
    assert not seen[0].interrupted
    assert rf.load_result(tmp_path / "run.json").stats == result.stats


@pytest.mark.parametrize(
    "options",
    [
        {"eps": -1},
        {"eps": "small"},
        {"strategy": "best"},
        {"cross_check": True},
        {"workers": 1.5},
        {"time_limit": "long"},
        {"period": 1.5},
        {"checkpoint": 3},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(rf.InputError):
        rf.solve(bistable(), **options)


def test_mistakes_name_their_remedy():
    with pytest.raises(rf.InputError, match=r"rootfence\.Network"):
        rf.solve(np.eye(2))
    with pytest.raises(TypeError, match="timeout"):
        rf.solve(bistable(), timeout=3)


def test_stability_that_there_was_no_time_for_is_proved_on_resuming(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr("rootfence.api.run._STABILITY_GRACE_SECONDS", -np.inf)
        hurried = rf.solve(bistable(), workers=1, cross_check="off")
    assert hurried.status == "complete" and hurried.resumable
    assert {root.stability for root in hurried.roots} == {"unknown"}
    hurried.save(tmp_path / "hurried.json")
    resumed = rf.resume(tmp_path / "hurried.json", workers=1)
    assert str(resumed).endswith("Exactly 9 fixed points: 4 stable, 5 unstable.")
    assert not resumed.resumable


@pytest.mark.parametrize("search", [rf.solve, partial(rf.sweep, gains=[1, 2])])
def test_a_ctrl_c_that_a_library_swallows_still_stops_the_run(search, monkeypatch):
    lift = rf.Network.lift

    def swallowing_lift(network):
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return lift(network)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(rf.Network, "lift", swallowing_lift)
            assert search(chaotic(60), workers=1, time_limit=20, checkpoint=False).interrupted
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert not search(bistable(), workers=1).interrupted
    finally:
        signal.signal(signal.SIGINT, usual)


def test_endless_solutions_do_not_fill_the_memory(monkeypatch, caplog):
    monkeypatch.setattr("rootfence_workers.supervisor._MOST_NEW_SOLUTIONS", 100)
    system = rf.System([rf.sin(rf.variable("x")) - 0.5])
    result = rf.solve(system, workers=1, time_limit=20, checkpoint=False)
    assert "stopping after 100 roots" in caplog.text
    assert result.status == "incomplete" and not result.interrupted
    assert len(rf.resume(result, workers=1, time_limit=20).roots) > len(result.roots) > 100
