"""The bounds of Krawczyk's step, and what the prover concludes from them."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import rootfence as rf
from exact_forms import (
    exact,
    holds,
    nearest_floats,
    node_values,
    point_within,
    random_form,
    true_coefficients,
)
from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.compiled.kernel import kernel
from rootfence.compiled.reference import reference
from rootfence.prove.newton import SOLVED, _mean_value_plane, newton_step, worst_rows
from rootfence.prove.pieces import prove_piece
from rootfence.prove.radii import cover
from rootfence.prove.roots import Verdict, isolate, new_proof, prove_root
from rootfence.system.builder import FormBuilder
from rootfence.system.kinds import Kind

NEVER = np.array([math.inf])
STEP, PRECISE_STEP, ISOLATE, PROVE = range(4)
x, y = rf.variable("x"), rf.variable("y")


@kernel
def _run(task, whole_form, whole_proof, box, deadline):
    form, proof = reference(whole_form), reference(whole_proof)
    if task == ISOLATE:
        cover(proof.newton, box, 1e-9)
        return isolate(form, proof, 2, deadline).value
    if task != PROVE:
        return newton_step(form, proof.newton, task == PRECISE_STEP, deadline)
    if len(form.equations) < form.unknowns:
        return prove_piece(form, proof, box, deadline).value
    return prove_root(form, proof, box, True, deadline).value


def prove(form, box):
    proof = new_proof(form)
    verdict = Verdict(_run(PROVE, form, proof, np.array(box, float), NEVER))
    return verdict, proof.found[: form.unknowns]


def form_of(*constraints):
    return rf.System(constraints).lift().form


@pytest.mark.parametrize("lumped", [False, True], ids=["noise generators", "lumped noise"])
@pytest.mark.parametrize("task", [STEP, PRECISE_STEP], ids=["plain", "precise"])
def test_the_spread_bounds_both_the_image_and_the_lipschitz_constant(task, lumped):
    rng, checked = np.random.default_rng(task), 0
    for _ in range(200):
        size = int(rng.integers(1, 4))
        form = random_form(rng, size, rng.integers(1, 4), rng.integers(4))
        proof, rows = new_proof(form), len(form.equations)
        newton, solved = proof.newton, proof.newton.solved
        newton.centre[:] = rng.normal(size=size) * rng.choice([0, 1, 1, 1], size)
        newton.radius[:] = rng.random(size) * rng.choice([1e-20, 1e-12, 1e-3, 1])
        solved.preference[:size] = 1.0
        if lumped:
            newton.forms.column[:] = -1
        if _run(task, form, proof, proof.trial, NEVER) != SOLVED:
            continue
        coefficients, corner = true_coefficients(rng, form), exact(np.ones(size))
        pivot, images = solved.pivot[:rows], []
        ends = [point_within(rng, -corner, corner) for _ in range(2)]
        ends.append(ends[0] + (ends[1] - ends[0]) / 2**40)
        spread = exact(solved.norm[:rows]) + exact(solved.error[:rows])
        for end in ends:
            point = exact(newton.centre) + exact(newton.radius) * end
            values = node_values(form, coefficients, point)
            assert holds(newton.ranges, values)
            combined = values[form.equations] @ exact(solved.multiplier[:rows, :rows])
            images.append(np.where(pivot >= 0, end[pivot], 0) + combined)
            assert (abs(images[-1] - exact(solved.centre[:rows])) <= spread).all()
            assert (abs(images[-1] - images[0]) <= spread * abs(end - ends[0]).max()).all()
        checked += 1
    assert checked > 80


@pytest.mark.parametrize("operations", [SMOOTH, SMOOTH + ROUGH], ids=["smooth", "rough"])
def test_a_verdict_never_loses_a_planted_solution(operations):
    rng, verdicts = random.Random(2), []
    for _ in range(100):
        size = rng.randint(1, 3)
        form, point = planted_system(rng, size, max(0, size + rng.randint(-1, 1)), operations)
        for _ in range(8):
            box = box_around(rng, point)
            verdict, found = prove(form, box)
            verdicts.append(verdict)
            assert verdict != Verdict.EMPTY, (form, box)
            assert verdict < Verdict.EMPTY or holds(found, point), (form, box)
    assert min(map(verdicts.count, [Verdict.ROOT, Verdict.PIECE, Verdict.OVERDETERMINED])) > 10


@pytest.mark.parametrize("gap", [1, 1e-4, 1e-9, 2.0**-50])
def test_a_box_with_two_roots_stays_open(gap):
    verdict, _ = prove(form_of((x - 1) * (x - 1 - gap)), [(1 - gap, 1 + 2 * gap)])
    assert verdict < Verdict.EMPTY


def test_a_near_miss_is_no_root():
    verdict, _ = prove(form_of(x**2 + 1e-300), [(-1e-120, 1e-120)])
    assert verdict != Verdict.ROOT


def test_a_root_is_enclosed_to_a_few_floats_despite_cancellation():
    verdict, found = prove(form_of(x + y == 1, x + (1 + 2**-30) * y == 2), [(-2e9, 0), (0, 2e9)])
    assert verdict == Verdict.ROOT and holds(found, [1 - 2**30, 2**30])
    assert np.diff(found).max() < 1e-5


def test_unknowns_of_vastly_different_sizes():
    form = form_of((x * 2.0**100) ** 2 == 9, y**2 == 49 * 2.0**60)
    root = np.array([3 * 2.0**-100, 7 * 2.0**30])
    verdict, found = prove(form, np.outer(root, [0.999, 1.001]))
    assert verdict == Verdict.ROOT and holds(found, root)


def test_a_lopsided_box_about_a_root_with_zeros():
    u = rf.vector("u", 9, 0, 1)
    sums = [u[abs(np.arange(-8 + k, 9))] @ u[abs(np.arange(-8, 9 - k))] - u[k] for k in range(8)]
    form, root = form_of(*sums, 2 * u.sum() - u[0] == 1), np.eye(9)[0]
    verdict, found = prove(form, [(1 - 1e-15, 1)] + [(0, 1e-289), (0, 1e-15)] * 4)
    assert verdict == Verdict.ROOT and holds(found, root)


def test_uniqueness_is_claimed_only_inside_newtons_box():
    form, rng = form_of(x**2 == 2), np.random.default_rng(0)
    proof = new_proof(form)
    for box in np.sort(1.3 + 0.2 * rng.random((30, 1, 2))):
        assert _run(ISOLATE, form, proof, box, NEVER) == Verdict.ROOT
        reach = abs(exact(proof.unique[0]) - Fraction(proof.newton.centre[0]))
        assert (reach <= Fraction(proof.newton.radius[0])).all()


def test_the_noise_of_a_product_is_added_upward():
    form, rng = form_of(x * y == 1), np.random.default_rng(0)
    newton, (node,) = new_proof(form).newton, np.flatnonzero(form.kind == Kind.PRODUCT)
    newton.forms.norm[:2] = 1e-30
    for centre in rng.normal(size=(30, 2)):
        newton.forms.centre[:2] = centre
        newton.ranges[:2] = np.nextafter(centre[:, None], [-math.inf, math.inf])
        plane = _mean_value_plane(form, newton.forms, newton.ranges, int(node))
        product = exact(nearest_floats(exact(centre).prod()))
        assert Fraction(plane.noise) > abs(product - Fraction(plane.centre)).max()


def test_the_sizes_of_a_row_are_added_upward():
    form, rng = form_of(x == 1), np.random.default_rng(0)
    solved = new_proof(form).newton.solved
    for parts in rng.random((300, 3)):
        solved.centre[0], solved.norm[0], solved.error[0] = parts
        spread, reach = worst_rows(form, solved)
        assert spread >= exact(parts[1:]).sum() and reach >= exact(parts).sum()


def test_a_spare_equation_does_not_lead_newton_away_from_the_solution():
    """The first equation is flat at the box's centre, so the second shows uniqueness. Off the
    centre the first takes over, and leads to its own root -7/8. The solution is -1."""
    builder = FormBuilder(1)
    powers = builder.atoms(Kind.INTEGER_POWER, np.array([0, 0]), parameter=([2, 4], [2, 4]))
    weights, constants = np.array([[0, -113 / 64, 1], [1, 1 / 8, 0]]), [49 / 64, 7 / 8]
    builder.equate(builder.affine([0, *powers], weights, constant=(constants, constants)))
    verdict, found = prove(builder.finish(builder.unknowns), [(-1.1, 1.1)])
    assert verdict < Verdict.EMPTY or (verdict != Verdict.EMPTY and holds(found, [-1]))


def test_a_root_must_be_shown_to_meet_the_domain():
    third = rf.constant(Fraction(1, 3))
    inside, on_edge = (rf.variable("x", 0, end) for end in (1, third))
    assert prove(form_of(3 * inside == 1), [(0.3, 0.4)])[0] == Verdict.ROOT
    assert prove(form_of(3 * on_edge == 1), [(0.3, 0.4)])[0] == Verdict.ON_BOUNDARY


def test_a_root_must_be_singled_out_by_its_outputs():
    form = form_of(x**2 == 2)
    (square,) = np.flatnonzero(form.kind == Kind.INTEGER_POWER)
    hidden = form._replace(outputs=np.array([square, square]))
    assert prove(hidden, [(1.4, 1.5)])[0] == Verdict.UNSEPARATED
    hidden.bounds[0, 0] = 0.0
    assert prove(hidden, [(1.4, 1.5)])[0] == Verdict.ROOT


def test_a_piece_holds_the_whole_arc_and_only_one_branch():
    form = form_of(x**2 + y**2 == 25)
    verdict, found = prove(form, [(-1, 1.4), (4.9, 5)])
    assert verdict == Verdict.PIECE and found[0].tolist() == [-1, 1.4]
    assert 0 < found[1, 0] < 4.8 and found[1, 1] >= 5
    assert prove(form, [(-1, 1), (-5, 5)])[0] < Verdict.EMPTY
