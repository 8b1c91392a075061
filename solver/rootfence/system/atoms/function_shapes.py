"""How each function that is not an activation bends, and guesses in plain floating point."""

import math

from rootfence.compiled.kernel import kernel
from rootfence.interval.arithmetic import Interval, midpoint, scale
from rootfence.interval.trigonometric import PI
from rootfence.system.atoms.atom import (
    CONCAVE,
    CONCAVE_THEN_CONVEX,
    CONVEX,
    CONVEX_THEN_CONCAVE,
    SHAPELESS,
    Atom,
    Shape,
)
from rootfence.system.atoms.functions import breaks_at_zero, function_domain, function_is_regular
from rootfence.system.kinds import Kind

# Up to here half turns are counted exactly, and an inflection is known to far less than one.
_MOST_HALF_TURNS = 2.0**40


@kernel
def _periodic_shape(kind: int, t: Interval) -> Shape:
    """About the inflection nearest to `t`, if `t` is proved to reach no other."""
    phase = 0.5 if kind == Kind.COS else 0.0
    turns = midpoint(t) / math.pi + phase
    if not abs(turns) < _MOST_HALF_TURNS:
        return SHAPELESS
    nearest = math.floor(turns + 0.5)
    place = nearest - phase
    if t.lo < scale(place - 1.0, PI).hi or t.hi > scale(place + 1.0, PI).lo:
        return SHAPELESS
    return Shape(-1.0 if kind == Kind.TAN or nearest & 1 else 1.0, scale(place, PI))


@kernel
def function_shape(atom: Atom, t: Interval) -> Shape:
    """The proved shape of the curve on `t`, which lies within the closed domain."""
    kind, exponent = atom
    if (breaks_at_zero(atom) or kind == Kind.TAN) and not function_is_regular(atom, t):
        return SHAPELESS
    if kind == Kind.INTEGER_POWER:
        return CONCAVE_THEN_CONVEX if int(exponent.lo) & 1 else CONVEX
    if (kind == Kind.SIN) | (kind == Kind.COS) | (kind == Kind.TAN):
        return _periodic_shape(kind, t)
    if kind == Kind.REAL_POWER:
        if exponent.lo >= 1.0 or exponent.hi <= 0.0:
            return CONVEX
        return CONCAVE if exponent.lo >= 0.0 and exponent.hi <= 1.0 else SHAPELESS
    if (kind == Kind.EXP) | (kind == Kind.COSH) | (kind == Kind.ABS):
        return CONVEX
    if (kind == Kind.SQRT) | (kind == Kind.LOG) | (kind == Kind.ACOSH):
        return CONCAVE
    if (kind == Kind.ACOS) | (kind == Kind.ASINH):
        return CONVEX_THEN_CONCAVE
    return SHAPELESS if kind == Kind.SIGN else CONCAVE_THEN_CONVEX


@kernel
def function_touch(atom: Atom, shape: Shape, slope: float) -> float:
    """A guess of where the curve has this slope: its distance from the inflection, if any."""
    kind, exponent = atom.kind, atom.parameter.lo
    if (kind == Kind.INTEGER_POWER) | (kind == Kind.REAL_POWER):
        ratio = slope / exponent
        if exponent == 2.0:
            return ratio
        return math.copysign(math.pow(abs(ratio), 1.0 / (exponent - 1.0)), ratio)
    if (kind == Kind.SIN) | (kind == Kind.COS):
        return math.acos(slope * shape.bend)
    if kind == Kind.EXP:
        return math.log(slope)
    if kind == Kind.TAN:
        return math.atan(math.sqrt(slope - 1.0))
    if kind == Kind.SINH:
        return math.acosh(slope)
    if kind == Kind.COSH:
        return math.asinh(slope)
    run = 1.0 / slope
    if kind == Kind.LOG:
        return run
    if kind == Kind.SQRT:
        return 0.25 * run * run
    if kind == Kind.ATANH:
        return math.sqrt(1.0 - run)
    if kind == Kind.ASINH:
        return math.sqrt(run * run - 1.0)
    return math.sqrt(1.0 + run * run if kind == Kind.ACOSH else 1.0 - run * run)


@kernel
def function_break(atom: Atom, t: Interval) -> float:
    """A guess of the kink, jump, pole or edge of the domain that may be inside `t`."""
    if atom.kind == Kind.ABS or breaks_at_zero(atom):
        return 0.0
    if atom.kind == Kind.TAN:
        return midpoint(t) + (0.5 * math.pi - midpoint(t) % math.pi)
    domain = function_domain(atom.kind)
    return domain.lo if t.lo < domain.lo else domain.hi


@kernel
def function_guess(atom: Atom, x: float) -> tuple[float, float]:
    """Value and slope in plain floating point."""
    kind, exponent = atom.kind, atom.parameter.lo
    domain = function_domain(kind)
    if not domain.lo <= x <= domain.hi:
        return math.nan, math.nan
    if (kind == Kind.INTEGER_POWER) | (kind == Kind.REAL_POWER):
        if exponent == 2.0:
            return x * x, 2.0 * x
        if x == 0.0 and exponent < 0.0:
            return math.nan, math.nan
        return math.pow(x, exponent), exponent * math.pow(x, exponent - 1.0)
    if kind == Kind.SIN:
        return math.sin(x), math.cos(x)
    if kind == Kind.COS:
        return math.cos(x), -math.sin(x)
    if kind == Kind.EXP:
        return math.exp(x), math.exp(x)
    if kind == Kind.SQRT:
        return math.sqrt(x), 0.5 / math.sqrt(x)
    if kind == Kind.LOG:
        return (math.log(x), 1.0 / x) if x > 0.0 else (math.nan, math.nan)
    if kind == Kind.ABS:
        return abs(x), math.copysign(1.0, x)
    if kind == Kind.SIGN:
        return math.copysign(1.0, x) if x != 0.0 else 0.0, 0.0
    if kind == Kind.TAN:
        return math.tan(x), 1.0 + math.tan(x) * math.tan(x)
    if kind == Kind.SINH:
        return math.sinh(x), math.cosh(x)
    if kind == Kind.COSH:
        return math.cosh(x), math.sinh(x)
    if kind == Kind.ASINH:
        return math.asinh(x), 1.0 / math.sqrt(1.0 + x * x)
    gap = (1.0 - x) * (1.0 + x)
    if kind == Kind.ACOSH:
        return math.acosh(x), 1.0 / math.sqrt(-gap)
    if kind == Kind.ATANH:
        return (math.atanh(x), 1.0 / gap) if gap > 0.0 else (math.nan, math.nan)
    if kind == Kind.ASIN:
        return math.asin(x), 1.0 / math.sqrt(gap)
    return math.acos(x), -1.0 / math.sqrt(gap)
