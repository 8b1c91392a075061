"""What the contractors that differentiate one constraint at a time have in common.

They take `ranges` of shape (nodes, 2), read and narrow only the rows of the unknowns, and return
False if the box holds no solution. The other rows hold only at solutions, so derivatives come from
a fresh forward pass.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import (
    EMPTY,
    Interval,
    add,
    intersect,
    is_empty,
    magnitude,
    midpoint,
    other_factor,
    point,
    sub,
)
from rootfence.system.atoms.atom import ONE, ZERO
from rootfence.system.derivatives import (
    Cone,
    Tape,
    differentiate,
    evaluate,
    new_cone,
    new_tape,
    operand_of,
    pull_back,
    push_forward,
    trace,
)
from rootfence.system.evaluate import interval_at, set_interval
from rootfence.system.form import Form

# No more unknowns than this are worked on in one constraint.
_MOST_CHOSEN = 4


class Tally(IntEnum):
    """Positions in `Calculus.tally`. Each counts evaluations of one constraint."""

    VALUES = 0
    GRADIENTS = 1
    HESSIANS = 2


class Calculus(NamedTuple):
    constraints: np.ndarray  # the nodes of the equations and inequalities
    inner_nodes: np.ndarray
    box: Tape
    centre: Tape
    section: Tape  # the box with one unknown changed; its adjoints hold tangents
    cone: Cone
    moving: np.ndarray  # the nodes of a cone that depend on that unknown
    chosen: np.ndarray
    spare: np.ndarray  # (nodes + 1, 2)
    tally: np.ndarray


def new_calculus(form: Form) -> Calculus:
    nodes = np.arange(len(form.kind))
    constrained = np.isfinite(form.required).any(axis=1)
    constrained[form.equations] = True
    constrained[: form.unknowns] = False
    return Calculus(
        constraints=nodes[constrained],
        inner_nodes=nodes[form.unknowns :],
        box=new_tape(form),
        centre=new_tape(form),
        section=new_tape(form),
        cone=new_cone(form),
        moving=np.empty_like(nodes),
        chosen=np.empty(_MOST_CHOSEN, np.int64),
        spare=np.empty((len(nodes) + 1, 2)),
        tally=np.zeros(len(Tally), np.int64),
    )


@inlined
def tally(work: Calculus, what: Tally, amount: int) -> None:
    work.tally[what.value] += amount


@kernel
def record_box(form: Form, ranges: np.ndarray, work: Calculus) -> bool:
    """Values and partials over the box. False if some node is defined nowhere in it."""
    for unknown in range(form.unknowns):
        set_interval(work.box.values, unknown, interval_at(ranges, unknown))
    tally(work, Tally.VALUES, len(work.constraints))
    if not evaluate(form, work.box.values, work.inner_nodes):
        return False
    differentiate(form, work.box, work.inner_nodes)
    return True


@kernel
def record_centre(form: Form, work: Calculus) -> None:
    """Values at the middle of the recorded box; of a tail, at its finite end."""
    for unknown in range(form.unknowns):
        set_interval(
            work.centre.values, unknown, point(midpoint(interval_at(work.box.values, unknown)))
        )
    tally(work, Tally.VALUES, len(work.constraints))
    evaluate(form, work.centre.values, work.inner_nodes)


@inlined
def offset_of(ranges: np.ndarray, work: Calculus, unknown: int) -> Interval:
    """How far an unknown can be from the recorded centre."""
    return sub(interval_at(ranges, unknown), interval_at(work.centre.values, unknown))


@kernel
def find_gradient(form: Form, work: Calculus, node: int) -> tuple[int, int]:
    """Trace the node's cone and pull it back over the recorded box. Returns the cone's sizes."""
    inputs, inner = trace(form, node, work.cone)
    pull_back(form, work.box, node, work.cone.inputs[:inputs], work.cone.inner[:inner])
    tally(work, Tally.GRADIENTS, 1)
    return inputs, inner


@inlined
def smear(ranges: np.ndarray, work: Calculus, unknown: int) -> float:
    """About how much of the width of the last gradient's node is due to this unknown."""
    slope, width = (
        magnitude(interval_at(work.box.adjoints, unknown)),
        ranges[unknown, 1] - ranges[unknown, 0],
    )
    return slope * width if (slope > 0.0) & (width > 0.0) else 0.0


@kernel
def choose_unknowns(ranges: np.ndarray, work: Calculus, inputs: int, share: float) -> int:
    """List in `chosen` the input of greatest smear, and others with this share of all the smear."""
    total, most = 0.0, 0.0
    for unknown in work.cone.inputs[:inputs]:
        own = smear(ranges, work, unknown)
        total += own
        if own > most:
            most, work.chosen[0] = own, unknown
    if most == 0.0:
        return 0
    count = 1
    for unknown in work.cone.inputs[:inputs]:
        wanted = unknown != work.chosen[0] and smear(ranges, work, unknown) >= share * total
        if wanted and count < _MOST_CHOSEN:
            work.chosen[count] = unknown
            count += 1
    return count


@kernel
def cut_section(form: Form, work: Calculus, unknown: int, inputs: int, inner: int) -> int:
    """Make the traced node a function of one unknown, with the others ranging over the box.

    Returns the number of nodes that move with that unknown.
    """
    section, moving = work.section, 0
    for k in range(inputs + inner):
        node = work.cone.inputs[k] if k < inputs else work.cone.inner[k - inputs]
        moves = node == unknown
        for term in range(form.start[node], form.start[node + 1]):
            moves |= section.adjoints[operand_of(form, term), 0] != 0.0
        set_interval(section.values, node, interval_at(work.box.values, node))
        set_interval(section.adjoints, node, ONE if moves else ZERO)
        section.regular[node] = True
        if moves and k >= inputs:
            work.moving[moving] = node
            moving += 1
    return moving


@kernel
def section_value(form: Form, work: Calculus, unknown: int, moving: int, x: Interval) -> Interval:
    """The section's values on `x`; empty if it is defined nowhere there."""
    set_interval(work.section.values, unknown, x)
    tally(work, Tally.VALUES, 1)
    if evaluate(form, work.section.values, work.moving[:moving]):
        return interval_at(work.section.values, work.moving[moving - 1])
    return EMPTY


@kernel
def section_slope(form: Form, work: Calculus, moving: int) -> Interval:
    """The section's slopes on the interval of the last `section_value`; empty if not regular."""
    nodes = work.moving[:moving]
    differentiate(form, work.section, nodes)
    push_forward(form, work.section, work.section.adjoints, nodes)
    tally(work, Tally.GRADIENTS, 1)
    top = nodes[moving - 1]
    return interval_at(work.section.adjoints, top) if work.section.regular[top] else EMPTY


@kernel
def solve_linear(change: Interval, slope: Interval, centre: float, x: Interval) -> Interval:
    """The hull of the points p of `x` for which slope * (p - centre) meets `change`."""
    step = other_factor(change, slope, sub(x, point(centre)))
    return step if is_empty(step) else intersect(x, add(point(centre), step))


@inlined
def keep(ranges: np.ndarray, unknown: int, kept: Interval) -> bool:
    """Store what is left of an unknown's range. False if nothing is."""
    if is_empty(kept):
        return False
    set_interval(ranges, unknown, kept)
    return True
