"""Box consistency (BC3): move each end of an unknown's range up to the first quasi-zero.

That is a point at which the constraint's enclosure, with the other unknowns ranging over the box,
meets its target. Unlike hull consistency, this loses nothing when the unknown occurs many times.
"""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.contract.calculus import (
    Calculus,
    choose_unknowns,
    cut_section,
    find_gradient,
    keep,
    record_box,
    section_slope,
    section_value,
    solve_linear,
)
from rootfence.interval.arithmetic import EMPTY, Interval, intersect, is_empty, point, sub
from rootfence.interval.rounding import INF
from rootfence.system.evaluate import interval_at
from rootfence.system.form import Form

_SHARE_OF_SMEAR = 0.25
_MOST_STEPS = 24
# An end is left alone once the slices are this small a part of the range.
_FINEST_SLICE = 1 / 32


@kernel
def _advance_end(
    form: Form, work: Calculus, unknown: int, moving: int, x: Interval, upper: bool
) -> Interval:
    """Cut slices off one end: by their range, or else by a Newton step from that end."""
    target = interval_at(form.bounds, work.moving[moving - 1])
    end = x.hi if upper else x.lo
    reach = x.hi - x.lo if x.hi - x.lo < INF else 1.0 + abs(end)
    finest = _FINEST_SLICE * reach
    for _ in range(_MOST_STEPS if abs(end) < INF else 0):
        at_end = section_value(form, work, unknown, moving, point(end))
        if reach < finest or not is_empty(intersect(at_end, target)):
            break
        piece = intersect(x, Interval(end - reach, end + reach))
        kept = EMPTY
        if not is_empty(intersect(section_value(form, work, unknown, moving, piece), target)):
            slope = section_slope(form, work, moving)
            kept = (
                piece if is_empty(slope) else solve_linear(sub(target, at_end), slope, end, piece)
            )
        if not is_empty(kept):
            end, reach = kept.hi if upper else kept.lo, 0.5 * reach
        elif piece.lo == x.lo and piece.hi == x.hi:
            return EMPTY
        else:
            end, reach = piece.lo if upper else piece.hi, 2.0 * reach
        x = Interval(x.lo, end) if upper else Interval(end, x.hi)
    return x


@kernel
def contract_box_consistency(form: Form, ranges: np.ndarray, work: Calculus) -> bool:
    """Narrow the unknowns, keeping every solution. False if there is none."""
    if not record_box(form, ranges, work):
        return False
    for node in work.constraints:
        inputs, inner = find_gradient(form, work, node)
        for unknown in work.chosen[: choose_unknowns(ranges, work, inputs, _SHARE_OF_SMEAR)]:
            moving = cut_section(form, work, unknown, inputs, inner)
            for upper in (False, True):
                kept = _advance_end(
                    form, work, unknown, moving, interval_at(ranges, unknown), upper
                )
                if not keep(ranges, unknown, kept):
                    return False
    return True
