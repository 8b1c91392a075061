"""The boxes that a search starts from."""

import numpy as np

from rootfence.search.boxes import ranges_of, searched_form
from rootfence.search.settings import Settings
from rootfence.search.sobol import sobol_cells
from rootfence.search.tails import core_and_tail
from rootfence.system.form import Lifted


def starting_boxes(lifted: Lifted, settings: Settings, stop_at: float = np.inf) -> np.ndarray:
    """Boxes that hold every solution, or, if the problem is odd, one of each mirrored pair."""
    form = searched_form(lifted)
    ranges = form.bounds.copy()
    if lifted.odd:
        node = form.leading[0] if len(form.leading) else 0
        ranges[node, 0] = max(ranges[node, 0], 0.0)
    boxes = core_and_tail(form, ranges)
    lower, upper = ranges_of(boxes).transpose(2, 0, 1)
    boxes = boxes[(lower <= upper).all(axis=1)]
    return sobol_cells(form, boxes) if settings.strategy == "hiba" else boxes
