"""Follow the solution curve through each piece, which can be a large box."""

import numpy as np

from rootfence.system.evaluate import enclose_nodes
from rootfence.system.form import Form

_SAMPLES = 40_000
_MOST_A_PIECE = 48
_BATCH_NODES = 2**21
_NEWTON_STEPS = 8


def curves_in(form: Form, lower: np.ndarray, upper: np.ndarray, free: np.ndarray) -> np.ndarray:
    """An array (piece, sample, unknown) for finite pieces that each have one free unknown."""
    samples = int(np.clip(_SAMPLES // len(lower), 2, _MOST_A_PIECE))
    share = np.where(free[:, None], np.linspace(0, 1, samples)[:, None], 0.5)
    points = (lower[:, None] * (1 - share) + upper[:, None] * share).reshape(-1, form.unknowns)
    boxes = [np.repeat(part, samples, axis=0) for part in (lower, upper, free)]
    length = max(1, _BATCH_NODES // (len(form.kind) * (form.unknowns + 1)))
    for start in range(0, len(points), length):
        batch = slice(start, start + length)
        points[batch] = _newton(form, points[batch], *(part[batch] for part in boxes))
    return points.reshape(len(lower), samples, -1)


def _newton(
    form: Form, points: np.ndarray, lower: np.ndarray, upper: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """With differences for derivatives, which are taken inside the box."""
    width, tolerance = upper - lower, 1e-5 * (upper - lower).max(axis=1, keepdims=True)
    for _ in range(_NEWTON_STEPS):
        nudge = np.where(points < lower + width / 2, 1e-4, -1e-4) * width
        nearby = points[:, None] + nudge[:, None] * np.eye(form.unknowns + 1, form.unknowns, -1)
        flat = nearby.reshape(-1, form.unknowns)
        with np.errstate(all="ignore"):
            values = enclose_nodes(form, flat, flat)[:, form.equations].mean(axis=2)
        values = np.where(np.isfinite(values), values, 0.0).reshape(*nearby.shape[:2], -1)
        changes = (values[:, 1:] - values[:, :1]) * ~free[:, :, None]
        step = (values[:, :1] @ np.linalg.pinv(changes))[:, 0] * nudge
        points = np.clip(points - step, lower, upper)
        if (abs(step) <= tolerance).all():
            break
    return points
