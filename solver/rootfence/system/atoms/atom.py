"""What the files of facts about atoms have in common."""

from typing import NamedTuple

from rootfence.compiled.kernel import inlined
from rootfence.interval.arithmetic import Interval
from rootfence.interval.rounding import INF

ZERO = Interval(0.0, 0.0)
ONE = Interval(1.0, 1.0)


class Atom(NamedTuple):
    """A function of one argument."""

    kind: int
    parameter: Interval


class Shape(NamedTuple):
    """A curve that bends one way up to an inflection, and the other way after it."""

    bend: float  # before the inflection: 1 if convex, -1 if concave, 0 if nothing is known
    inflection: Interval  # an enclosure; infinite if there is none


class Line(NamedTuple):
    slope: float
    offset: float


class Band(NamedTuple):
    """The atom at x lies in slope * x + offset, under the `above` lines and over the `below` ones.

    Those cuts are the edges of the graph's convex hull at its two ends. An absent one has an
    infinite offset.
    """

    slope: float
    offset: Interval
    above_left: Line
    above_right: Line
    below_left: Line
    below_right: Line


NO_CEILING = Line(0.0, INF)
NO_FLOOR = Line(0.0, -INF)
SHAPELESS = Shape(0.0, Interval(INF, INF))
CONVEX = Shape(1.0, Interval(INF, INF))
CONCAVE = Shape(-1.0, Interval(INF, INF))
CONVEX_THEN_CONCAVE = Shape(1.0, ZERO)
CONCAVE_THEN_CONVEX = Shape(-1.0, ZERO)


@inlined
def uncut(slope: float, offset: Interval) -> Band:
    return Band(slope, offset, NO_CEILING, NO_CEILING, NO_FLOOR, NO_FLOOR)


@inlined
def kink_slope(slopes: Interval, t: Interval) -> Interval:
    """The slopes on `t` of two rays from the origin: `slopes.lo` left of it, `slopes.hi` right."""
    if (t.lo < 0.0) == (t.hi > 0.0):  # both sides, or the kink alone
        return slopes
    return Interval(slopes.hi, slopes.hi) if t.hi > 0.0 else Interval(slopes.lo, slopes.lo)
