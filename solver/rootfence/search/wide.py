"""The first stage of the search in a large network with a few leading directions.

Linear relaxations of such a network are useless until its box is narrow. So wide boxes are
contracted by ellipsoids and split along the leading nodes, and then handed to the compiled loop.
"""

import numpy as np

from rootfence.contract.curve import Graph, enclose_graph
from rootfence.contract.ellipsoid import Ellipsoids, Energy, bound_energy
from rootfence.contract.multipliers import Guesser
from rootfence.contract.recurrence import Recurrence, find_recurrence
from rootfence.interval.matrices import Ball
from rootfence.search.blas import one_blas_thread
from rootfence.search.boxes import SHARE, TAG, ranges_of
from rootfence.search.findings import Count
from rootfence.system.bulk import FEWEST_NEURONS, has_heavy_bulk
from rootfence.system.form import Form

HANDED_ON = 1.0  # the tag of the boxes that this stage has finished with
BATCH = 32  # boxes that share their matrix products

# A box's spread is the sum of s_k times its squared half-widths. Good multipliers leave at most
# that much slack.
_LEAST_SPREAD = 0.06
_MOST_SLACK = 4.0  # times the spread; more means that the guesses fail, so splitting would be blind
# Beyond these the guesses are too slow, or their table too coarse.
_MOST_GAIN = 16.0
_WIDEST_SPAN = 128.0


class WideStage:
    def __init__(
        self, form: Form, recurrence: Recurrence, graph: Graph, energy: Energy, gain: float
    ) -> None:
        self._form, self._stiffness = form, energy.stiffness
        self._guesser = Guesser(recurrence, graph, energy, gain)
        self._ellipsoids = Ellipsoids(recurrence, graph, energy)
        lowest, highest = graph.at_knots.bounds()
        rates = Ball.around(np.full(form.unknowns, lowest[0]), highest[-1])
        self._reach = (recurrence.directions @ rates).bounds()

    @one_blas_thread()
    @np.errstate(all="ignore")
    def step(self, boxes: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Boxes that hold every solution in these: each is dropped, handed on or bisected."""
        form, boxes = self._form, boxes.copy()
        ranges = ranges_of(boxes)
        leading = ranges[:, form.leading]
        leading[..., 0] = np.maximum(leading[..., 0], self._reach[0])
        leading[..., 1] = np.minimum(leading[..., 1], self._reach[1])
        spread, guess = self._spreads(leading).sum(axis=1), self._guesser.guess(leading)
        is_open, slack = self._ellipsoids.contract(guess, leading, ranges[:, : form.unknowns])
        ranges[:, form.leading] = leading
        is_split = is_open & (spread > np.maximum(_LEAST_SPREAD, slack / _MOST_SLACK))
        boxes[~is_split, TAG] = HANDED_ON
        counts[Count.BOXES] += np.count_nonzero(is_split | ~is_open)
        counts[Count.BISECTIONS] += np.count_nonzero(is_split)
        widest = form.leading[self._spreads(leading[is_split]).argmax(axis=1)]
        return np.concatenate([_bisected(boxes[is_split], widest), boxes[is_open & ~is_split]])

    def _spreads(self, leading: np.ndarray) -> np.ndarray:
        return self._stiffness * ((leading[..., 1] - leading[..., 0]) / 2) ** 2


@np.errstate(all="ignore")
def wide_stage(form: Form) -> WideStage | None:
    """The stage, for the forms where it applies and pays."""
    if form.unknowns < FEWEST_NEURONS or (recurrence := find_recurrence(form)) is None:
        return None
    weights, directions, span = recurrence.weights.mid, recurrence.directions.mid, recurrence.span
    # No slope is above 1, so most networks are turned down without loading a kernel.
    if span.hi - span.lo > _WIDEST_SPAN or not has_heavy_bulk(weights, directions):
        return None
    graph = enclose_graph(recurrence.sigma, span)
    steepest = graph.slope.magnitude().max()
    if not has_heavy_bulk(steepest * weights, directions):
        return None
    with one_blas_thread():
        energy = bound_energy(recurrence)
        if energy is None or steepest * energy.bulk >= 1:
            return None
        gain = steepest * np.linalg.norm(weights, 2)
    return WideStage(form, recurrence, graph, energy, gain) if gain <= _MOST_GAIN else None


def _bisected(boxes: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    halves, rows = boxes.repeat(2, axis=0), 2 * np.arange(len(boxes))
    ranges = ranges_of(halves)
    ranges[rows, nodes, 1] = ranges[rows + 1, nodes, 0] = ranges[rows, nodes].mean(axis=1)
    halves[:, SHARE] /= 2
    return halves
