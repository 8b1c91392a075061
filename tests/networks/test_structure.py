"""Low rank, twins and leading directions in dense matrices."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from network_samples import as_dense, hebbian, low_rank, newton_states, node_values
from rootfence.interval.matrices import Ball
from rootfence.networks.network import Network
from rootfence.networks.sieve import remainder_bounds
from rootfence.networks.spectrum import low_rank_factors
from rootfence.system.evaluate import enclose_nodes


def test_factors_never_make_the_square_matrix():
    form = low_rank(0, 4096, diagonal=[-0.3, 0.2]).lift().form
    assert form.unknowns == 2
    assert len(form.operand) < 10 * 4096


def test_strongly_self_excited_neurons_stay_unknowns():
    network = low_rank(0, 8, diagonal=[0.0, -5.0, 0.5, 0.99])
    assert network.lift().form.unknowns == 2 + 2
    assert replace(network, beta=2.0).lift().form.unknowns == 2 + 4
    assert replace(network, activation="logistic").lift().form.unknowns == 2


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("diagonal", [None, [-0.3, 0.1]])
@pytest.mark.parametrize(("size", "rank"), [(24, 1), (24, 6), (40, 3), (300, 10)])
def test_low_rank_is_recognised(size, rank, diagonal, dtype):
    lifted = as_dense(low_rank(size, size, rank, diagonal), dtype).lift()
    assert lifted.form.unknowns == size
    assert lifted.sieve.unknowns == rank
    assert len(lifted.sieve.outputs) == size


def test_full_rank_gets_no_sieve():
    rng = np.random.default_rng(0)
    assert Network(rng.normal(size=(40, 40))).lift().sieve is None
    for row, column in rng.integers(300, size=(5, 2)):
        W = as_dense(low_rank(0, 300)).W.copy()
        W[row, column] += 1.0
        sieve = Network(W).lift().sieve
        assert sieve is None or sieve.unknowns > 2


def test_a_pattern_that_few_neurons_carry_is_found():
    rare = np.zeros(600)
    rare[[7, 400]] = 1.0
    W = as_dense(low_rank(0, 600, diagonal=[-0.2])).W + np.outer(rare, rare)
    factors = low_rank_factors(W)
    assert factors.left.shape[1] <= 4
    assert remainder_bounds(Ball(W), factors)[0].max() < 1e-10


def test_the_remainder_is_bounded_in_exact_arithmetic():
    W = as_dense(low_rank(0, 70, diagonal=[0.2, -0.1])).W
    factors = low_rank_factors(W)
    left, right, diagonal, exact = map(np.vectorize(Fraction), (*factors, W))
    remainder = abs(exact - left @ right.T - np.diag(diagonal))
    sums, peaks = remainder_bounds(Ball(W), factors)
    assert (remainder.sum(axis=1) <= sums).all()
    assert (remainder.max(axis=1) <= peaks).all()


@pytest.mark.parametrize("activation", ["tanh", "arctan", "logistic", "relu", "softplus"])
@pytest.mark.parametrize("diagonal", [None, [-0.3, 0.1]])
def test_the_sieve_keeps_every_fixed_point(activation, diagonal):
    network = low_rank(3, 30, diagonal=diagonal, activation=activation, beta=1.2)
    network = as_dense(network, np.float32)
    sieve, states = network.lift().sieve, newton_states(network, 6)
    assert states
    for state in states:
        arguments = network.unknowns_of(state)
        rows = [slice(sieve.start[node] + 1, sieve.start[node + 1]) for node in sieve.equations]
        latent = np.array(
            [[sieve.coefficient[row] @ network.sigma.atom(arguments) for row in rows]]
        )
        lower, upper = enclose_nodes(sieve, latent - 1e-11, latent + 1e-11)[0].T
        assert (lower <= sieve.bounds[:, 1]).all() and (sieve.bounds[:, 0] <= upper).all()
        assert (lower[sieve.outputs] <= arguments).all() and (
            arguments <= upper[sieve.outputs]
        ).all()
        assert (upper - lower).max() < 1e-4


def test_hebbian_neurons_merge_by_their_pattern_bits():
    assert hebbian(0, 200, 3).lift().form.unknowns == 4
    assert hebbian(0, 200, 3, activation="logistic").lift().form.unknowns == 8
    assert as_dense(hebbian(0, 200, 3), np.float32).lift().form.unknowns == 4


def test_a_neuron_that_differs_at_all_is_not_merged():
    network = hebbian(0, 40, 1)
    assert len(network.twins.leaders) == 1
    for place in [(5, 9), (5, 5), (0, 5), (5, 0)]:
        W = network.W.copy()
        W[place] = np.nextafter(W[place], 1)
        twins = Network(W).twins
        assert np.count_nonzero(twins.group == twins.group[place[0]]) == 1
    twins = replace(network, b=np.eye(40)[5] * 1e-300).twins
    assert np.count_nonzero(twins.group == twins.group[5]) == 1


def test_neurons_that_can_part_ways_are_not_merged():
    """Self-excitation or mutual inhibition lets neurons with equal inputs differ."""
    assert Network(2 * np.eye(30)).twins is None
    assert Network(np.eye(30) - 1).twins is None
    assert Network(0.5 * (np.eye(30) - 1)).twins is not None
    assert Network(0.5 * (np.eye(30) - 1), beta=2.0).twins is None


def test_permuted_rows_are_not_twins():
    ring = np.cos(np.subtract.outer(np.arange(31), np.arange(31)) % 31)
    assert Network(ring).twins is None


def test_dominant_directions_become_leading_nodes():
    rng = np.random.default_rng(0)
    noise, direction = rng.normal(size=(50, 50)) / 15, np.full(50, 50**-0.5)
    assert not len(Network(noise).lift().form.leading)
    form = Network(noise + 4 * np.outer(direction, direction)).lift().form
    (value,) = node_values(form, np.arctanh(direction))[form.leading]
    assert abs(value) > 0.95
