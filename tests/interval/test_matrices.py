import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rootfence.interval.matrices import Ball, sum_above

exactly = np.vectorize(Fraction, otypes=[object])
numbers = st.floats(-1e100, 1e100) | st.floats(-1e-150, 1e-150) | st.floats(-4, 4)
balls = st.tuples(numbers, st.just(0.0) | numbers.map(abs))


def corner(ball, sides):
    return exactly(ball.mid) + sides * exactly(np.broadcast_to(ball.radius, ball.mid.shape))


def assert_encloses(ball, truth):
    lower, upper = ball.bounds()
    for low, value, high in np.broadcast(lower, truth, upper):
        assert float(low) <= value <= float(high)
    if np.isfinite(ball.radius).all():
        assert (abs(truth - exactly(ball.mid)) <= ball.radius).all()
        assert (abs(truth) <= ball.magnitude()).all()


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@given(balls, balls)
@example((1e-300, 0.0), (1e100, 0.0))  # the quotient and its radius underflow
@example((1e-300, 0.0), (1e-100, 0.0))  # the product does
def test_elementwise_operations_enclose(operation, first, second):
    a, b = (Ball(np.full(4, mid), radius) for mid, radius in (first, second))
    with np.errstate(all="ignore"):
        result = operation(a, b)
        if operation is operator.truediv and abs(second[0]) <= second[1]:
            assert np.isinf(result.bounds()).all()
        else:
            assert_encloses(result, operation(corner(a, [1, 1, -1, -1]), corner(b, [1, -1, 1, -1])))


@pytest.mark.parametrize("scale", [1.0, 1e-161, 1e-320, 1e80])
@pytest.mark.parametrize("blur", [0.0, 1e-3])
def test_products_and_sums_enclose(scale, blur):
    rng = np.random.default_rng(0)
    a, b = (scale * rng.normal(size=shape) for shape in ((5, 13), (13, 4)))
    a, b = Ball(a, blur * abs(a)), Ball(b, blur * abs(b))
    for side in (1, -1):
        left, right = (corner(ball, side * np.sign(ball.mid).astype(int)) for ball in (a, b))
        assert_encloses(a @ b, left @ right)
        assert_encloses(a.sum(), left.sum(axis=1))
        assert (abs(left).sum(axis=1) <= sum_above(a.magnitude())).all()


@given(numbers, numbers)
def test_a_ball_around_bounds_holds_them(a, b):
    assert_encloses(Ball.around(np.array([min(a, b)]), np.array([max(a, b)])), exactly([a, b]))


def test_exact_results_stay_exact():
    a, b = Ball(np.array([3.0, 0.0, -0.75])), Ball(np.array([6.0, 0.1, 0.25]))
    assert all(result.is_exact for result in (a + b, a * b, a / b, (a * b).sum()))
    assert (Ball(np.full((2, 3), 0.1), 1e-3) @ Ball(np.zeros(3))).is_zero
