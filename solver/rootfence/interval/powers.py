"""Powers and roots. Each encloses its image over the part of the argument where it is defined."""

from rootfence.compiled.kernel import inlined, kernel
from rootfence.interval.approximation import signed
from rootfence.interval.arithmetic import (
    EMPTY,
    NON_NEGATIVE,
    Interval,
    absolute,
    contains,
    div,
    hull,
    intersect,
    is_empty,
    mul,
    neg,
    point,
    sqrt,
)
from rootfence.interval.exponential import exp, float_exp, float_log, log, log_at
from rootfence.interval.rounding import INF, add_down, add_up, div_down, div_up, mul_down, mul_up


@kernel
def _power_of_magnitudes(a: Interval, n: int) -> Interval:
    """a^n for a >= 0 and n >= 1 by repeated squaring, each product rounded outward."""
    lo, hi, base_lo, base_hi = 1.0, 1.0, a.lo, a.hi
    while True:
        if n & 1:
            lo, hi = max(0.0, mul_down(lo, base_lo)), mul_up(hi, base_hi)
        n >>= 1
        if n == 0:
            return Interval(lo, hi)
        base_lo, base_hi = max(0.0, mul_down(base_lo, base_lo)), mul_up(base_hi, base_hi)


@kernel
def integer_power(a: Interval, n: int) -> Interval:
    """a^n within 2 |n| u, and exact if the result is a float above 2^-960. 0^0 is 1."""
    if n == 0:
        return point(1.0)
    if n & 1 and a.lo < 0.0 < a.hi:
        power = Interval(
            -_power_of_magnitudes(point(-a.lo), abs(n)).hi,
            _power_of_magnitudes(point(a.hi), abs(n)).hi,
        )
    else:
        power = signed(
            _power_of_magnitudes(absolute(a), abs(n)), -1.0 if n & 1 and a.lo < 0.0 else 1.0
        )
    return power if n > 0 else div(point(1.0), power)


@kernel
def _root_at(x: float, n: int) -> Interval:
    """The n-th root of x >= 0: within 4 u, and exact if it is a float, for 2^-900 < x < 2^900.

    For any guess g and P = g^n, concavity puts the root between g + g (x - P) / (n x) and
    g + g (x - P) / (n P). The guess is cut to 36 bits, so it hits a root that is a float.
    """
    if not 2.0**-900 < x < 2.0**900:
        return point(0.0) if x == 0.0 else exp(div(log_at(x), point(float(n))))
    guess = float_exp(float_log(x) / n)
    guess = (guess + guess * 2.0**17) - guess * 2.0**17
    power = _power_of_magnitudes(point(guess), n)
    least = div_down(div_down(add_down(x, -power.hi), x), float(n))
    most = div_up(div_up(add_up(x, -power.lo), power.lo), float(n)) if power.lo > 0.0 else INF
    return Interval(
        max(0.0, add_down(guess, mul_down(guess, least))), add_up(guess, mul_up(guess, most))
    )


@kernel
def nth_root(a: Interval, n: int) -> Interval:
    """The real n-th root for n >= 1: signed if n is odd, else the non-negative root of a >= 0."""
    if n <= 2:
        return a if n == 1 else sqrt(a)
    if not n & 1:
        a = intersect(a, NON_NEGATIVE)
        if is_empty(a):
            return EMPTY
    lower, upper = signed(_root_at(abs(a.lo), n), a.lo), signed(_root_at(abs(a.hi), n), a.hi)
    return Interval(lower.lo, upper.hi)


@inlined
def _non_negative_bases(value: Interval, n: int) -> Interval:
    """The x >= 0 with x^n in `value`, for n != 0."""
    value = intersect(value, NON_NEGATIVE)
    if is_empty(value):
        return EMPTY
    root = nth_root(value, abs(n))
    return root if n > 0 else div(point(1.0), root)


@kernel
def integer_power_preimage(value: Interval, n: int, within: Interval) -> Interval:
    """The hull of the x in `within` with x^n in `value`."""
    if n == 0:
        return within if contains(value, 1.0) else EMPTY
    right = _non_negative_bases(value, n)
    left = neg(_non_negative_bases(neg(value), n) if n & 1 else right)
    found = hull(intersect(within, left), intersect(within, right))
    return EMPTY if is_empty(found) or (n < 0 and found.lo == found.hi == 0.0) else found


@kernel
def real_power(a: Interval, exponent: Interval) -> Interval:
    """x^y = exp(y log x) for x > 0, and 0 for x = 0 < y; within (2 + 6 |y log x|) u."""
    if a.hi <= 0.0:
        return point(0.0) if a.hi == 0.0 and exponent.hi > 0.0 else EMPTY
    return exp(mul(exponent, log(a)))
