"""The phase portrait of a network that has one or two state variables, or latent ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rootfence.networks.cycles import Cycles
from rootfence.networks.network import Network
from rootfence.report.plots.canvas import GREEN, SKY
from rootfence.report.plots.view import View

Field = Callable[[np.ndarray], np.ndarray]
_GRID = 121
_ARROW_SPACING = 6


def motion_in(view: View, problem: Any) -> Field | None:
    """F(x) - x in the view's coordinates, each scaled by its speed, if they determine it."""
    if len(view.names) > 2 or isinstance(problem, Cycles) or not hasattr(problem, "update"):
        return None
    speed = problem.leak / problem.tau if isinstance(problem, Network) else np.ones(1)
    if (network := view.reduced) is not None:
        U, V, offset = np.asarray(network.U), network.V, network.offset().mid
        return lambda m: speed[0] * (network.sigma(m @ U.T + offset, network.beta) @ V - m)
    if view.whole and len(problem.state_variables) == len(view.names):
        return lambda states: speed * (problem.update(states) - states)
    return None


def draw_curve(axes: Any, motion: Field, window: np.ndarray) -> np.ndarray:
    """For one variable: the motion against it. Returns the window with room for the curve."""
    states = np.linspace(window[0, 0], window[1, 0], 801)
    change = motion(states[:, None])[:, 0]
    axes.plot(states, change, color="0.3", lw=1.2)
    reach = 1.1 * abs(change).max() or 1.0
    return np.array([[window[0, 0], -reach], [window[1, 0], reach]])


def draw_portrait(axes: Any, motion: Field, window: np.ndarray, continuous: bool) -> None:
    """Nullclines, with streamlines for a flow and with the directions of the steps for a map."""
    x, y = np.meshgrid(*np.linspace(window[0], window[1], _GRID).T)
    change = np.array([motion(row) for row in np.stack([x, y], axis=-1)]).transpose(2, 0, 1)
    if continuous:
        axes.streamplot(x, y, *change, color="0.75", linewidth=0.7, arrowsize=0.8, zorder=1)
    else:
        coarse = np.s_[_ARROW_SPACING // 2 :: _ARROW_SPACING, _ARROW_SPACING // 2 :: _ARROW_SPACING]
        length = np.hypot(*(change / np.ptp(window, axis=0)[:, None, None])) + 1e-300
        arrows = [(0.032 * part / length)[coarse] for part in change]
        scaling = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "mid"}
        axes.quiver(x[coarse], y[coarse], *arrows, color="0.72", width=0.003, zorder=1, **scaling)
    for part, colour, name in zip(change, (GREEN, SKY), ("horizontal", "vertical"), strict=True):
        if part.min() < 0 < part.max():
            axes.contour(x, y, part, [0.0], colors=colour, linewidths=1.2, zorder=2)
            axes.plot([], [], color=colour, lw=1.2, label=f"no {name} motion")
