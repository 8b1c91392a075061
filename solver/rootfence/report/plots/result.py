"""Draw a result."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rootfence.errors import InputError
from rootfence.networks.network import Network
from rootfence.report.plots import canvas, flow
from rootfence.report.plots.curves import curves_in
from rootfence.report.plots.spectrum import draw_eigenvalues
from rootfence.report.plots.view import (
    Choice,
    View,
    checked_trajectories,
    choose_view,
    landmarks,
    window_round,
)
from rootfence.report.sentences import conclusion, has_dynamics
from rootfence.results.result import Result


def plot_result(
    result: Result,
    *,
    view: str = "states",
    variables: Choice = None,
    dimensions: int | None = None,
    trajectories: Any = None,
    title: str | None = None,
    ax: Any = None,
) -> Figure:
    """The roots by stability, with solution curves and whatever is undecided or pending.

    Args:
        view: "states", or "eigenvalues" for those of every root.
        variables: One to three names or column numbers to use as the axes.
        dimensions: 2 or 3, for a view of principal components.
        trajectories: An array (time, variable), or several in a list or along a first axis.
        ax: Matplotlib axes to draw in.
    """
    if view == "eigenvalues":
        if not (variables is None and dimensions is None and trajectories is None):
            raise InputError(
                "a picture of eigenvalues takes no variables, dimensions or trajectories"
            )
        axes = canvas.axes_for(ax)
        heading = draw_eigenvalues(axes, result)
        return canvas.finish(axes, heading if title is None else title)
    if view != "states":
        raise InputError(f"unknown view {view!r:.40}; choose from states, eigenvalues")
    paths = checked_trajectories(trajectories, result.problem, len(result.variables))
    states = np.concatenate([landmarks(result.roots, result.pieces, result.undecided), *paths])
    chosen = choose_view(result.problem, result.variables, states, variables, dimensions)
    axes = canvas.axes_for(ax, chosen.axes.shape[1])
    window = draw_background(axes, chosen, result.problem, states)
    canvas.draw_boxes(axes, *chosen.boxes(result.pending_boxes, window), "0.92", "not searched")
    _draw_undecided(axes, chosen, result, window)
    _draw_pieces(axes, chosen, result, states, window)
    _draw_orbits(axes, chosen, result)
    draw_trajectories(axes, chosen, paths)
    directions = result.roots.unstable_directions if has_dynamics(result) else None
    canvas.draw_roots(axes, chosen.points(result.points), directions)
    return canvas.finish(axes, conclusion(result) if title is None else title)


def draw_background(axes: Any, view: View, problem: Any, states: np.ndarray) -> np.ndarray:
    """Set the limits and labels, and draw the motion if it can be seen. Returns the window."""
    motion, shown = flow.motion_in(view, problem), view.points(states)
    if motion is not None and view.whole and getattr(problem, "form", "rate") == "rate":
        span = problem.sigma.span if isinstance(problem, Network) else (-1.0, 1.0)
        shown = np.vstack([shown, *(np.full(2, 0.9 * end) for end in span if np.isfinite(end))])
    window = window_round(shown)
    canvas.label(axes, view.names)
    if len(view.names) == 1:
        axes.axhline(0, color="0.7", lw=0.8)
        if motion is None:
            axes.set_yticks([])
        else:
            window = flow.draw_curve(axes, motion, window)
            axes.set_ylabel("velocity" if problem.time == "continuous" else "change in one step")
    elif motion is not None:
        flow.draw_portrait(axes, motion, window, problem.time == "continuous")
    canvas.limit(axes, window)
    return window


def draw_trajectories(axes: Any, view: View, paths: list[np.ndarray]) -> None:
    lines = [view.points(path) for path in paths]
    canvas.draw_lines(axes, lines, color="0.25", lw=0.7, alpha=0.55, zorder=3, label="trajectories")


def _draw_pieces(
    axes: Any, view: View, result: Result, states: np.ndarray, window: np.ndarray
) -> None:
    pieces = result.pieces
    thin = (
        pieces.free.sum(axis=1) == 1 if len(result.variables) > 1 else np.zeros(len(pieces), bool)
    )
    inner = "solutions" if pieces.free.all() else "proved pieces"
    canvas.draw_boxes(axes, *view.boxes(pieces[~thin], window), canvas.SKY, inner)
    if thin.any():
        curved, limits = pieces[thin], window_round(states)
        lower, upper = (np.clip(ends, *limits) for ends in (curved.lower, curved.upper))
        lines = view.points(curves_in(result.problem.lift().form, lower, upper, curved.free))
        canvas.draw_lines(axes, lines, color=canvas.BLUE, lw=1.6, label="proved solution curve")


def _draw_undecided(axes: Any, view: View, result: Result, window: np.ndarray) -> None:
    """Regions too small to see get a mark instead of a box."""
    lower, upper = view.boxes(result.undecided, window)
    small = (upper - lower < 0.02 * np.ptp(window, axis=0))[:, : len(view.names)].all(axis=1)
    canvas.draw_boxes(axes, lower[~small], upper[~small], canvas.SAND, "undecided (hull)")
    if small.any():
        centres = (lower / 2 + upper / 2)[small]
        centres[:, len(view.names) :] = 0.0
        style = {"marker": "P", "mec": "0.2", "mfc": canvas.ORANGE, "ms": 9, "mew": 0.8}
        canvas.draw_marks(axes, centres, len(centres), label="undecided", **style)


def _draw_orbits(axes: Any, view: View, result: Result) -> None:
    """Join each periodic point to the next."""
    if result.roots.period is not None and (moving := result.roots.period > 1).any():
        cycles: Any = result.problem
        steps = np.stack([result.points[moving], cycles.model.step(result.points[moving])], axis=1)
        canvas.draw_lines(
            axes, view.points(steps), color="0.5", lw=0.7, label="one step of a cycle"
        )
