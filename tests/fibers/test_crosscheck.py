import math
import threading

import numpy as np
import pytest

import rootfence as rf
from fiber_samples import chaotic, planted
from network_samples import MODELS
from rootfence.errors import CrossCheckError
from rootfence.fibers import crosscheck
from rootfence.fibers.budget import hopeless
from rootfence.fibers.crosscheck import FULL_FIBERS, CrossCheck
from rootfence.search.boxes import ranges_of
from rootfence.search.progress import Progress
from rootfence.search.searcher import FormSearcher

BISTABLE = rf.Network([[3.0, 0.2], [-0.1, 3.0]], [0.1, -0.2])


def progress(seconds, seconds_left, time_limit=100.0):
    return Progress(seconds, time_limit, 0.0, seconds_left, 0, 0, boxes=1, pending=1, workers=1)


@pytest.fixture
def plant_fault(monkeypatch):
    """Puts before the search's own contractors one that wrongly cuts off the first unknown."""
    advance = FormSearcher.advance

    def plant(cut):
        def faulty(searcher, boxes, pause_at):
            boxes = boxes.copy()
            first = ranges_of(boxes)[:, 0]
            first[:, 1] = np.minimum(first[:, 1], cut)
            return advance(searcher, boxes[first[:, 0] <= first[:, 1]], pause_at)

        monkeypatch.setattr(FormSearcher, "advance", faulty)

    return plant


def test_a_faulty_contractor_is_caught(plant_fault):
    plant_fault(-1.0)
    unchecked = rf.solve(BISTABLE, workers=1, cross_check="off")
    assert (unchecked.status, len(unchecked.roots)) == ("complete", 3)
    with pytest.raises(CrossCheckError, match="discarded space that holds"):
        rf.solve(BISTABLE, workers=1, cross_check="full")


def test_a_fault_is_caught_in_a_general_system(plant_fault):
    plant_fault(0.0)
    x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
    system = rf.System([x**2 + y**2 - 1, y - rf.exp(x) + 0.5])
    with pytest.raises(CrossCheckError, match="1 proved root, such as"):
        rf.solve(system, workers=1, cross_check="full")


def test_a_wrong_index_sum_sends_for_fibers_after_a_short_search(plant_fault, monkeypatch):
    plant_fault(1.0)
    monkeypatch.setattr(crosscheck, "_SET_UP_SECONDS", math.inf)
    monkeypatch.setattr(crosscheck, "_INDEX_SECONDS", 0.0)
    with pytest.raises(CrossCheckError):
        rf.solve(BISTABLE, workers=1)


@pytest.mark.parametrize("network", [BISTABLE, planted(7)[0], planted(6, 1, 0.3)[0], chaotic(10)])
def test_the_full_check_agrees_with_a_sound_search(network):
    result = rf.solve(network, workers=1, cross_check="full")
    report = result.cross_check
    assert result.status == "complete"
    assert (report.fibers, report.only_fibers, report.index_sum) == (FULL_FIBERS, 0, 1)
    assert report.found + report.only_search == len(result.roots)
    assert report.found > report.only_search
    plain = rf.solve(network, workers=1, cross_check="off")
    assert list(result.roots.unstable_directions) == list(plain.roots.unstable_directions)


@pytest.mark.parametrize("name", MODELS)
def test_the_full_check_runs_on_every_kind_of_model(name):
    result = rf.solve(MODELS[name], workers=1, cross_check="full")
    report = result.cross_check
    assert report.found > 0
    assert report.only_fibers == 0 or result.status != "complete"
    assert report.index_sum in (None, 1)


def test_a_root_in_an_undecided_region_is_no_fault():
    result = rf.solve(planted(4)[0], workers=1, cross_check="full", eps=1e9)
    assert result.status == "undecided"
    assert result.cross_check.only_fibers > 0
    assert result.cross_check.index_sum is None


def test_the_report_says_why_nothing_was_checked():
    x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
    curve = rf.solve(rf.System([x - y]), workers=1, cross_check="full").cross_check
    assert "as many equations as unknowns" in curve.note
    off = rf.solve(BISTABLE, workers=1, cross_check="off").cross_check
    assert (off.fibers, off.index_sum, off.note) == (0, None, "The cross-check was off.")
    relu = rf.Network([[0.5]], [1.0], activation="relu")
    assert rf.solve(relu, workers=1, cross_check="full").cross_check.index_sum is None


def test_a_hopeless_search_says_so_and_leaves_with_roots(caplog):
    network, stop = planted(40)[0], threading.Event()

    def stop_with_enough(progress):
        if progress.errand_roots >= 95 and "unlikely to finish" in caplog.text:
            stop.set()

    result = rf.solve(network, workers=1, time_limit=30, on_progress=stop_with_enough, stop=stop)
    assert result.status == "incomplete"
    assert caplog.text.count("unlikely to finish") == 1
    assert len(result.roots) >= result.cross_check.only_fibers >= 90
    assert abs(network.update(result.points) - result.points).max() < 1e-9


@pytest.mark.parametrize(
    ("seconds", "seconds_left", "time_limit", "expected"),
    [
        (0.5, math.inf, 100, False),  # too early to tell
        (3, math.inf, 100, True),
        (3, 2000, 100, False),  # early forecasts are wild
        (50, 2000, 100, True),
        (50, 120, 100, False),
        (1e4, math.inf, math.inf, False),
        (1, 0, 0, False),
    ],
)
def test_when_a_search_is_hopeless(seconds, seconds_left, time_limit, expected):
    assert hopeless(progress(seconds, seconds_left, time_limit), 1.0) == expected


def test_time_given_to_errands_is_not_held_against_the_search():
    assert hopeless(progress(50, 500), 1.0)
    assert not hopeless(progress(50, 500), 0.2)


def test_the_search_gets_its_time_back_when_points_dry_up():
    check = CrossCheck(BISTABLE, BISTABLE.lift(), mode="auto")
    assert check.share(progress(0.1, math.inf)) <= 0.1
    assert check.share(progress(5, math.inf)) > 0.5
    for _ in range(1000):
        check.take_in(check.start().advance(0.005, math.inf))
        if check.share(progress(6, math.inf)) <= 0.1:
            break
    else:
        pytest.fail("the hunt kept its share")
    assert 0 < check.share(progress(7, 1.0)) <= 0.1
