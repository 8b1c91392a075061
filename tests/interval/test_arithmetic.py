import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from interval_probe import SAMPLES, hard_floats, hard_intervals, points, probe
from rootfence.interval.rounding import INF, LARGEST

OPERATORS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}


def assert_rounded_outward(found, exact, *operands):
    """The nearest floats on each side; one more is allowed where underflow hides the error."""
    assert found.lo <= exact <= found.hi, operands
    if all(x == 0 or 2.0**-900 < abs(x) < 2.0**1000 for x in (exact, *operands)):
        tightest = found.lo if float(exact) == exact else math.nextafter(found.lo, INF)
        assert found.hi == tightest, operands


def test_neighbours_are_those_of_nextafter():
    values = [*hard_floats(0).tolist(), INF, -INF]
    expected = [(math.nextafter(x, -INF), math.nextafter(x, INF)) for x in values]
    assert probe("neighbours", points(values)) == expected


@pytest.mark.parametrize("name", OPERATORS)
def test_operations_on_points_round_outward_to_the_nearest_floats(name):
    left, right = hard_floats(1), np.random.default_rng(1).permutation(hard_floats(2))
    results = probe(name, points(left), points(right))
    for x, y, found in zip(left.tolist(), right.tolist(), results, strict=True):
        if y != 0 or name != "div":
            assert_rounded_outward(found, OPERATORS[name](Fraction(x), Fraction(y)), x, y)


@pytest.mark.parametrize("name", OPERATORS)
def test_operations_on_intervals_hold_their_members(name):
    (a, left), (b, right) = hard_intervals(3, 10 * SAMPLES), hard_intervals(4, 10 * SAMPLES)
    for x, y, found in zip(left, right, probe(name, a, b), strict=True):
        if y != 0 or name != "div":
            assert found.lo <= OPERATORS[name](Fraction(x), Fraction(y)) <= found.hi, (x, y)


def test_square_root_square_and_scale():
    sizes = np.abs(hard_floats(5))
    results = (probe(name, points(sizes), (0.1, 0.1)) for name in ("sqrt", "square", "scale"))
    for x, root, square, scaled in zip(sizes.tolist(), *results, strict=True):
        assert root.lo >= 0 and Fraction(root.lo) ** 2 <= x <= Fraction(root.hi) ** 2, x
        assert root.hi - root.lo <= 2 * math.ulp(root.hi), x
        assert_rounded_outward(square, Fraction(x) ** 2, x)
        assert_rounded_outward(scaled, Fraction(x) * Fraction(0.1), x)


def test_other_factor_keeps_every_factor():
    (within, wanted), (factor, _) = hard_intervals(6, 10 * SAMPLES), hard_intervals(7, 10 * SAMPLES)
    results = probe("other_factor", probe("mul", points(wanted), factor), factor, within)
    assert all(found.lo <= x <= found.hi for x, found in zip(wanted, results, strict=True))


def test_midpoint_and_radius_cover_the_interval():
    intervals, _ = hard_intervals(8, 10 * SAMPLES)
    results = probe("midpoint_and_radius", intervals)
    for (lo, hi), (centre, radius) in zip(intervals.tolist(), results, strict=True):
        assert lo <= centre <= hi and abs(centre) <= LARGEST
        if radius < INF:
            assert max(Fraction(centre) - Fraction(lo), Fraction(hi) - Fraction(centre)) <= radius


def test_ball_covers_centre_and_radius():
    centres, radii = hard_floats(9), np.abs(hard_floats(10))
    results = probe("ball", points(centres), points(radii))
    for centre, radius, found in zip(centres, map(Fraction, radii), results, strict=True):
        assert found.lo <= Fraction(centre) - radius and Fraction(centre) + radius <= found.hi


@pytest.mark.parametrize("terms", [2, 64, 5000])
def test_roundoff_bounds_cover_a_sum_that_loses_every_small_term(terms):
    lost = (terms - 1) * Fraction(2.0**-53)
    [(factor, grown)] = probe("roundoff", (1.0, 1.0), n=terms)
    assert lost <= factor and 1 + lost <= grown
