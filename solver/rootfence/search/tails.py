"""The far part of an unbounded domain.

It is searched on the homogeneous form, which only excludes. What that leaves, a far root or a
direction in which the system nearly has solutions, comes back as ordinary boxes.

A tail's row is tagged `TAIL`, and holds the ranges of the homogeneous form's unknowns.
"""

import numpy as np

from rootfence.search.boxes import SHARE, TAG, TAIL, boxes_of, ranges_of, ranges_within
from rootfence.system.form import Form
from rootfence.system.homogeneous import unbounded_unknowns

_REACH = 2.0**16  # the tail is where the unbounded unknowns' magnitudes sum to at least this


def core_and_tail(form: Form, ranges: np.ndarray) -> np.ndarray:
    """Boxes that cover these ranges of a form, with the tail to be searched last."""
    far = np.flatnonzero(unbounded_unknowns(form))
    if not len(far) or len(form.kind) == form.unknowns:
        return boxes_of(ranges[None], 1.0)
    core, tail = ranges.copy(), np.zeros_like(ranges)
    core[far] = np.column_stack(
        [np.maximum(ranges[far, 0], -_REACH), np.minimum(ranges[far, 1], _REACH)]
    )
    tail[: form.unknowns] = ranges[: form.unknowns]
    tail[far], tail[form.unknowns] = (-1.0, 1.0), (0.0, 1.0 / _REACH)
    boxes = boxes_of(np.array([tail, core]), 0.5)
    boxes[0, TAG] = TAIL
    return boxes


def unpacked(homogeneous: Form, tails: np.ndarray) -> np.ndarray:
    """Tails as boxes of the homogeneous form."""
    known = ranges_of(tails)[:, : homogeneous.unknowns]
    return boxes_of(ranges_within(homogeneous, known[..., 0], known[..., 1]), tails[:, SHARE])


def packed(form: Form, boxes: np.ndarray) -> np.ndarray:
    """Boxes of the homogeneous form as tails."""
    ranges = np.zeros((len(boxes), *form.bounds.shape))
    ranges[:, : form.unknowns + 1] = ranges_of(boxes)[:, : form.unknowns + 1]
    tails = boxes_of(ranges, boxes[:, SHARE])
    tails[:, TAG] = TAIL
    return tails


def ordinary_boxes(form: Form, lower: np.ndarray, upper: np.ndarray, share: float) -> np.ndarray:
    """Boxes of `form` that hold v / s, for s > 0, from bounds on the homogeneous unknowns."""
    kept, count = upper[:, form.unknowns] > 0, form.unknowns
    lower, upper = lower[kept], upper[kept]
    least, most = np.maximum(lower[:, count:], 0.0) + 0.0, upper[:, count:]
    lower, upper = lower[:, :count], upper[:, :count]
    with np.errstate(divide="ignore", over="ignore"):
        low = np.nextafter(lower / np.where(lower < 0, least, most), -np.inf)
        high = np.nextafter(upper / np.where(upper > 0, least, most), np.inf)
    far = unbounded_unknowns(form)
    ranges = ranges_within(form, np.where(far, low, lower), np.where(far, high, upper))
    return boxes_of(ranges, share)
