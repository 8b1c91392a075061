"""Values and slopes of the activations' atoms over whole arrays of intervals."""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import Interval, midpoint, radius_about
from rootfence.interval.matrices import Ball
from rootfence.networks.layer import Bounds
from rootfence.system.atoms.activations import activation_at, activation_derivative
from rootfence.system.kinds import Kind

_NEGLIGIBLE = 1e-100  # smaller slopes go into the radius, since subnormal products are slow


def values(kind: Kind, arguments: Bounds) -> Ball:
    return _enclose(kind, False, arguments)


def slopes(kind: Kind, arguments: Bounds) -> Ball:
    """At a kink, both slopes and all between."""
    return _enclose(kind, True, arguments)


def _enclose(kind: Kind, derivative: bool, arguments: Bounds) -> Ball:
    table = np.array(arguments)
    _overwrite(int(kind), derivative, table.reshape(2, -1))
    return Ball(table[0], table[1])


@kernel
def _overwrite(kind: int, derivative: bool, table: np.ndarray) -> None:
    """Replace each lower and upper bound by the midpoint and radius of the result."""
    for i in range(table.shape[1]):
        lower, upper = table[0, i], table[1, i]
        if derivative:
            found = activation_derivative(kind, Interval(lower, upper))
            if 0.0 < found.hi < _NEGLIGIBLE:
                found = Interval(-_NEGLIGIBLE, _NEGLIGIBLE)
        else:
            found = Interval(_value(kind, lower).lo, _value(kind, upper).hi)
        table[0, i] = midpoint(found)
        table[1, i] = radius_about(found, table[0, i]) if lower <= upper else np.inf


@kernel
def _value(kind: int, x: float) -> Interval:
    return activation_at(kind, x)
