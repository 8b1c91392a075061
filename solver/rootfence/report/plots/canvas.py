"""Figures, labels and marks. Names are always set as plain text, never as mathematics."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from rootfence.errors import InputError
from rootfence.report.text import printable

# These colours are told apart with the common kinds of colour blindness too.
BLUE, RED, ORANGE, GREEN = "#0072b2", "#d55e00", "#e69f00", "#009e73"
PINK, SKY, SAND = "#cc79a7", "#56b4e9", "#f7dfa5"
_UNSTABLE = (("D", RED), ("s", ORANGE), ("^", PINK))
_MOST_VECTOR_MARKS = 5000


class Picture(Figure):
    """A figure that Jupyter shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(width: float = 6.4, height: float = 5.6) -> Figure:
    return Picture(figsize=(width, height), layout="constrained")


def axes_for(ax: Any, dimensions: int = 2) -> Any:
    if ax is None:
        extra = {"projection": "3d", "computed_zorder": False} if dimensions == 3 else {}
        return new_figure().add_subplot(**extra)
    if (ax.name == "3d") != (dimensions == 3):
        raise InputError(f"this picture needs axes with {dimensions} dimensions")
    return ax


def label(axes: Any, names: Sequence[str]) -> None:
    for letter, name in zip("xyz", names, strict=False):
        getattr(axes, f"set_{letter}label")(printable(name)[:60], parse_math=False)


def limit(axes: Any, window: np.ndarray) -> None:
    if window.shape[1] == 3:  # perspective leaves room enough without the margins
        window = window + 0.09 * np.ptp(window, axis=0) * [[1], [-1]]
        axes.locator_params(nbins=5)
        axes.tick_params(grid_color="0.9")
        axes.set_box_aspect((1, 1, 0.9), zoom=0.88)
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.set_pane_color("0.99")
    axes.set(**{f"{letter}lim": ends for letter, ends in zip("xyz", window.T, strict=False)})


def finish(axes: Any, title: str) -> Figure:
    """Add the title, and a legend: below the picture, if the figure is ours."""
    figure = axes.figure.figure
    axes.set_title(textwrap.fill(printable(title), 70), parse_math=False, fontsize="medium")
    handles, names = axes.get_legend_handles_labels()
    if handles and isinstance(figure, Picture):
        options = {"ncols": 3, "frameon": False, "fontsize": "small"}
        figure.legend(handles, names, loc="outside lower center", **options)
    elif handles:
        axes.legend(fontsize="small")
    return figure


def stability_groups(directions: np.ndarray) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    """The roots of each kind that occurs, and how to mark them. Only stable marks are filled."""
    groups = [(directions == 0, "stable", "o", BLUE, BLUE)]
    for count, (marker, colour) in enumerate(_UNSTABLE, 1):
        chosen = directions >= count if count == len(_UNSTABLE) else directions == count
        more = "+" if (directions[chosen] > count).any() else ""
        name = f"{count}{more} unstable direction{'s' * (count > 1)}"
        groups.append((chosen, name, marker, colour, "white"))
    groups.append((directions < 0, "stability unknown", "X", "0.3", "0.7"))
    for chosen, name, marker, edge, face in groups:
        if chosen.any():
            yield chosen, {"label": name, "marker": marker, "mec": edge, "mfc": face}


def draw_marks(axes: Any, points: np.ndarray, among: int, **style: Any) -> None:
    """The marks shrink as the number that they are `among` grows."""
    size = float(np.clip(48 / max(among, 1) ** 0.45, 2.0, 7.5))
    defaults = {"ls": "", "ms": size, "mew": size / 5, "zorder": 5 + (style.get("mfc") == BLUE)}
    axes.plot(*points.T, rasterized=len(points) > _MOST_VECTOR_MARKS, **defaults | style)


def draw_roots(axes: Any, points: np.ndarray, directions: np.ndarray | None) -> None:
    """`directions` is None for a system that has no dynamics."""
    if directions is not None:
        for chosen, style in stability_groups(directions):
            draw_marks(axes, points[chosen], len(points), **style)
    elif len(points):
        draw_marks(axes, points, len(points), marker="o", color=BLUE, label="proved root")


def draw_boxes(axes: Any, lower: np.ndarray, upper: np.ndarray, colour: str, name: str) -> None:
    """Finite boxes in the picture's coordinates; in three dimensions, their centres."""
    if not len(lower):
        return
    if lower.shape[1] == 3:
        draw_marks(axes, lower / 2 + upper / 2, len(lower), marker=".", color=colour, label=name)
        return
    upper_corner = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], bool)
    corners = np.where(upper_corner, upper[:, None], lower[:, None])
    many = len(lower) > _MOST_VECTOR_MARKS
    axes.add_collection(
        PolyCollection(list(corners), color=colour, lw=0.6, label=name, zorder=0.5, rasterized=many)
    )


def draw_lines(axes: Any, lines: Sequence[np.ndarray] | np.ndarray, **style: Any) -> None:
    """Many lines as one, with gaps, so that they take one entry in the legend."""
    if len(lines):
        gap = np.full((1, lines[0].shape[1]), np.nan)
        axes.plot(*np.concatenate([part for line in lines for part in (line, gap)]).T, **style)
