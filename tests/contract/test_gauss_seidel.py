"""Gauss-Seidel alone, with good preconditioners and with corrupt ones."""

import random

import numpy as np
import pytest

from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.compiled.kernel import kernel
from rootfence.compiled.reference import reference
from rootfence.contract.affine import new_affine_forms
from rootfence.contract.calculus import new_calculus
from rootfence.contract.eliminate import new_solved
from rootfence.contract.gauss_seidel import contract_gauss_seidel, new_preconditioned
from rootfence.system.expression import variable
from rootfence.system.system import System

x, y = variable("x"), variable("y")


@kernel
def _contract(form, ranges, work, solved, system, deadline):
    problem, own = reference(form), reference(work)
    return contract_gauss_seidel(problem, ranges, own, solved, system, deadline)


def contracted(form, box, inverse, pivots, deadline=np.inf):
    solved, rows = new_solved(form, new_affine_forms(form)), len(form.equations)
    solved.multiplier[:rows, :rows], solved.pivot[:rows] = np.transpose(inverse), pivots
    ranges, scratch = np.array(box, float), (new_calculus(form), solved, new_preconditioned(form))
    return ranges if _contract(form, ranges, *scratch, np.array([deadline])) else None


@pytest.mark.parametrize("operations", [SMOOTH, SMOOTH + ROUGH], ids=["smooth", "rough"])
def test_no_preconditioner_loses_a_planted_solution(operations):
    rng, narrowed = random.Random(0), 0
    for _ in range(150):
        size = rng.randint(1, 3)
        form, point = planted_system(rng, size, rng.randint(1, size + 1), operations)
        rows = len(form.equations)
        for _ in range(6):
            inverse = np.reshape([rng.gauss(0, 1) for _ in range(rows**2)], (rows, rows))
            inverse[0, 0] = rng.choice([inverse[0, 0], 0.0, np.nan, np.inf, 1e308])
            box = box_around(rng, point)
            left = contracted(form, box, inverse, [rng.randrange(-1, size) for _ in range(rows)])
            assert left is not None, (form, box)
            assert np.all((left[:, 0] <= point) & (point <= left[:, 1])), (form, box)
            narrowed += (left != box).any()
    assert narrowed > 100


def test_the_midpoint_inverse_converges_quadratically():
    form = System([x**2 + y**2 - 25, x * y - 12]).lift().form
    box, widths = np.array([(2.9, 3.2), (3.9, 4.2)]), []
    for _ in range(4):
        a, b = box.mean(axis=1)
        box = contracted(form, box, np.linalg.inv([[2 * a, 2 * b], [b, a]]), [0, 1])
        widths.append(np.ptp(box, axis=1).max())
    assert widths[-1] < 1e-9 < widths[0] < 0.3
    assert np.all((box[:, 0] <= (3, 4)) & (box[:, 1] >= (3, 4)))


def test_a_row_without_a_pivot_excludes_unless_the_deadline_has_passed():
    form = System([x + y, x + y - 0.1]).lift().form
    arguments = form, [(-1, 1), (-1, 1)], [[1, 0], [1, -1]], [0, -1]
    assert contracted(*arguments) is None
    assert contracted(*arguments, deadline=0.0).tolist() == [[-1, 1], [-1, 1]]
