"""Every claim about every kind of unary atom, against mpmath at 400 bits."""

import itertools
import math
import random

import mpmath
import pytest
from mpmath import mpf

from rootfence.interval.arithmetic import REALS, Interval
from rootfence.system.atoms.band import atom_band, split_point
from rootfence.system.atoms.unary import (
    Atom,
    atom_derivative,
    atom_guess,
    atom_preimage,
    atom_range,
    atom_second_derivative,
    is_regular,
)
from rootfence.system.kinds import FIRST_ACTIVATION, FIRST_UNARY, Kind

INF = math.inf
# The reference's own rounding, relative to the terms of a comparison.
SLACK = mpf(2) ** -300
CURVES = {
    Kind.LOGISTIC: lambda x: 1 / (1 + mpmath.exp(-x)),
    Kind.SOFTPLUS: lambda x: mpmath.log1p(mpmath.exp(x)),
    Kind.RELU: lambda x: max(x, mpf(0)),
    Kind.ABS: abs,
}
PARAMETERS = {
    Kind.INTEGER_POWER: [2, 3, 4, 7, -1, -2, -3],
    Kind.REAL_POWER: [0.5, 1.5, 2.5, -0.5, (1 / 3, math.nextafter(1 / 3, 1))],
    Kind.TANH: [0, 0.9, -1.5, -50, (0.1, math.nextafter(0.1, 1))],
    Kind.LOGISTIC: [0, 3.5, -50],
    Kind.ATAN: [0, -1.5],
    Kind.RELU: [0, 0.7, -3],
    Kind.SOFTPLUS: [0, 0.9, -50],
}


def atom_of(kind, parameter=0):
    ends = parameter if isinstance(parameter, tuple) else (parameter, parameter)
    return Atom(int(kind), Interval(*map(float, ends)))


every_atom = pytest.mark.parametrize(
    "atom",
    [
        pytest.param(atom_of(kind, parameter), id=f"{kind.name}:{parameter}")
        for kind in Kind
        if kind >= FIRST_UNARY
        for parameter in PARAMETERS.get(kind, [0])
    ],
)


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workprec(400):
        yield


def exact(atom, x):
    """The atom at x for the upper end of its parameter; None where it is undefined."""
    kind, parameter, x = Kind(atom.kind), mpf(atom.parameter.hi), mpf(x)
    if kind in (Kind.INTEGER_POWER, Kind.REAL_POWER):
        value = None if x == 0 and parameter < 0 else x**parameter
    else:
        curve = CURVES.get(kind) or getattr(mpmath, kind.name.lower())
        value = curve(x) if parameter == 0 else implicit(atom, curve, x)
    return value if isinstance(value, mpf) and mpmath.isfinite(value) else None


def implicit(atom, curve, x):
    d = mpf(atom.parameter.hi)
    if atom.kind == Kind.RELU:
        return curve(x / (1 - d))
    value, slope = map(mpf, atom_guess(atom, float(x)))
    # The product's guess only speeds this up: the equation itself decides when to stop.
    for _ in range(60):
        residual = curve(x + d * value) - value
        if abs(residual) <= abs(value) * SLACK * 2**-50:
            return value
        value += residual * (1 + d * slope)
    raise AssertionError(f"the reference did not converge for {atom} at {x}")


def random_end(rng):
    if rng.random() < 0.2:
        return rng.choice([0.0, 1.0, -1.0, math.pi / 2, math.pi, -math.pi, 0.5, 710.0, -750.0])
    scale = rng.choice([1, 1, 1, 4, 4, 30, 1e-9, 1e-170, 1e6])
    return rng.uniform(-1, 1) * scale


def random_interval(rng):
    start = random_end(rng)
    other = rng.choice(
        [
            random_end(rng),
            random_end(rng),
            start + rng.uniform(-2, 2),
            start + rng.uniform(-1, 1) * 10 ** rng.uniform(-15, -1),
            rng.choice([start, math.nextafter(start, INF), INF, -INF]),
        ]
    )
    return REALS if rng.random() < 0.02 else Interval(min(start, other), max(start, other))


def graphs(atom, count=60):
    """Random intervals, each with points (x, value) of the graph over it."""
    rng = random.Random(repr(atom))
    for _ in range(count):
        t = random_interval(rng)
        lo, hi = max(t.lo, min(t.hi, 0) - 1e7), min(t.hi, max(t.lo, 0) + 1e7)
        places = {lo, hi, 0.0, 1.0, -1.0, *(rng.uniform(lo, hi) for _ in range(4))}
        yield t, [(x, exact(atom, x)) for x in sorted(places) if lo <= x <= hi]


def holds(enclosure, value, size=0):
    slack = SLACK * (abs(value) + size)
    return enclosure.lo - slack <= value <= enclosure.hi + slack


def assert_band_holds(band, x, value):
    def rest(slope):
        return value - mpf(slope) * x

    assert holds(band.offset, rest(band.slope), abs(value)), (band, x)
    for line in (band.above_left, band.above_right):
        assert holds(Interval(-INF, line.offset), rest(line.slope), abs(value)), (band, x)
    for line in (band.below_left, band.below_right):
        assert holds(Interval(line.offset, INF), rest(line.slope), abs(value)), (band, x)


@every_atom
def test_ranges_bands_and_cuts_hold_the_graph(atom):
    for t, points in graphs(atom):
        values, band = atom_range(atom, t), atom_band(atom, t, True)
        assert not any(map(math.isnan, [*values, band.slope, *itertools.chain(*band[1:])])), t
        assert atom_band(atom, t, False)[:2] == band[:2]
        for x, value in points:
            if value is not None:
                assert holds(values, value), (t, x)
                assert_band_holds(band, x, value)


@every_atom
def test_preimages_keep_every_point(atom):
    rng = random.Random(1)
    for t, points in graphs(atom, 40):
        for x, value in points:
            if value is not None:
                near = float(value)
                lo, hi = math.nextafter(near, -INF), math.nextafter(near, INF)
                wider = Interval(lo - rng.choice([0, 0, 0.3, INF]), hi + rng.choice([0, 0, 2, INF]))
                found = atom_preimage(atom, wider, t)
                assert t.lo <= found.lo <= x <= found.hi <= t.hi, (t, x, wider)


@every_atom
def test_regular_atoms_are_defined_and_their_derivatives_hold_divided_differences(atom):
    for t, points in graphs(atom, 40):
        if not is_regular(atom, t):
            continue
        assert all(value is not None for _, value in points), t
        first, second = atom_derivative(atom, t), atom_second_derivative(atom, t)
        size = max(abs(value) for _, value in points)
        slopes = []
        for (x, y), (x2, y2) in itertools.pairwise(points):
            run = mpf(x2) - x
            slopes.append((x, x2, (y2 - y) / run))
            assert holds(first, slopes[-1][2], size / run), (t, x, x2)
        for (x, between, slope), (_, x2, slope2) in itertools.pairwise(slopes):
            run, least = mpf(x2) - x, mpf(min(between - x, x2 - between))
            assert holds(second, 2 * (slope2 - slope) / run, size / run / least), (t, x, x2)


def smooth_places(atom):
    for x in (-2.3, -0.8, -0.3, 0.2, 0.7, 1.3, 2.9):
        if exact(atom, x) is not None:
            yield x


@every_atom
def test_thin_arguments_give_thin_answers_that_agree_with_the_guesses(atom):
    for x in smooth_places(atom):
        t, step = Interval(x, x), mpf(2) ** -80
        before, value, after = (exact(atom, x + shift) for shift in (-step, 0, step))
        slope, curvature = (after - before) / (2 * step), (after - 2 * value + before) / step**2
        for found, truth in (
            (atom_range(atom, t), value),
            (atom_derivative(atom, t), slope),
            (atom_second_derivative(atom, t), curvature),
        ):
            assert found == pytest.approx((float(truth),) * 2, rel=1e-10, abs=1e-13), x
        assert atom_guess(atom, x) == pytest.approx((float(value), float(slope)), rel=1e-9)
        if slope != 0:
            back = atom_preimage(atom, atom_range(atom, t), Interval(x - 0.1, x + 0.1))
            assert back == pytest.approx((x, x), rel=1e-9)


@every_atom
def test_bands_and_cuts_touch_the_curve(atom):
    """So no offset could be tighter, and a slightly wrong one would show."""
    for centre, radius in itertools.product(smooth_places(atom), (1e-5, 0.1, 0.6, 1.4)):
        t = Interval(centre - radius, centre + radius)
        if not is_regular(atom, t):
            continue
        band = atom_band(atom, t, True)
        places = [t.lo + (t.hi - t.lo) * k / 400 for k in range(401)] + [0.0] * (t.lo < 0 < t.hi)
        points = [(x, atom_guess(atom, x)[0]) for x in places]
        noise = 1e-12 * max(1, *(abs(y) for _, y in points))
        gap = 0.01 * (band.offset.hi - band.offset.lo) + noise
        lines = [(1, band.slope, band.offset.hi), (-1, band.slope, band.offset.lo)]
        lines += [(side, *line) for side, line in zip((1, 1, -1, -1), band[2:], strict=True)]
        for side, slope, offset in lines:
            if math.isfinite(offset):
                clearance = min(side * (slope * x + offset - y) for x, y in points)
                assert -noise <= clearance <= gap, (t, side, slope)
        if radius < 1e-3:
            curvature = max(map(abs, atom_second_derivative(atom, t)))
            assert band.offset.hi - band.offset.lo <= 0.51 * curvature * radius**2 + noise


@every_atom
def test_split_points_are_finite_and_inside(atom):
    rng = random.Random(2)
    for _ in range(300):
        t = random_interval(rng)
        x = split_point(atom, t)
        assert math.isfinite(x) and t.lo <= x <= t.hi, t
        assert t.lo < x < t.hi or t.hi <= math.nextafter(t.lo, INF), t


@pytest.mark.parametrize(
    ("atom", "t", "expected"),
    [
        (atom_of(Kind.RELU, -2), (-1.0, 5.0), 0.0),
        (atom_of(Kind.ABS), (-INF, 5.0), 0.0),
        (atom_of(Kind.INTEGER_POWER, -1), (-1.0, 5.0), 0.0),
        (atom_of(Kind.ACOSH), (-3.0, 2.0), 1.0),
        (atom_of(Kind.TAN), (1.0, 3.0), math.pi / 2),
        (atom_of(Kind.TANH), (-1.0, 9.0), 0.0123),
        (atom_of(Kind.EXP), (0.0, 4.0), math.log(math.expm1(4) / 4)),
    ],
)
def test_splits_fall_on_kinks_poles_inflections_and_bulges(atom, t, expected):
    assert split_point(atom, Interval(*t)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("atom", "value", "t"),
    [
        (atom_of(Kind.TANH), (1.0, 2.0), REALS),
        (atom_of(Kind.TANH, -1.5), (-1.0, -1.0), REALS),
        (atom_of(Kind.LOGISTIC), (0.0, 0.0), REALS),
        (atom_of(Kind.SOFTPLUS), (-1.0, 0.0), REALS),
        (atom_of(Kind.ATAN), (1.6, INF), REALS),
        (atom_of(Kind.EXP), (-1.0, 0.0), REALS),
        (atom_of(Kind.INTEGER_POWER, -1), (0.0, 0.0), REALS),
        (atom_of(Kind.REAL_POWER, -0.5), (0.0, 0.0), REALS),
        (atom_of(Kind.LOG), (-INF, 0.0), (-1.0, 0.0)),
        (atom_of(Kind.ATANH), (0.0, INF), (1.0, 2.0)),
        (atom_of(Kind.SIGN), (0.2, 0.8), REALS),
        (atom_of(Kind.SIGN), (1.0, 1.0), (-1.0, 0.0)),
    ],
)
def test_values_that_are_never_reached_have_no_preimage(atom, value, t):
    found = atom_preimage(atom, Interval(*value), Interval(*t))
    assert found.lo > found.hi


@pytest.mark.parametrize(
    ("atom", "t"),
    [
        (atom_of(Kind.SQRT), (0.0, 1.0)),
        (atom_of(Kind.REAL_POWER, 0.5), (0.0, 1.0)),
        (atom_of(Kind.SIGN), (0.0, 1.0)),
        (atom_of(Kind.INTEGER_POWER, -2), (-1.0, 0.0)),
        (atom_of(Kind.TAN), (1.0, 2.0)),
        (atom_of(Kind.ASIN), (0.0, 1.0)),
        (atom_of(Kind.ACOSH), (1.0, 2.0)),
    ],
)
def test_poles_jumps_and_vertical_tangents_are_not_regular(atom, t):
    assert not is_regular(atom, Interval(*t))


def test_linear_pieces_are_exact():
    relu = atom_of(Kind.RELU)
    assert atom_band(relu, Interval(0.0, INF), True)[:2] == (1.0, (0.0, 0.0))
    assert atom_band(relu, Interval(-3.0, 0.0), True)[:2] == (0.0, (0.0, 0.0))
    assert atom_band(atom_of(Kind.ABS), Interval(-0.7, -0.1), True)[:2] == (-1.0, (0.0, 0.0))
    assert atom_derivative(relu, Interval(-1.0, 1.0)) == (0.0, 1.0)
    assert atom_derivative(relu, Interval(0.0, 0.0)) == (0.0, 1.0)


@pytest.mark.parametrize("d", [0, 0.9, -50])
@pytest.mark.parametrize("kind", [Kind.TANH, Kind.ATAN, Kind.RELU])
def test_zero_maps_to_exactly_zero(kind, d):
    assert atom_range(atom_of(kind, d), Interval(0.0, 0.0)) == (0.0, 0.0)


def test_saturated_slopes_keep_their_relative_accuracy():
    slope = atom_derivative(atom_of(Kind.TANH), Interval(100.0, 100.0))
    assert slope == pytest.approx((4 * math.exp(-200),) * 2, rel=1e-12, abs=0)


def test_every_activation_is_regular_everywhere():
    assert all(is_regular(atom_of(kind), REALS) for kind in Kind if kind >= FIRST_ACTIVATION)


def tanh_touch(slope):
    return mpmath.acosh(1 / mpmath.sqrt(slope))


@pytest.mark.parametrize(
    ("atom", "touch"),
    [
        (atom_of(Kind.TANH), tanh_touch),
        (atom_of(Kind.LOGISTIC), lambda slope: 2 * tanh_touch(4 * slope)),
        (atom_of(Kind.INTEGER_POWER, 2), lambda slope: slope / 2),
        (atom_of(Kind.INTEGER_POWER, 3), lambda slope: mpmath.sqrt(slope / 3)),
        (atom_of(Kind.EXP), mpmath.log),
        (atom_of(Kind.SIN), mpmath.acos),
    ],
)
def test_lines_hold_at_the_very_points_where_they_touch(atom, touch):
    rng = random.Random(3)
    for _ in range(600):
        t = random_interval(rng)
        band = atom_band(atom, t, True)
        slopes = [band.slope, *(line.slope for line in band[2:])]
        touches = [mpmath.re(touch(mpf(slope))) for slope in slopes if slope != 0]
        for x in [*t, *touches, *(-x for x in touches)]:
            if t.lo <= x <= t.hi and mpmath.isfinite(x):
                assert_band_holds(band, x, exact(atom, x))
