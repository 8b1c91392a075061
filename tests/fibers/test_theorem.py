"""Theorem 1's step, against naive twins of its definitions and against what the theorem claims."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import block_diag, null_space

import rootfence as rf
from fiber_samples import nearest, planted
from rootfence.compiled.lanes import padded
from rootfence.fibers.starts import Source, Starts
from rootfence.fibers.terrain import terrain_of
from rootfence.fibers.theorem import could_be_fixed, guaranteed_step, last_alpha, theorem_for
from rootfence.fibers.walker import Ending, empty_log, walk_on


def slope(u):
    return np.cosh(np.minimum(np.abs(u), 300)) ** -2.0


@dataclass
class Place:
    """A point x of the fiber of c, with its tangent z."""

    W: np.ndarray
    b: np.ndarray
    c: np.ndarray
    x: np.ndarray
    z: np.ndarray

    @property
    def stretch(self):
        return block_diag(self.W, 1.0)

    def F(self, x):
        return np.tanh(self.W @ x[:-1] + self.b) - x[:-1] - x[-1] * self.c

    def DG(self, x):
        DF = slope(self.W @ x[:-1] + self.b)[:, None] * self.W - np.eye(len(self.b))
        return np.vstack([np.column_stack([DF, -self.c]), self.z])

    def least_singular_value(self):
        return np.linalg.norm(self.DG(self.x) @ np.linalg.inv(self.stretch), -2)

    def delta_and_mu(self, epsilon):
        """Equations 9 and 10 and the definition of mu, by sampling."""
        distances = np.geomspace(1e-7, 1e3, 8000)[:, None]
        u = self.W @ self.x[:-1] + self.b
        around = np.array([u - distances, u + distances])
        inside = np.logical_and.accumulate((abs(slope(around) - slope(u)) < epsilon).all(axis=0))
        curvature = 2 * slope(around) * abs(np.tanh(around))
        return (distances * inside).max(axis=0).min(), (curvature * inside).max() / 2

    def theta(self, epsilon):
        delta, mu = self.delta_and_mu(epsilon)
        rho = mu / (self.least_singular_value() - epsilon)
        return delta / (1 + rho * delta) / np.linalg.norm(self.stretch @ self.z)

    def compiled_step(self):
        vectors = np.zeros((3, padded(len(self.x))))
        for row, vector in zip(vectors, (self.x, self.z, self.c), strict=True):
            row[: len(vector)] = vector
        return guaranteed_step(theorem_for(self.W, self.b), *vectors)


def place_at(W, b, v):
    f = np.tanh(W @ v + b) - v
    place = Place(
        W, b, f / np.linalg.norm(f), np.append(v, np.linalg.norm(f)), np.zeros(len(v) + 1)
    )
    place.z = null_space(place.DG(place.x)[:-1])[:, 0]
    return place


def random_place(seed):
    rng = np.random.default_rng(seed)
    size = [1, 2, 3, 7, 8, 12][seed % 6]
    network, _ = planted(size, seed, bias=seed % 2 * 0.3)
    return place_at(network.W, network.b, rng.choice([0.05, 1, 8]) * rng.uniform(-1, 1, size))


@pytest.mark.parametrize("seed", range(24))
def test_the_step_is_within_equation_11_and_near_the_best(seed):
    place = random_place(seed)
    theta, epsilon, bound = place.compiled_step()
    least = place.least_singular_value()
    assert 0 < epsilon < bound <= least < 1.5 * bound
    assert theta <= 1.01 * place.theta(epsilon)
    assert theta >= 0.45 * max(place.theta(bound * k / 17) for k in range(1, 15, 2))


@pytest.mark.parametrize("u", [-0.66, 0.66, -0.5, -0.9, 0.0])
def test_mu_counts_the_peak_on_either_side(u):
    place = place_at(np.array([[2.0]]), np.zeros(1), np.array([u / 2 + 1e-3]))
    theta, epsilon, bound = place.compiled_step()
    delta, mu = place.delta_and_mu(epsilon)
    speed = np.linalg.norm(place.stretch @ place.z)
    assert theta == pytest.approx(delta / (1 + mu / (bound - epsilon) * delta) / speed, rel=0.005)


@pytest.mark.parametrize("seed", range(24))
def test_newton_converges_as_claimed_to_the_point_of_the_ideal_traversal(seed):
    place = random_place(seed)
    theta, epsilon, bound = place.compiled_step()
    delta, mu = place.delta_and_mu(epsilon)
    rho, x = 1.01 * mu / (bound - epsilon), place.x
    ratio = rho * np.linalg.norm(place.stretch @ place.z) * theta
    for n in range(8):
        change = np.linalg.solve(place.DG(x), np.append(-place.F(x), theta * (n == 0)))
        x = x + change
        assert np.linalg.norm(place.stretch @ change) <= ratio**2**n / rho + 1e-9  # (24)
        assert np.linalg.norm(place.stretch @ (x - place.x)) <= 1.01 * delta  # (30)

    def velocity(_, x):
        return np.linalg.solve(place.DG(x), np.eye(len(x))[-1])

    flow = solve_ivp(velocity, (0, theta), place.x, rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(x, flow.y[:, -1], atol=1e-7)


@pytest.mark.parametrize(("size", "bias"), [(3, 0.0), (6, 0.3), (17, 0.0)])
def test_every_step_of_a_walk_is_on_the_fiber_and_within_the_theorem(size, bias):
    network, _ = planted(size, 1, bias)
    terrain = terrain_of(network, network.lift(), "theorem")
    kit = terrain.kit
    walk = Starts(terrain, (0,), None).walks(Source.WHOLE_FIBER, 10**6, from_origin=True)[0]
    for _ in range(150):
        if walk_on(kit.field, kit.theorem, kit.scratch, walk, empty_log(size, 9, 5), np.inf):
            break
        x, z = (vector[: size + 1].copy() for vector in (walk.point, walk.tangent))
        place = Place(network.W, network.b, walk.direction[:size], x, z)
        assert abs(place.F(x)).max() < 1e-10
        assert abs(place.DG(x)[:-1] @ z).max() < 1e-10
        assert walk.old_tangent @ walk.tangent > 0
        bound = guaranteed_step(kit.theorem, walk.point, walk.tangent, walk.direction)[2]
        assert 0 < bound <= place.least_singular_value()
    assert walk.gauges["steps"] > 20


@pytest.mark.parametrize("seed", range(4))
def test_past_the_last_alpha_the_fiber_never_turns_back(seed):
    network, _ = planted(3, seed, 0.3)
    terrain = terrain_of(network, network.lift(), "theorem")
    kit, ending = terrain.kit, Ending.PAUSED
    walk = Starts(terrain, (seed,), None).walks(Source.WHOLE_FIBER, 10**6, from_origin=True)[1]
    while ending == Ending.PAUSED:
        ending = walk_on(kit.field, kit.theorem, kit.scratch, walk, empty_log(3, 9, 0), np.inf)
    assert ending == Ending.ESCAPED
    assert abs(walk.point[3]) > last_alpha(network.W, network.b, walk.direction[:3])
    walk.gauges["last_alpha"], log = np.inf, empty_log(3, 9, 200)
    walk_on(kit.field, kit.theorem, kit.scratch, walk, log, np.inf)
    assert (np.diff(abs(log.path[: log.used[1], 3])) > 0).all()


def test_the_forward_error_test_tells_fixed_points_from_their_neighbours():
    network, _ = planted(6, 2, 0.2)
    points = rf.solve(network, workers=1).points
    assert could_be_fixed(network.W, network.b, points).all()
    assert not could_be_fixed(network.W, network.b, points + 1e-11).any()


@pytest.mark.parametrize(
    "options", [{}, {"form": "current", "beta": 1.2}, {"activation": "sigmoid", "beta": 3.0}]
)
@pytest.mark.parametrize("bias", [0.0, 0.1])
def test_both_steps_meet_the_same_roots_on_the_only_fiber_of_one_neuron(options, bias):
    network = rf.Network([[2.0]], [bias], **options)
    expected = rf.solve(network, workers=1).points
    for step in ("theorem", "adaptive"):
        found = rf.fibers(network, step=step, count=1, workers=1).points
        assert len(found) == len(expected) == 3
        assert nearest(expected, found).max() < 1e-12


@pytest.mark.parametrize(
    "problem",
    [
        rf.Network(np.ones((3, 3))),
        rf.Network(np.zeros((2, 2))),
        rf.Network(np.eye(2), activation="relu"),
        rf.System([rf.variable("x", 0, 1) - 0.5]),
    ],
)
def test_the_theorem_is_refused_where_it_does_not_hold(problem):
    with pytest.raises(rf.InputError, match="choose the adaptive step"):
        rf.fibers(problem, step="theorem", workers=1)
