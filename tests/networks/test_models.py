from fractions import Fraction

import mpmath
import numpy as np
import pytest

from network_samples import dense, flipping, gated, newton_states
from rootfence.errors import InputError
from rootfence.networks.activations import ACTIVATIONS
from rootfence.networks.architectures import hamming_network, multilayer_network
from rootfence.networks.cycles import UNKNOWN, Cycles
from rootfence.networks.gated import GRU, LSTM
from rootfence.networks.network import Network
from rootfence.networks.stacked import Stacked
from rootfence.search.findings import Roots

EYE = np.eye(2)
FORMULAS = {
    "tanh": np.tanh,
    "sigmoid": lambda t: 2 / (1 + np.exp(-t)) - 1,
    "logistic": lambda t: 1 / (1 + np.exp(-t)),
    "arctan": lambda t: 2 / np.pi * np.arctan(t),
    "relu": lambda t: t * (t > 0),
    "softplus": lambda t: np.log(1 + np.exp(t)),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_the_update_is_the_stated_formula(name):
    rate, current = (dense(0, activation=name, beta=1.7, form=form) for form in ("rate", "current"))
    state, offset, sigma = (
        np.array([0.3, -0.8, 0.5]),
        rate.b + rate.W_in @ rate.input,
        FORMULAS[name],
    )
    np.testing.assert_allclose(rate.update(state), sigma(1.7 * (rate.W @ state + offset)))
    np.testing.assert_allclose(current.update(state), rate.W @ sigma(1.7 * state) + offset)


def test_the_constants_of_arctan_are_enclosed():
    arctan = ACTIVATIONS["arctan"]
    with mpmath.workdps(40):
        assert abs(2 / mpmath.pi - arctan.height.mid) <= arctan.height.radius
        assert mpmath.pi / 2 <= arctan.atom_range[1]


def test_derived_coefficients_are_enclosed():
    form = Network([[0.1]], 0.7, beta=0.3, W_in=[[0.9]], b_in=1e-20, input=[0.6]).lift().form
    beta, (row,) = Fraction(0.3), form.equations
    offset = Fraction(0.7) + Fraction(1e-20) + Fraction(0.9) * Fraction(0.6)
    assert form.constant[row, 0] < beta * offset < form.constant[row, 1]
    assert 0 < abs(beta * Fraction(0.1) - Fraction(form.coefficient[-1])) <= form.slack[-1]


def test_exact_coefficients_stay_exact():
    network = Network([[3, 0.5], [-7, 0]], [-2, 1], beta=3.0, W_in=[[1, 1], [0, -1]], input=[1, 1])
    lifted = network.lift()
    assert not lifted.form.slack.any()
    assert not lifted.form.constant.any()
    assert lifted.odd


def test_only_odd_activations_without_constants_are_odd():
    assert [name for name in ACTIVATIONS if Network(EYE, activation=name).lift().odd] == [
        "tanh",
        "sigmoid",
        "arctan",
    ]
    for constant in ("b", "b_in", "input"):
        assert not Network(EYE, **{constant: [0, 1e-320]}).lift().odd
    assert not Stacked([Network(EYE), Network(EYE, 0.1, W_in=EYE)]).lift().odd


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_only_bounded_activations_get_a_starting_box(name):
    box = dense(0, activation=name).lift().form.bounds[:3]
    assert (np.isinf(box) == (name in ("relu", "softplus"))).all()


def test_a_network_keeps_its_own_copy():
    W = np.eye(2)
    network = Network(W)
    W[0, 0] = 5
    assert network.W[0, 0] == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Network(np.ones((2, 3))), "square, but is 2 x 3"),
        (lambda: Network([[1, np.nan], [0, 1]]), "NaN in row 1, column 2"),
        (lambda: Network([[1e300]]), "at most"),
        (lambda: Network([[1, 2], [3]]), "different lengths"),
        (lambda: Network([[1j]]), "complex"),
        (lambda: Network([[2**53 + 1]]), "exactly"),
        (lambda: Network(np.empty((0, 0))), "with entries"),
        (lambda: Network(), "needs its weights"),
        (lambda: Network(EYE, U=EYE, V=EYE), "not both"),
        (lambda: Network(U=np.ones((4, 2)), V=np.ones((2, 4))), "V is 2 x 4"),
        (lambda: Network(EYE, [1, 2, 3]), "bias b needs length 2"),
        (lambda: Network(EYE, [1]), "bias b needs length 2"),
        (lambda: Network(np.eye(4), EYE), "is 2 x 2"),
        (lambda: Network(EYE, np.inf), "finite"),
        (lambda: Network(EYE, activation="gelu"), "unknown activation 'gelu'"),
        (lambda: Network(EYE, beta=0), "beta must be positive"),
        (lambda: Network(EYE, W_in=np.ones((2, 3)), input=[1, 2]), "input needs length 3"),
        (lambda: Network(EYE, leak=[0.5, 0]), "leak must"),
        (lambda: Network(EYE, leak=0.5, time="continuous"), "leak belongs"),
        (lambda: Network(EYE, tau=2), "tau belongs"),
        (lambda: Network(EYE, tau=-1, time="continuous"), "tau must"),
        (lambda: Network(np.broadcast_to(0.0, (10**5, 10**5))), "limit"),
        (lambda: GRU(np.ones((8, 2))), "3 times as many"),
        (lambda: LSTM(np.ones((8, 2)), input=[1]), "weight_ih"),
        (lambda: Stacked([dense(0), gated(GRU, 0, fed=False)]), "3 columns"),
        (lambda: Cycles(flipping(), 0), "whole number"),
        (lambda: Cycles(flipping(time="continuous"), 2), "discrete time"),
        (lambda: Cycles(Network(np.eye(100)), 100).lift(), "limit"),
        (lambda: multilayer_network([np.ones((2, 3)), np.ones((4, 2))]), "has 4 neurons"),
    ],
)
def test_bad_models_name_the_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_multilayer_network_feeds_its_last_layer_back():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(3, 2)), rng.normal(size=(2, 3))
    x, y = rng.normal(size=3), rng.normal(size=2)
    network = multilayer_network([first, second], [None, [0.1, 0.2]])
    expected = np.tanh(np.concatenate([first @ y, second @ x + [0.1, 0.2]]))
    np.testing.assert_allclose(network.update(np.concatenate([x, y])), expected)


def test_the_hamming_network_picks_the_nearest_pattern():
    patterns = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1]])
    network = hamming_network(
        patterns, [1, -1, 0.5, -1], excitation=0.5, inhibition=0.4, activation="relu"
    )
    np.testing.assert_allclose(newton_states(network), [[0, 7, 0]], atol=1e-9)


def boxes(points, width=1e-12, room=1e-3):
    points = np.array(points, float)
    return Roots(points - width, points + width, points - room, points + room)


def test_orbits_and_least_periods():
    points = [[1, 2, 1, 2], [5, 5, 5, 5], [2, 1, 2, 1], [1, 2, 3, 4], [3, 4, 1, 2], [1, 2, 4, 3]]
    period, orbit = Cycles(Network([[1.0]]), 4).orbits(boxes(points))
    assert period.tolist() == [2, 1, 2, 4, 4, 4]
    assert orbit.tolist() == [1, 2, 1, 3, 3, 4]


def test_periods_are_proved_and_not_judged_by_a_tolerance():
    cycles, close = Cycles(Network([[1.0]]), 2), [[0.0, 1e-30]]
    assert cycles.orbits(boxes(close, 1e-40, 1e-35)).period == 2
    assert cycles.orbits(boxes(close, 1e-30, 1e-30)).period == UNKNOWN
    assert cycles.orbits(boxes(close, 1e-30, 1e-20)).period == 1
    assert not len(cycles.orbits(boxes(np.empty((0, 2)))).orbit)
