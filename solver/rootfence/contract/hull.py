"""Hull consistency: narrow each node from its operands, and the operands from the node.

Only nodes next to a range that shrank are visited again, so a sparse system costs little.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.machine import lowest_set_bit
from rootfence.interval.arithmetic import (
    Interval,
    ball,
    intersect,
    is_empty,
    mul,
    neg,
    other_factor,
    sub,
)
from rootfence.interval.rounding import INF, UNDERFLOW, sum_roundoff
from rootfence.system.atoms.binary import binary_preimage
from rootfence.system.atoms.unary import atom_preimage
from rootfence.system.evaluate import (
    affine_range,
    arguments_of,
    atom_image,
    atom_is_regular,
    atom_of,
    index_at,
    interval_at,
    kind_of,
    set_interval,
)
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_UNARY, Kind

_NOTABLE = 0.9  # a range is passed on once it has shrunk to this share of its width
_THIN = 2.0**-49  # a coefficient's relative slack that `_THIN_ROUNDINGS` roundings cover
_THIN_ROUNDINGS = 20
_HUGE = 1e300  # 2^24 terms below this cannot overflow


class Agenda(NamedTuple):
    """The nodes to visit, as sets of bits, and scratch space."""

    user_start: np.ndarray  # the nodes that use node i are user[user_start[i]:user_start[i + 1]]
    user: np.ndarray
    forward: np.ndarray  # bit i: an operand of node i shrank
    backward: np.ndarray  # bit (nodes - 1 - i): node i is narrower than its operands' image
    terms: np.ndarray  # for each term of one affine node: its range, and the sum of the later ones
    visits: np.ndarray  # one counter of the terms visited, which measures the work


def new_agenda(form: Form) -> Agenda:
    nodes, lengths = len(form.kind), np.diff(form.start)
    user_start = np.zeros(nodes + 1, np.int64)
    np.cumsum(np.bincount(form.operand, minlength=nodes), out=user_start[1:])
    users = np.repeat(np.arange(nodes, dtype=np.uint32), lengths)
    words = nodes // 64 + 1
    return Agenda(
        user_start,
        users[np.argsort(form.operand, kind="stable")],
        np.zeros(words, np.int64),
        np.zeros(words, np.int64),
        np.zeros((lengths.max(), 4)),
        np.zeros(1),
    )


@inlined
def _mark(bits: np.ndarray, position: int) -> None:
    bits[np.uint64(position >> 6)] |= 1 << (position & 63)


@inlined
def _mark_users(agenda: Agenda, node: int, but: int) -> None:
    start, user, forward = agenda.user_start, agenda.user, agenda.forward
    for entry in range(start[node], start[node + 1]):
        if user[np.uint64(entry)] != but:
            _mark(forward, index_at(user, entry))


@kernel
def note_change(form: Form, agenda: Agenda, node: int, source: int) -> None:
    """Have the next propagation pass on that `node` has shrunk, to all nodes but `source`."""
    _mark_users(agenda, node, source)
    if node >= form.unknowns:
        _mark(agenda.backward, len(form.kind) - 1 - node)


@inlined
def shrank(old: Interval, new: Interval) -> bool:
    width = old.hi - old.lo
    if width < INF:
        return new.hi - new.lo < _NOTABLE * width
    gain = 1.0 - _NOTABLE
    return (new.lo - old.lo > gain * abs(new.lo)) | (old.hi - new.hi > gain * abs(new.hi))


@kernel
def narrow(
    form: Form, agenda: Agenda, ranges: np.ndarray, node: int, to: Interval, source: int
) -> bool:
    """Intersect a node's range with `to`, and note it if that matters. False if it is empty."""
    old = interval_at(ranges, node)
    new = intersect(old, to)
    set_interval(ranges, node, new)
    if shrank(old, new):
        note_change(form, agenda, node, source)
    return not is_empty(new)


@inlined
def _widened(lo: float, hi: float, roundoff: float) -> Interval:
    """Bounds so far out that sums of them, rounded to nearest, are still bounds."""
    lo, hi = _HUGE if lo > _HUGE else lo, -_HUGE if hi < -_HUGE else hi
    return Interval(lo - roundoff * abs(lo), hi + roundoff * abs(hi))


@inlined
def _times(factor: float, x: Interval, roundoff: float) -> Interval:
    """factor * x, widened, for a factor other than 0. A bound that is exactly zero stays so."""
    low, high = (x.lo, x.hi) if factor > 0.0 else (x.hi, x.lo)
    product = _widened(factor * low, factor * high, roundoff)
    return Interval(
        product.lo - (UNDERFLOW if low != 0.0 else 0.0),
        product.hi + (UNDERFLOW if high != 0.0 else 0.0),
    )


@inlined
def _term(factor: float, slack: float, x: Interval, roundoff: float) -> Interval:
    if slack < _THIN * abs(factor):
        return _times(factor, x, roundoff)
    product = mul(ball(factor, slack), x)
    return _widened(product.lo, product.hi, roundoff)


@kernel
def _affine_image(form: Form, ranges: np.ndarray, node: int) -> Interval:
    first, end = form.start[node], form.start[node + 1]
    if end - first < 2:
        return affine_range(form, ranges, node)
    operand, coefficient, slack = form.operand, form.coefficient, form.slack
    roundoff = sum_roundoff(end - first + _THIN_ROUNDINGS)
    lo, hi = _widened(form.constant[node, 0], form.constant[node, 1], roundoff)
    for term in range(np.uint64(first), np.uint64(end)):
        part = _term(coefficient[term], slack[term], interval_at(ranges, operand[term]), roundoff)
        lo, hi = lo + part.lo, hi + part.hi
    return Interval(lo, hi)


@kernel
def _project_affine(form: Form, agenda: Agenda, ranges: np.ndarray, node: int) -> bool:
    """Each term is minus the sum of the others, the constant and minus the node.

    That sum is of the earlier terms and the later ones, never a total less the term, so a huge or
    infinite term does not spoil its own bound.
    """
    first, count = form.start[node], form.start[node + 1] - form.start[node]
    operand, coefficient, slack, terms = form.operand, form.coefficient, form.slack, agenda.terms
    roundoff = sum_roundoff(count + _THIN_ROUNDINGS)
    exact = sub(interval_at(form.constant, node), interval_at(ranges, node))
    lo, hi = _widened(exact.lo, exact.hi, roundoff)
    for back in range(count):
        k, term = np.uint64(count - 1 - back), np.uint64(first + count - 1 - back)
        part = _term(coefficient[term], slack[term], interval_at(ranges, operand[term]), roundoff)
        terms[k, 0], terms[k, 1], terms[k, 2], terms[k, 3] = part.lo, part.hi, lo, hi
        lo, hi = lo + part.lo, hi + part.hi
    lo = hi = 0.0
    for ahead in range(count):
        k, term = np.uint64(ahead), np.uint64(first + ahead)
        allowed = Interval(-(hi + terms[k, 3]), -(lo + terms[k, 2]))
        lo, hi = lo + terms[k, 0], hi + terms[k, 1]
        if count > 1 and allowed.lo <= terms[k, 0] and allowed.hi >= terms[k, 1]:
            continue
        target, factor = index_at(operand, first + ahead), coefficient[term]
        if count > 1 and slack[term] < _THIN * abs(factor) and 1 / _HUGE < abs(factor) < _HUGE:
            found = _times(1.0 / factor, allowed, roundoff)
        else:
            allowed = allowed if count > 1 else neg(exact)
            found = other_factor(allowed, ball(factor, slack[term]), interval_at(ranges, target))
        if not narrow(form, agenda, ranges, target, found, node):
            return False
    return True


@kernel
def _project_atom(form: Form, agenda: Agenda, ranges: np.ndarray, node: int) -> bool:
    first, last = arguments_of(form, node)
    value, a, b = interval_at(ranges, node), interval_at(ranges, first), interval_at(ranges, last)
    if form.kind[node] >= FIRST_UNARY:
        a = atom_preimage(atom_of(form, node), value, a)
        return narrow(form, agenda, ranges, first, a, node)
    a, b = binary_preimage(kind_of(form, node), value, a, b)
    return narrow(form, agenda, ranges, first, a, node) and narrow(
        form, agenda, ranges, last, b, node
    )


@kernel
def _sweep_forward(form: Form, agenda: Agenda, ranges: np.ndarray) -> bool:
    due = agenda.forward
    for word in range(len(due)):
        while due[word]:
            node = 64 * word + lowest_set_bit(due[word])
            due[word] &= due[word] - 1
            agenda.visits[0] += 2 + form.start[node + 1] - form.start[node]
            if form.kind[node] == Kind.AFFINE:
                image = _affine_image(form, ranges, node)
            else:
                image = atom_image(form, ranges, node)
            old = interval_at(ranges, node)
            new = intersect(old, image)
            if is_empty(new):
                return False
            set_interval(ranges, node, new)
            if shrank(old, new):
                _mark_users(agenda, node, node)
            if (image.lo < old.lo) | (image.hi > old.hi):
                _mark(agenda.backward, len(form.kind) - 1 - node)
    return True


@kernel
def _sweep_backward(form: Form, agenda: Agenda, ranges: np.ndarray) -> bool:
    due = agenda.backward
    for word in range(len(due)):
        while due[word]:
            node = len(form.kind) - 1 - (64 * word + lowest_set_bit(due[word]))
            due[word] &= due[word] - 1
            agenda.visits[0] += 2 * (2 + form.start[node + 1] - form.start[node])
            if form.kind[node] == Kind.AFFINE:
                if not _project_affine(form, agenda, ranges, node):
                    return False
            elif not _project_atom(form, agenda, ranges, node):
                return False
    return True


@kernel
def clear_agenda(agenda: Agenda) -> None:
    for word in range(len(agenda.forward)):
        agenda.forward[word] = agenda.backward[word] = 0


@kernel
def propagate(form: Form, agenda: Agenda, ranges: np.ndarray, sweeps: int) -> bool:
    """Pass on the noted changes, for at most this many sweeps. False if the box is empty."""
    feasible, due = True, 1
    while feasible and due and sweeps > 0:
        feasible = _sweep_forward(form, agenda, ranges) and _sweep_backward(form, agenda, ranges)
        due, sweeps = 0, sweeps - 1
        for word in range(len(agenda.forward)):
            due |= agenda.forward[word]
    clear_agenda(agenda)
    return feasible


@kernel
def contract_hull(form: Form, agenda: Agenda, ranges: np.ndarray, sweeps: int) -> bool:
    """Visit every node, then propagate. False if the box is empty."""
    for node in range(form.unknowns, len(form.kind)):
        _mark(agenda.forward, node)
        if form.kind[node] != Kind.AFFINE and not atom_is_regular(form, ranges, node):
            _mark(agenda.backward, len(form.kind) - 1 - node)  # cut to where it is defined
    return propagate(form, agenda, ranges, sweeps)
