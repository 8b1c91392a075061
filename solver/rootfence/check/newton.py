"""The interval Newton test.

Let J hold the residual's slopes on a box X, and let all its matrices be regular. Then X holds at
most one solution. For a point z of X, that solution lies in N = z - J^-1 residual(z), and it exists
if N lies in X.
"""

import numpy as np
from flint import ctx

from rootfence.check.arithmetic import Ball, each, holds, hull, middles, vector
from rootfence.check.equations import Equations
from rootfence.check.inverses import NotRegularError

_INFLATIONS = 6
_STALLS = 3


def _inflated(box: np.ndarray, margin: Ball) -> np.ndarray:
    return each(lambda x: x + type(x)(0, (x.rad() / 8 + margin).abs_upper()), box)


def _widest(box: np.ndarray) -> Ball:
    return max(x.rad() for x in box)


def newton_step(equations: Equations, point: np.ndarray) -> np.ndarray:
    """A guess at a better point."""
    return middles(point - equations.inverse(point).solve(equations.residual(point)))


class Solution:
    """The only solution in `region`, a box that holds the given one. It lies in `enclosure`.

    Raises NotRegularError if that cannot be proved.
    """

    def __init__(self, equations: Equations, box: np.ndarray) -> None:
        self._equations = equations
        # A margin saves a round where a coordinate is exactly zero, but may reach a singularity.
        margin = max(x.abs_upper() for x in box) * 2.0**-80
        try:
            self._isolate(box, margin)
        except NotRegularError:
            self._isolate(box, 0)

    def _isolate(self, box: np.ndarray, margin: Ball) -> None:
        self._point, self.region = middles(box), _inflated(box, margin)
        for _ in range(_INFLATIONS):
            self.inverse = self._equations.inverse(self.region)
            self.enclosure = self._newton_image()
            if holds(self.region, self.enclosure):
                return
            self._point = newton_step(self._equations, self._point)
            reach = hull(hull(box, self._point), _inflated(self._newton_image(), margin))
            self.region = _inflated(reach, margin)
        raise NotRegularError

    def _newton_image(self) -> np.ndarray:
        return self._point - self.inverse.solve(self._equations.residual(self._point))

    def tighten(self) -> None:
        """Narrow the enclosure to the working precision, or for as long as it shrinks."""
        goal = max(x.abs_upper() for x in self.region) / 2 ** (ctx.prec - 8)
        guess, best, stalls = middles(self.enclosure), _widest(self.region), 0
        while stalls < _STALLS and _widest(self.enclosure) > goal:
            choices = zip(guess, self._point, self.region, strict=True)
            self._point = vector([new if x.contains(new) else old for new, old, x in choices])
            self.enclosure = self._newton_image()
            # At a kink, the slopes of the whole region are too vague to step with.
            vague = not self.inverse.contraction < 1e-6
            guess = newton_step(self._equations, self._point) if vague else middles(self.enclosure)
            width = _widest(self.enclosure)
            best, stalls = (width, 0) if 2 * width < best else (best, stalls + 1)
