"""Each stage of the linear relaxation against the same stage in exact arithmetic.

Where a stage is linear, its error bound must cover the worst case over all generators.
"""

import math
import random
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from exact_forms import (
    exact,
    holds,
    node_values,
    point_within,
    random_form,
    random_ranges,
    true_coefficients,
)
from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.compiled.kernel import kernel
from rootfence.compiled.reference import reference
from rootfence.contract.affine import form_range, new_affine_forms
from rootfence.contract.eliminate import _combine_rows, _finish_rows, eliminate, new_solved
from rootfence.contract.hull import new_agenda
from rootfence.contract.linear import contract_linear, solved_range
from rootfence.contract.polytope import _gather_row, build_polytope, certified_minimum, new_polytope
from rootfence.contract.relax import CUTS, _set_line_cut, new_relaxation, relax
from rootfence.interval.arithmetic import Interval
from rootfence.system.atoms.atom import Line
from rootfence.system.atoms.band import atom_band
from rootfence.system.evaluate import arguments_of, atom_of, enclose, interval_at
from rootfence.system.kinds import FIRST_UNARY, Kind

INF = math.inf
NEVER = np.array([INF])
SIGNS = [1, 1, -1, -1]
HOSTILE = [math.nan, INF, -INF, 1e38, -1e38, 1e-44, 0.0]


class Stages(NamedTuple):
    form: object
    ranges: np.ndarray
    forms: object
    relaxation: object
    solved: object
    lp: object
    agenda: object
    influence: np.ndarray
    bands: np.ndarray  # the slope and the offsets that each function was relaxed to


@kernel
def _run(stages, guessed, deadline):
    """With `guessed`, the pivots and multipliers that are there take the place of elimination."""
    at = reference(stages)
    form, forms, solved, ranges = at.form, at.forms, at.solved, at.ranges
    enclose(form, ranges)
    if not relax(form, forms, at.relaxation, ranges, True):
        return False
    for node in range(len(ranges)):
        if form.kind[node] >= FIRST_UNARY:
            argument = interval_at(ranges, arguments_of(form, node)[0])
            band = atom_band(atom_of(form, node), argument, True)
            at.bands[node, 0], (at.bands[node, 1], at.bands[node, 2]) = band.slope, band.offset
    if guessed:
        _combine_rows(form, forms, solved, deadline)
        _finish_rows(form, forms, solved)
    else:
        eliminate(form, forms, solved, 1e-4, deadline)
        build_polytope(form, forms, at.relaxation, solved, at.lp, ranges, at.influence)
    return contract_linear(form, at.agenda, forms, solved, ranges)


@kernel
def _minimum(lp, target, sign, constraints, weights):
    return certified_minimum(reference(lp), target, sign, constraints, weights, len(weights))


def new_stages(form):
    forms = new_affine_forms(form)
    solved, lp, ranges = new_solved(form, forms), new_polytope(form, forms), form.bounds.copy()
    solved.preference[: form.unknowns] = 1.0
    influence, bands = np.ones(forms.row.shape[1]), np.zeros((len(ranges), 3))
    return Stages(
        form, ranges, forms, new_relaxation(forms), solved, lp, new_agenda(form), influence, bands
    )


def guess_badly(rng, stages):
    solved, rows = stages.solved, len(stages.form.equations)
    solved.pivot[:rows] = rng.integers(-1, stages.form.unknowns, rows)
    solved.multiplier[:rows, :rows] = rng.normal(size=(rows, rows))
    if rows and rng.random() < 0.5:
        solved.multiplier[tuple(rng.integers(rows, size=2))] = rng.choice(HOSTILE)


@cache
def samples():
    """Each has scratch space that another box has used. One in five has its noise lumped."""
    rng, found = np.random.default_rng(0), []
    for k in range(150):
        sizes = rng.integers(1, (11 if k % 10 == 1 else 5, 6, 5)).tolist()
        stages = new_stages(random_form(rng, sizes[0], sizes[1], sizes[2] - 1))
        if k % 5 == 0:
            stages.forms.column[:] = -1
            stages = stages._replace(lp=new_polytope(stages.form, stages.forms))
        for _ in range(2):
            stages.ranges[:] = box = random_ranges(rng, stages.form)
            stages.influence[:] = rng.random(len(stages.influence)) < 0.8
            _run(stages, False, NEVER)
        found.append((stages, exact(box[: stages.form.unknowns].T)))
    return found


def lines(table, chosen=slice(None)):
    """Affine forms exactly, each as its centre and then its row."""
    return exact(np.column_stack([table.centre[chosen], table.row[chosen]]))


def finite(errors):
    return np.flatnonzero(errors < INF)


def test_a_sum_covers_the_worst_case_of_its_terms():
    for (form, _, forms, *_), _ in samples():
        rows, errors = lines(forms), exact(forms.error)
        assert (abs(rows[:, 1:]).sum(axis=1) <= exact(forms.norm)).all()
        for node in np.flatnonzero(form.kind == Kind.AFFINE):
            terms = slice(form.start[node], form.start[node + 1])
            weights, sources = exact(form.coefficient[terms]), form.operand[terms]
            miss = weights @ rows[sources] - rows[node]
            miss[0] += Fraction(form.constant[node, 0])
            doubt = exact(form.slack[terms]) @ (abs(rows[sources]).sum(axis=1) + errors[sources])
            assert abs(miss).sum() + abs(weights) @ errors[sources] + doubt <= errors[node]


def test_forms_and_cuts_hold_the_true_values():
    rng, cuts_checked = np.random.default_rng(1), 0
    for (form, _, forms, relaxation, *_), box in samples():
        rows, errors, middle = lines(forms), exact(forms.error), exact(relaxation.middle)
        coefficients = true_coefficients(rng, form)
        values = node_values(form, coefficients, point_within(rng, *box))
        assert (abs(values - middle) <= exact(relaxation.radius)).all()
        generators = exact(np.eye(rows.shape[1])[0])
        for node, value in enumerate(values):
            own = 1 + (node if node < form.unknowns else forms.column[node])
            if own and rows[node, own]:
                fitted = (value - rows[node] @ generators) / rows[node, own]
                generators[own] = min(max(fitted, -1), 1)
            assert abs(value - rows[node] @ generators) <= errors[node]
            if own > forms.first_noise:
                shifts = (values - middle)[form.operand[form.start[node : node + 2] - (0, 1)]]
                for sign, cut in zip(
                    SIGNS, relaxation.cuts[own - 1 - forms.first_noise], strict=True
                ):
                    if cut[2] < INF:
                        excess = sign * generators[own] + exact(cut[:2]) @ shifts - Fraction(cut[2])
                        assert excess * rows[node, own] <= errors[node]
                        cuts_checked += 1
    assert cuts_checked > 200


def test_a_range_covers_its_norm_and_error():
    stages, rng = new_stages(samples()[1][0].form), np.random.default_rng(0)
    for norm, error in rng.random((30, 2)):
        for table, range_of in [(stages.forms, form_range), (stages.solved, solved_range)]:
            table.norm[0], table.error[0] = norm, error
            assert range_of(table, 0).hi >= Fraction(norm) + Fraction(error)


def test_a_function_covers_the_worst_case_of_its_band():
    for stages, _ in samples():
        form, forms = stages.form, stages.forms
        rows, errors = lines(forms), exact(forms.error)
        for node in np.flatnonzero((form.kind >= FIRST_UNARY) & (forms.column >= 0)):
            (slope, *offsets), source = exact(stages.bands[node]), form.operand[form.start[node]]
            centre, *row = slope * rows[source] - rows[node]
            room = (
                errors[node] - abs(slope) * errors[source] + 2 * rows[node, 1 + forms.column[node]]
            )
            assert max(abs(centre + offset) for offset in offsets) + sum(map(abs, row)) <= room


def test_a_cut_from_a_line_is_no_tighter_than_the_exact_one():
    rng, cut = np.random.default_rng(2), np.zeros(3)
    for _ in range(300):
        line, band, (low, high) = rng.normal(size=(3, 2)).tolist()
        t, noise, sign = Interval(*sorted([low, high])), rng.random(), rng.choice([-1.0, 1.0])
        _set_line_cut(cut, sign, Line(*line), Line(*band), noise, t)
        for end in map(Fraction, t):
            most = int(sign) * (exact(line) - exact(band)) @ (end, 1) / Fraction(noise)
            shift = end - Fraction(0.5 * t.lo + 0.5 * t.hi)
            assert most + Fraction(cut[0]) * shift <= Fraction(cut[2])


@pytest.mark.parametrize("guessed", [False, True], ids=["eliminated", "corrupt"])
def test_a_solved_row_covers_its_exact_combination(guessed):
    rng, checked = np.random.default_rng(3), 0
    for stages, box in samples():
        if guessed:
            stages = new_stages(stages.form)
            stages.ranges[: stages.form.unknowns] = box.T
            guess_badly(rng, stages)
            _run(stages, True, NEVER)
        equations, solved = stages.form.equations, stages.solved
        sources, errors = lines(stages.forms, equations), exact(stages.forms.error[equations])
        for row in finite(solved.error[: len(equations)]):
            weights, (line,) = exact(solved.multiplier[: len(equations), row]), lines(solved, [row])
            miss = weights @ sources - line
            miss[1 + solved.pivot[row]] += int(solved.pivot[row] >= 0)
            assert abs(miss).sum() + abs(weights) @ errors <= Fraction(solved.error[row])
            assert abs(line[1:]).sum() <= Fraction(solved.norm[row])
            checked += 1
    assert checked > 250


def test_polytope_rows_cover_the_exact_substitution():
    for (form, _, forms, relaxation, solved, lp, *_), _ in samples():
        kept = np.concatenate([[0], 1 + lp.generator[: lp.count[1]]])
        rows = lines(lp)[:, : len(kept)]
        for variable in finite(lp.error[: len(lp.node)]):
            node = lp.node[variable]
            assert abs(rows[variable]).sum() <= Fraction(lp.size[variable])
            if node >= form.unknowns:
                (line,), error = lines(forms, [node]), Fraction(forms.error[node])
                line[0] -= Fraction(relaxation.middle[node])
                for unknown in np.flatnonzero(solved.equation_of >= 0):
                    factor, line[1 + unknown] = line[1 + unknown], 0
                    line[kept] += factor * rows[unknown]
                    error += abs(factor) * Fraction(lp.error[unknown]) if factor else 0
                line, error = (part / Fraction(lp.scale[variable]) for part in (line, error))
            elif (row := solved.equation_of[node]) >= 0:
                (line,), error = lines(solved, [row]), Fraction(solved.error[row])
            else:
                continue
            line[kept] -= rows[variable]
            assert abs(line).sum() + error <= Fraction(lp.error[variable])


def test_what_a_row_leaves_out_is_added_upward():
    lp, rng = new_stages(samples()[1][0].form).lp, np.random.default_rng(0)
    lp.dropped[:] = 1.0
    for rows in rng.normal(size=(30, 1, len(lp.dropped))):
        assert _gather_row(lp, 0, rows, 0, 0) >= abs(exact(rows)).sum()


def test_cuts_in_single_precision_are_no_tighter():
    checked = 0
    for (_, _, _, relaxation, _, lp, *_), _ in samples():
        first, last, *singles = lp.cuts
        for cut, noise in np.argwhere(lp.cuts.limit < INF):
            scales = exact([lp.scale[first[noise]], lp.scale[last[noise]], 1])
            rounded = exact([part[cut, noise] for part in singles])
            p, q, room = rounded - scales * exact(relaxation.cuts[noise, cut])
            assert abs(p) + abs(q) <= room
            checked += 1
    assert checked > 50


def exact_minimum(lp, target, sign, constraints, weights):
    """What these multipliers prove, leaving out any that name no constraint of this polytope."""
    total, bound = exact(np.zeros(len(lp.low))), 0
    total[target] = sign
    for constraint, weight in zip(constraints.tolist(), weights.tolist(), strict=True):
        cut, noise = divmod(constraint - lp.first_cut, lp.cuts.limit.shape[1])
        if 0 <= constraint < lp.count[0]:
            total[constraint] += Fraction(weight)
            bound -= Fraction(weight) * Fraction((lp.high if weight > 0 else lp.low)[constraint])
        elif 0 <= cut < CUTS and weight > 0:
            slopes = exact([part[cut, noise] for part in lp.cuts[2:]]) * Fraction(weight)
            total[len(lp.node) + noise] += SIGNS[cut] * Fraction(weight)
            total[lp.cuts.first[noise]] += slopes[0]
            total[lp.cuts.last[noise]] += slopes[1]
            bound -= slopes[2]
    used, columns = np.flatnonzero(total), lp.column_variable[: lp.count[1]]
    centre, *slopes = total[used] @ lines(lp, used)[:, : 1 + len(columns)]
    free = np.minimum(*(slopes * exact(side[columns]) for side in (lp.low, lp.high))).sum()
    return bound + centre + free - abs(total[used]) @ exact(lp.error[used])


def test_the_certified_minimum_holds_for_any_multipliers():
    rng, checked = np.random.default_rng(4), 0
    for stages, _ in samples():
        lp = stages.lp
        cuts = lp.first_cut + np.flatnonzero(lp.cuts.limit < INF)
        real = np.concatenate([finite(lp.error[: lp.count[0]]), cuts])
        for hostile in [False] * 3 + [True] * 3 if len(real) else []:
            constraints, weights = rng.choice(real, 4), rng.normal(size=4).astype(np.float32)
            if hostile:
                weights[0] = rng.choice([*HOSTILE, *weights])
                constraints[1] = rng.choice([-1, lp.count[0], lp.first_cut + 10**6, real[0]])
                lp.centre[lp.count[0]] = 1e9 * weights[1]  # as if left over from another box
            target, sign = int(real[0]), int(rng.integers(-1, 2))
            bound = _minimum(lp, target, float(sign), constraints, weights)
            if bound > -INF:
                ignored = ~np.isfinite(weights) & ~(weights > 0) & (constraints >= lp.first_cut)
                truth = exact_minimum(lp, target, sign, constraints[~ignored], weights[~ignored])
                assert bound <= truth
                checked += 1
    assert checked > 500


@pytest.mark.parametrize("operations", [SMOOTH, SMOOTH + ROUGH], ids=["smooth", "rough"])
def test_a_planted_solution_is_never_lost(operations):
    rng, guesses, narrowed = random.Random(5), np.random.default_rng(5), 0
    for _ in range(80):
        size = rng.randint(1, 4)
        form, point = planted_system(rng, size, max(0, size + rng.randint(-1, 1)), operations)
        stages = new_stages(form)
        for guessed in [False, True] * 4:
            stages.ranges[:] = form.bounds
            stages.ranges[:size] = box = box_around(rng, point)
            guess_badly(guesses, stages)
            assert _run(stages, guessed, NEVER)
            assert holds(stages.ranges[:size], point), (form, box)
            narrowed += (stages.ranges[:size] != box).any()
    assert narrowed > 100
