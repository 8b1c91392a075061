"""The facts about each activation. A new one needs a `Kind`, and a branch in the functions here.

An activation is defined, Lipschitz and non-decreasing on all reals, and has one of two shapes:
convex, or convex up to zero and concave after it.
"""

import math

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import (
    EMPTY,
    REALS,
    Interval,
    add,
    contains,
    div,
    intersect,
    mul,
    neg,
    point,
    scale,
    square,
    sub,
)
from rootfence.interval.exponential import (
    logistic,
    logistic_at,
    logit,
    softplus_at,
    softplus_inverse,
)
from rootfence.interval.hyperbolic import atanh, cosh, tanh, tanh_at
from rootfence.interval.inverse_trigonometric import atan_at
from rootfence.interval.rounding import INF
from rootfence.interval.trigonometric import HALF_PI, tan
from rootfence.system.atoms.atom import (
    CONVEX,
    CONVEX_THEN_CONCAVE,
    ONE,
    ZERO,
    Shape,
    kink_slope,
)
from rootfence.system.kinds import Kind

# Just above 4 / sqrt(27), the greatest second derivative of tanh.
_TANH_CURVATURE = Interval(-0.7699, 0.7699)


@inlined
def activation_at(kind: int, x: float) -> Interval:
    """An enclosure of the value at x, or of the limit if x is infinite."""
    if kind == Kind.TANH:
        return tanh_at(x)
    if kind == Kind.LOGISTIC:
        return logistic_at(x)
    if kind == Kind.RELU:
        return point(max(x, 0.0))
    return atan_at(x) if kind == Kind.ATAN else softplus_at(x)


@kernel
def activation_preimage(kind: int, value: Interval) -> Interval:
    """The hull of all points that map into `value`."""
    if kind == Kind.TANH:
        return atanh(value)
    if kind == Kind.LOGISTIC:
        return logit(value)
    if kind == Kind.SOFTPLUS:
        return softplus_inverse(value)
    if kind == Kind.RELU:
        return EMPTY if value.hi < 0.0 else Interval(value.lo if value.lo > 0.0 else -INF, value.hi)
    if value.lo >= HALF_PI.hi or value.hi <= -HALF_PI.hi:
        return EMPTY
    return Interval(
        tan(point(value.lo)).lo if value.lo >= -HALF_PI.lo else -INF,
        tan(point(value.hi)).hi if value.hi <= HALF_PI.lo else INF,
    )


@inlined
def activation_slopes(kind: int) -> Interval:
    """The least and the greatest slope anywhere."""
    return Interval(0.0, 0.25 if kind == Kind.LOGISTIC else 1.0)


@inlined
def activation_has_kink(kind: int) -> bool:
    """Whether the graph is two rays from the origin."""
    return kind == Kind.RELU


@inlined
def activation_shape(kind: int) -> Shape:
    return CONVEX if (kind == Kind.RELU) | (kind == Kind.SOFTPLUS) else CONVEX_THEN_CONCAVE


@kernel
def _tanh_derivative(t: Interval) -> Interval:
    """1 / cosh^2, which unlike 1 - tanh^2 keeps its relative accuracy in the tails."""
    return square(div(ONE, cosh(t)))


@kernel
def activation_derivative(kind: int, t: Interval) -> Interval:
    slopes = activation_slopes(kind)
    if kind == Kind.TANH:
        found = _tanh_derivative(t)
    elif kind == Kind.LOGISTIC:
        found = scale(0.25, _tanh_derivative(scale(0.5, t)))
    elif kind == Kind.ATAN:
        found = div(ONE, add(ONE, square(t)))
    elif kind == Kind.SOFTPLUS:
        found = logistic(t)
    else:
        found = kink_slope(slopes, t)
    return intersect(slopes, found)


@inlined
def activation_slope_at(kind: int, x: float, value: Interval) -> Interval:
    """The derivative at x, cheaply if it follows from the value there."""
    if kind == Kind.LOGISTIC:
        return mul(value, sub(ONE, value))
    return activation_derivative(kind, point(x))


@kernel
def activation_second_derivative(kind: int, t: Interval) -> Interval:
    if kind == Kind.RELU:
        return REALS if contains(t, 0.0) else ZERO
    if kind == Kind.SOFTPLUS:
        return scale(0.25, _tanh_derivative(scale(0.5, t)))
    if kind == Kind.ATAN:
        # Its extremes, 0.65, are within those of tanh.
        slope = activation_derivative(kind, t)
        return intersect(_TANH_CURVATURE, mul(scale(-2.0, t), square(slope)))
    # The logistic function is (1 + tanh(t / 2)) / 2.
    half = 1.0 if kind == Kind.TANH else 0.5
    t = scale(half, t)
    curvature = intersect(_TANH_CURVATURE, neg(scale(2.0, mul(tanh(t), _tanh_derivative(t)))))
    return scale(half * half * half, curvature)


@kernel
def activation_guess(kind: int, x: float) -> tuple[float, float]:
    """Value and slope in plain floating point."""
    if kind == Kind.TANH:
        value = math.tanh(x)
        return value, 1.0 - value * value
    if kind == Kind.ATAN:
        return math.atan(x), 1.0 / (1.0 + x * x)
    if kind == Kind.RELU:
        return (0.0, 0.0) if x <= 0.0 else (x, 1.0)
    decay = math.exp(-abs(x))
    share = 1.0 / (1.0 + decay)
    rising = share if x >= 0.0 else decay * share
    if kind == Kind.LOGISTIC:
        return rising, decay * share * share
    return max(x, 0.0) + math.log1p(decay), rising


@kernel
def activation_touch(kind: int, slope: float) -> float:
    """A guess of where the curve has this slope; of two such points, the positive one."""
    if kind == Kind.SOFTPLUS:
        return math.log(slope / (1.0 - slope))
    if kind == Kind.ATAN:
        return math.sqrt(1.0 / slope - 1.0)
    half = 0.5 if kind == Kind.TANH else 1.0
    slope = slope if kind == Kind.TANH else 4.0 * slope
    height = 1.0 + math.sqrt(1.0 - slope)
    return half * math.log(height * height / slope)
