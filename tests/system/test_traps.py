"""The kinds of system on which interval solvers are known to go wrong."""

import math

import mpmath
import numpy as np
import pytest

import rootfence as rf

PI = mpmath.mp.pi


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(40):
        yield


def solve(*constraints, **options):
    result = rf.solve(rf.System(constraints), workers=1, time_limit=30, **options)
    assert result.status != "incomplete"
    return result


def holders(boxes, point):
    """How many boxes hold a point, whose coordinates are compared exactly."""
    point = np.ravel(point)
    rough = point.astype(float)
    near = ((boxes.lower <= rough) & (rough <= boxes.upper)).all(axis=1)
    return sum(all((box.lower <= point) & (point <= box.upper)) for box in boxes[near])


def assert_proved(result, points):
    """Exactly these are proved, each once."""
    assert [holders(result.roots, point) for point in points] == [1] * len(points)
    assert len(result.roots) == len(points)


def assert_complete(result, points):
    assert_proved(result, points)
    assert result.status == "complete"


def assert_covered(result, points):
    for point in points:
        assert any(holders(each, point) for each in (result.roots, result.pieces, result.undecided))


def assert_few_regions(result, most, widest):
    assert len(result.undecided) <= most
    assert (result.undecided.upper - result.undecided.lower <= widest).all()


class TestPoles:
    def test_roots_between_the_poles_of_tan(self):
        result = solve(rf.tan(rf.variable("x", -1, 14)) == 3)
        assert_proved(result, [mpmath.atan(3) + k * PI for k in range(5)])
        assert_few_regions(result, 4, 1e-6)

    def test_a_root_very_near_a_pole(self):
        x = rf.variable("x", 0, 3)
        assert_proved(solve(1 / (x - 1) == 2**30), [1 + 2.0**-30])

    def test_roots_between_poles_that_cancel_in_a_sum(self):
        x = rf.variable("x", -5, 5)
        result = solve(1 / (x + 1) + 1 / x + 1 / (x - 1))
        assert_proved(result, [-1 / mpmath.sqrt(3), 1 / mpmath.sqrt(3)])
        assert_few_regions(result, 3, 1e-6)

    def test_a_line_of_poles(self):
        x, y = rf.variable("x", -3, 3), rf.variable("y", -3, 3)
        assert_proved(solve(x / (x - y) == 2, x * y == 2), [(-2, -1), (2, 1)])


class TestNoFalseProof:
    @pytest.mark.parametrize(
        "function",
        [
            lambda x: (x - 1) ** 2 / (x - 1),
            lambda x: x - 1 + 0 / (x - 1),
            lambda x: (1 / (x - 1)) ** -1,
            lambda x: x - 2 + (x - 1) / (x - 1),
            lambda x: x - 1 + 0 * rf.log(abs(x - 1)),
            lambda x: rf.sqrt(x - 2) ** 2 + 1,
            lambda x: rf.exp(rf.log(x - 1)),
            lambda x: x - 1 + 0 * rf.asin(1 + rf.pi / 10**30),
            lambda x: x - rf.pi / 2 + 0 * rf.tan(x),
        ],
    )
    def test_where_the_function_is_undefined(self, function):
        result = solve(function(rf.variable("x", -3, 4)))
        assert_proved(result, [])
        assert_few_regions(result, 2, 1e-6)

    def test_at_a_jump(self):
        x = rf.variable("x", -2, 3)
        assert_proved(solve(x + rf.sign(x) == 0.5), [])
        assert_proved(solve(x - rf.sign(x) == 0.5), [-0.5, 1.5])

    def test_on_the_cut_of_atan2(self):
        y = rf.variable("y", -1, 1)
        assert_proved(solve(rf.atan2(y, -1) == y), [])

    def test_a_root_at_a_jump_stays_covered(self):
        x = rf.variable("x", -2, 3)
        assert_covered(solve(x + rf.sign(x)), [0])

    @pytest.mark.parametrize(
        "function",
        [lambda x: 1 / x, rf.exp, lambda x: rf.tanh(x) - 1, lambda x: 1 / (1 + x**2)],
    )
    def test_at_infinity(self, function):
        assert_complete(solve(function(rf.variable("x"))), [])

    def test_just_outside_the_domain_or_an_inequality(self):
        tenth = rf.constant("0.1")
        assert_proved(solve(rf.variable("x", tenth + rf.constant("1e-25"), 1) == tenth), [])
        x = rf.variable("x", -3, 3)
        assert_proved(solve(x**2 == 4, x < 2), [-2])


class TestDecimals:
    def test_a_solvable_system_is_not_called_infeasible(self):
        x, y = rf.variable("x", 0, 1), rf.variable("y", 0, 1)
        a, b, product = map(rf.constant, ["0.7", "0.1", "0.07"])
        result = solve(x == a, y == b, x * y == product)
        assert_covered(result, [(mpmath.mpf("0.7"), mpmath.mpf("0.1"))])

    def test_a_root_holds_the_decimal(self):
        x = rf.variable("x", 0, 1)
        assert_complete(solve(x**2 == rf.constant("0.09")), [mpmath.mpf("0.3")])

    def test_an_interval_constant_gives_a_box_for_all_its_values(self):
        result = solve(rf.variable("x", 0, 3) ** 2 == rf.interval("1.999", "2.001"))
        assert len(result.roots) == 1
        assert_covered(result, [mpmath.sqrt("1.999"), mpmath.sqrt("2.001")])


class TestCuts:
    def test_a_grid_of_roots_at_the_midpoints(self):
        x, y = rf.variable("x", -4, 4), rf.variable("y", -4, 4)
        result = solve(rf.sin(rf.pi * x / 2) * (x**2 - 1), y**3 == 4 * y, abs(x) <= 3)
        assert_complete(result, [(a, b) for a in range(-2, 3) for b in (-2, 0, 2)])

    def test_a_root_at_a_kink(self):
        x = rf.variable("x", -1, 1)
        assert_complete(solve(2 * x + abs(x)), [0])
        assert_complete(solve(x + 2 * rf.max(x, 0)), [0])

    def test_roots_on_the_edge_are_covered_once(self):
        x = rf.variable("x", 0, rf.pi)
        result = solve(rf.sin(2 * x))
        assert_covered(result, [0, PI / 2, PI])
        assert len(result.roots) + len(result.undecided) == 3

    def test_close_roots_are_told_apart(self):
        x = rf.variable("x", -10, 10)
        assert_complete(solve((x - 3) * (x - 3 - 2.0**-36)), [3, 3 + 2.0**-36])

    def test_a_tiny_root_is_told_from_zero(self):
        x = rf.variable("x", -10, 10)
        assert_complete(solve(x * (x - 2.0**-40)), [0, 2.0**-40])
        result = solve(x**2 + 3 * x == 2.0**-80, x > 0)
        assert (result.status, len(result.roots)) == ("complete", 1)


class TestClusters:
    @pytest.mark.parametrize(
        "function",
        [
            lambda x: (x - 1) ** 2,
            lambda x: x**2 - 2 * x + 1,
            lambda x: x**4 - 4 * x**3 + 6 * x**2 - 4 * x + 1,
            lambda x: 1 - rf.cos(x - 1),
            lambda x: rf.sinh(x - 1) - (x - 1),
        ],
    )
    def test_a_multiple_root_is_one_region_beside_a_proved_one(self, function):
        x = rf.variable("x", -3, 4)
        result = solve(function(x) * (x + 2))
        assert holders(result.roots, -2) == 1
        assert_covered(result, [1])
        assert len(result.roots) + len(result.undecided) == 2
        assert_few_regions(result, 1, 0.01)

    def test_curves_that_touch(self):
        x, y = rf.variable("x", -3, 3), rf.variable("y", -3, 3)
        result = solve(x**2 + y**2 == 1, y == x**2 - 1)
        assert_proved(result, [(-1, 0), (1, 0)])
        assert_covered(result, [(0, -1)])
        assert_few_regions(result, 1, 1e-3)

    def test_a_continuum_is_one_region_beside_a_proved_root(self):
        x, y = rf.variable("x", -4, 4), rf.variable("y", -4, 4)
        circle = x**2 + y**2 - 1
        result = solve(circle * (x - 3), circle * (y - 2))
        assert_proved(result, [(3, 2)])
        assert_covered(result, [(mpmath.cos(k), mpmath.sin(k)) for k in range(20)])
        assert_few_regions(result, 1, 2.5)

    def test_an_identity(self):
        x = rf.variable("x", 0, 2)
        result = solve(rf.sin(x) ** 2 + rf.cos(x) ** 2 == 1)
        assert_proved(result, [])
        assert_covered(result, np.linspace(0, 2, 41))
        assert len(result.undecided) == 1

    def test_roots_that_pile_up(self):
        result = solve(rf.sin(1 / rf.variable("x", 0, 1)), eps=1e-6)
        assert all(holders(result.roots, 1 / (k * PI)) == 1 for k in range(1, 30))
        assert_covered(result, [1 / (10**k * PI) for k in range(20)])


class TestUnbounded:
    def test_a_polynomial_with_roots_far_apart(self):
        x = rf.variable("x")
        assert_complete(solve(x**3 - 2**40 * x**2 - x + 2**40), [-1, 1, 2**40])

    def test_a_root_far_beyond_any_default_box(self):
        assert_complete(solve(rf.log(rf.variable("x")) == 500), [mpmath.exp(500)])

    def test_a_root_beyond_the_floats_stays_covered(self):
        result = solve(rf.log(rf.variable("x")) == 1000)
        assert_proved(result, [])
        assert result.undecided.upper.max() == math.inf

    def test_an_exponential_against_a_line(self):
        x = rf.variable("x")
        roots = [mpmath.findroot(lambda t: mpmath.exp(t) - t - 2, start) for start in (-2, 1)]
        assert_complete(solve(rf.exp(x) == x + 2), roots)

    def test_a_linear_system(self):
        x, y = rf.variable("x"), rf.variable("y")
        assert_complete(solve(x + 2 * y == 5, 3 * x - y == 1), [(1, 2)])

    def test_a_circle_and_a_hyperbola(self):
        x, y = rf.variable("x"), rf.variable("y")
        assert_complete(solve(x**2 + y**2 == 5, x * y == 2), [(1, 2), (2, 1), (-1, -2), (-2, -1)])

    def test_a_parabola_and_a_line(self):
        x, y = rf.variable("x"), rf.variable("y")
        assert_complete(solve(y == x**2, y == x + 2), [(-1, 1), (2, 4)])

    def test_endless_roots_are_not_cut_off(self):
        result = rf.solve(rf.System([rf.sin(rf.variable("x", 1))]), workers=1, time_limit=0.2)
        assert result.status != "complete"
        assert np.vstack([result.undecided.upper, result.pending_boxes.upper]).max() == math.inf


class TestNotSquare:
    def test_pieces_cover_a_curve_and_each_holds_an_arc(self):
        x, y = rf.variable("x", -3, 3), rf.variable("y", -3, 3)
        result = solve(x**4 + y**4 == 1, eps=1e-3)
        assert_complete(result, [])
        for t in map(mpmath.mpf, np.linspace(-1, 1, 41)):
            height = mpmath.root(1 - t**4, 4)
            assert holders(result.pieces, (t, height)) and holders(result.pieces, (-height, t))
        for piece in result.pieces:
            (free,) = piece.free
            for t in map(mpmath.mpf, (piece.lower[free], piece.upper[free])):
                height = mpmath.root(1 - t**4, 4)
                lower, upper = piece.lower[1 - free], piece.upper[1 - free]
                assert (lower <= height <= upper) != (lower <= -height <= upper)

    def test_no_piece_holds_a_crossing(self):
        x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
        result = solve((x**2 + y**2) ** 2 == x**2 - y**2, eps=1e-3)
        assert holders(result.undecided, (0, 0)) == 1 and not holders(result.pieces, (0, 0))
        assert holders(result.pieces, (1, 0))

    def test_pieces_of_inequalities_hold_only_solutions(self):
        x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
        pieces = solve(x**2 + y**2 <= 1, eps=0.02).pieces
        corners = np.maximum(-pieces.lower, pieces.upper)
        assert pieces.free.all() and ((corners**2).sum(axis=1) <= 1).all()
        assert 2.8 < (pieces.upper - pieces.lower).prod(axis=1).sum() < math.pi

    def test_more_equations_enclose_a_solution(self):
        x, y = rf.variable("x", -3, 3), rf.variable("y", -3, 3)
        result = solve(x**2 == 2, x * y == 2, x + y == rf.sqrt(8))
        assert_covered(result, [(mpmath.sqrt(2), mpmath.sqrt(2))])
        assert_few_regions(result, 1, 1e-6)

    def test_more_equations_never_prove_a_near_miss(self):
        x = rf.variable("x", -3, 3)
        assert_proved(solve(x**2 == 2, x**4 == 4 + rf.constant("1e-30")), [])
        assert_complete(solve(x**2 == 2, x**4 == 4.001), [])

    def test_contradictions(self):
        x = rf.variable("x", -3, 3)
        assert_complete(solve(x - x + 1), [])
        assert_complete(solve(x**2 == 2, x >= 2, x <= 1), [])
        assert_complete(solve(x + rf.log(-1)), [])

    def test_a_variable_fixed_by_its_domain(self):
        x, a = rf.variable("x", 0, 3), rf.variable("a", 4, 4)
        assert_complete(solve(x**2 == a), [(2, 4)])


def test_broyden_tridiagonal_with_100_unknowns():
    x = rf.vector("x", 100, -1, 0)
    padded = np.concatenate([[0], x, [0]])
    result = solve((3 - 2 * x) * x - padded[:-2] - 2 * padded[2:] + 1)
    assert (result.status, len(result.roots)) == ("complete", 1)
    # Far from both ends the solution is constant: 2 x^2 = 1.
    assert result.points[0, 50] == pytest.approx(-math.sqrt(0.5), abs=1e-9)
