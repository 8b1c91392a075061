"""Implicit activations: the one value a with a = sigma(t + d a), where d * sup sigma' < 1.

The graph is that of sigma, sheared: with the inner argument u = t + d a, it is the points
(u - d sigma(u), sigma(u)). The first coordinate rises with u, at the rate 1 - d sigma'(u).
"""

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.arithmetic import Interval, is_empty, midpoint, mul, point, scale, sub
from rootfence.interval.rounding import INF, add_up, div_up
from rootfence.system.atoms.activations import (
    activation_at,
    activation_guess,
    activation_preimage,
    activation_slopes,
)
from rootfence.system.atoms.atom import ONE, Atom

_MOST_NEWTON_STEPS = 60


@inlined
def is_implicit(activation: Atom) -> bool:
    return (activation.parameter.lo != 0.0) | (activation.parameter.hi != 0.0)


@kernel
def shear_rate(atom: Atom, slope: Interval) -> Interval:
    """dt/du where sigma has this slope."""
    return sub(ONE, mul(atom.parameter, slope))


@kernel
def guess_inner(atom: Atom, x: float) -> float:
    """The inner argument at x, by Newton's method.

    It starts at the only inflection, so after the first step it converges from one side.
    """
    d, inner = midpoint(atom.parameter), 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        value, slope = activation_guess(atom.kind, inner)
        step = (inner - d * value - x) / (1.0 - d * slope)
        inner -= step
        if not abs(step) > 1e-9 * abs(inner) + 1e-16 * abs(x):
            break
    return inner if abs(inner) < INF else x


@kernel
def _inner_bound(atom: Atom, x: float, side: float) -> float:
    """A bound of the inner argument at x: from above if `side` is 1, from below if it is -1.

    The guess is short by no more than its own t is, divided by the least rate.
    """
    least_rate = shear_rate(atom, activation_slopes(atom.kind)).lo
    if abs(x) == INF or least_rate <= 0.0:
        return side * INF
    inner = guess_inner(atom, x)
    shortfall = scale(side, sub(point(x), _outer(atom, inner, activation_at(atom.kind, inner)))).hi
    return side * add_up(side * inner, div_up(max(shortfall, 0.0), least_rate))


@kernel
def _outer(atom: Atom, inner: float, value: Interval) -> Interval:
    return sub(point(inner), mul(atom.parameter, value))


@inlined
def inner_range(activation: Atom, t: Interval) -> Interval:
    """An enclosure of the inner argument over `t`; `t` itself for a plain activation."""
    if is_implicit(activation):
        return Interval(_inner_bound(activation, t.lo, -1.0), _inner_bound(activation, t.hi, 1.0))
    return t


@kernel
def implicit_preimage(atom: Atom, value: Interval) -> Interval:
    """The hull of all t that map into `value`: the inverse rises, so its ends decide."""
    inner = activation_preimage(atom.kind, value)
    if is_empty(inner):
        return inner
    return Interval(
        _outer(atom, inner.lo, point(value.lo)).lo if inner.lo > -INF else -INF,
        _outer(atom, inner.hi, point(value.hi)).hi if inner.hi < INF else INF,
    )
