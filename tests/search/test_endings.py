"""Searches that cannot prove everything still end, with few regions and the regular roots."""

import numpy as np
import pytest

import rootfence as rf

x, y, z = (rf.variable(name, -4, 4) for name in "xyz")
ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
RING = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def solve(problem, most_boxes):
    problem = rf.System(problem) if isinstance(problem, list) else problem
    result = rf.solve(problem, workers=1, time_limit=60, cross_check="off")
    assert result.status != "incomplete" and result.stats.boxes < most_boxes
    return result


def covers(boxes, points):
    points = np.array(points, float)[:, None]
    return ((boxes.lower - 1e-12 <= points) & (points <= boxes.upper + 1e-12)).all(2).any(1).all()


def test_an_expanded_sixfold_root():
    result = solve([np.polyval(np.poly([1] * 6 + [-2]).tolist(), x)], 400_000)
    (region,) = result.undecided
    assert result.points.tolist() == [[pytest.approx(-2)]]
    assert 0.9 < region.lower[0] < 1 < region.upper[0] < 1.1


@pytest.mark.parametrize("root", [(3, 2), (0.25, 0.125), (1 + 2**-10, 0)], ids=str)
def test_a_root_outside_inside_or_close_to_a_circle_of_solutions(root):
    circle = x**2 + y**2 - 1
    result = solve([circle * (x - root[0]), circle * (y - root[1])], 30_000)
    assert result.points.tolist() == [list(root)] and covers(result.undecided, RING)
    assert len(result.undecided) == 1 and result.undecided.upper.max() < 1.05


def test_a_circle_given_twice():
    result = solve([x**2 + y**2 == 1, 2 * x**2 + 2 * y**2 == 2], 20_000)
    assert len(result.undecided) == 1 and covers(result.undecided, RING)


def test_a_root_beside_a_sphere_of_solutions():
    sphere = x**2 + y**2 + z**2 - 1
    result = solve([sphere * (x - 3), sphere * (y - 2), sphere * (z - 1)], 50_000)
    assert result.points.tolist() == [[3, 2, 1]] and len(result.undecided) == 1
    assert covers(result.undecided, [*np.eye(3), *-np.eye(3)])


def test_a_ring_attractor():
    result = solve(rf.Network(U=RING, V=RING * (3 / len(RING))), 20_000)
    assert result.points.tolist() == [[0] * len(RING)] and len(result.undecided) == 1


def test_an_unbounded_integrator_beside_a_fixed_point():
    weights = np.array([[0.5, 0.5, -9], [0.5, 0.5, -9], [0, 0, 2]])
    result = solve(rf.Network(weights, np.array([0, 0, -1.0]), activation="relu"), 1_000)
    assert result.points.tolist() == [[0, 0, 1]] and len(result.undecided) <= 2
    assert covers(result.undecided, [(t, t, 0) for t in (0, 1, 1e9, 1e300)])


def test_unbounded_polynomials():
    a, b, c = map(rf.variable, "abc")
    result = solve([a**3 - 5 * a**2], 1_000)
    assert result.points.tolist() == [[5]] and abs(result.undecided.upper).max() < 1e-9
    cyclic = [p**2 * (1 + q**2) + q**2 - 24 * p * q + 13 for p, q in [(a, b), (b, c), (c, a)]]
    result = solve(cyclic, 300_000)
    assert len(result.roots) == 16 and len(result.undecided) <= 2


def test_roots_that_are_tiny_or_badly_scaled():
    assert solve([x * (x - 2.0**-80)], 1_000).points.tolist() == [[0], [2.0**-80]]
    large = rf.variable("large", -1e9, 1e9)
    result = solve([(x * 1e30) ** 2 == 2, large**2 * 1e-16 + x * 1e30 == 3], 1_000)
    assert (result.status, len(result.roots)) == ("complete", 4)


def test_a_surface_that_leaves_the_domain():
    result = solve([x * y == z], 20_000)
    assert result.status == "complete"
    assert covers(result.pieces, [(t, u / t, u) for t in (-4, -1, 1.5, 4) for u in (-4, 0.1, 4)])


def test_a_cone_that_touches_the_domain_in_eight_points():
    result = solve([x**2 + y**2 == z**2], 100_000)
    assert len(result.undecided) == 9 and covers(result.undecided, [(0, 0, 0), (4, 0, 4)])
    assert (result.undecided.upper - result.undecided.lower).max() < 1e-3


def test_the_edge_of_an_inequality_is_one_region():
    result = solve([x**2 + y**2 <= 1], 40_000)
    assert [region.reason for region in result.undecided] == ["boundary"]
    assert 3.1 < (result.pieces.upper - result.pieces.lower).prod(axis=1).sum() < np.pi
