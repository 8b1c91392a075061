"""Interval gradients and Hessians, against mpmath's numerical derivatives."""

import math
import random

import mpmath
import numpy as np
import pytest

from planted_systems import ROUGH, SMOOTH, random_formula, worked_out
from rootfence.errors import InputError
from rootfence.system import functions
from rootfence.system.expression import variable
from rootfence.system.jets import enclose_derivatives

x, y = variable("x"), variable("y")


def exact_jet(formula, point):
    def derivative(*orders):
        with mpmath.workprec(200):
            return float(mpmath.diff(lambda *at: worked_out(formula, mpmath, at), point, orders))

    mixed = derivative(1, 1)
    return (
        derivative(0, 0),
        [derivative(1, 0), derivative(0, 1)],
        [[derivative(2, 0), mixed], [mixed, derivative(0, 2)]],
    )


@pytest.mark.parametrize("radius", [0.0, 0.3])
def test_jets_hold_the_derivatives_and_are_thin_at_a_point(radius):
    rng, finite = random.Random(0), 0
    for _ in range(150):
        formula = random_formula(rng, 2, SMOOTH + ROUGH)
        point = np.array([rng.uniform(-2, 2), rng.uniform(-2, 2)])
        try:
            truths = exact_jet(formula, list(point))
        except ArithmeticError:
            continue
        expression = worked_out(formula, functions, [x, y])
        jet = enclose_derivatives(expression, [x, y], point - radius, point + radius / 2)
        finite += np.isfinite(jet.hessian).all()
        for enclosure, truth in zip(jet, map(np.array, truths), strict=True):
            lower, upper = np.moveaxis(enclosure, -1, 0)
            assert np.all((lower - 1e-40 <= truth) & (truth <= upper + 1e-40)), (formula, point)
            if radius == 0 and np.isfinite(enclosure).all():
                assert np.all(upper - lower <= 1e-9 * (1 + abs(truth))), (formula, point)
    assert finite > 60


def test_a_polynomial_has_exact_derivatives():
    jet = enclose_derivatives(x**2 * y + 3 * y, [x, y], [1, 2], [2, 2])
    assert jet.value.tolist() == [8, 14]
    assert jet.gradient.tolist() == [[4, 8], [4, 7]]
    assert jet.hessian.tolist() == [[[4, 4], [2, 4]], [[2, 4], [0, 0]]]


def test_an_expression_that_cancels_is_zero():
    assert not any(part.any() for part in enclose_derivatives(x - x, [x], 0, 1))


def test_a_kink_has_slopes_but_no_curvature_and_a_pole_has_neither():
    kink, pole = (enclose_derivatives(each, [x], -1, 1) for each in (abs(x), 1 / x))
    assert kink.gradient.tolist() == [[-1, 1]]
    assert np.isinf([kink.hessian[0], pole.gradient, pole.hessian[0]]).all()


@pytest.mark.parametrize(
    ("expression", "lower", "upper", "cause"),
    [
        (x, 1, 0, "empty"),
        (x, math.nan, 0, "NaN"),
        (x, [0, 0], [1, 1], "one number"),
        (x + y, 0, 1, "'y' occurs"),
        (functions.log(x), -2, -1, "undefined"),
        ("x", 0, 1, "not an expression"),
    ],
)
def test_bad_input_is_named(expression, lower, upper, cause):
    with pytest.raises(InputError, match=cause):
        enclose_derivatives(expression, [x], lower, upper)
