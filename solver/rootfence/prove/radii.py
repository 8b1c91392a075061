"""Where to put Newton's box, and how large to make it. These are guesses, which its step checks."""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import midpoint, radius_about
from rootfence.prove.newton import Newton, spread_of
from rootfence.system.evaluate import interval_at
from rootfence.system.form import Form

LEAST_RADIUS = 1e-100
INFLATION = 1.1
CONVERGED = 2.0**-42  # a relative radius at which curvature is lost in rounding


@kernel
def typical_size(newton: Newton) -> float:
    """The centre's largest magnitude, up to 1: the scale for an unknown that is nearly zero."""
    size = 0.0
    for centre in newton.centre:
        size = max(size, min(abs(centre), 1.0))
    return size


@kernel
def cover_closely(newton: Newton, box: np.ndarray, least: float) -> None:
    """Centre on the box, with radii a little larger than its own, and at least `least` of |x|."""
    for j in range(len(newton.centre)):
        centre = newton.centre[j] = midpoint(interval_at(box, j))
        radius = INFLATION * radius_about(interval_at(box, j), centre)
        newton.radius[j] = radius + least * abs(centre) + LEAST_RADIUS


@kernel
def cover(newton: Newton, box: np.ndarray, least: float) -> None:
    """As `cover_closely`, with room at zero too for the rounding of the other unknowns."""
    cover_closely(newton, box, least)
    size = typical_size(newton)
    for radius in newton.radius:
        size = max(size, min(radius, 1.0))
    for j in range(len(newton.centre)):
        newton.radius[j] += least * size


@kernel
def step_to_image(form: Form, newton: Newton, shrink: float) -> None:
    """Move to the last step's Newton point, with radii `shrink` times its uncertainty."""
    for j in range(form.unknowns):
        row, radius = newton.solved.equation_of[j], newton.radius[j]
        newton.centre[j] += radius * newton.solved.centre[row]
        radius *= shrink * spread_of(newton.solved, row)
        newton.radius[j] = max(radius, CONVERGED * abs(newton.centre[j]), LEAST_RADIUS)


@kernel
def has_converged(newton: Newton) -> bool:
    """Whether each radius is too small for curvature to matter, or is held up by rounding."""
    size = typical_size(newton)
    for j in range(len(newton.centre)):
        small = newton.radius[j] <= 1e-9 * (abs(newton.centre[j]) + size) + LEAST_RADIUS
        if not small and spread_of(newton.solved, newton.solved.equation_of[j]) < 0.05:
            return False
    return True
