"""Linear bounds on an atom of one argument, and where to split it.

Slopes and touch points are guesses. Each offset is proved for the slope that was guessed: on a
convex piece a curve minus a line is greatest at an end, and a concave piece is under its tangents.
"""

import math
from typing import NamedTuple

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import (
    REALS,
    Interval,
    add,
    div,
    intersect,
    is_empty,
    magnitude,
    midpoint,
    mul,
    neg,
    point,
    sub,
)
from rootfence.interval.rounding import INF, LARGEST, UNDERFLOW, add_up, mul_up
from rootfence.system.atoms.activations import (
    activation_at,
    activation_has_kink,
    activation_shape,
    activation_slope_at,
    activation_slopes,
    activation_touch,
)
from rootfence.system.atoms.atom import (
    NO_CEILING,
    NO_FLOOR,
    ZERO,
    Atom,
    Band,
    Line,
    Shape,
    kink_slope,
    uncut,
)
from rootfence.system.atoms.function_shapes import function_break, function_shape, function_touch
from rootfence.system.atoms.functions import (
    ABS_SLOPES,
    function_at,
    function_derivative,
    function_domain,
)
from rootfence.system.atoms.implicit import inner_range, is_implicit, shear_rate
from rootfence.system.atoms.shortcuts import has_shortcut, shortcut_band
from rootfence.system.atoms.unary import atom_guess, atom_range
from rootfence.system.kinds import FIRST_ACTIVATION, Kind


class _Arc(NamedTuple):
    """The graph over `t`, with enclosures of its values at the two ends."""

    t: Interval
    left: Interval
    right: Interval
    shape: Shape


_ROUNDED_UP = 1.0 + 2.0**-50
# Below this relative width, rounding spoils a chord's slope, and the tangent's is as good.
_NARROW = 2.0**-24
# A split misses the inflection by a little, as symmetric systems have roots right on it.
_OFF_CENTRE = 0.0123


@inlined
def _value_at(atom: Atom, x: float) -> Interval:
    return activation_at(atom.kind, x) if atom.kind >= FIRST_ACTIVATION else function_at(atom, x)


@inlined
def _slope_at(atom: Atom, x: float, value: Interval) -> Interval:
    if atom.kind >= FIRST_ACTIVATION:
        return activation_slope_at(atom.kind, x, value)
    return value if atom.kind == Kind.EXP else function_derivative(atom, point(x))


@inlined
def _shape(atom: Atom, t: Interval) -> Shape:
    return activation_shape(atom.kind) if atom.kind >= FIRST_ACTIVATION else function_shape(atom, t)


@inlined
def _touch(atom: Atom, shape: Shape, slope: float, before: bool) -> float:
    """A guess of the point, before the inflection or after it, where the curve has this slope."""
    if atom.kind >= FIRST_ACTIVATION:
        distance = activation_touch(atom.kind, slope)
    else:
        distance = function_touch(atom, shape, slope)
    if shape.inflection.lo == INF:
        return distance
    distance = distance if distance > 0.0 else 0.0
    return shape.inflection.lo - distance if before else shape.inflection.hi + distance


@inlined
def _height(value: float, slope: float, x: float) -> float:
    """A float >= value - slope * x."""
    return add_up(value, mul_up(-slope, x))


@inlined
def _facing(side: float, a: Interval) -> Interval:
    return a if side > 0.0 else neg(a)


@inlined
def _over_ends(arc: _Arc, side: float, slope: float) -> float:
    """A float >= side * (curve - slope * x) at both ends."""
    return max(
        _height(_facing(side, arc.left).hi, side * slope, arc.t.lo),
        _height(_facing(side, arc.right).hi, side * slope, arc.t.hi),
    )


@inlined
def _bulge(arc: _Arc, side: float) -> Interval:
    """An enclosure of the piece on which side * curve is concave."""
    if arc.shape.bend * side < 0.0:
        return Interval(arc.t.lo, min(arc.t.hi, arc.shape.inflection.hi))
    return Interval(max(arc.t.lo, arc.shape.inflection.lo), arc.t.hi)


@inlined
def _over_bulge(
    arc: _Arc, side: float, slope: float, x: float, value: Interval, tangent: Interval
) -> float:
    """A float >= side * (curve - slope * x) on the whole arc, by the tangent at x in its bulge.

    The rise of the tangent over the line takes three roundings, and is at least zero.
    """
    bulge, tangent = _bulge(arc, side), _facing(side, tangent)
    rise = 0.0
    if bulge.hi > x and tangent.hi > side * slope:
        rise = (tangent.hi - side * slope) * (bulge.hi - x) + UNDERFLOW
    if bulge.lo < x and tangent.lo < side * slope:
        rise = max(rise, (side * slope - tangent.lo) * (x - bulge.lo) + UNDERFLOW)
    top = add_up(_height(_facing(side, value).hi, side * slope, x), rise * _ROUNDED_UP)
    return max(top, _over_ends(arc, side, slope))


@inlined
def _support(atom: Atom, arc: _Arc, side: float, slope: float) -> tuple[float, float, float]:
    """The offset of a line with this slope above the arc (side 1) or below it (side -1).

    Also the point of the bulge that is nearest to that line.
    """
    bulge, before = _bulge(arc, side), arc.shape.bend * side < 0.0
    if not bulge.lo < bulge.hi:
        return side * _over_ends(arc, side, slope), math.nan, math.nan
    x = _touch(atom, arc.shape, slope, before)
    x = min(x, bulge.hi) if x > bulge.lo else bulge.lo
    x = min(x, arc.shape.inflection.lo) if before else max(x, arc.shape.inflection.hi)
    value = arc.left if x == arc.t.lo else arc.right if x == arc.t.hi else _value_at(atom, x)
    return side * _over_bulge(arc, side, slope, x, value, _slope_at(atom, x, value)), x, value.lo


@kernel
def _cut(atom: Atom, arc: _Arc, side: float, at_left: bool, touch: float, touched: float) -> Line:
    """The edge of the convex hull at one end, given where the chord's parallel touches."""
    x, value = (arc.t.lo, arc.left) if at_left else (arc.t.hi, arc.right)
    before = arc.shape.bend * side < 0.0
    if x <= arc.shape.inflection.lo if before else x >= arc.shape.inflection.hi:
        tangent = _slope_at(atom, x, value)
        slope = 0.5 * (tangent.lo + tangent.hi)
        if abs(slope) < INF:
            return Line(slope, side * _over_bulge(arc, side, slope, x, value, tangent))
    else:
        slope = (touched - value.lo) / (touch - x)
        if abs(slope) < INF:
            return Line(slope, _support(atom, arc, side, slope)[0])
    return Line(0.0, side * INF)


@kernel
def _curved_band(atom: Atom, t: Interval, with_cuts: bool) -> Band:
    shape = _shape(atom, t)
    if shape.bend == 0.0 or not 0.0 < t.hi - t.lo < INF:
        return uncut(0.0, atom_range(atom, t))
    arc = _Arc(t, _value_at(atom, t.lo), _value_at(atom, t.hi), shape)
    climb = arc.right.hi - arc.left.hi
    slope = climb / (t.hi - t.lo)
    if abs(climb) < _NARROW * abs(arc.left.hi) and t.hi - t.lo < _NARROW * (1.0 + abs(t.lo)):
        slope = atom_guess(atom, midpoint(t))[1]
    if not abs(slope) + abs(climb) + abs(arc.right.lo - arc.left.lo) < INF:
        return uncut(0.0, atom_range(atom, t))
    top, above, above_value = _support(atom, arc, 1.0, slope)
    bottom, below, below_value = _support(atom, arc, -1.0, slope)
    offset = Interval(bottom, top)
    if not top - bottom < abs(climb):
        values = atom_range(atom, t)
        if not top - bottom < values.hi - values.lo:
            slope, offset = 0.0, values
    cut_above, cut_below = with_cuts and t.lo < above < t.hi, with_cuts and t.lo < below < t.hi
    return Band(
        slope,
        offset,
        _cut(atom, arc, 1.0, True, above, above_value) if cut_above else NO_CEILING,
        _cut(atom, arc, 1.0, False, above, above_value) if cut_above else NO_CEILING,
        _cut(atom, arc, -1.0, True, below, below_value) if cut_below else NO_FLOOR,
        _cut(atom, arc, -1.0, False, below, below_value) if cut_below else NO_FLOOR,
    )


@kernel
def _kinked_band(rays: Interval, t: Interval, with_cuts: bool) -> Band:
    """For two rays from the origin, with slopes 0 or +-1, so that their values are exact."""
    if not t.lo < 0.0 < t.hi:
        return uncut(kink_slope(rays, t).lo, ZERO)
    left, right = mul_up(rays.lo, t.lo), mul_up(rays.hi, t.hi)
    slope = (right - left) / (t.hi - t.lo) if t.hi - t.lo < INF else 0.0
    slope = min(max(slope, rays.lo), rays.hi)
    offset = Interval(0.0, max(_height(left, slope, t.lo), _height(right, slope, t.hi)))
    floor = 0.0 if with_cuts else -INF
    return Band(slope, offset, NO_CEILING, NO_CEILING, Line(rays.lo, floor), Line(rays.hi, floor))


@inlined
def _explicit_band(atom: Atom, t: Interval, with_cuts: bool) -> Band:
    if has_shortcut(atom, t):
        return shortcut_band(atom, t, with_cuts)
    if atom.kind < FIRST_ACTIVATION:
        if atom.kind == Kind.ABS:
            return _kinked_band(ABS_SLOPES, t, with_cuts)
        t = intersect(t, function_domain(atom.kind))
        if is_empty(t):
            return uncut(0.0, t)
    elif activation_has_kink(atom.kind):
        return _kinked_band(activation_slopes(atom.kind), t, with_cuts)
    return _curved_band(atom, t, with_cuts)


@kernel
def _sheared(atom: Atom, t: Interval, slope: float, offset: Interval) -> tuple[float, Interval]:
    """From a in slope * (t + d a) + offset, solve for a. The offset may be unbounded."""
    rate = shear_rate(atom, point(slope))
    if rate.lo <= 0.0:
        return 0.0, REALS
    exact = div(point(slope), rate)
    slope = midpoint(exact)
    return slope, add(div(offset, rate), mul(sub(exact, point(slope)), t))


@kernel
def _sheared_cut(atom: Atom, t: Interval, side: float, cut: Line) -> Line:
    if abs(cut.offset) == INF:
        return cut
    slope, offset = _sheared(atom, t, cut.slope, point(cut.offset))
    return Line(slope, offset.hi if side > 0.0 else offset.lo)


@kernel
def _implicit_band(atom: Atom, t: Interval, with_cuts: bool) -> Band:
    """A shear keeps chords and convex hulls, so the plain activation's band carries over."""
    plain = _explicit_band(Atom(atom.kind, ZERO), inner_range(atom, t), with_cuts)
    slope, offset = _sheared(atom, t, plain.slope, plain.offset)
    if magnitude(offset) > LARGEST:
        slope, offset = 0.0, atom_range(atom, t)
    return Band(
        slope,
        offset,
        _sheared_cut(atom, t, 1.0, plain.above_left),
        _sheared_cut(atom, t, 1.0, plain.above_right),
        _sheared_cut(atom, t, -1.0, plain.below_left),
        _sheared_cut(atom, t, -1.0, plain.below_right),
    )


@kernel
def atom_band(atom: Atom, t: Interval, with_cuts: bool) -> Band:
    """A band that holds the atom at every point of `t` where it is defined.

    It has the chord's slope, or slope 0 and the range where no chord does better. A linear piece
    is exact even if it is unbounded. The offset is empty if the atom is defined nowhere on `t`.
    """
    if atom.kind >= FIRST_ACTIVATION and is_implicit(atom):
        return _implicit_band(atom, t, with_cuts)
    return _explicit_band(atom, t, with_cuts)


@kernel
def split_point(atom: Atom, t: Interval) -> float:
    """A finite point of `t` at which a split should narrow the band most. Never trusted."""
    if atom.kind < FIRST_ACTIVATION:
        corner, feedback = function_break(atom, t), 0.0
    else:
        corner, feedback = 0.0 if activation_has_kink(atom.kind) else INF, midpoint(atom.parameter)
    if t.lo < corner < t.hi:
        return corner
    inner = inner_range(atom, t) if atom.kind >= FIRST_ACTIVATION else t
    plain = Atom(atom.kind, ZERO) if atom.kind >= FIRST_ACTIVATION else atom
    x = _bend_point(plain, inner)
    if feedback != 0.0:
        x -= feedback * atom_guess(plain, x)[0]
    if t.lo < x < t.hi:
        return x
    x = midpoint(t)
    if t.hi == INF and x == t.lo:
        return min(2.0 * x + 1.0, LARGEST)
    return max(2.0 * x - 1.0, -LARGEST) if t.lo == -INF and x == t.hi else x


@inlined
def _bend_point(atom: Atom, t: Interval) -> float:
    """Near the inflection, or where the chord is furthest off; infinite if neither suits."""
    shape = _shape(atom, t)
    before, after = shape.inflection.lo - t.lo, t.hi - shape.inflection.lo
    if min(before, after) > 0.5:
        return shape.inflection.lo + _OFF_CENTRE
    if shape.bend == 0.0 or min(before, after) > 0.1 or not t.hi - t.lo > 1e-3:
        return INF
    slope = (atom_guess(atom, t.hi)[0] - atom_guess(atom, t.lo)[0]) / (t.hi - t.lo)
    x, margin = _touch(atom, shape, slope, before > after), 0.05 * (t.hi - t.lo)
    return x if t.lo + margin < x < t.hi - margin else INF
