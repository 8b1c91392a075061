import numpy as np
import pytest

import rootfence as rf
from network_samples import MODELS
from problem_samples import BISTABLE_ROOT, bistable, chaotic, ghost, half_done
from rootfence.results.boxes import BoxList


def test_a_sweep_equals_its_single_solves():
    gains = [0.3, 1.0, 1.4]
    sweep = rf.sweep(chaotic(5), gains=gains, period=2, workers=1)
    for gain, result in zip(gains, sweep.results, strict=True):
        network = rf.Network(chaotic(5).W, chaotic(5).b, beta=gain)
        assert result.points == pytest.approx(rf.solve(network, period=2, workers=1).points)


def test_a_hard_value_does_not_starve_an_easy_one():
    sweep = rf.sweep(chaotic(60), gains=[1.0, 0.01], workers=1, time_limit=2, cross_check="off")
    assert [result.status for result in sweep.results] == ["incomplete", "complete"]
    assert sweep.status == "incomplete"


def test_the_closest_point_is_the_near_one():
    result = rf.solve(bistable(1), workers=1)
    audit = rf.audit(result, [BISTABLE_ROOT + 1e-4, BISTABLE_ROOT, 0.5, 0.0])
    assert audit.verdict.tolist() == ["duplicate", "near", "neither", "near"]
    assert audit.refuted.tolist() == [False, False, True, False]
    assert audit.missed.tolist() == [0]
    assert rf.audit(result, [[0.0, 0.5]]).missed.tolist() == [0, 2]
    assert rf.audit(result, np.empty((0, 1))).missed.tolist() == [0, 1, 2]


def test_an_audit_refutes_no_point_in_unsearched_space():
    audit = rf.audit(half_done(chaotic(14)), rf.solve(chaotic(14), workers=1).points)
    assert "neither" in audit.verdict
    assert not audit.refuted.any()
    assert "there may be more" in str(audit)


def speeds(model, states):
    return abs(model.update(states) - states).max(axis=1)


def assert_covers(slow, states):
    points, speed = BoxList(states, states), speeds(slow.problem, states)
    inner = points.meets(slow.inner)
    assert (speed[inner] <= slow.delta * (1 + 1e-12)).all()
    assert (inner | points.meets(slow.boundary))[speed < slow.delta * (1 - 1e-12)].all()


def test_a_ghost_is_slow_and_holds_no_fixed_point():
    slow = rf.slow_points(ghost(), delta=0.02, workers=1)
    passage, attractor = slow.regions
    assert (passage.fixed_point, attractor.fixed_point) == ("no", "yes")
    assert speeds(ghost(), passage.slowest[None]) <= passage.speed <= 0.02
    assert set(slow.labels[: len(slow.inner)]) == {0, 1}
    assert slow.eps == 0.02 / 8
    rng = np.random.default_rng(0)
    for region in slow.regions:
        assert_covers(slow, rng.uniform(region.lower - 0.02, region.upper + 0.02, (2000, 2)))


def test_many_neurons_get_a_coarser_cover_with_a_slow_cube_in_each_region():
    slow = rf.slow_points(chaotic(10), delta=1e-3, eps=0.01, workers=1)
    assert [region.fixed_point for region in slow.regions] == ["yes"] * len(slow.roots)
    assert slow.roots.meets(slow.inner).all()
    noise = np.random.default_rng(0).uniform(-1, 1, (400, *slow.roots.points.shape))
    noise *= np.geomspace(1e-5, 3e-3, 400)[:, None, None]
    assert_covers(slow, (slow.roots.points + noise).reshape(-1, 10))


def test_a_line_attractor_is_one_region_that_is_not_called_empty():
    slow = rf.slow_points(rf.Network([[0, -1], [-1, 0]], 1.0, activation="relu"), delta=0.05)
    (line,) = slow.regions
    assert line.fixed_point != "no"
    assert (line.lower <= 0).all()
    assert (line.upper >= 1).all()


@pytest.mark.parametrize(
    "name", [name for name, model in MODELS.items() if not hasattr(model, "period")][::3]
)
def test_slow_states_of_any_model_are_covered(name):
    model = MODELS[name]
    slow = rf.slow_points(model, delta=0.05, eps=0.2, workers=1, time_limit=1)
    fixed = model.states_of(slow.fixed_points.points)
    noise = np.random.default_rng(0).normal(size=(100, *fixed.shape)) * 0.02
    assert_covers(slow, (fixed + noise).reshape(-1, fixed.shape[1]))
    assert len(fixed) == 0 or any(region.fixed_point != "no" for region in slow.regions)


@pytest.mark.parametrize("delta", [5e-324, 1e300])
def test_extreme_tolerances_give_one_region(delta):
    slow = rf.slow_points(ghost(), delta=delta, workers=1)
    assert [region.fixed_point for region in slow.regions] == ["yes"]


def test_a_stopped_cover_still_holds_every_slow_state():
    slow = rf.slow_points(ghost(), delta=0.02, time_limit=0)
    assert slow.status == "incomplete"
    assert [region.fixed_point for region in slow.regions] == ["unknown"]
    assert_covers(slow, np.random.default_rng(0).uniform(-1, 1, (5000, 2)))


def test_an_audit_compares_no_far_point_with_the_root_boxes(monkeypatch):
    result = rf.solve(rf.Network(2 * np.eye(2)), workers=1)
    points = np.random.default_rng(0).uniform(2, 3, (2500, 2))
    monkeypatch.setattr("rootfence.results.boxes._Rows.meeting", pytest.fail)
    audit = rf.audit(result, points)
    assert audit.refuted.all() and len(audit.missed) == 9
    assert audit.distance == pytest.approx(abs(points - result.points[-1]).max(axis=1))


def test_one_fixed_point_is_enough_to_mark_a_slow_region(monkeypatch):
    meeting, sizes = BoxList.meeting, []
    monkeypatch.setattr(
        BoxList, "meeting", lambda boxes, box: sizes.append(len(boxes)) or meeting(boxes, box)
    )
    slow = rf.slow_points(rf.Network(2 * np.eye(2)), delta=0.5, eps=0.1, workers=1)
    assert [region.fixed_point for region in slow.regions] == ["yes"]
    assert len(slow.fixed_points.roots) == 9 and sum(size > 1 for size in sizes) == 2
