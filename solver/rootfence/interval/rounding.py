"""All directed rounding.

The processor stays in round-to-nearest. Each `*_up` function finds the sign of its rounding error
exactly, by two-sum or fma, and steps to the next float only if the result fell short. So an exact
result stays exact. Where underflow could hide the error, it steps anyway.
"""

import math
import sys

from rootfence.compiled.kernel import inlined, kernel
from rootfence.compiled.machine import bits_to_float, float_to_bits, fma

INF = math.inf
LARGEST = sys.float_info.max
SMALLEST = math.ulp(0.0)
UNIT_ROUNDOFF = 2.0**-53
# An fma gives the error of a product exactly when the product is at least this large.
_EXACT_RESIDUAL = 2.0**-960
# Above all that underflow can lose in a sum of 2^40 products, and itself far from subnormal.
UNDERFLOW = 2.0**-960


@inlined
def next_up(x: float) -> float:
    """The least float above x; +inf and NaN are kept."""
    bits = float_to_bits(x + 0.0)
    return bits_to_float(bits + (1 | (bits >> 63))) if x < INF else x


@inlined
def next_down(x: float) -> float:
    return -next_up(-x)


@inlined
def sum_error(a: float, b: float, total: float) -> float:
    """Exactly (a + b) - total for total = fl(a + b) (Knuth's two-sum); not finite on overflow."""
    b_part = total - a
    return (a - (total - b_part)) + (b - b_part)


@inlined
def add_up(a: float, b: float) -> float:
    """A float >= a + b. The error is NaN only on overflow or infinity, and then we step."""
    total = a + b
    return total if sum_error(a, b, total) <= 0.0 else next_up(total)


@inlined
def add_down(a: float, b: float) -> float:
    return -add_up(-a, -b)


@inlined
def mul_up(a: float, b: float) -> float:
    """A float >= a * b, where zero times infinity is zero, as between bounds of intervals."""
    product = a * b
    if (fma(a, b, -product) <= 0.0) & (abs(product) >= _EXACT_RESIDUAL):
        return product
    return 0.0 if (a == 0.0) | (b == 0.0) else next_up(product)


@inlined
def mul_down(a: float, b: float) -> float:
    return -mul_up(-a, b)


@kernel
def div_up(a: float, b: float) -> float:
    """A float >= a / b for b != 0, where a finite number over infinity is zero."""
    quotient = a / b
    if a == 0.0 or (abs(b) == INF and abs(a) < INF):
        return 0.0
    shortfall = fma(-quotient, b, a) * math.copysign(1.0, b)
    trusted = abs(a) >= _EXACT_RESIDUAL and _EXACT_RESIDUAL <= abs(quotient) < INF
    return quotient if trusted and shortfall <= 0.0 else next_up(quotient)


@inlined
def div_down(a: float, b: float) -> float:
    return -div_up(-a, b)


@kernel
def sqrt_up(x: float) -> float:
    """A float >= sqrt(x) for x >= 0."""
    root = math.sqrt(x)
    if x == 0.0 or (x >= _EXACT_RESIDUAL and fma(root, root, -x) >= 0.0):
        return root
    return next_up(root)


@kernel
def sqrt_down(x: float) -> float:
    root = math.sqrt(x)
    if x == 0.0 or (x >= _EXACT_RESIDUAL and fma(root, root, -x) <= 0.0):
        return root
    return next_down(root)


@inlined
def sum_roundoff(terms: int) -> float:
    """A factor g: a sum of this many products, in any order, is off by at most g * sum |product|.

    Higham's gamma_n with room for the rounding of the sum of magnitudes and of the product with
    g, for fewer than 2^24 terms. Underflow is not included: add `UNDERFLOW`.
    """
    return (terms + 2) * (1.0000001 * UNIT_ROUNDOFF)


@inlined
def grown(bound: float, operations: int) -> float:
    """An upper bound of a sum of non-negative products that took this many roundings to compute."""
    return bound * (1.0 + 2.0 * sum_roundoff(operations)) + UNDERFLOW


class UnsafeEnvironmentError(RuntimeError):
    """This thread's floating-point mode would make the proofs wrong."""


def check_environment() -> None:
    """Raise unless this thread rounds to nearest and keeps subnormal numbers."""
    one, nudge, least_normal = float("1"), float("1e-30"), sys.float_info.min
    if one + nudge != one or one - nudge != one:
        raise UnsafeEnvironmentError(
            "another library changed the floating-point rounding mode; proofs need round-to-nearest"
        )
    if (least_normal * (one / 4)) * 4 != least_normal:
        raise UnsafeEnvironmentError(
            "another library switched on flush-to-zero (torch.set_flush_denormal does, and code "
            "built with -ffast-math); proofs need subnormal numbers"
        )
