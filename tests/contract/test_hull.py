"""Hull consistency and shaving never lose a solution."""

import math
import random

import numpy as np
import pytest

from exact_forms import (
    exact,
    holds,
    nearest_floats,
    node_values,
    point_within,
    random_form,
    random_ranges,
    true_coefficients,
)
from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.compiled.kernel import kernel
from rootfence.compiled.reference import reference
from rootfence.contract.hull import contract_hull, new_agenda
from rootfence.contract.shave import new_slices, shave
from rootfence.system.builder import FormBuilder

INF = math.inf


@kernel
def _contract(form, agenda, slices, ranges, node, count):
    form_, agenda_ = reference(form), reference(agenda)
    return contract_hull(form_, agenda_, ranges, 10) and (
        count == 0 or shave(form_, agenda_, reference(slices), ranges, node, count)
    )


def contract(form, ranges, node=0, slices=0):
    return _contract(form, new_agenda(form), new_slices(form), ranges, node, slices)


def sum_of(weights, box):
    """The form and the ranges of `weights . x = 0`."""
    builder = FormBuilder(len(weights))
    builder.equate(builder.affine(builder.unknowns, np.array([weights], float)))
    builder.bound(builder.unknowns, *np.transpose(box))
    form = builder.finish(builder.unknowns)
    return form, form.bounds.copy()


@pytest.mark.parametrize("slices", [0, 4])
def test_exact_values_survive_the_narrowest_bounds_about_them(slices):
    rng = np.random.default_rng(slices)
    for _ in range(300):
        form = random_form(rng, int(rng.integers(1, 5)), 3, rng.integers(4))
        ranges = random_ranges(rng, form)
        point = point_within(rng, *exact(ranges[: form.unknowns].T))
        values = node_values(form, true_coefficients(rng, form), point)
        ranges[form.equations] = [nearest_floats(value) for value in values[form.equations]]
        ranges[rng.integers(form.unknowns), rng.integers(2)] *= rng.choice([1, 1, 1, math.nan])
        ranges = np.where(np.isnan(ranges), (-INF, INF), ranges)
        assert contract(form, ranges, int(rng.integers(len(ranges))), slices)
        assert holds(ranges, values)


@pytest.mark.parametrize("operations", [SMOOTH, SMOOTH + ROUGH], ids=["smooth", "rough"])
def test_a_planted_solution_is_never_lost(operations):
    rng, narrowed = random.Random(1), 0
    for _ in range(80):
        size = rng.randint(1, 4)
        form, point = planted_system(rng, size, max(0, size + rng.randint(-1, 1)), operations)
        for _ in range(8):
            ranges = form.bounds.copy()
            ranges[:size] = box = box_around(rng, point)
            assert contract(form, ranges, rng.randrange(len(ranges)), rng.choice([0, 2, 7]))
            assert holds(ranges[:size], point), (form, box)
            narrowed += (ranges[:size] != box).any()
    assert narrowed > 200


@pytest.mark.parametrize(
    ("weights", "point"),
    [
        ([1e200, -1e200, 1], [1e200, 1e200, 0]),
        ([1, 1, -1, -1], [1.7e308] * 4),
        ([1e-200, -1e-200, 1], [1e-200, 1e-200, 0]),
        ([5e-324, -5e-324], [0.3, 0.3]),
        ([1e308, -1e308], [3e-320, 3e-320]),
    ],
)
def test_overflow_and_underflow_lose_nothing(weights, point):
    for open_one in range(len(point)):
        box = np.column_stack([point, point])
        box[open_one] = -INF, INF
        form, ranges = sum_of(weights, box)
        assert contract(form, ranges)
        assert holds(ranges[:-1], point)


def test_an_unbounded_term_is_bounded_by_the_others():
    form, ranges = sum_of([2, -1, -1], [(-INF, INF), (1, 2), (3, 4)])
    assert contract(form, ranges)
    assert ranges[0] == pytest.approx([2, 3], rel=1e-13)


def test_shaving_refutes_what_the_hull_cannot():
    builder = FormBuilder(2)
    builder.equate(builder.affine(builder.unknowns, np.array([[1.0, 1], [1, -1]])))
    builder.bound(builder.unknowns, -1.0, 1.0)
    form = builder.finish(builder.unknowns)
    ranges = form.bounds.copy()
    assert contract(form, ranges) and abs(ranges[0]).min() == 1
    assert contract(form, ranges, 0, 4) and abs(ranges[:2]).max() < 1e-200
