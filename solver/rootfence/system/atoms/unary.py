"""Atoms of one argument, of any kind. Arguments are never empty, and may be unbounded."""

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import (
    REALS,
    Interval,
    div,
    intersect,
    midpoint,
    mul,
    point,
    square,
)
from rootfence.interval.rounding import div_down, div_up
from rootfence.system.atoms.activations import (
    activation_at,
    activation_derivative,
    activation_guess,
    activation_preimage,
    activation_second_derivative,
)
from rootfence.system.atoms.atom import Atom
from rootfence.system.atoms.function_shapes import function_guess
from rootfence.system.atoms.functions import (
    function_derivative,
    function_is_regular,
    function_preimage,
    function_range,
    function_second_derivative,
)
from rootfence.system.atoms.implicit import (
    guess_inner,
    implicit_preimage,
    inner_range,
    is_implicit,
    shear_rate,
)
from rootfence.system.kinds import FIRST_ACTIVATION


@kernel
def atom_range(atom: Atom, t: Interval) -> Interval:
    """An enclosure of the values at the points of `t` where the atom is defined; empty if none."""
    if atom.kind < FIRST_ACTIVATION:
        return function_range(atom, t)
    inner = inner_range(atom, t)
    least = activation_at(atom.kind, inner.lo)
    return (
        least if inner.lo == inner.hi else Interval(least.lo, activation_at(atom.kind, inner.hi).hi)
    )


@kernel
def atom_preimage(atom: Atom, value: Interval, t: Interval) -> Interval:
    """An enclosure of the points of `t` that the atom maps into `value`; empty if none."""
    if atom.kind < FIRST_ACTIVATION:
        return function_preimage(atom, value, t)
    if is_implicit(atom):
        return intersect(t, implicit_preimage(atom, value))
    return intersect(t, activation_preimage(atom.kind, value))


@kernel
def is_regular(atom: Atom, t: Interval) -> bool:
    """Whether the atom is proved to be defined on `t`, and Lipschitz on each bounded part of it."""
    return atom.kind >= FIRST_ACTIVATION or function_is_regular(atom, t)


@kernel
def atom_derivative(atom: Atom, t: Interval) -> Interval:
    """An enclosure of every slope between two points of `t`, if the atom is regular there."""
    if atom.kind < FIRST_ACTIVATION:
        return function_derivative(atom, t)
    slope = activation_derivative(atom.kind, inner_range(atom, t))
    if not is_implicit(atom):
        return slope
    # s / (1 - d s) rises with s.
    flattest, steepest = shear_rate(atom, point(slope.lo)), shear_rate(atom, point(slope.hi))
    if steepest.lo <= 0.0:
        return REALS
    return Interval(div_down(slope.lo, flattest.hi), div_up(slope.hi, steepest.lo))


@kernel
def atom_second_derivative(atom: Atom, t: Interval) -> Interval:
    """An enclosure of the second derivative on `t`; all reals at a kink, or if not regular."""
    if atom.kind < FIRST_ACTIVATION:
        return function_second_derivative(atom, t)
    inner = inner_range(atom, t)
    curvature = activation_second_derivative(atom.kind, inner)
    if not is_implicit(atom):
        return curvature
    rate = shear_rate(atom, activation_derivative(atom.kind, inner))
    return div(curvature, mul(rate, square(rate))) if rate.lo > 0.0 else REALS


@kernel
def atom_guess(atom: Atom, x: float) -> tuple[float, float]:
    """Value and slope in plain floating point, never trusted; NaN where the atom is undefined."""
    if atom.kind < FIRST_ACTIVATION:
        return function_guess(atom, x)
    value, slope = activation_guess(atom.kind, guess_inner(atom, x) if is_implicit(atom) else x)
    return value, slope / (1.0 - midpoint(atom.parameter) * slope)
