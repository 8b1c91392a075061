"""The contractors that differentiate, each alone."""

import math
import random

import numpy as np
import pytest

from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.compiled.kernel import kernel
from rootfence.compiled.reference import reference
from rootfence.contract.box_consistency import contract_box_consistency
from rootfence.contract.calculus import new_calculus
from rootfence.contract.componentwise import contract_componentwise
from rootfence.contract.second_order import contract_second_order, quadratic_zeros
from rootfence.interval.arithmetic import Interval
from rootfence.system import functions
from rootfence.system.expression import variable
from rootfence.system.system import System

INF = math.inf
TOOLS = COMPONENTWISE, BOX_CONSISTENCY, SECOND_ORDER = range(3)
x, y = variable("x"), variable("y")


@kernel
def _contract(tool, form, ranges, work):
    if tool == COMPONENTWISE:
        return contract_componentwise(reference(form), ranges, reference(work))
    if tool == BOX_CONSISTENCY:
        return contract_box_consistency(reference(form), ranges, reference(work))
    return contract_second_order(reference(form), ranges, reference(work))


def contracted(tool, form, box):
    """What is left of the box, or None. The rows of inner nodes must not be read."""
    ranges = np.full((len(form.kind), 2), np.nan)
    ranges[: form.unknowns] = box
    return ranges[: form.unknowns] if _contract(tool, form, ranges, new_calculus(form)) else None


def form_of(*constraints):
    return System(constraints).lift().form


@pytest.mark.parametrize("operations", [SMOOTH, SMOOTH + ROUGH], ids=["smooth", "rough"])
@pytest.mark.parametrize("tool", TOOLS)
def test_a_planted_solution_is_never_lost(tool, operations):
    rng, narrowed = random.Random(tool), 0
    for _ in range(120):
        size = rng.randint(1, 4)
        form, point = planted_system(rng, size, max(0, size + rng.randint(-1, 1)), operations)
        for _ in range(8):
            box = box_around(rng, point)
            left = contracted(tool, form, box)
            assert left is not None, (form, box)
            assert np.all((left[:, 0] <= point) & (point <= left[:, 1])), (form, box)
            assert np.all((box[:, 0] <= left[:, 0]) & (left[:, 1] <= box[:, 1]))
            narrowed += (left != box).any()
    assert narrowed > 200


@pytest.mark.parametrize(
    ("constraints", "box"),
    [
        ([x**2 - 5 * x], [(6, INF)]),
        ([x**2 + 5 * x], [(-INF, -6)]),
        ([x**2 - 5 * x + y**2 - 5 * y], [(6, INF), (6, INF)]),
        ([x**2 - 5 * x <= 1], [(6, INF)]),
        ([abs(x) - x + 1], [(0, INF)]),
    ],
)
def test_componentwise_newton_excludes_tails(constraints, box):
    assert contracted(COMPONENTWISE, form_of(*constraints), box) is None


def test_componentwise_newton_bounds_a_tail_that_holds_a_root():
    ((lower, upper),) = contracted(COMPONENTWISE, form_of(x**2 - 5 * x), [(4, INF)])
    assert 4 <= lower <= 5 <= upper < 6


@pytest.mark.parametrize("tool", TOOLS)
def test_no_step_crosses_a_pole(tool):
    ((lower, upper),) = contracted(tool, form_of(functions.tan(x)), [(-0.5, 3.5)])
    assert lower <= 0 and upper > math.pi


def test_box_consistency_is_not_hindered_by_repeated_unknowns():
    form = form_of(x**3 - 6 * x**2 + 11 * x - 6)
    ((lower, upper),) = contracted(BOX_CONSISTENCY, form, [(-1, 5)])
    assert 0.5 < lower <= 1 and 3 <= upper < 3.5


def test_the_second_order_test_decides_a_fold_where_newton_cannot():
    form, box = form_of(x**3 - 3 * x + 2.001), [(0.7, 1.32)]
    assert contracted(COMPONENTWISE, form, box) is not None
    assert contracted(SECOND_ORDER, form, box) is None


def test_quadratic_zeros_keep_every_zero():
    rng = random.Random(0)

    def around(value):
        return Interval(value - rng.choice([0, 0, 0.5, INF]), value + rng.choice([0, 0, 0.25]))

    for _ in range(3000):
        a, b, zero = (rng.randint(-8, 8) / 4 for _ in range(3))
        coefficients = [around(each) for each in (a, b, -(a * zero + b) * zero)]
        found = quadratic_zeros(*coefficients, Interval(zero - rng.randint(0, 5), zero + 3))
        assert found.lo <= zero <= found.hi, coefficients
