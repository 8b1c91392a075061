"""Draw a sweep as a bifurcation diagram."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rootfence.errors import InputError
from rootfence.report.plots import canvas
from rootfence.report.plots.view import Choice, choose_view, landmarks, window_round
from rootfence.results.sweep import Sweep


def plot_sweep(
    sweep: Sweep, *, variables: Choice = None, title: str | None = None, ax: Any = None
) -> Figure:
    """The roots at each value, in one variable: by default their first principal component."""
    results, (places, parameter) = sweep.results, _places(sweep)
    states = landmarks(*(boxes for result in results for boxes in (result.roots, result.undecided)))
    view = choose_view(None, sweep.variables, states, variables, 1)
    if len(view.names) > 1:
        raise InputError("a sweep is drawn in one variable")
    axes, window = canvas.axes_for(ax), window_round(view.points(states))
    pairs = list(zip(places, results, strict=True))

    unfinished = [np.array([[place] * 2, window[:, 0]]).T for place, r in pairs if r.pending]
    canvas.draw_lines(axes, unfinished, color="0.88", lw=4, zorder=0, label="search unfinished")
    regions = [
        np.array([[place, lower[0]], [place, upper[0]]])
        for place, result in pairs
        for lower, upper in zip(*view.boxes(result.undecided, window), strict=True)
    ]
    canvas.draw_lines(axes, regions, color=canvas.GREEN, marker="P", lw=2, label="undecided")
    heights = view.points(np.concatenate([result.points for result in results]))[:, 0]
    points = np.column_stack([np.repeat(places, [len(r.roots) for r in results]), heights])
    directions = np.concatenate([result.roots.unstable_directions for result in results])
    canvas.draw_roots(axes, points, directions)
    canvas.label(axes, [parameter, view.names[0]])
    heading = f"Proved roots at {len(results):,} values of the {sweep.parameter}"
    return canvas.finish(axes, heading if title is None else title)


def _places(sweep: Sweep) -> tuple[np.ndarray, str]:
    """The one number that varies; if several do, the rows are counted off."""
    values = sweep.values.reshape(len(sweep.results), -1)
    (varying,) = np.nonzero(np.ptp(values, axis=0))
    if values.shape[1] == 1:
        return values[:, 0], sweep.parameter
    if len(varying) == 1:
        return values[:, varying[0]], f"input {varying[0] + 1}"
    return np.arange(1.0, len(values) + 1), "row of the inputs"
