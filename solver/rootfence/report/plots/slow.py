"""Draw the cover of a network's slow states."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rootfence.report.plots import canvas
from rootfence.report.plots.result import draw_background, draw_trajectories
from rootfence.report.plots.view import Choice, checked_trajectories, choose_view, landmarks
from rootfence.results.slow import SlowPoints


def plot_slow(
    slow: SlowPoints,
    *,
    variables: Choice = None,
    dimensions: int | None = None,
    trajectories: Any = None,
    title: str | None = None,
    ax: Any = None,
) -> Figure:
    """The inner and the outer cover, the fixed points, and the regions proved to hold none.

    The options are those of `plot_result`.
    """
    paths = checked_trajectories(trajectories, slow.problem, len(slow.variables))
    roots = slow.problem.states_of(slow.roots.points)
    states = np.concatenate([landmarks(slow.inner, slow.boundary), roots, *paths])
    view = choose_view(slow.problem, slow.variables, states, variables, dimensions)
    axes = canvas.axes_for(ax, view.axes.shape[1])
    window = draw_background(axes, view, slow.problem, states)
    canvas.draw_boxes(axes, *view.boxes(slow.boundary, window), canvas.SAND, "may be slow")
    canvas.draw_boxes(
        axes, *view.boxes(slow.inner, window), canvas.ORANGE, "holds slow states only"
    )
    ghosts = [region.slowest for region in slow.regions if region.fixed_point == "no"]
    if ghosts:
        style = {"marker": "x", "color": "0.1", "label": "slow, but no fixed point"}
        canvas.draw_marks(axes, view.points(np.array(ghosts)), len(ghosts), **style)
    draw_trajectories(axes, view, paths)
    canvas.draw_roots(axes, view.points(roots), slow.roots.unstable_directions)
    heading = f"States where |F(x) - x| <= {slow.delta:g}" + " (unfinished)" * (not slow.finished)
    return canvas.finish(axes, heading if title is None else title)
