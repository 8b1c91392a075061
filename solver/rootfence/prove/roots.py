"""Prove that a box holds at most one solution, find that one, and decide whether it is a root."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired
from rootfence.contract.hull import Agenda, contract_hull, new_agenda
from rootfence.contract.linear import solved_range, unknown_range
from rootfence.contract.shave import copy_ranges
from rootfence.interval.arithmetic import (
    REALS,
    Interval,
    contains,
    hull,
    intersect,
    is_empty,
    midpoint,
    point,
)
from rootfence.interval.rounding import add_down, add_up
from rootfence.prove.newton import (
    IRREGULAR,
    SOLVED,
    Newton,
    new_newton,
    newton_step,
    spread_of,
    worst_rows,
)
from rootfence.prove.radii import (
    CONVERGED,
    LEAST_RADIUS,
    cover,
    cover_closely,
    has_converged,
    step_to_image,
    typical_size,
)
from rootfence.system.evaluate import enclose, interval_at, set_interval
from rootfence.system.form import Form

_NEWTON_STEPS = 12


class Verdict(IntEnum):
    # The box is still open.
    SINGULAR = 0
    IRREGULAR = 1
    UNCONVERGED = 2
    STRADDLING = 3  # a piece, but not all of it is shown to meet the domain and the inequalities
    # All of the box's solutions are within `Proof.found`.
    EMPTY = 4
    ROOT = 5
    PIECE = 6
    ON_BOUNDARY = 7
    OVERDETERMINED = 8
    UNSEPARATED = 9  # the user's coordinates do not single the solution out


class Proof(NamedTuple):
    newton: Newton
    unique: np.ndarray  # (unknowns, 2): a box that holds at most one solution
    found: np.ndarray  # (nodes, 2): the enclosure of the solution
    trial: np.ndarray  # (nodes, 2), scratch
    # Which equations had a pivot in the step that gave `unique`, and in the one that gave `found`.
    unique_for: np.ndarray
    found_for: np.ndarray
    agenda: Agenda
    outputs_are_unknowns: bool


def new_proof(form: Form, agenda: Agenda | None = None) -> Proof:
    """A search lends its own agenda, and must have nothing noted on it when it asks for a proof."""
    found, trial = np.empty((2, *form.bounds.shape))
    shown = np.bincount(form.outputs, minlength=form.unknowns)[: form.unknowns].all()
    unique = np.empty((form.unknowns, 2))
    unique_for, found_for = np.zeros((2, len(form.equations)), bool)
    agenda = agenda or new_agenda(form)
    return Proof(new_newton(form), unique, found, trial, unique_for, found_for, agenda, bool(shown))


@kernel
def is_within(inner: np.ndarray, outer: np.ndarray, count: int) -> bool:
    for node in range(count):
        if not outer[node, 0] <= inner[node, 0] <= inner[node, 1] <= outer[node, 1]:
            return False
    return True


@kernel
def isolate(form: Form, proof: Proof, attempts: int, deadline: np.ndarray) -> Verdict:
    """Inflate Newton's box until it provably holds at most one solution, and make that `unique`.

    Returns ROOT if that worked, though the box may hold no solution at all.
    """
    newton, solved = proof.newton, proof.newton.solved
    solved.preference[: form.unknowns] = 1.0
    for attempt in range(attempts):
        status = newton_step(form, newton, False, deadline)
        if status != SOLVED:  # about a singular root, inflation ends in overflow
            return Verdict.IRREGULAR if status == IRREGULAR and not attempt else Verdict.SINGULAR
        if worst_rows(form, solved)[0] < 1.0:
            for j in range(form.unknowns):
                centre, radius = newton.centre[j], newton.radius[j]
                inside = Interval(add_up(centre, -radius), add_down(centre, radius))
                set_interval(proof.unique, j, inside)
            for row in range(len(form.equations)):
                proof.unique_for[row] = solved.pivot[row] >= 0
            return Verdict.ROOT
        for j in range(form.unknowns):
            newton.radius[j] *= max(1.0, 2.0 * spread_of(solved, solved.equation_of[j]))
    return Verdict.SINGULAR


@kernel
def take_enclosure(form: Form, proof: Proof) -> None:
    """`found` becomes the image of the last Newton step, which holds its box's solutions."""
    newton = proof.newton
    copy_ranges(newton.ranges, proof.found)
    for row in range(len(form.equations)):
        j = newton.solved.pivot[row]
        proof.found_for[row] = j >= 0
        if j >= 0:
            image = unknown_range(newton.forms, j, solved_range(newton.solved, row))
            set_interval(proof.found, j, intersect(interval_at(proof.found, j), image))


@kernel
def refine(form: Form, proof: Proof, deadline: np.ndarray) -> bool:
    """Iterate on tiny boxes until one maps into itself; `found` then encloses K's fixed point."""
    newton, enclosed = proof.newton, False
    for _ in range(_NEWTON_STEPS):
        if newton_step(form, newton, True, deadline) != SOLVED:
            break
        if worst_rows(form, newton.solved)[1] < 1.0:
            take_enclosure(form, proof)
            enclosed = True
            if has_converged(newton):
                break
        step_to_image(form, newton, 4.0)
    return enclosed


@kernel
def refine_from_centre(form: Form, proof: Proof, deadline: np.ndarray) -> bool:
    """Newton's method from the guess in `newton.centre`; the result is that of `refine`."""
    newton, size = proof.newton, typical_size(proof.newton)
    for j in range(form.unknowns):
        newton.solved.preference[j] = 1.0
        newton.radius[j] = 1e-12 * abs(newton.centre[j]) + 1e-14 * size + LEAST_RADIUS
    return refine(form, proof, deadline)


@kernel
def _snap_to_exact_root(form: Form, proof: Proof) -> bool:
    """If the enclosure holds a short number at which the equations are exactly zero, take that."""
    trial = proof.trial
    for j in range(form.unknowns):
        found = interval_at(proof.found, j)
        short = 0.0 if contains(found, 0.0) else np.float64(np.float32(midpoint(found)))
        if not contains(found, short):
            return False
        set_interval(trial, j, point(short))
    for node in range(form.unknowns, len(trial)):
        set_interval(trial, node, REALS)
    if not enclose(form, trial):
        return False
    for node in form.equations:
        if not trial[node, 0] == 0.0 == trial[node, 1]:
            return False
    copy_ranges(trial, proof.found)
    return True


@kernel
def _map_back(form: Form, proof: Proof) -> bool:
    """`trial` becomes an enclosure of all solutions whose outputs are within those found."""
    copy_ranges(form.bounds, proof.trial)
    for node in form.outputs:
        set_interval(proof.trial, node, interval_at(proof.found, node))
    return contract_hull(form, proof.agenda, proof.trial, 2 * form.unknowns + 4)


@kernel
def _is_singled_out(form: Form, proof: Proof, deadline: np.ndarray) -> bool:
    """Whether no other solution has its outputs within those found. May widen `unique`."""
    if proof.outputs_are_unknowns:
        return True
    if not _map_back(form, proof):
        return False
    if is_within(proof.trial, proof.unique, form.unknowns):
        return True
    for j in range(form.unknowns):
        both = hull(interval_at(proof.trial, j), interval_at(proof.found, j))
        set_interval(proof.trial, j, both)
    return isolate_trial(form, proof, deadline)


@kernel
def breaks_bounds(form: Form, found: np.ndarray) -> bool:
    for node in range(len(found)):
        if is_empty(intersect(interval_at(found, node), interval_at(form.bounds, node))):
            return True
    return False


@kernel
def judge(form: Form, proof: Proof, deadline: np.ndarray) -> Verdict:
    """Decide about K's fixed point, given that `found` encloses it and lies within `unique`.

    With spare equations, that point solves only those with a pivot. It stands for every solution
    in `unique` only if uniqueness was shown for the same ones.
    """
    exact = _snap_to_exact_root(form, proof)
    if not exact:
        for row in range(len(form.equations)):
            if proof.found_for[row] != proof.unique_for[row]:
                return Verdict.UNCONVERGED
        enclose(form, proof.found)
    if breaks_bounds(form, proof.found):
        return Verdict.EMPTY
    if len(form.equations) > form.unknowns and not exact:
        return Verdict.OVERDETERMINED
    if not is_within(proof.found, form.required, len(form.kind)):
        return Verdict.ON_BOUNDARY
    if _is_singled_out(form, proof, deadline):
        return Verdict.ROOT
    return Verdict.UNCONVERGED if expired(deadline) else Verdict.UNSEPARATED


@kernel
def prove_root(
    form: Form, proof: Proof, box: np.ndarray, last_chance: bool, deadline: np.ndarray
) -> Verdict:
    """Try to decide a box of a system with no fewer equations than unknowns."""
    newton, count = proof.newton, form.unknowns
    cover(newton, box, 1e-9)
    verdict = isolate(form, proof, 6 if last_chance else 2, deadline)
    if verdict != Verdict.ROOT and last_chance:
        cover_closely(newton, box, 1e-14)  # the unknowns may differ vastly in scale
        verdict = isolate(form, proof, 6, deadline)
    if verdict != Verdict.ROOT:
        return verdict
    if not is_within(box, proof.unique, count):
        return Verdict.UNCONVERGED
    take_enclosure(form, proof)
    for j in range(count):
        if is_empty(intersect(interval_at(proof.found, j), interval_at(box, j))):
            return Verdict.EMPTY
    exists = worst_rows(form, newton.solved)[1] < 1.0 and is_within(
        proof.found, proof.unique, count
    )
    step_to_image(form, newton, 1e-9)
    if refine(form, proof, deadline):
        if not is_within(proof.found, proof.unique, count):
            return _unite(form, proof, box, deadline) if last_chance else Verdict.UNCONVERGED
    elif not (exists and last_chance):  # wide constants leave no room for tiny boxes
        return Verdict.UNCONVERGED
    return judge(form, proof, deadline)


@kernel
def _unite(form: Form, proof: Proof, box: np.ndarray, deadline: np.ndarray) -> Verdict:
    """The solution that was found may be outside the box: seek uniqueness over both."""
    for j in range(form.unknowns):
        set_interval(proof.trial, j, hull(interval_at(box, j), interval_at(proof.found, j)))
    if not isolate_trial(form, proof, deadline):
        return Verdict.UNCONVERGED
    return judge(form, proof, deadline)


@kernel
def isolate_trial(form: Form, proof: Proof, deadline: np.ndarray) -> bool:
    """Whether the box `trial` holds at most one solution; `unique` then covers it."""
    cover(proof.newton, proof.trial, CONVERGED)
    if isolate(form, proof, 4, deadline) != Verdict.ROOT:
        cover_closely(proof.newton, proof.trial, CONVERGED)
        if isolate(form, proof, 4, deadline) != Verdict.ROOT:
            return False
    return is_within(proof.trial, proof.unique, form.unknowns)
