"""Draw a directional fiber with its fixed points."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from rootfence.report.numbers import counted
from rootfence.report.plots import canvas
from rootfence.report.plots.view import Choice, choose_view, window_round

if TYPE_CHECKING:
    from rootfence.fibers.trace import Fiber


def plot_fiber(
    fiber: "Fiber",
    *,
    variables: Choice = None,
    dimensions: int | None = None,
    title: str | None = None,
) -> Figure:
    """Left: the curve on which f(x) = alpha c. Right: alpha along it, which is zero at a root.

    Both are cut to the stretch that holds the roots, as the ends run off to infinity.
    """
    figure, near = canvas.new_figure(10.5, 4.9), _near_roots(fiber)
    states = np.vstack([fiber.points[near], fiber.roots])
    view = choose_view(None, fiber.variables, states, variables, dimensions or 2)
    space = figure.add_subplot(1, 2, 1, projection="3d" if len(view.names) == 3 else None)
    along = figure.add_subplot(1, 2, 2)
    heights = abs(fiber.alpha[near])
    if 0 < (usual := np.median(heights)) < heights.max() / 30:
        along.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(usual)))
    path, roots = view.points(fiber.points), view.points(fiber.roots)
    start = fiber.arclength[near][0]
    zeros = np.column_stack([fiber.root_arclength - start, np.zeros(len(roots))])
    if len(view.names) == 1:
        path[:, 1] = fiber.alpha
    panels = (
        (space, path, roots),
        (along, np.column_stack([fiber.arclength - start, fiber.alpha]), zeros),
    )
    for axes, line, marks in panels:
        canvas.draw_lines(axes, [line], color="0.3", lw=1, label="fiber")
        canvas.draw_roots(axes, marks, None)
        canvas.limit(axes, window_round(np.vstack([line[near], marks])))
    along.axhline(0, color="0.75", lw=0.8, zorder=0)
    canvas.label(space, view.names if len(view.names) > 1 else [*view.names, "alpha"])
    canvas.label(along, ["distance along the fiber", "alpha"])
    heading = (
        f"{'A closed' if fiber.closed else 'A'} fiber through {counted(len(roots), 'proved root')}"
    )
    return canvas.finish(space, heading if title is None else title)


def _near_roots(fiber: "Fiber") -> np.ndarray:
    """The steps between the outermost roots or turning points of alpha, and some beyond."""
    turns = fiber.arclength[1:-1][np.diff(np.sign(np.diff(fiber.alpha))) != 0]
    events = (
        fiber.root_arclength if len(fiber.roots) > 1 else np.append(turns, fiber.root_arclength)
    )
    if fiber.closed or not len(events):
        return np.ones(len(fiber.alpha), bool)
    margin = 0.08 * np.ptp(events) + 0.5
    first, last = np.searchsorted(fiber.arclength, [events.min() - margin, events.max() + margin])
    steps = np.arange(len(fiber.alpha))
    return (first - 1 <= steps) & (steps <= last)
