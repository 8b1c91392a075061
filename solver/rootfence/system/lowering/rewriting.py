"""Rewrite polynomials in the constraints so that their enclosures are tighter.

Each step is an identity, and none makes the rounding error at a solution much larger.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from rootfence.system.kinds import Kind
from rootfence.system.lowering.coefficients import Coefficient, Enclosed, times
from rootfence.system.lowering.terms import ONE, Sum, Terms, add_term
from rootfence.system.rationals import Rational, simplest

_Parts = list[tuple[int, Coefficient]]

_HIGHEST_MULTIPLIER = 3
# Centring adds a constant. It may be this many times the one that is being rounded already.
_CONSTANT_GROWTH = 16


def tightened(terms: Terms, totals: list[Sum], bounded: bool) -> list[Sum]:
    """Sums with the same values. `bounded` says that every unknown has a finite domain."""
    multiplied_out = functools.cache(functools.partial(_multiplied_out, terms, bounded))
    totals = [_distributed(total, multiplied_out) for total in totals]
    centring_of = functools.cache(_centring)
    candidates = [list(_centrings(terms, total, centring_of)) for total in totals]
    if not any(candidates):
        return totals
    # A power that constraints share ties them together, so it is shifted in all or in none.
    uses = Counter([term for total in totals for term in total])
    votes = Counter([(term, each.shift) for found in candidates for term, _, each in found])
    for total, found in zip(totals, candidates, strict=True):
        added = []
        for term, second, centring in found:
            if votes[term, centring.shift] == uses[term]:
                ((base, degree),) = terms.factors(term)
                shifted = terms.sum({base: 1, ONE: centring.shift})
                del total[second]
                added.append((terms.product(((shifted, degree),)), total.pop(term)))
                added += zip((ONE, base), centring.rest, strict=False)
        for term, coefficient in added:
            add_term(total, term, coefficient)
    return totals


def _distributed(total: Sum, multiplied_out: Callable[[int], _Parts]) -> Sum:
    """Multiply out x * (a + b x): a power is enclosed exactly, and that product is not."""
    # The zeros of a lone product are found best factor by factor.
    if len(total) == 1 or not any(map(multiplied_out, total)):
        return total
    result: Sum = {}
    waiting = list(total.items())
    while waiting:
        term, scale = waiting.pop()
        parts = multiplied_out(term)
        if parts:
            waiting += [(part, times(scale, coefficient)) for part, coefficient in parts]
        else:
            add_term(result, term, scale)
    return result


def _multiplied_out(terms: Terms, bounded: bool, term: int) -> _Parts:
    """The terms of x^k * sum, if the sum is a polynomial in x or is linear and holds x."""
    factors = terms.factors(term)
    if len(factors) != 2:
        return []
    (base, power), (other, once) = factors
    kind, parts = terms.entries[other][:2]
    if kind != Kind.AFFINE or once != 1 or abs(power) > _HIGHEST_MULTIPLIER:
        return []
    exponents = [dict(terms.factors(part)) for part, _ in parts]
    if not all(base in each for each in exponents if each):
        # Over an infinite range the new terms could cancel, where the product had a clear sign.
        linear = parts[-1][0] < terms.unknowns
        if not (bounded and linear and {base: 1} in exponents):
            return []
    for each in exponents:
        if exponent := each.pop(base, 0) + power:
            each[base] = exponent
    return [
        (terms.product(tuple(sorted(each.items()))), coefficient)
        for each, (_, coefficient) in zip(exponents, parts, strict=True)
    ]


class _Centring(NamedTuple):
    """a x^n + b x^(n-1) as a (x + shift)^n plus the lower powers of x in `rest`."""

    shift: Rational
    rest: list[Rational]


def _centring(degree: int, a: Rational, b: Rational) -> _Centring:
    shift = simplest(Fraction(b, degree * a))
    rest = [-a * math.comb(degree, k) * shift ** (degree - k) for k in range(degree - 1)]
    return _Centring(shift, list(map(simplest, rest)))


def _centrings(
    terms: Terms, total: Sum, centring_of: Callable[..., _Centring]
) -> Iterator[tuple[int, int, _Centring]]:
    """Each leading square or cube, the term one degree lower, and how they become one power."""
    constant = total.get(ONE)
    if constant is None or isinstance(constant, Enclosed):
        return
    highest: dict[int, tuple[int, int]] = {}
    for term in total:
        if term >= terms.unknowns and len(factors := terms.factors(term)) == 1:
            base, degree = factors[0]
            highest[base] = max((degree, term), highest.get(base, (0, 0)))
    for base, (degree, term) in highest.items():
        if degree in (2, 3) and (second := terms.product(((base, degree - 1),))) in total:
            a, b = total[term], total[second]
            if not isinstance(a, Enclosed) and not isinstance(b, Enclosed):
                centring = centring_of(degree, a, b)
                if centring.rest[0] ** 2 <= (_CONSTANT_GROWTH * constant) ** 2:
                    yield term, second, centring
