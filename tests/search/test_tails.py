"""The far part of an unbounded domain."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import rootfence as rf
from exact_forms import exact, holds, nearest_floats, node_values, random_form
from planted_systems import ROUGH, SMOOTH, planted_system
from rootfence.search.boxes import ranges_of
from rootfence.search.findings import joined
from rootfence.search.searcher import Searcher
from rootfence.search.settings import Settings
from rootfence.search.start import starting_boxes
from rootfence.search.tails import ordinary_boxes
from rootfence.system.builder import FormBuilder
from rootfence.system.evaluate import enclose_nodes
from rootfence.system.form import Lifted
from rootfence.system.homogeneous import homogeneous_form
from rootfence.system.kinds import Kind


def assert_seen_from_infinity(form, point):
    """The image of this solution may solve the homogeneous form, to within rounding."""
    size = sum(map(abs, point))
    lower, upper = np.array([nearest_floats(part / size) for part in [*point, 1]]).T
    far = homogeneous_form(form)
    (ranges,) = enclose_nodes(far, lower[None], upper[None])
    assert (ranges[:, 0] <= far.bounds[:, 1]).all() and (far.bounds[:, 0] <= ranges[:, 1]).all()


def test_a_solution_of_a_polynomial_system_is_one_of_its_homogeneous_form():
    rng = np.random.default_rng(0)
    for _ in range(150):
        form = random_form(rng, int(rng.integers(1, 4)), 2, rng.integers(4))
        point = exact(rng.normal(size=form.unknowns) * rng.choice([0.1, 1e3, 1e7]))
        values = node_values(form, exact(form.coefficient), point)[form.unknowns :]
        form.bounds[form.unknowns :] = [nearest_floats(value) for value in values]
        assert_seen_from_infinity(form._replace(equations=form.equations[:0]), point)


def test_so_is_a_solution_of_any_system():
    rng = random.Random(0)
    for _ in range(150):
        form, point = planted_system(rng, 2, 2, SMOOTH + ROUGH)
        if point.any():
            assert_seen_from_infinity(form, exact(point))


@pytest.mark.parametrize("feedback", [0.0, 0.9, -3.0])
@pytest.mark.parametrize("value", [0.01, 0.7, 7.0, 30.0])
def test_softplus_is_relu_and_a_bounded_excess(feedback, value):
    builder = FormBuilder(1)
    atom = builder.atoms(Kind.SOFTPLUS, builder.unknowns, parameter=(feedback, feedback))
    builder.bound(atom, value - 1e-9, value + 1e-9)
    argument = math.log(math.expm1(value)) - feedback * value
    assert_seen_from_infinity(builder.finish(atom), exact([argument]))


def test_parameters_with_one_enclosure_stay_two_numbers():
    builder = FormBuilder(1)
    builder.atoms(Kind.RELU, np.array([0, 0]), parameter=(0.25, 0.5))
    far = homogeneous_form(builder.finish(builder.unknowns))
    assert np.count_nonzero(far.constant[far.kind == Kind.RELU, 0] == 0.25) == 2


def test_boxes_come_back_from_infinity_rounded_outward():
    rng, form = np.random.default_rng(1), rf.System([rf.variable("x") == 1]).lift().form
    for _ in range(300):
        v = np.sort(rng.choice([0, 1, -1, *rng.uniform(-1, 1, 4)], 2))
        s = np.sort(rng.choice([0, 5e-324, *rng.random(3) * 1e-5], 2, replace=False))
        lower, upper = np.column_stack([v, s])[:, None]
        ((found, *_),) = ranges_of(ordinary_boxes(form, lower, upper, 1.0))
        for scale in exact(s):
            assert holds(np.array([found] * 2), exact(v) / (scale or Fraction(1, 2**2000)))


@pytest.mark.parametrize("root", [2.0**16 - 1, 2.0**16, -(2.0**16), 2.0**16 + 1, -1e9, 1e100])
def test_a_root_is_found_on_either_side_of_the_tail(root):
    x, y = rf.variable("x"), rf.variable("y")
    result = rf.solve(rf.System([x + y**2 == root, y**3 + y]), workers=1, time_limit=30)
    assert result.points.tolist() == [pytest.approx([root, 0])]


def test_a_tail_survives_being_put_back_after_every_box():
    x, y = rf.variable("x"), rf.variable("y", 0)
    lifted = Lifted(rf.System([x**2 + y**2 == 25e14, 4 * abs(x) == 3 * y]).lift().form)
    boxes, parts = starting_boxes(lifted, Settings()), []
    while len(boxes):
        findings, boxes = Searcher(lifted, Settings()).advance(boxes, 0.0)
        parts.append(findings)
    assert set(joined(parts).roots.lower[:, 0].round()) == {-3e7, 3e7}
