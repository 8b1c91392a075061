import csv
import dataclasses
import json

import numpy as np
import pytest

import rootfence as rf
from network_samples import MODELS
from problem_samples import bistable, chaotic, circle_and_line, ghost, half_done, nearly_low_rank
from rootfence.formats.result_files import from_json, to_json
from rootfence.results.boxes import RootList


def curve():
    x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
    return rf.solve(rf.System([x * y]), eps=0.5, workers=1)


ANSWERS = {
    "network": lambda: rf.solve(bistable(), workers=1),
    "cycles": lambda: rf.solve(chaotic(3), period=2, workers=1),
    "pieces and regions": curve,
    "half done": lambda: half_done(chaotic(14)),
    "unbounded": lambda: rf.solve(bistable(activation="relu"), time_limit=0),
    "sweep": lambda: rf.sweep(bistable(), inputs=[0, 1], workers=1),
    "unstarted sweep": lambda: rf.sweep(bistable(), gains=[1, 2], time_limit=0),
    "slow points": lambda: rf.slow_points(ghost(), delta=0.02, eps=0.05, workers=1),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_comes_back_exactly(name, tmp_path):
    answer = ANSWERS[name]()
    answer.save(tmp_path / "answer.json")
    text = (tmp_path / "answer.json").read_bytes()
    assert json.loads(text, parse_constant=pytest.fail)["status"] == answer.status
    loaded = rf.load_result(tmp_path / "answer.json")
    assert to_json(loaded) == text
    assert str(loaded) == str(answer)
    answer.save(tmp_path / "answer.csv")
    answer.save(tmp_path / "answer.npz")
    with (
        (tmp_path / "answer.csv").open(newline="") as file,
        np.load(tmp_path / "answer.npz") as npz,
    ):
        header, *rows = csv.reader(file)
        assert [len(row) for row in rows] == [len(header)] * len(npz["lower"])


@pytest.mark.parametrize("name", MODELS)
def test_the_state_of_every_model_passes_the_reader(name):
    begun = rf.solve(MODELS[name], time_limit=0)
    loaded = from_json(to_json(begun))
    for ours, theirs in zip(
        begun.continuation.lifted.form, loaded.continuation.lifted.form, strict=True
    ):
        assert np.array_equal(ours, theirs)
    assert loaded.problem.equation == MODELS[name].equation


def test_a_sieve_is_stored_too():
    network = nearly_low_rank()
    begun = rf.solve(network, time_limit=0)
    assert begun.continuation.lifted.sieve is not None
    resumed = rf.resume(from_json(to_json(begun)), workers=1)
    assert resumed.points == pytest.approx(rf.solve(network, workers=1).points)
    assert "unknown" not in {root.stability for root in resumed.roots}


def test_infinite_bounds_are_words():
    stored = json.loads(to_json(ANSWERS["unbounded"]()))
    assert stored["pending_boxes"][0]["upper"] == ["inf", "inf"]


def test_any_finite_float_survives():
    bits = np.random.default_rng(0).integers(0, 2**64, (5000, 2), np.uint64).view(float)
    points = np.vstack([bits[np.isfinite(bits).all(axis=1)], [[5e-324, 1.7976931348623157e308]]])
    roots = RootList(points, points, points, np.zeros(len(points), int), points, points)
    result = dataclasses.replace(rf.solve(bistable(), workers=1), roots=roots)
    assert np.array_equal(from_json(to_json(result)).roots.lower, points)
    assert [root["point"] for root in json.loads(to_json(result))["roots"]] == points.tolist()


def test_names_stay_text(tmp_path):
    names = ['=SUM(1,"2")', "<b>\x1b[31m"]
    result = rf.solve(circle_and_line(names), workers=1)
    result.save(tmp_path / "roots.csv")
    with (tmp_path / "roots.csv").open(newline="") as file:
        assert next(csv.reader(file))[:2] == ["'" + names[0], names[1]]
    assert "\x1b" not in str(result)
    assert "<b>" not in result._repr_html_()
    assert from_json(to_json(result)).variables == tuple(names)
