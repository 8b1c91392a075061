"""Weight design, against plain linear algebra on all the equations at once."""

import itertools

import mpmath
import numpy as np
import pytest
from flint import fmpq
from scipy.optimize import linprog

from rootfence.api.design import design
from rootfence.errors import InputError
from rootfence.networks.design.stabilise import _growth
from rootfence.networks.design.targets import Targets, Unsolved
from rootfence.networks.eigensystem import eigenvalues

SHAPES = [
    dict(zip(("zero_diagonal", "bias", "symmetric"), flags, strict=True))
    for flags in itertools.product([False, True], repeat=3)
]
every_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


def signs(seed, count, size):
    return np.random.default_rng(seed).choice([-1.0, 1.0], (count, size))


def whole_system(patterns, zero_diagonal=True, bias=False, symmetric=False):
    """The rows that give the currents, neuron by neuron, and the rows that must give zero."""
    count, size = patterns.shape
    currents = np.kron(np.eye(size), patterns)
    entries = np.eye(size * size).reshape(size, size, -1)
    zeros = [np.empty((0, size * size))]
    zeros += [entries.diagonal().T] * zero_diagonal
    zeros += [(entries - entries.transpose(1, 0, 2)).reshape(size * size, -1)] * symmetric
    if bias:
        currents = np.hstack([currents, np.kron(np.eye(size), np.ones((count, 1)))])
    return currents, np.pad(np.vstack(zeros), ((0, 0), (0, size * bias)))


def assert_stores(found):
    assert found.status == "feasible", found.reason
    np.testing.assert_allclose(found.network.update(found.patterns), found.patterns, atol=1e-11)
    table = np.column_stack([found.W, found.b])[:, : found.lower.shape[1]]
    assert (found.lower <= table).all() and (table <= found.upper).all()
    assert (found.upper - found.lower).max() <= 1e-15 * max(1, abs(table).max())


@pytest.mark.parametrize(("size", "count"), [(4, 1), (8, 1), (4, 3), (8, 3), (12, 3)])
def test_no_weights_store_plus_and_minus_one(size, count):
    found = design(signs(0, count, size), activation="sigmoid")
    assert (found.status, found.W, found.dimension) == ("infeasible", None, None)
    assert "the sigmoid never reaches" in found.reason and "by 0.9" in found.reason


def test_the_case_that_the_paper_abandoned():
    found = design([0.858] * 4, activation="sigmoid")
    assert_stores(found)
    assert found.dimension == 8
    with mpmath.workdps(50):
        exact = 2 * mpmath.atanh(0.858) / 3 / 0.858
        assert found.lower[0, 1] < exact < found.upper[0, 1]


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_hundred_neurons(symmetric):
    found = design(0.9 * signs(0, 20, 100), symmetric=symmetric)
    assert_stores(found)
    assert found.dimension == (80 * 81 // 2 - 100 if symmetric else 100 * 79)


@every_shape
@pytest.mark.parametrize("seed", range(24))
def test_status_dimension_and_basis_agree_with_least_squares(shape, seed):
    rng = np.random.default_rng(seed)
    values = [[-0.9, 0.9], [-0.5, 0, 0.5], [-0.6, -0.3, 0.3, 0.6]][seed % 3]
    patterns = rng.choice(values, (rng.integers(1, 5), rng.integers(1, 7)))
    if seed % 4 == 0:
        patterns = np.vstack([patterns, -patterns[:1], patterns[-1:]])
    currents, zeros = whole_system(patterns, **shape)
    matrix = np.vstack([currents, zeros])
    sides = np.pad(np.arctanh(patterns).T.ravel(), (0, len(zeros)))
    least, _, rank, _ = np.linalg.lstsq(matrix, sides, rcond=1e-10)
    found = design(patterns, **shape)
    if abs(matrix @ least - sides).max() > 1e-9:
        assert found.status == "infeasible"
        return
    assert_stores(found)
    assert found.dimension == matrix.shape[1] - rank
    assert abs(zeros[:, : found.W.size] @ found.W.ravel()).max(initial=0) == 0
    if not shape["bias"]:
        np.testing.assert_allclose(found.W.ravel(), least, atol=1e-9)
    basis = found.basis().toarray()
    assert basis.shape == (found.dimension, matrix.shape[1])
    assert abs(matrix @ basis.T).max(initial=0) < 1e-12
    assert np.linalg.matrix_rank(basis) == found.dimension


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "arctan"])
def test_a_pattern_and_its_negative_are_one_condition(activation):
    patterns = np.random.default_rng(0).uniform(-1, 1, (2, 5))
    found = design(np.vstack([patterns, -patterns]), activation=activation, beta=0.3)
    assert_stores(found)
    assert found.dimension == 5 * (4 - 2)


def test_logistic_patterns_mirrored_about_a_half():
    pattern = np.array([0.125, 0.75, 0.375])
    found = design([pattern, 1 - pattern, [0.5] * 3], activation="logistic", bias=True)
    assert_stores(found)
    assert found.dimension == 3


def test_softplus():
    assert_stores(design([[0.001, 2, 900], [1, 0.5, 3]], activation="softplus"))
    assert design([[0, 1]], activation="softplus").status == "infeasible"


def test_one_rounding_error_separates_dependent_from_independent():
    pattern = np.array([0.1, 0.2, 0.3, 0.4])
    found = design([pattern, 2 * pattern], zero_diagonal=False)
    assert found.status == "infeasible" and "patterns 1 and 2" in found.reason
    found = design([pattern, np.nextafter(2 * pattern, 1)], zero_diagonal=False)
    assert (found.status, found.dimension) == ("feasible", 8)


def test_an_identity_between_logarithms_is_undecided():
    """atanh(7/8) = 2 atanh(1/2) + atanh(1/4), which no symmetry shows."""
    targets = Targets(np.array([[0.875, 0.5, 0.25]]), "tanh", 1.0)
    with pytest.raises(Unsolved) as failure:
        targets.require_zero(np.array(0), np.arange(3), np.array([fmpq(-1), 2, 1]), "no")
    assert not failure.value.proved


@every_shape
def test_the_bound_is_decided_on_both_sides_of_the_least(shape):
    patterns = 0.8 * signs(3, 3, 9)
    currents, zeros = whole_system(patterns, **shape)
    matrix, picks = np.vstack([currents, zeros]), np.eye(81, currents.shape[1])
    least = linprog(
        np.eye(matrix.shape[1] + 1)[-1],
        np.column_stack([np.vstack([picks, -picks]), -np.ones(162)]),
        np.zeros(162),
        np.pad(matrix, ((0, 0), (0, 1))),
        np.pad(np.arctanh(patterns).T.ravel(), (0, len(zeros))),
        (None, None),
    ).fun
    assert design(patterns, bound=least * (1 - 1e-6), **shape).status == "infeasible"
    found = design(patterns, bound=least * (1 + 1e-6), **shape)
    assert_stores(found)
    assert abs(found.W).max() < least * (1 + 1e-6)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_relu_zeros_are_inequalities(seed, bias):
    rng = np.random.default_rng(seed)
    patterns = rng.random((4, 5)) * (rng.random((4, 5)) < 0.7)
    currents, zeros = whole_system(patterns, bias=bias)
    sides = patterns.T.ravel()
    plain = linprog(
        np.zeros(currents.shape[1]),
        currents[sides == 0],
        sides[sides == 0],
        np.vstack([currents[sides > 0], zeros]),
        np.pad(sides[sides > 0], (0, len(zeros))),
        (None, None),
    )
    found = design(patterns, activation="relu", bias=bias)
    assert found.status == ("feasible" if plain.success else "infeasible")
    if plain.success:
        assert_stores(found)


def test_a_relu_that_is_always_silent_has_a_free_bias():
    found = design([[0, 1.0, 2.0], [0, 2.0, 1.0]], activation="relu", bias=True)
    assert_stores(found)
    assert found.dimension == len(found.basis().toarray()) == 3 + 1 + 1


@pytest.mark.parametrize("time", ["discrete", "continuous"])
@pytest.mark.parametrize("options", [{}, {"bias": True}, {"bound": 4.0}], ids=str)
def test_patterns_are_made_stable(time, options):
    patterns = np.random.default_rng(4).uniform(0.1, 0.99, (4, 10)) * signs(4, 4, 10)

    def worst(found):
        values = np.array([eigenvalues(found.network, pattern)[0] for pattern in patterns])
        return (values.real if time == "continuous" else abs(values) - 1).max()

    assert worst(design(patterns, time=time, **options)) > 0
    found = design(patterns, stable=True, time=time, **options)
    assert_stores(found)
    assert worst(found) < 0


def test_stability_that_cannot_be_had():
    assert design([[0.5, 0.0], [0.0, 0.5]], zero_diagonal=False, stable=[1]).status == "infeasible"
    # The origin has the eigenvalue atanh(x) / x whatever the weights, but that is not proved.
    assert design([[0.0] * 3, [0.5] * 3], stable=[0]).status == "undecided"


def test_the_gradient_of_growth():
    jacobians, nudge = np.random.default_rng(0).normal(size=(2, 3, 4, 4))
    change = _growth(jacobians + 1e-6 * nudge, 3)[0] - _growth(jacobians - 1e-6 * nudge, 3)[0]
    assert change / 2e-6 == pytest.approx((_growth(jacobians, 3)[1] * nudge).sum(), rel=1e-6)


@pytest.mark.parametrize(
    ("patterns", "options", "message"),
    [
        ([], {}, "rows of a matrix"),
        ([[0.1, np.nan]], {}, "NaN in row 1, column 2"),
        ([[0.1], [0.1, 0.2]], {}, "different lengths"),
        (np.zeros((1, 1001)), {}, "too many"),
        (np.zeros((1, 301)), {"symmetric": True}, "limited to 300"),
        ([[0.1, 0.2]], {"bound": 0}, "must be positive"),
        ([[0.1, 0.2]], {"stable": [1]}, "not among the 1"),
        ([[0.1, 0.2]], {"stable": [True]}, "row numbers"),
        ([[0.1, 0.2]], {"activation": "step"}, "unknown activation"),
        ([[0.1, 0.0]], {"activation": "relu", "symmetric": True}, "without zeros"),
    ],
)
def test_bad_input(patterns, options, message):
    with pytest.raises(InputError, match=message):
        design(patterns, **options)


def test_relu_patterns_are_made_stable():
    rng = np.random.default_rng(0)
    patterns = rng.random((4, 20)) * (rng.random((4, 20)) < 0.5)
    found = design(patterns, activation="relu", bias=True, stable=True)
    assert_stores(found)
    assert all(abs(eigenvalues(found.network, pattern)[0]) < 1 for pattern in patterns)
