"""Faster ways to the bands that a search needs most: of tanh, the logistic function and squares.

tanh has the slope 1 - h^2 where its value is h, so a tangent costs one logarithm and no guess. As
tanh is odd, the lines below it are those above it on the mirrored interval.
"""

import math
from typing import NamedTuple

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.machine import fma
from rootfence.interval.arithmetic import Interval, neg, scale
from rootfence.interval.hyperbolic import atanh_at, tanh_at
from rootfence.interval.rounding import UNDERFLOW, UNIT_ROUNDOFF, add_up, mul_up
from rootfence.system.atoms.atom import NO_CEILING, Atom, Band, Line, uncut
from rootfence.system.kinds import Kind

# Below this width, rounding spoils a chord's slope, and 1 - tanh(lo) tanh(hi) is as good.
_NARROW = 1e-6
# Within this, no square overflows, and a slope of tanh can be quartered exactly.
_MODERATE = 1e100
# Left of this, the logistic function is too small to be taken as a difference from 1/2.
_LOGISTIC_TAIL = -8.0


class _Arc(NamedTuple):
    t: Interval
    left: Interval
    right: Interval


class _Touch(NamedTuple):
    """A point x >= 0 of the curve, where its slope is within 3.1 u of the one asked for."""

    x: Interval
    value: float


@inlined
def _touch(slope: float) -> _Touch:
    """For a slope in [0, 1]. The square of the value is 1 - slope after three roundings."""
    value = min(math.sqrt(1.0 - slope), 1.0 - UNIT_ROUNDOFF)
    return _Touch(atanh_at(value), value)


@inlined
def _over_ends(arc: _Arc, slope: float) -> float:
    return max(fma(-slope, arc.t.lo, arc.left.hi), fma(-slope, arc.t.hi, arc.right.hi))


@inlined
def _raised(top: float, rise: float) -> float:
    """Above top + rise, where `top` took one rounding and `rise` has room for its own."""
    return top + (4.0 * UNIT_ROUNDOFF * abs(top) + rise + UNDERFLOW)


@inlined
def _ceiling(arc: _Arc, slope: float, touch: _Touch) -> float:
    """A float >= tanh(x) - slope * x on the arc.

    Left of zero that is convex. Right of zero it rises up to the touch and falls after it, but
    for the mismatch of the two slopes.
    """
    top = _over_ends(arc, slope)
    if (touch.x.hi > arc.t.lo) & (touch.x.lo < arc.t.hi):
        top = max(top, fma(-slope, touch.x.lo, touch.value))
    run = (arc.t.hi - arc.t.lo) + (touch.x.hi - touch.x.lo)
    return _raised(top, 4.0 * UNIT_ROUNDOFF * run)


@inlined
def _end_tangent(arc: _Arc, value: Interval) -> Line:
    """At an end that is not negative. 1 - v^2 moves at most twice as fast as v."""
    slope = fma(-value.lo, value.lo, 1.0)
    mismatch = 2.5 * (value.hi - value.lo) + 2.0 * UNIT_ROUNDOFF
    return Line(slope, _raised(_over_ends(arc, slope), mismatch * (arc.t.hi - arc.t.lo)))


@kernel
def _cuts_above(arc: _Arc, touch: _Touch) -> tuple[Line, Line]:
    """At the left end and at the right, given where the chord's parallel touches."""
    if not arc.t.lo < touch.x.lo < arc.t.hi:
        return NO_CEILING, NO_CEILING
    if arc.t.lo >= 0.0:
        return _end_tangent(arc, arc.left), _end_tangent(arc, arc.right)
    slope = _feasible((touch.value - arc.left.lo) / (touch.x.lo - arc.t.lo))
    return Line(slope, _ceiling(arc, slope, _touch(slope))), _end_tangent(arc, arc.right)


@inlined
def _feasible(slope: float) -> float:
    return min(slope, 1.0) if slope > 0.0 else 0.0


@kernel
def _tanh_band(t: Interval, with_cuts: bool) -> Band:
    left, right, width = tanh_at(t.lo), tanh_at(t.hi), t.hi - t.lo
    climb = right.hi - left.lo
    slope = _feasible(climb / width if width > _NARROW else 1.0 - left.lo * right.hi)
    arc, mirrored = _Arc(t, left, right), _Arc(neg(t), neg(right), neg(left))
    touch = _touch(slope)
    offset = Interval(-_ceiling(mirrored, slope, touch), _ceiling(arc, slope, touch))
    if not offset.hi - offset.lo < climb:
        return uncut(0.0, Interval(left.lo, right.hi))
    if not with_cuts:
        return uncut(slope, offset)
    above_left, above_right = _cuts_above(arc, touch)
    below_right, below_left = _cuts_above(mirrored, touch)
    return Band(
        slope,
        offset,
        above_left,
        above_right,
        Line(below_left.slope, -below_left.offset),
        Line(below_right.slope, -below_right.offset),
    )


@inlined
def _halved(line: Line, side: float) -> Line:
    """From a line above tanh (side 1) or below it, that for (1 + tanh(x / 2)) / 2."""
    return Line(0.25 * line.slope, side * mul_up(0.5, add_up(side, side * line.offset)))


@kernel
def _logistic_band(t: Interval, with_cuts: bool) -> Band:
    band = _tanh_band(scale(0.5, t), with_cuts)
    top = _halved(Line(band.slope, band.offset.hi), 1.0)
    return Band(
        top.slope,
        Interval(_halved(Line(band.slope, band.offset.lo), -1.0).offset, top.offset),
        _halved(band.above_left, 1.0),
        _halved(band.above_right, 1.0),
        _halved(band.below_left, -1.0),
        _halved(band.below_right, -1.0),
    )


@kernel
def _square_band(t: Interval, with_cuts: bool) -> Band:
    """x^2 - s x is greatest at an end, and never below -s^2 / 4."""
    slope, left, right = t.lo + t.hi, mul_up(t.lo, t.lo), mul_up(t.hi, t.hi)
    top = max(add_up(left, mul_up(-slope, t.lo)), add_up(right, mul_up(-slope, t.hi)))
    offset = Interval(-mul_up(0.25, mul_up(slope, slope)), top)
    if not with_cuts:
        return uncut(slope, offset)
    floors = Line(2.0 * t.lo, -left), Line(2.0 * t.hi, -right)
    return Band(slope, offset, NO_CEILING, NO_CEILING, floors[0], floors[1])


@inlined
def has_shortcut(atom: Atom, t: Interval) -> bool:
    """For an atom that is not implicit."""
    is_square = (atom.kind == Kind.INTEGER_POWER) & (atom.parameter.lo == 2.0)
    is_logistic = (atom.kind == Kind.LOGISTIC) & (t.hi > _LOGISTIC_TAIL)
    is_moderate = (t.lo > -_MODERATE) & (t.lo < t.hi) & (t.hi < _MODERATE)
    return is_moderate & ((atom.kind == Kind.TANH) | is_logistic | is_square)


@inlined
def shortcut_band(atom: Atom, t: Interval, with_cuts: bool) -> Band:
    if atom.kind == Kind.TANH:
        return _tanh_band(t, with_cuts)
    return (
        _logistic_band(t, with_cuts) if atom.kind == Kind.LOGISTIC else _square_band(t, with_cuts)
    )
