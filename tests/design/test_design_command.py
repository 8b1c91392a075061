"""`rootfence design`, and the designs that go on to the solver."""

import json

import numpy as np
import pytest
from scipy.sparse import load_npz

from rootfence.api.design import design
from rootfence.api.recall import recall
from rootfence.api.solve import solve
from rootfence.cli import main
from rootfence.formats.load import load
from rootfence.networks.design.equations import design_system
from rootfence.networks.design.hebb import hebb
from rootfence.networks.network import Network
from rootfence.networks.paper import CASES, paper_patterns


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(patterns, options):
        np.savetxt("patterns.csv", patterns, delimiter=",")
        status = main(["design", "patterns.csv", *options.split()])
        return status, "".join(capsys.readouterr())

    return run


def test_the_answer_and_its_basis(run, tmp_path):
    status, text = run([[0.858] * 4], "--activation sigmoid --out d.json --basis basis.npz")
    stored = json.loads((tmp_path / "d.json").read_text())
    assert (status, stored["status"], stored["dimension"]) == (0, "feasible", 8)
    assert np.shape(stored["W"]) == (4, 4) and "dimension 8" in text
    assert load_npz("basis.npz").shape == (8, 16)


def test_the_saved_network_has_the_pattern_as_a_root(run):
    run([[0.858] * 4], "--activation sigmoid --out network.npz")
    roots = solve(load("network.npz"), workers=1).roots
    assert np.maximum(roots.upper - 0.858, 0.858 - roots.lower).max(axis=1).min() < 1e-12


def test_infeasible_is_an_answer(run, tmp_path):
    status, text = run([[1, 1]], "--out d.json --solve")
    assert status == 0 and "No weights exist: the tanh never reaches 1" in text
    assert json.loads((tmp_path / "d.json").read_text())["W"] is None
    assert "d.npz is not written" in run([[1, 1]], "--out d.npz")[1]
    assert run([[0, 0, 0], [0.5, 0.5, 0.5]], "--stable-only 1")[0] == 3


def test_solving_sorts_the_fixed_points(run):
    status, text = run([[0.858] * 4], "--activation sigmoid --solve --workers 1")
    assert status == 0
    assert text.endswith("1 pattern (1 stable), 1 negative (1 stable), 1 spurious (0 stable).\n")


def test_hebb_only_comes_near(run):
    assert hebb([[1, 1, -1], [1, -1, -1]]).tolist() == [[0, 0, -2], [0, 0, 0], [-2, 0, 0]]
    found = recall(Network(hebb([1] * 4), activation="sigmoid"), [1] * 4, workers=1)
    assert found.kind.tolist() == ["negative", "spurious", "near"]
    assert found.distance[2] == pytest.approx(1 - 0.8585596)
    assert "near pattern 1" in run([[1] * 4], "--hebb --solve --workers 1")[1]


@pytest.mark.parametrize(
    "options",
    ["--hebb --bias", "--hebb --out d.json", "--stable-only 0", "--stable-only x", "--time soon"],
)
def test_bad_options(run, options):
    status, text = run([[0.5, 0.5]], options)
    assert status == 2 and text.count("\n") == 1


@pytest.mark.parametrize("case", CASES)
def test_branch_and_prune_refutes_the_papers_patterns(case):
    result = solve(design_system(paper_patterns(*case), activation="sigmoid"), workers=1)
    assert (result.status, len(result.roots), len(result.pieces)) == ("complete", 0, 0)


@pytest.mark.parametrize(
    "activation", ["tanh", "sigmoid", "logistic", "arctan", "relu", "softplus"]
)
def test_branch_and_prune_finds_the_same_weights(activation):
    options = {"activation": activation, "beta": 1.5}
    result = solve(design_system([0.25, 0.625], bound=50, **options), workers=1)
    weights = design([0.25, 0.625], **options).W
    np.testing.assert_allclose(result.points, [[weights[0, 1], weights[1, 0]]], rtol=1e-12)
