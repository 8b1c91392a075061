"""Prove a piece of the solution set of an underdetermined system."""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import hull, midpoint, radius_about
from rootfence.prove.newton import IRREGULAR, SOLVED, newton_step, spread_of, worst_rows
from rootfence.prove.radii import INFLATION, LEAST_RADIUS, cover
from rootfence.prove.roots import (
    Proof,
    Verdict,
    breaks_bounds,
    is_within,
    take_enclosure,
)
from rootfence.system.evaluate import enclose, interval_at, set_interval
from rootfence.system.form import Form

_ATTEMPTS = 4
_ON_THE_EDGE = 1e-9  # as a pivot: a piece that leaves the domain must do so through a free unknown


@kernel
def _keep_free_unknowns(form: Form, proof: Proof, box: np.ndarray) -> None:
    """Keep the last step's pivots, and inflate only those."""
    newton, solved = proof.newton, proof.newton.solved
    for j in range(form.unknowns):
        row, known = solved.equation_of[j], interval_at(box, j)
        solved.preference[j] = 1.0 if row >= 0 else 0.0
        if row >= 0:
            newton.centre[j] += newton.radius[j] * solved.centre[row]
            needed = 1.5 * newton.radius[j] * spread_of(solved, row)
            newton.radius[j] = max(needed, INFLATION * radius_about(known, newton.centre[j]))
            newton.radius[j] += 1e-14 * abs(newton.centre[j]) + LEAST_RADIUS
        else:
            newton.radius[j] = radius_about(known, midpoint(known)) + LEAST_RADIUS


@kernel
def _judge_piece(form: Form, proof: Proof, box: np.ndarray) -> Verdict:
    """The last step mapped its box into itself. `found` becomes the piece."""
    newton = proof.newton
    take_enclosure(form, proof)
    for j in range(form.unknowns):
        known = interval_at(box, j)
        if newton.solved.equation_of[j] < 0:
            set_interval(proof.found, j, known)
        # Uniqueness holds on Newton's box, which the image may leave by being rounded outward.
        both = hull(known, interval_at(proof.found, j))
        if not radius_about(both, newton.centre[j]) <= newton.radius[j]:
            return Verdict.UNCONVERGED
    enclose(form, proof.found)
    if breaks_bounds(form, proof.found):
        return Verdict.EMPTY
    inside = is_within(proof.found, form.required, len(form.kind))
    return Verdict.PIECE if inside else Verdict.STRADDLING


@kernel
def prove_piece(form: Form, proof: Proof, box: np.ndarray, deadline: np.ndarray) -> Verdict:
    """Try to decide a box of a system with fewer equations than unknowns.

    A piece has the box's own range in its free unknowns, which are those with no pivot.
    """
    newton = proof.newton
    cover(newton, box, 1e-12)
    for j in range(form.unknowns):
        inside = form.required[j, 0] < box[j, 0] and box[j, 1] < form.required[j, 1]
        newton.solved.preference[j] = 1.0 if inside else _ON_THE_EDGE
    for _ in range(_ATTEMPTS):
        status = newton_step(form, newton, False, deadline)
        if status != SOLVED:
            return Verdict.IRREGULAR if status == IRREGULAR else Verdict.SINGULAR
        if worst_rows(form, newton.solved)[1] < 1.0:
            return _judge_piece(form, proof, box)
        _keep_free_unknowns(form, proof, box)
    return Verdict.UNCONVERGED
