"""Shaving: cut one range into slices, propagate each alone, and keep the hull of what survives."""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.contract.hull import Agenda, narrow, note_change, propagate
from rootfence.interval.arithmetic import EMPTY, Interval, hull
from rootfence.interval.rounding import INF
from rootfence.system.evaluate import interval_at, set_interval
from rootfence.system.form import Form

_SWEEPS = 8


class Slices(NamedTuple):
    trial: np.ndarray
    survivors: np.ndarray


def new_slices(form: Form) -> Slices:
    return Slices(np.empty_like(form.bounds), np.empty_like(form.bounds))


@kernel
def copy_ranges(source: np.ndarray, target: np.ndarray) -> None:
    for node in range(len(source)):
        set_interval(target, node, interval_at(source, node))


@kernel
def _survives(
    form: Form, agenda: Agenda, slices: Slices, ranges: np.ndarray, node: int, part: Interval
) -> bool:
    """Propagate one slice, and add what is left of it to the survivors."""
    trial, survivors = slices.trial, slices.survivors
    copy_ranges(ranges, trial)
    set_interval(trial, node, part)
    note_change(form, agenda, node, node)
    agenda.visits[0] += len(ranges) / 4
    if not propagate(form, agenda, trial, _SWEEPS):
        return False
    for other in range(len(ranges)):
        set_interval(
            survivors, other, hull(interval_at(survivors, other), interval_at(trial, other))
        )
    return True


@kernel
def shave(
    form: Form, agenda: Agenda, slices: Slices, ranges: np.ndarray, node: int, count: int
) -> bool:
    """Refute slices from each end until one survives; the rest between them is one more slice.

    The slices share their end points, so they cover the range however those are rounded. The
    agenda must be clear. Changes are noted on it; False if the box is empty.
    """
    lo, hi = interval_at(ranges, node)
    step = (hi - lo) / count
    if not 0.0 < step < INF or lo + step == lo or hi - step == hi:
        return True
    for other in range(len(ranges)):
        set_interval(slices.survivors, other, EMPTY)
    found = False
    while not found and lo < hi:
        cut = lo + step if lo + 1.5 * step < hi and lo + step > lo else hi
        found, lo = _survives(form, agenda, slices, ranges, node, Interval(lo, cut)), cut
    found = False
    while lo < hi:
        cut = hi - step if not found and lo < hi - 1.5 * step and hi - step < hi else lo
        found, hi = _survives(form, agenda, slices, ranges, node, Interval(cut, hi)), cut
    for other in range(len(ranges)):
        if not narrow(form, agenda, ranges, other, interval_at(slices.survivors, other), other):
            return False
    return True
