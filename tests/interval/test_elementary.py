import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx

from interval_probe import SAMPLES, hard_floats, hard_intervals, points, probe
from rootfence.interval.pi import HALF_PI, HALF_PI_PARTS, PI
from rootfence.interval.rounding import INF, LARGEST, SMALLEST, UNIT_ROUNDOFF
from rootfence.interval.trigonometric import REDUCIBLE

# Each function in Arb, and its documented error bound in units of u.
FUNCTIONS = {
    "exp": (arb.exp, 1.95),
    "expm1": (arb.expm1, 4.2),
    "log": (arb.log, 2.9),
    "log1p": (arb.log1p, 2.9),
    "logistic": (lambda x: 1 / (1 + (-x).exp()), 4),
    "logit": (lambda x: (x / (1 - x)).log(), 5),
    "softplus": (lambda x: x.exp().log1p() if x < 0 else x + (-x).exp().log1p(), 4.9),
    "softplus_inverse": (lambda x: x + (-(-x).expm1()).log(), 10),
    "sinh": (arb.sinh, 9),
    "cosh": (arb.cosh, 9),
    "tanh": (arb.tanh, 5.3),
    "asinh": (arb.asinh, 5.7),
    "acosh": (arb.acosh, 5.5),
    "atanh": (arb.atanh, 5),
    "sin": (arb.sin, 4.1),
    "cos": (arb.cos, 4.1),
    "tan": (arb.tan, 8.2),
    "asin": (arb.asin, 5.6),
    "acos": (arb.acos, 5.6),
    "atan": (arb.atan, 3),
}
WAVES = ["sin", "cos", "tan"]


@pytest.fixture(autouse=True)
def enough_bits_to_tell_x_from_sin_x_for_every_float():
    with ctx.workprec(2400):
        yield


def holds(found, exact):
    return not (found.lo > exact or found.hi < exact or found.lo > found.hi)


def is_within(found, exact, error):
    """As narrow as an error of this many u allows, with the roundings of the bounds."""
    if abs(exact) > LARGEST / 2:
        return min(abs(found.lo), abs(found.hi)) > LARGEST / 4
    units = 2 * error + (5 if abs(exact) > 2.0**-960 else 9)
    return found.hi - found.lo <= abs(exact) * units * UNIT_ROUNDOFF + 4 * SMALLEST


@pytest.mark.parametrize("name", FUNCTIONS)
def test_points_are_enclosed_tightly_and_only_where_defined(name):
    reference, error = FUNCTIONS[name]
    values = hard_floats(11).tolist()
    for x, found in zip(values, probe(name, points(values)), strict=True):
        exact = reference(arb(x))
        if not exact.is_finite():
            assert found.lo > found.hi, x
            continue
        assert holds(found, exact), x
        assert (name in WAVES and abs(x) > REDUCIBLE) or is_within(found, exact, error), x


@pytest.mark.parametrize("name", FUNCTIONS)
def test_images_hold_the_values_of_members(name):
    intervals, members = hard_intervals(12)
    for x, found in zip(members, probe(name, intervals), strict=True):
        exact = FUNCTIONS[name][0](arb(x))
        assert not exact.is_finite() or holds(found, exact), x


def test_float_functions_keep_their_written_bounds():
    values = hard_floats(13).tolist()
    results = (probe(name, points(values)) for name in ("float_exponentials", "float_logarithms"))
    for x, (exp, expm1), (log, log1p) in zip(values, *results, strict=True):
        claims = [
            (abs(x) <= 700, exp, arb.exp, 1.95),
            (abs(x) <= 700, expm1, arb.expm1, 1.6 if abs(x) < 0.34 else 2.8 if x < 0 else 4.2),
            (x > 0, log, arb.log, 2.9),
            (x > -1, log1p, arb.log1p, 2.9),
        ]
        for applies, value, reference, error in claims:
            if applies:
                exact = reference(arb(x))
                assert not abs(value - exact) > abs(exact) * error * UNIT_ROUNDOFF, (x, reference)


@pytest.mark.parametrize(
    ("name", "x", "value"),
    [
        *((name, 0, 0) for name in ["expm1", "log1p", "sinh", "tanh", "asinh", "atanh"]),
        *((name, 0, 0) for name in ["sin", "tan", "asin", "atan"]),
        *((name, 0, 1) for name in ["exp", "cosh", "cos"]),
        *((name, 1, 0) for name in ["log", "acosh", "acos"]),
        ("logistic", 0, 0.5),
        ("logit", 0.5, 0),
    ],
)
def test_known_values_are_exact(name, x, value):
    assert probe(name, (x, x)) == [(value, value)]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        *((name, (-INF, INF)) for name in ["log", "log1p", "logit", "softplus_inverse", "tan"]),
        *((name, (-INF, INF)) for name in ["sinh", "asinh", "atanh"]),
        *((name, (0, INF)) for name in ["exp", "softplus", "acosh"]),
        *((name, (-1, 1)) for name in ["tanh", "sin", "cos"]),
        *((name, (-HALF_PI.hi, HALF_PI.hi)) for name in ["asin", "atan"]),
        ("expm1", (-1, INF)),
        ("cosh", (1, INF)),
        ("logistic", (0, 1)),
        ("acos", (0, PI.hi)),
    ],
)
def test_the_reals_map_onto_the_range(name, image):
    assert probe(name, (-INF, INF)) == [image]


def test_pi():
    assert PI.lo < arb.pi() < PI.hi == math.nextafter(PI.lo, 4)
    assert abs(sum(map(arb, HALF_PI_PARTS)) - arb.pi() / 2) < 6e-50


def test_no_reducible_float_is_too_close_to_a_multiple_of_half_pi():
    """In each binade, the continued fraction's last convergent bounds how close any float gets."""
    for exponent in range(41):
        spacing = arb(2) ** (exponent - 52)
        ratio = rest = arb.pi() / 2 / spacing
        (p, q), (next_p, next_q) = (0, 1), (1, 0)
        while next_q <= 2 ** (exponent + 1):
            whole = int(rest.floor().unique_fmpz())
            (p, q), (next_p, next_q) = (next_p, next_q), (whole * next_p + p, whole * next_q + q)
            rest = 1 / (rest - whole)
        assert abs(q * ratio - p) * spacing > 2.0**-61
        for name in WAVES:
            x = float(p * spacing)
            [found], (reference, error) = probe(name, (x, x)), FUNCTIONS[name]
            assert holds(found, reference(arb(x)))
            assert x > REDUCIBLE or is_within(found, reference(arb(x)), error)


@pytest.mark.parametrize("turn", [-7, -2, -1, 1, 2, 3, 4, 5, 1_000_001, 2**38 + 1])
def test_peaks_and_poles_between_neighbouring_floats_are_seen(turn):
    exact = turn * arb.pi() / 2
    lo = float(exact) if float(exact) < exact else math.nextafter(float(exact), -INF)
    around, before = (lo, math.nextafter(lo, INF)), (lo - 1, lo)
    assert (probe("tan", around) == [(-INF, INF)]) == bool(turn % 2)
    assert probe("tan", before)[0].hi < INF
    [wave] = probe("sin" if turn % 2 else "cos", around)
    assert wave.hi == 1 if turn % 4 < 2 else wave.lo == -1


@pytest.mark.parametrize("name", WAVES)
def test_wave_preimages_keep_every_solution(name):
    within, members = hard_intervals(14, 10 * SAMPLES)
    results = probe(f"{name}_preimage", probe(name, points(members)), within)
    for x, (lo, hi), found in zip(members, within, results, strict=True):
        assert lo <= found.lo <= x <= found.hi <= hi, x


@pytest.mark.parametrize("name", WAVES)
def test_wave_preimages_are_tight(name):
    values = np.random.default_rng(15).uniform(-0.9, 0.9, 50)
    results = probe(f"{name}_preimage", points(values), (-10, 20))
    for value, found in zip(values, results, strict=True):
        assert found.lo < -10 + 2 * math.pi and found.hi > 20 - 2 * math.pi
        assert [getattr(math, name)(end) for end in found] == pytest.approx([value] * 2, abs=1e-13)


def test_atan2_and_real_power_hold_the_values_of_members():
    (a, left), (b, right) = hard_intervals(16, 5 * SAMPLES), hard_intervals(17, 5 * SAMPLES)
    results = probe("atan2", a, b), probe("real_power", a, b)
    for x, y, angle, power in zip(left, right, *results, strict=True):
        assert x == y == 0 or holds(angle, arb.atan2(arb(x), arb(y))), (x, y)
        assert x <= 0 or holds(power, (arb(x).log() * y).exp()), (x, y)


@pytest.mark.parametrize("n", [-8, -3, -2, -1, 0, 1, 2, 3, 4, 7, 30])
def test_integer_powers_and_their_preimages(n):
    intervals, members = hard_intervals(18)
    at_members = probe("integer_power", points(members), n=n)
    images = probe("integer_power", intervals, n=n)
    preimages = probe("integer_power_preimage", at_members, intervals, n=n)
    for x, at_x, image, preimage in zip(members, at_members, images, preimages, strict=True):
        if x != 0 or n >= 0:
            exact = Fraction(x) ** n
            assert image.lo <= at_x.lo <= exact <= at_x.hi <= image.hi, x
            assert preimage.lo <= x <= preimage.hi, x
            assert not 1e-280 < abs(exact) < 1e280 or is_within(at_x, float(exact), 2 * abs(n)), x


@pytest.mark.parametrize("n", [3, 4, 5, 12, 1000])
def test_roots(n):
    sizes = np.abs(hard_floats(19, SAMPLES // 5)).tolist()
    for x, found in zip(sizes, probe("nth_root", points(sizes), n=n), strict=True):
        exact = arb(x).root(n) if x else 0
        assert holds(found, exact), x
        assert is_within(found, exact, 4 if 2.0**-900 < x < 2.0**900 else 2000), x


@pytest.mark.parametrize(("root", "n"), [(3, 3), (-5, 7), (0.375, 4), (131071, 3), (2.0**-200, 4)])
def test_powers_and_roots_that_are_floats_are_exact(root, n):
    assert probe("integer_power", (root, root), n=n) == [(root**n, root**n)]
    assert probe("nth_root", (root**n, root**n), n=n) == [(root, root)]
