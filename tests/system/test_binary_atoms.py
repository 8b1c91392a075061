"""The atoms of two arguments, against mpmath."""

import itertools
import math
import operator
import random

import mpmath
import pytest
from mpmath import mpf

from rootfence.interval.arithmetic import Interval
from rootfence.system.atoms.binary import (
    binary_guess,
    binary_is_regular,
    binary_partials,
    binary_preimage,
    binary_range,
)
from rootfence.system.kinds import Kind

EXACT = {Kind.PRODUCT: operator.mul, Kind.MAX: max, Kind.ATAN2: mpmath.atan2}
every_kind = pytest.mark.parametrize("kind", list(map(int, EXACT)))


def random_side(rng):
    lo, hi = sorted(rng.choice([0.0, 1.0, rng.uniform(-3, 3), rng.gauss(0, 1)]) for _ in range(2))
    places = [lo, hi, rng.uniform(lo, hi)]
    return Interval(-math.inf if rng.random() < 0.1 else lo, hi), places


def surfaces(kind):
    """Random boxes, each with points (x, y, value) of the graph over it."""
    rng = random.Random(kind)
    with mpmath.workprec(300):
        for _ in range(300):
            (a, xs), (b, ys) = random_side(rng), random_side(rng)
            defined = [at for at in itertools.product(xs, ys) if kind != Kind.ATAN2 or any(at)]
            yield a, b, [(x, y, EXACT[kind](mpf(x), mpf(y))) for x, y in defined]


@every_kind
def test_ranges_and_preimages_hold_the_graph(kind):
    for a, b, points in surfaces(kind):
        values = binary_range(kind, a, b)
        for x, y, value in points:
            assert values.lo <= value <= values.hi, (a, b, x, y)
            near = Interval(*(math.nextafter(float(value), end) for end in (-math.inf, math.inf)))
            first, second = binary_preimage(kind, near, a, b)
            assert first.lo <= x <= first.hi and second.lo <= y <= second.hi, (a, b, x, y)


@every_kind
def test_partials_hold_every_change(kind):
    for a, b, points in surfaces(kind):
        if binary_is_regular(kind, a, b):
            partials = binary_partials(kind, a, b)
            for start, end in itertools.combinations(points[::2], 2):
                steps = [mpf(end[k]) - start[k] for k in range(2)]
                terms = [
                    sorted(bound * step if step else 0 for bound in partial)
                    for partial, step in zip(partials, steps, strict=True)
                ]
                least, most = map(sum, zip(*terms, strict=True))
                assert least - 1e-80 <= end[2] - start[2] <= most + 1e-80, (a, b, start, end)


@every_kind
def test_guesses_agree_with_the_enclosures(kind):
    for x, y in [(0.3, -1.7), (-2.0, 0.9)]:
        a, b = Interval(x, x), Interval(y, y)
        enclosures = (binary_range(kind, a, b), *binary_partials(kind, a, b))
        for guess, enclosure in zip(binary_guess(kind, x, y), enclosures, strict=True):
            assert enclosure == pytest.approx((guess, guess), rel=1e-13)


def test_preimages_narrow():
    wide = Interval(-9.0, 9.0)
    top, low = Interval(2.0, 3.0), Interval(0.0, 1.0)
    assert binary_preimage(int(Kind.MAX), top, wide, low) == (top, low)
    diagonal = Interval(0.785398, 0.785399)
    y, _ = binary_preimage(int(Kind.ATAN2), diagonal, wide, top)
    assert y == pytest.approx(top, abs=1e-4)


def test_the_cut_of_atan2_is_not_regular():
    assert not binary_is_regular(int(Kind.ATAN2), Interval(-1.0, 0.0), Interval(-2.0, -1.0))
