"""What the pictures show, read back from their axes."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import rootfence as rf
from network_samples import MODELS, flipping
from rootfence.cli import main
from rootfence.report.plots import plot_fiber
from rootfence.report.plots.flow import motion_in
from rootfence.report.plots.view import choose_view

BISTABLE = rf.Network([[2.0, 0.1], [0.1, 2.0]])


def solved(problem, **options):
    return rf.solve(problem, workers=1, **options)


def drawn(figure):
    """The points of each labelled line. The figure must render."""
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    lines = figure.axes[0].get_lines()
    data = [
        line.get_data_3d() if figure.axes[0].name == "3d" else line.get_data() for line in lines
    ]
    tables = [np.array(part, float).T for part in data]
    pairs = zip(lines, tables, strict=True)
    return {line.get_label(): table[~np.isnan(table).any(axis=1)] for line, table in pairs}


def test_a_phase_portrait_marks_roots_by_stability():
    result, paths = solved(BISTABLE), [np.zeros((3, 2)), [[0.5, 0.25], [1.0, 1.0]]]
    lines = drawn(result.plot(trajectories=paths))
    assert (lines["stable"] == result.points[result.roots.unstable_directions == 0]).all()
    assert len(lines["1 unstable direction"]) == 4 and len(lines["2 unstable directions"]) == 1
    assert (lines["trajectories"] == np.concatenate(paths)).all()
    assert "no vertical motion" in lines


@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("factored", [False, True])
def test_the_latent_flow_is_that_of_the_network(form, factored):
    rng = np.random.default_rng(0)
    U, V = rng.normal(size=(2, 9, 2))
    weights = {"U": U, "V": V} if factored else {"W": U @ V.T}
    network = rf.Network(b=rng.normal(size=9), form=form, time="continuous", tau=2.0, **weights)
    states = network.update(rng.normal(size=(5, 9)))
    view = choose_view(network, network.variables, states, None, None)
    velocity = (network.update(states) - states) / 2
    assert view.names == ("latent m1", "latent m2")
    np.testing.assert_allclose(motion_in(view, network)(view.points(states)), velocity @ view.axes)


def test_principal_components_keep_distances():
    result = solved(rf.Network(np.diag([2.0, 3.0, 4.0, 0.5])))
    stable = drawn(result.plot(dimensions=3))["stable"]
    expected = np.linalg.norm(result.points[result.roots.unstable_directions == 0], axis=1)
    np.testing.assert_allclose(np.linalg.norm(stable, axis=1), expected)


def test_curves_are_drawn_through_large_pieces():
    x, y = rf.variable("x", -3, 3), rf.variable("y", -3, 3)
    curve = drawn(solved(rf.System([x**2 + y**2 == 4])).plot())["proved solution curve"]
    np.testing.assert_allclose(np.hypot(*curve.T), 2, atol=1e-5)
    assert np.diff(np.sort(np.arctan2(*curve.T))).max() < 0.1


def test_names_stay_text():
    x, y = rf.variable("$\\bad{$", -2, 2), rf.variable("_y", -2, 2)
    figure = solved(rf.System([x - 1, y + 1])).plot(title="$\\worse{$")
    assert drawn(figure)["proved root"].tolist() == [[1, -1]]
    assert figure.axes[0].get_xlabel() == "$\\bad{$"


def test_eigenvalues():
    lines = drawn(solved(BISTABLE).plot(view="eigenvalues"))
    np.testing.assert_allclose(lines["2 unstable directions"], [[2.1, 0], [1.9, 0]])
    assert abs(lines["stable"]).max() < 1


def test_cycles_are_joined():
    assert len(drawn(solved(flipping(), period=2).plot())["one step of a cycle"]) > 0


@pytest.mark.parametrize("name", ["gru", "lstm", "stacked-gated", "relu-current"])
@pytest.mark.parametrize("view", ["states", "eigenvalues"])
def test_other_models(name, view):
    lines = drawn(solved(MODELS[name]).plot(view=view))
    assert any("stable" in label for label in lines)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_results_without_roots(size):
    runaway = solved(rf.Network(2 * np.eye(size), 1.0, activation="relu"))
    for view in ("states", "eigenvalues"):
        assert "stable" not in drawn(runaway.plot(view=view))


def test_an_unfinished_search_shows_what_is_left():
    figure = solved(rf.Network(np.eye(5) / 2, activation="softplus"), time_limit=1e-9).plot()
    drawn(figure)
    assert "not searched" in figure.axes[0].get_legend_handles_labels()[1]


def test_an_undecided_point_is_marked():
    x = rf.variable("x", -2, 3)
    np.testing.assert_allclose(drawn(solved(rf.System([x**2])).plot())["undecided"], 0, atol=1e-3)


def test_drawing_in_given_axes():
    figure = Figure()
    assert solved(BISTABLE).plot(ax=figure.add_subplot(), variables=["x2", 0]) is figure
    assert figure.axes[0].get_xlabel() == "x2"


def test_a_sweep():
    lines = drawn(rf.sweep(rf.Network([[1.0]]), gains=[0.5, 2.0], workers=1).plot())
    assert lines["stable"][:, 0].tolist() == [0.5, 2, 2]
    np.testing.assert_allclose(lines["1 unstable direction"], [[2, 0]], atol=1e-12)


def test_a_ghost_among_slow_states():
    slow = rf.slow_points(rf.Network([[2, 0], [0.3, 0.5]], [0.55, 0]), delta=0.05, workers=1)
    assert drawn(slow.plot())["slow, but no fixed point"][0, 0] < 0


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_fiber(size):
    fiber = rf.trace_fiber(rf.Network(2 * np.eye(size) + 0.1))
    assert len(drawn(plot_fiber(fiber))["proved root"]) == len(fiber.roots) >= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": ["x3"]}, "no variable 'x3'"),
        ({"variables": ["x1", "x1"]}, "different variables"),
        ({"trajectories": np.zeros((4, 3))}, "each of the 2 variables"),
        ({"trajectories": [[[0, 1], [2]]]}, "different lengths"),
        ({"view": "side"}, "unknown view"),
        ({"dimensions": 4}, "2 or 3 dimensions"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rf.InputError, match=message):
        solved(BISTABLE).plot(**options)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    solved(BISTABLE).save("result.json")
    np.save("paths.npy", np.zeros((2, 5, 2)))
    np.savetxt("path.csv", np.ones((5, 2)), delimiter=",")

    def run(options):
        return main(["plot", "result.json", *options.split()])

    assert run("--trajectories paths.npy --trajectories path.csv") == 0
    assert (tmp_path / "result.png").read_bytes().startswith(b"\x89PNG")
    assert run("--view fiber --seed 1 --out fiber.svg") == 0
    assert "distance along the fiber" in (tmp_path / "fiber.svg").read_text()
    assert run("--seed 1") == run("--out result.json") == 2
    assert "--seed does not apply" in capsys.readouterr().err
