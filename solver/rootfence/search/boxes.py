"""Boxes that wait to be searched, one a row. Checkpoints store these rows, so the layout is fixed.

A row holds the box's share of the whole search, a tag that its strategy may use, and then the lower
and upper bound of each node of the searched form.
"""

import numpy as np

from rootfence.search.findings import Findings, Reason, Regions, no_findings
from rootfence.system.form import Form, Lifted

SHARE = 0
TAG = 1
FIRST_BOUND = 2
TAIL = -1.0  # the tag of the rows that `rootfence.search.tails` describes


def searched_form(lifted: Lifted) -> Form:
    return lifted.form if lifted.sieve is None else lifted.sieve


def box_width(lifted: Lifted) -> int:
    return FIRST_BOUND + searched_form(lifted).bounds.size


def ranges_of(boxes: np.ndarray) -> np.ndarray:
    """The nodes' ranges, as an array (boxes, nodes, 2)."""
    return boxes[:, FIRST_BOUND:].reshape(len(boxes), (boxes.shape[1] - FIRST_BOUND) // 2, 2)


def boxes_of(ranges: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    boxes = np.zeros((len(ranges), FIRST_BOUND + 2 * ranges.shape[1]))
    boxes[:, SHARE], boxes[:, FIRST_BOUND:] = share, ranges.reshape(boxes[:, FIRST_BOUND:].shape)
    return boxes


def well_formed(lifted: Lifted, boxes: np.ndarray) -> bool:
    if boxes.ndim != 2 or boxes.shape[1] != box_width(lifted):
        return False
    lower, upper = np.moveaxis(ranges_of(boxes), 2, 0)
    header = boxes[:, :FIRST_BOUND]
    ordered = (lower <= upper) & (lower < np.inf) & (upper > -np.inf)
    return bool(ordered.all() and ((header >= (0, TAIL)) & (header < 2**31)).all())


def shown_nodes(form: Form) -> np.ndarray:
    """The nodes that are the columns of findings."""
    return np.concatenate([np.arange(form.unknowns), form.outputs])


def ranges_within(form: Form, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The ranges of a form's nodes, as far as bounds on its unknowns and its own bounds say."""
    ranges = np.tile(form.bounds, (len(lower), 1, 1))
    unknowns = ranges[:, : form.unknowns]
    np.clip(unknowns, lower[..., None], upper[..., None], out=unknowns)
    return ranges


def shown_bounds(lifted: Lifted, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on the solutions in these boxes and in their mirror images, as findings have them."""
    is_tail = boxes[:, TAG, None, None] == TAIL
    ranges = np.where(is_tail, searched_form(lifted).bounds, ranges_of(boxes))
    if lifted.sieve is not None:
        unknowns = ranges[:, lifted.sieve.outputs]
        ranges = ranges_within(lifted.form, unknowns[..., 0], unknowns[..., 1])
    lower, upper = np.moveaxis(ranges[:, shown_nodes(lifted.form)], 2, 0)
    if lifted.odd:
        return np.concatenate([lower, -upper]), np.concatenate([upper, -lower])
    return lower, upper


def abandoned(lifted: Lifted, boxes: np.ndarray) -> Findings:
    """Boxes that cannot be searched, as undecided regions."""
    lower, upper = shown_bounds(lifted, boxes)
    regions = Regions(lower, upper, np.full(len(lower), Reason.FAULTY, np.int64))
    return no_findings(lifted.form.unknowns, len(lifted.form.outputs))._replace(regions=regions)
