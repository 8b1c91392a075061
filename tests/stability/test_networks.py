"""The stability of each kind of model, against finite differences of its own update."""

import dataclasses

import numpy as np
import pytest

import rootfence as rf
from network_samples import MODELS, dense, hebbian, newton_states
from rootfence.errors import InputError
from rootfence.formats.load import load
from rootfence.networks.cycles import Cycles
from rootfence.networks.eigensystem import eigensystem, eigenvalues, jacobian
from rootfence.networks.network import Network
from rootfence.networks.stability import unstable_directions
from rootfence.networks.stacked import Stacked
from rootfence.networks.twin_stability import twin_counter
from rootfence.search.findings import Roots


def factored(seed, size=12, rank=2, scale=3.0, **options):
    rng = np.random.default_rng(seed)
    U = rng.normal(size=(size, rank))
    V = scale * (U + 0.5 * rng.normal(size=U.shape)) / size
    return Network(U=U, V=V, b=0.05 * rng.normal(size=size), **options)


CASES = MODELS | {
    "leaky": dense(3, leak=[0.2, 0.9, 0.6]),
    "leaky-current": dense(3, leak=[0.2, 0.9, 0.6], form="current"),
    "continuous": dense(3, time="continuous", tau=[0.01, 1, 30]),
    "continuous-current": dense(3, time="continuous", tau=[0.1, 1, 3], form="current"),
    "rank-2": factored(1),
    "rank-2-full": factored(1, size=2),
    "rank-2-diagonal": factored(2, d=np.linspace(-2, 1.5, 12), form="current", beta=1.2),
    "rank-2-taus": factored(3, 40, time="continuous", tau=np.linspace(1, 4, 40)),
    "rank-2-leak": factored(3, leak=0.4, activation="arctan"),
    "rank-2-cycle": Cycles(factored(4, scale=-3), 2),
    "rank-2-leaky-cycle": Cycles(factored(4, scale=-5, leak=0.9), 2),
    "rank-2-current-cycle": Cycles(factored(4, scale=-3, form="current"), 2),
    "rank-2-stacked": Stacked([dense(4, 2), factored(5, 6, W_in=np.full((6, 2), 0.1))]),
}


def differences(model, state):
    def dynamics(states):
        if model.time == "continuous":
            return (model.update(states) - states) / model.tau
        return model.step(states)

    nudges = 1e-6 * np.eye(len(state))
    return (dynamics(state + nudges) - dynamics(state - nudges)).T / 2e-6


def margins(model, values):
    return values.real if model.time == "continuous" else abs(values) - 1


def directions(model, states, width=1e-14, **options):
    """The counts over narrow boxes round these states."""
    states = np.array(states, float)
    shown = np.hstack([model.unknowns_of(states), states[:, : len(model.variables)]])
    lower, upper = shown - width * (1 + abs(shown)), shown + width * (1 + abs(shown))
    return unstable_directions(model, model.lift(), Roots(lower, upper, lower, upper), **options)


@pytest.mark.parametrize("name", CASES)
def test_counts_and_jacobians_follow_the_true_update(name):
    model = CASES[name]
    states = newton_states(model, starts=12)
    assert states
    for state, count in zip(states, directions(model, states), strict=True):
        point, expected = state[: len(model.variables)], differences(model, state)
        assert count == (margins(model, np.linalg.eigvals(expected)) > 0).sum()
        np.testing.assert_allclose(jacobian(model, point), expected, rtol=1e-5, atol=1e-6)
        values, vectors = eigensystem(model, point)
        np.testing.assert_allclose(expected @ vectors, vectors * values, rtol=1e-4, atol=1e-5)
        assert (np.diff(margins(model, values)) <= 0).all()
        np.testing.assert_allclose(abs(eigenvalues(model, point)[0]), abs(values[0]), atol=1e-6)


def test_the_dynamics_decide_stability():
    network = Network([[-3.0]])
    assert directions(network, [[0]]) == 1
    assert directions(dataclasses.replace(network, leak=0.25), [[0]]) == 0
    assert directions(dataclasses.replace(network, time="continuous"), [[0]]) == 0


def test_time_constants_can_destabilise():
    network = Network([[2.0, -2.0], [2.0, -1.0]], time="continuous")
    assert directions(network, [[0, 0]]) == 0
    assert directions(dataclasses.replace(network, tau=[1, 4]), [[0, 0]]) == 2


@pytest.mark.parametrize(("weight", "expected"), [(0.5, 0), (-0.5, 0), (-2.0, -1), (2.0, -1)])
def test_a_root_on_a_kink_has_every_slope(weight, expected):
    assert directions(Network([[weight]], activation="relu"), [[0]], width=0) == expected


def test_a_bifurcation_is_unknown():
    assert directions(Network([[0.5, 0.5], [0.5, 0.5]]), [[0, 0]], width=0) == -1


def test_roots_that_time_does_not_reach_are_unknown():
    assert directions(Network([[0.5]]), [[0], [0]], stop_at=0.0).tolist() == [-1, -1]


def test_no_roots():
    assert directions(Network([[0.5]]), np.empty((0, 1))).shape == (0,)


@pytest.mark.parametrize("dynamics", [{}, {"time": "continuous", "tau": np.linspace(1, 5, 6000)}])
def test_low_rank_too_large_for_a_whole_jacobian(dynamics):
    U = np.random.default_rng(0).normal(size=(6000, 2))
    network = Network(U=U, V=U * [2, 0.5] / 6000, **dynamics)
    assert directions(network, np.zeros((1, 6000))) == 1
    with pytest.raises(InputError, match="limited to"):
        eigensystem(network, np.zeros(6000))


@pytest.mark.parametrize(
    "name",
    [
        "bistable-n8",
        "hopfield-n32-p3",
        "hopfield-n256-p4-random",
        "planted-n10-stiff",
        "planted-n12",
        "random-n20-g3",
        "saturated",
        "trained-n64",
    ],
)
def test_known_fixed_points_agree_with_numpy(shared, name):
    network = load(shared / "cases" / "networks" / f"{name}.npz")
    points = np.load(shared / "cases" / "known" / f"{name}.npz")["points"][::5]
    slopes = network.sigma.steepness * (1 - network.update(points) ** 2)
    values = np.linalg.eigvals(slopes[:, :, None] * network.W)
    assert (directions(network, points) == (abs(values) > 1).sum(axis=1)).all()


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_hebbian_weights_need_no_whole_jacobian(precision, monkeypatch):
    patterns = np.ones((3, 400))
    patterns[1, 200:] = patterns[2, -2:] = -1
    weights = ((patterns.T @ patterns - 3 * np.eye(400)) / 300).astype(precision)
    network = Network(weights, 1e-12 * np.arange(400))
    assert network.twins is None
    monkeypatch.setattr("rootfence.networks.stability._LARGEST_DENSE", 0)
    assert directions(network, np.zeros((1, 400))) == 2


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"activation": "sigmoid", "beta": 0.7, "form": "current"},
        {"activation": "arctan", "leak": 0.6},
        {"activation": "logistic", "beta": 3.0},
        {"time": "continuous", "tau": 0.3},
        {"leak": np.linspace(0.2, 1, 30)},
        {"time": "continuous", "tau": np.linspace(0.2, 5, 30)},
    ],
    ids=str,
)
def test_counts_with_twins_are_those_of_the_whole_jacobian(options):
    network = hebbian(0, patterns=3, scale=0.8, **options)
    result = rf.solve(network, workers=1)
    assert network.twins is not None and len(result.roots) > 5
    for root in result.roots:
        values = np.linalg.eigvals(differences(network, root.point))
        assert root.unstable_directions == (margins(network, values) > 0).sum()


def test_twins_are_not_merged_where_a_kink_can_give_them_different_slopes():
    signs = np.repeat([1.0, -1.0], 12)
    W = 0.04 * (np.outer(signs, signs) - np.eye(24))
    network = Network(W, activation="relu")
    assert network.twins is not None and twin_counter(network) is None


@pytest.mark.parametrize("width", [1e-14, 1e-2, np.inf, np.nan])
def test_twins_whose_difference_may_not_decay_are_unknown(width):
    """At the origin the merged eigenvalue is 0.25, and those of the differences are just inside
    the boundary: -1 + 2^-50, which the box's slopes cannot be told from."""
    own = 1 - 2.0**-50
    network = Network(np.full((32, 32), (own + 0.25) / 32) - own * np.eye(32))
    assert twin_counter(network) is not None
    assert directions(network, np.zeros((1, 32)), width) == -1


def test_twins_are_unknown_if_some_slope_of_the_box_is_unstable():
    """The differences' eigenvalue is -1.01 at the origin, and inside the circle at most slopes."""
    network = Network(np.full((32, 32), 1.26 / 32) - 1.01 * np.eye(32))
    assert directions(network, np.zeros((1, 32))) == 31
    assert directions(network, np.zeros((1, 32)), width=0.5) == -1
