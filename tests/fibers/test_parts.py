import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import rootfence as rf
from network_samples import MODELS, node_values
from rootfence.compiled.lanes import aligned_zeros, padded
from rootfence.fibers.duplicates import SAME_WITHIN, Sightings
from rootfence.fibers.field import differentiate, evaluate, field_of, values_at
from rootfence.fibers.index import index_sum
from rootfence.fibers.linear import factorise, solve
from rootfence.fibers.mix import Mix
from rootfence.fibers.starts import Source

seeds = st.integers(0, 2**32)


def factored(matrix, pivoting):
    size = len(matrix)
    factors, swaps = aligned_zeros((size, padded(size))), np.zeros(size, np.int64)
    factors[:, :size] = matrix
    return factorise(factors, swaps, size, pivoting), factors, swaps


@given(st.integers(1, 41), seeds)
def test_lu_solves_and_gives_the_sign_of_the_determinant(size, seed):
    rng = np.random.default_rng(seed)
    matrix, right = rng.normal(size=(size, size)), rng.normal(size=size)
    sign, factors, swaps = factored(matrix, True)
    vector = np.append(right, np.zeros(padded(size) - size))
    solve(factors, swaps, size, vector)
    assert sign == np.linalg.slogdet(matrix).sign
    assert abs(matrix @ vector[:size] - right).max() < 1e-12 * (1 + abs(vector).max())


@given(st.integers(1, 30), seeds, st.sampled_from([-1e-6, 1e-6]))
def test_lu_without_pivoting_tests_definiteness(size, seed, least):
    matrix = np.random.default_rng(seed).normal(size=(size, size))
    matrix += matrix.T.copy()
    matrix += (least - np.linalg.eigvalsh(matrix)[0]) * np.eye(size)
    assert (factored(matrix, False)[0] > 0) == (least > 0)


@pytest.mark.parametrize("entry", [0.0, np.nan, np.inf])
def test_lu_reports_failure(entry):
    assert factored(np.full((3, 3), entry), True)[0] == 0


def assert_jacobian_matches(form, point):
    field, size = field_of(form), form.unknowns
    steps = 1e-6 * np.eye(size)
    ahead, behind = (values_at(field, form.equations, point + way * steps) for way in (1, -1))
    jacobian = aligned_zeros((size, padded(size + 1)))
    assert evaluate(field, point)
    differentiate(field, jacobian)
    np.testing.assert_allclose(jacobian[:, :size], (ahead - behind).T / 2e-6, atol=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_the_field_matches_the_form(name):
    form = MODELS[name].lift().form
    point = np.random.default_rng(0).normal(size=form.unknowns)
    values = values_at(field_of(form), np.arange(len(form.kind)), point[None])[0]
    np.testing.assert_allclose(values, node_values(form, point), atol=1e-12)
    assert_jacobian_matches(form, point)


def test_terms_in_any_order_and_over_several_chunks():
    rng = np.random.default_rng(1)
    xs = [rf.variable(f"x{i}", -2, 2) for i in range(19)]
    terms = [*xs, *map(rf.sin, xs), *(x * y for x, y in zip(xs, xs[3:], strict=False))]
    rows = [sum(rng.normal() * terms[i] for i in rng.permutation(len(terms))[:30]) for _ in xs]
    assert_jacobian_matches(rf.System(rows).lift().form, rng.normal(size=len(xs)))


def test_an_undefined_point_spoils_no_later_one():
    x, y = rf.variable("x"), rf.variable("y")
    form = rf.System([rf.log(x) + y, rf.exp(y) - x]).lift().form
    points = np.array([[-1.0, 0], [1, 1e4], [np.nan, 0], [1, 0]])
    values = values_at(field_of(form), form.equations, points)
    assert np.isnan(values[:3]).all()
    assert (values[3] == 0).all()


@given(seeds)
def test_duplicates_are_connected_components(seed):
    points = np.random.default_rng(seed).uniform(0, 9 * SAME_WITHIN, (30, 2))
    adjacent = np.abs(points[:, None] - points).max(axis=2) < SAME_WITHIN
    firsts = np.unique(connected_components(adjacent)[1], return_index=True)[1]
    assert list(Sightings(2, odd=False).add(points)) == sorted(firsts)


@pytest.mark.parametrize(("odd", "new"), [(False, [1, 3]), (True, [3])])
def test_earlier_sightings_and_mirror_images_are_duplicates(odd, new):
    sightings, point = Sightings(2, odd), np.array([0.3, -0.7])
    assert list(sightings.add(np.array([point, [0, 0]]))) == [0, 1]
    assert not len(sightings.add(np.empty((0, 2))))
    assert list(sightings.add(np.array([point + 1e-9, -point, [0, 1e-9], point + 1e-5]))) == new


def test_the_mix_favours_what_yields_but_tries_everything():
    mix, trips = Mix(), np.zeros(len(Source))
    for _ in range(200):
        source = mix.choose(list(Source))
        trips[source] += 1
        mix.note_trip(source, 100, 1000)
        mix.note_roots(source, 10 if source == Source.FIBER_FROM_ROOT else 0)
    assert trips[Source.FIBER_FROM_ROOT] > 120
    assert trips.min() >= 5
    assert not mix.dry
    for _ in range(201):
        mix.note_trip(Source.WHOLE_FIBER, 100, 1000)
    assert mix.dry


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "logistic", "arctan"])
@pytest.mark.parametrize("form", ["rate", "current"])
def test_each_index_is_the_sign_of_a_determinant(activation, form):
    rng = np.random.default_rng(2)
    U, V, d = 2 * rng.normal(size=(5, 2)), rng.normal(size=(5, 2)), 3 * rng.normal(size=5)
    options = {"activation": activation, "form": form, "beta": 2.5}
    dense = rf.Network(U @ V.T + np.diag(d), 0.1, **options)
    factors = rf.Network(b=0.1, U=U, V=V, d=d, **options)
    for point in 0.2 * rng.normal(size=(20, 1, 5)):
        steps = 1e-6 * np.eye(5)
        jacobian = (dense.update(point + steps) - dense.update(point - steps)) / 2e-6
        sign = np.linalg.slogdet(np.eye(5) - jacobian).sign
        assert index_sum(dense, point) == index_sum(factors, point) == sign
