"""Enclosures for each function of one argument that is not an activation."""

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import (
    EMPTY,
    NON_NEGATIVE,
    REALS,
    Interval,
    absolute,
    add,
    contains,
    div,
    hull,
    intersect,
    is_empty,
    mul,
    neg,
    point,
    scale,
    sqrt,
    square,
    sub,
)
from rootfence.interval.exponential import exp, exp_at, log
from rootfence.interval.hyperbolic import acosh, asinh, atanh, cosh, sinh, tanh
from rootfence.interval.inverse_trigonometric import acos, asin
from rootfence.interval.powers import integer_power, integer_power_preimage, real_power
from rootfence.interval.rounding import INF
from rootfence.interval.trigonometric import (
    HALF_PI,
    PI,
    cos,
    cos_at,
    cos_preimage,
    sin,
    sin_at,
    sin_preimage,
    tan,
    tan_has_pole,
    tan_preimage,
)
from rootfence.system.atoms.atom import ONE, ZERO, Atom, kink_slope
from rootfence.system.kinds import Kind

ABS_SLOPES = Interval(-1.0, 1.0)


@kernel
def function_domain(kind: int) -> Interval:
    """The closed hull of the points where the function is defined."""
    if (kind == Kind.REAL_POWER) | (kind == Kind.SQRT) | (kind == Kind.LOG):
        return NON_NEGATIVE
    if (kind == Kind.ASIN) | (kind == Kind.ACOS) | (kind == Kind.ATANH):
        return Interval(-1.0, 1.0)
    return Interval(1.0, INF) if kind == Kind.ACOSH else REALS


@inlined
def breaks_at_zero(atom: Atom) -> bool:
    """Whether there is a pole or a jump at zero."""
    return (atom.kind == Kind.SIGN) | ((atom.kind == Kind.INTEGER_POWER) & (atom.parameter.lo < 0))


@kernel
def function_is_regular(atom: Atom, t: Interval) -> bool:
    if breaks_at_zero(atom):
        return not contains(t, 0.0)
    if atom.kind == Kind.TAN:
        return not tan_has_pole(t)
    if atom.kind == Kind.REAL_POWER and atom.parameter.lo > 1.0:
        return t.lo >= 0.0
    domain = function_domain(atom.kind)
    return (t.lo > domain.lo or domain.lo == -INF) and (t.hi < domain.hi or domain.hi == INF)


@inlined
def _sign(x: float) -> float:
    return 1.0 if x > 0.0 else -1.0 if x < 0.0 else 0.0


@kernel
def function_range(atom: Atom, t: Interval) -> Interval:
    kind = atom.kind
    if kind == Kind.INTEGER_POWER:
        return _power(t, int(atom.parameter.lo))
    if kind == Kind.SIN:
        return sin(t)
    if kind == Kind.COS:
        return cos(t)
    if kind == Kind.EXP:
        return exp(t)
    if kind == Kind.REAL_POWER:
        return real_power(t, atom.parameter)
    if kind == Kind.SQRT:
        return sqrt(t)
    if kind == Kind.LOG:
        return log(t)
    if kind == Kind.ABS:
        return absolute(t)
    if kind == Kind.SIGN:
        return Interval(_sign(t.lo), _sign(t.hi))
    if kind == Kind.TAN:
        return tan(t)
    if kind == Kind.ASIN:
        return asin(t)
    if kind == Kind.ACOS:
        return acos(t)
    if kind == Kind.SINH:
        return sinh(t)
    if kind == Kind.COSH:
        return cosh(t)
    if kind == Kind.ASINH:
        return asinh(t)
    return acosh(t) if kind == Kind.ACOSH else atanh(t)


@kernel
def _power(t: Interval, exponent: int) -> Interval:
    if exponent == 2:
        return square(t)
    return t if exponent == 1 else ONE if exponent == 0 else integer_power(t, exponent)


@kernel
def function_at(atom: Atom, x: float) -> Interval:
    """The range at one finite point, at half the cost for the common kinds."""
    if atom.kind == Kind.SIN:
        return sin_at(x)
    if atom.kind == Kind.COS:
        return cos_at(x)
    return exp_at(x) if atom.kind == Kind.EXP else function_range(atom, point(x))


@kernel
def _sign_preimage(value: Interval, t: Interval) -> Interval:
    found = intersect(t, ZERO) if contains(value, 0.0) else EMPTY
    if contains(value, 1.0) and t.hi > 0.0:
        found = hull(found, intersect(t, NON_NEGATIVE))
    if contains(value, -1.0) and t.lo < 0.0:
        found = hull(found, intersect(t, neg(NON_NEGATIVE)))
    return found


@kernel
def function_preimage(atom: Atom, value: Interval, t: Interval) -> Interval:
    kind = atom.kind
    if kind == Kind.INTEGER_POWER:
        return integer_power_preimage(value, int(atom.parameter.lo), t)
    if kind == Kind.SIN:
        return sin_preimage(value, t)
    if kind == Kind.COS:
        return cos_preimage(value, t)
    if kind == Kind.TAN:
        return tan_preimage(value, t)
    if kind == Kind.SIGN:
        return _sign_preimage(value, t)
    value = intersect(value, _principal_values(kind))
    if is_empty(value):
        return EMPTY
    found = _inverse(atom, value)
    if (kind == Kind.ABS) | (kind == Kind.COSH):
        return hull(intersect(t, found), intersect(t, neg(found)))
    found = intersect(t, found)
    # All that is left may be an edge of the domain that does not belong to it.
    return EMPTY if found.lo == found.hi and is_empty(function_at(atom, found.lo)) else found


@inlined
def _principal_values(kind: int) -> Interval:
    """The values of the function, where its inverse would accept others too."""
    if kind == Kind.ASIN:
        return Interval(-HALF_PI.hi, HALF_PI.hi)
    if kind == Kind.ACOS:
        return Interval(0.0, PI.hi)
    is_root = (kind == Kind.SQRT) | (kind == Kind.ABS) | (kind == Kind.ACOSH)
    return NON_NEGATIVE if is_root else REALS


@inlined
def _inverse(atom: Atom, value: Interval) -> Interval:
    """The inverse of a monotone function, or of the right half of an even one."""
    kind = atom.kind
    if kind == Kind.EXP:
        return log(value)
    if kind == Kind.LOG:
        return exp(value)
    if kind == Kind.SQRT:
        return square(value)
    if kind == Kind.REAL_POWER:
        if contains(atom.parameter, 0.0):
            return NON_NEGATIVE
        return real_power(value, div(ONE, atom.parameter))
    if kind == Kind.ASIN:
        return sin(value)
    if kind == Kind.ACOS:
        return cos(value)
    if kind == Kind.SINH:
        return asinh(value)
    if kind == Kind.COSH:
        return acosh(value)
    if kind == Kind.ASINH:
        return sinh(value)
    if kind == Kind.ACOSH:
        return cosh(value)
    return tanh(value) if kind == Kind.ATANH else value


@kernel
def function_derivative(atom: Atom, t: Interval) -> Interval:
    """The derivative at the points of `t` that have one; all reals if none has."""
    kind, exponent = atom
    if kind == Kind.INTEGER_POWER:
        found = _times(exponent, _power(t, int(exponent.lo) - 1))
    elif kind == Kind.SIN:
        found = cos(t)
    elif kind == Kind.COS:
        found = neg(sin(t))
    elif kind == Kind.EXP:
        found = exp(t)
    elif kind == Kind.REAL_POWER:
        found = _times(exponent, real_power(t, sub(exponent, ONE)))
    elif kind == Kind.SQRT:
        found = _times(point(0.5), _reciprocal_root(t))
    elif kind == Kind.LOG:
        found = div(ONE, t)
    elif kind == Kind.ABS:
        found = kink_slope(ABS_SLOPES, t)
    elif kind == Kind.SIGN:
        found = REALS if contains(t, 0.0) else ZERO
    elif kind == Kind.TAN:
        found = add(ONE, square(tan(t)))
    elif kind == Kind.SINH:
        found = cosh(t)
    elif kind == Kind.COSH:
        found = sinh(t)
    elif kind == Kind.ASINH:
        found = _reciprocal_root(add(ONE, square(t)))
    elif kind == Kind.ACOSH:
        found = _reciprocal_root(sub(square(t), ONE))
    elif kind == Kind.ATANH:
        found = div(ONE, sub(ONE, square(t)))
    else:
        found = _reciprocal_root(sub(ONE, square(t)))
        found = found if kind == Kind.ASIN else neg(found)
    return REALS if is_empty(found) else found


@kernel
def _times(factor: Interval, a: Interval) -> Interval:
    return EMPTY if is_empty(a) else mul(factor, a)


@kernel
def _reciprocal_root(a: Interval) -> Interval:
    return div(ONE, sqrt(a)) if a.hi > 0.0 else EMPTY


@kernel
def function_second_derivative(atom: Atom, t: Interval) -> Interval:
    kind, exponent = atom
    if not function_is_regular(atom, t) or (kind == Kind.ABS and contains(t, 0.0)):
        return REALS
    if (kind == Kind.ABS) | (kind == Kind.SIGN):
        return ZERO
    if (kind == Kind.EXP) | (kind == Kind.SINH) | (kind == Kind.COSH):
        return function_range(atom, t)
    if (kind == Kind.SIN) | (kind == Kind.COS):
        return neg(function_range(atom, t))
    if (kind == Kind.INTEGER_POWER) | (kind == Kind.REAL_POWER):
        return mul(exponent, function_derivative(Atom(kind, sub(exponent, ONE)), t))
    slope = function_derivative(atom, t)
    if kind == Kind.TAN:
        return scale(2.0, mul(tan(t), slope))
    if kind == Kind.LOG:
        return neg(square(slope))
    if kind == Kind.ATANH:
        return scale(2.0, mul(t, square(slope)))
    cube = mul(slope, square(slope))
    if kind == Kind.SQRT:
        return scale(-2.0, cube)
    return mul(t if (kind == Kind.ASIN) | (kind == Kind.ACOS) else neg(t), cube)
