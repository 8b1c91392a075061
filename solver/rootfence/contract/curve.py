"""Lower bounds of `u a - c a^2 + p u + q a` along an activation's graph `a = sigma(u)`.

The sum is linear in the point (u a - c a^2, u, a), so on a polygon it is least at a corner. The
curve of those points is enclosed once, as a polygon with thick corners, for all p and q.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import Interval, point
from rootfence.interval.matrices import Ball, sum_above
from rootfence.system.atoms.atom import Atom
from rootfence.system.atoms.unary import atom_derivative, atom_range, atom_second_derivative
from rootfence.system.evaluate import set_interval

_KNOTS = 640
_ROUNDING = 2.0**-50  # above the error of a sum of four products, relative to their magnitudes


class Graph(NamedTuple):
    """An activation at its knots, and on the cells between them."""

    knots: np.ndarray
    at_knots: Ball
    value: Ball
    slope: Ball
    bend: Ball  # the second derivative


@kernel
def _enclose_graph(sigma: Atom, knots: np.ndarray, tables: np.ndarray) -> None:
    for j in range(len(knots)):
        cell = Interval(knots[max(j - 1, 0)], knots[j])
        set_interval(tables[0], j, atom_range(sigma, point(knots[j])))
        set_interval(tables[1], j, atom_range(sigma, cell))
        set_interval(tables[2], j, atom_derivative(sigma, cell))
        set_interval(tables[3], j, atom_second_derivative(sigma, cell))


def enclose_graph(sigma: Atom, span: Interval) -> Graph:
    """The knots cover the span, and are densest around zero, where activations bend."""
    inner = np.sinh(np.linspace(np.arcsinh(span.lo), np.arcsinh(span.hi), _KNOTS)[1:-1])
    knots = np.sort(np.concatenate([span, inner]))
    tables = np.empty((4, _KNOTS, 2))
    _enclose_graph(sigma, knots, tables)
    at_knots, *on_cells = (Ball.around(*table.T) for table in tables)
    return Graph(knots, at_knots, *(table[1:] for table in on_cells))


class Curve:
    def __init__(self, graph: Graph, c: float) -> None:
        knots, at_knots, value, slope, bend = graph
        twice_c = Ball(c) + Ball(c)
        lever = Ball.around(knots[:-1], knots[1:]) - twice_c * value
        energy = at_knots * (Ball(knots) - Ball(c) * at_knots)
        energy_bend = slope * (Ball(2.0) - twice_c * slope) + bend * lever
        energy, rate = _thickened(knots, energy, energy_bend), _thickened(knots, at_knots, bend)
        self.knots = knots
        self._corners = np.array([energy.bounds()[0], knots, rate.mid, -rate.radius])
        self._largest = np.maximum(abs(self._corners).max(axis=1), 1.0)

    def floors(self, p: np.ndarray, q: Ball) -> tuple[np.ndarray, np.ndarray]:
        """A table with a row for each (p, q) and a column for each knot, and each row's error.

        Between two knots, the sum is at least the lesser of their entries minus the error.
        """
        factors = np.column_stack([np.ones(len(p)), p, q.mid, q.magnitude()])
        # This overflows if any entry can, and is far above any underflow.
        scale = sum_above(np.maximum(abs(factors), 1.0) * self._largest)
        error = (Ball(_ROUNDING * scale) + Ball(q.radius) * Ball(self._largest[2])).magnitude()
        return factors @ self._corners, error


def _thickened(knots: np.ndarray, at_knots: Ball, bend: Ball) -> Ball:
    """Balls whose chords enclose the function: it is within h^2 |f''| / 8 of its own chord."""
    step = Ball(knots[1:]) - Ball(knots[:-1])
    sag = np.pad((step * step * bend * Ball(0.125)).magnitude(), 1)
    return at_knots + Ball(np.zeros(len(knots)), np.maximum(sag[:-1], sag[1:]))
