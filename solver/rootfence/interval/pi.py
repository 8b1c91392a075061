"""Enclosures of pi."""

import math

from rootfence.interval.arithmetic import Interval

# Their sum is within 6e-50 of pi / 2.
HALF_PI_PARTS = (1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33)
HALF_PI = Interval(HALF_PI_PARTS[0], math.nextafter(HALF_PI_PARTS[0], 2.0))
PI = Interval(2.0 * HALF_PI.lo, 2.0 * HALF_PI.hi)
