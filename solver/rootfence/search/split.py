"""Where to cut a range in two."""

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import Interval, magnitude, midpoint
from rootfence.interval.rounding import INF

_OFF_CENTRE = 0.4877  # roots like round numbers, and one on a cut is proved twice


@kernel
def plain_cut(known: Interval) -> float:
    """Near the middle. An unbounded range is cut at zero, and then ever further out."""
    if magnitude(known) < INF:
        return (1.0 - _OFF_CENTRE) * known.lo + _OFF_CENTRE * known.hi
    edge = midpoint(known)
    if known.lo < edge < known.hi:
        return edge
    reach = max(1.0, abs(edge)) * max(2.0, abs(edge))
    return reach if known.hi == INF else -reach
