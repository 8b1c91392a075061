"""The eigenvalues of a result's roots."""

from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.networks.eigensystem import eigenvalues
from rootfence.report.numbers import counted
from rootfence.report.plots import canvas
from rootfence.report.sentences import has_dynamics, solution_noun
from rootfence.results.result import Result

_MOST_ROOTS = 2000
_WORK = 4e9  # the sum of the cubes of the Jacobians' sizes


def draw_eigenvalues(axes: Any, result: Result) -> str:
    """Of all roots or, if that would be slow, of an even sample. Returns a title."""
    if not has_dynamics(result):
        raise InputError("a general system has no dynamics, and so no eigenvalues to draw")
    model: Any = result.problem
    most = int(np.clip(_WORK / len(model.state_variables) ** 3, 3, _MOST_ROOTS))
    roots = result.roots[:: max(1, -(-len(result.roots) // most))]
    values = np.array([eigenvalues(model, point) for point in roots.points])
    boundary = {"color": "0.4", "lw": 1, "ls": "--", "label": "boundary of stability"}
    if model.time == "continuous":
        axes.axvline(0, **boundary)
    else:
        angles = np.linspace(0, 2 * np.pi, 361)
        axes.plot(np.cos(angles), np.sin(angles), **boundary)
    for chosen, style in canvas.stability_groups(roots.unstable_directions):
        own = values[chosen].ravel()
        canvas.draw_marks(axes, np.column_stack([own.real, own.imag]), values.size // 2, **style)
    axes.set_aspect("equal", adjustable="datalim")
    canvas.label(axes, ["real part", "imaginary part"])
    sample = f"{len(roots):,} of the " if len(roots) < len(result.roots) else ""
    return f"Eigenvalues at {sample}{counted(len(result.roots), solution_noun(result))}"
