"""Eigenvalue counts of interval matrices, against matrices whose spectrum is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from rootfence.interval.matrices import Ball
from rootfence.prove import stability
from rootfence.prove.low_rank_stability import LowRank, count_low_rank
from rootfence.prove.lyapunov import UNKNOWN, count_by_lyapunov
from rootfence.prove.stability import count_unstable

TESTS = [
    count_by_lyapunov,
    stability._by_discs,
    stability._by_eigenvectors,
    stability._by_schur_vectors,
]
seeds = st.integers(0, 2**32)
either_time = pytest.mark.parametrize("continuous", [False, True])


def plain_count(matrices, continuous):
    values = np.linalg.eigvals(matrices)
    return (values.real > 0 if continuous else abs(values) > 1).sum(axis=-1)


def count(matrix, continuous=False, radius=0.0):
    matrices = np.array([matrix], float)
    return count_unstable(Ball(matrices, np.zeros_like(matrices) + radius), continuous)[0]


def disguised(matrix, seed):
    """A similar matrix, exactly: small integer shears do not round short dyadic entries."""
    rng, matrix = np.random.default_rng(seed), np.array(matrix, float)
    for _ in range(len(matrix) + 2):
        i, j = rng.choice(len(matrix), 2, replace=False)
        matrix[i] += matrix[j]
        matrix[:, j] -= matrix[:, i]
    return matrix


def jordan(value, size, coupling=1.0):
    return value * np.eye(size) + coupling * np.eye(size, k=1)


@either_time
@pytest.mark.parametrize(
    ("test", "size"),
    [(test, size) for test in (TESTS[0], TESTS[2]) for size in (1, 2, 7, 8, 9, 33)]
    + [(TESTS[3], size) for size in (1, 2, 6)],
)
def test_each_general_method_decides_random_matrices(test, size, continuous):
    mid = np.random.default_rng(size).normal(size=(20, size, size)) * 1.5 / size**0.5
    counts = test(mid, np.full_like(mid, 1e-15), continuous, np.inf)
    assert (counts == plain_count(mid, continuous)).all()


@either_time
@pytest.mark.parametrize("test", TESTS)
@given(seeds)
def test_a_count_holds_across_the_ball(test, continuous, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 5)
    mid = rng.normal(size=(30, size, size)) * rng.choice([0.1, 1, 1], (30, size, size))
    radius = rng.random(mid.shape) * 10 ** rng.uniform(-2.5, 0, (30, 1, 1))
    with np.errstate(all="ignore"):
        counts = test(mid, radius, continuous, np.inf)
    members = mid + radius * rng.choice([1, -1, 1, -1, 1j, -1j], (20, *mid.shape))
    assert ((counts == UNKNOWN) | (counts == plain_count(members, continuous))).all()


@pytest.mark.parametrize(
    ("block", "continuous"),
    [
        ([[1.0]], False),
        ([[-1.0]], False),
        ([[0, 1], [-1, 0]], False),
        ([[1, 1], [-1, 0]], False),
        (jordan(1, 2), False),
        ([[0.0]], True),
        ([[0, 3], [-3, 0]], True),
    ],
)
@given(seed=seeds)
def test_an_eigenvalue_on_the_boundary_is_never_counted(block, continuous, seed):
    matrix = disguised(block_diag(block, 0.5, -2.25, [[0.25, 2], [-1, 0.5]]), seed)
    assert count(matrix, continuous) == UNKNOWN


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("sign", [-1, 1])
def test_an_eigenvalue_a_billionth_from_the_boundary_is_counted(side, sign):
    near = side * 2.0**-30
    assert count(disguised(np.diag([sign * (1 + near), 0.5, 3, 0]), 1)) == 1 + (side > 0)
    spiral = block_diag([[near, sign], [-sign, near]], -1, 2)
    assert count(disguised(spiral, 1), continuous=True) == 1 + 2 * (side > 0)


@pytest.mark.parametrize("seed", range(5))
def test_defective_and_repeated_eigenvalues(seed):
    matrix = disguised(block_diag(jordan(0, 6), jordan(2, 3), 0.5 * np.eye(3)), seed)
    assert count(matrix) == 3
    assert count(matrix - np.eye(12), continuous=True) == 3


def test_a_long_chain_with_large_weights():
    assert count(block_diag(jordan(0.5, 30, 100.0), jordan(-3, 4, 1e6))) == 4


def test_scales_far_apart():
    spiral = [[0.5, 0.75], [-0.75, 0.5]]
    assert count(disguised(block_diag(2.0**30, spiral, 1.125, 0), 3)) == 2


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_matrix_that_is_not_finite_spoils_only_itself(bad):
    mid = np.tile([[0.0, 2.0], [2.0, 1.5]], (5, 1, 1))
    radius = np.zeros_like(mid)
    mid[0, 0, 0], mid[2, 0, 1], radius[3, 1, 0] = bad, bad, abs(bad)
    assert count_unstable(Ball(mid, radius), False).tolist() == [-1, 2, -1, -1, 2]


def test_no_time_left():
    mid = np.array([[[0.0, 2.0], [2.0, 1.5]]])
    assert count_unstable(Ball(mid, 0 * mid), False, stop_at=0.0) == UNKNOWN


def low_rank_case(rng, continuous, spread, noise, size=60):
    U, V = rng.normal(size=(2, size, 2))
    V = (V + U @ rng.normal(size=(2, 2))) * 2 / size
    gain = rng.random((10, size))
    diagonal = rng.uniform(-spread, spread, gain.shape) + rng.choice([-1.5, -0.5], (10, 1))
    remainder = noise * rng.choice([0, 1], (size, size)) * np.sign(V[:, :1] * U[:, 0]) / size
    whole = diagonal[:, :, None] * np.eye(size) + gain[:, :, None] * (U @ V.T + remainder)
    weights = LowRank(U, V, abs(remainder).sum(axis=1))
    counts = count_low_rank(Ball(diagonal), Ball(gain), weights, continuous)
    return counts, plain_count(whole, continuous)


@either_time
@pytest.mark.parametrize("spread", [0.0, 0.02, 0.3])
def test_low_rank_is_decided(continuous, spread):
    counts, expected = low_rank_case(np.random.default_rng(1), continuous, spread, 1e-7)
    assert (counts == expected).all()


@either_time
@pytest.mark.parametrize("seed", range(25))
def test_low_rank_is_never_wrong(continuous, seed):
    rng = np.random.default_rng(seed)
    spread, noise = rng.choice([0, 0.1, 0.45, 0.7]), rng.choice([0, 0.05, 0.5])
    counts, expected = low_rank_case(rng, continuous, spread, noise, size=24)
    assert ((counts == UNKNOWN) | (counts == expected)).all()


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("size", [12, 100, 310])
def test_a_random_matrix_scaled_to_a_millionth_from_the_boundary(size, side):
    matrix = np.random.default_rng(size).normal(size=(size, size))
    matrix *= (1 + side * 1e-6) / np.sort(abs(np.linalg.eigvals(matrix)))[size // 2]
    assert count(matrix, radius=1e-14) == plain_count(matrix, False)
