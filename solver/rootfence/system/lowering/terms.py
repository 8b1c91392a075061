"""A table of subexpressions in a normal form, in which equal ones are one entry."""

import math
from fractions import Fraction
from typing import Any

from rootfence.system.kinds import Kind
from rootfence.system.lowering.coefficients import Coefficient, Enclosed, is_negative, plus

ONE = -1
"""The term of a sum's constant. Any other term is an index into the table."""

Sum = dict[int, Coefficient]
"""The coefficient of each term. None is zero."""

Factors = tuple[tuple[int, int], ...]
"""Pairs of a term and its exponent, in order of term."""


class Terms:
    """The unknowns come first. Every other entry is one of

    (Kind.AFFINE, pairs of a term and its coefficient, in order of term)
    (Kind.PRODUCT, factors)
    (the kind of an atom, the terms that are its arguments, its parameter)
    """

    def __init__(self, unknowns: int) -> None:
        self.unknowns = unknowns
        self.entries: list[tuple[Any, ...]] = [(Kind.UNKNOWN, ())] * unknowns
        self.index: dict[tuple[Any, ...], int] = {}
        self._factors: dict[int, Factors] = {ONE: ()}

    def _entered(self, entry: tuple[Any, ...]) -> int:
        term = self.index.setdefault(entry, len(self.entries))
        if term == len(self.entries):
            self.entries.append(entry)
        return term

    def atom(self, kind: Kind, arguments: tuple[int, ...], parameter: Coefficient = 0) -> int:
        return self._entered((kind, arguments, parameter))

    def sum(self, total: Sum) -> int:
        """The term of a sum as it stands. A constant gets an entry too."""
        if len(total) == 1:
            ((term, coefficient),) = total.items()
            if term != ONE and coefficient == 1:
                return term
        return self._entered((Kind.AFFINE, tuple(sorted(total.items()))))

    def scaled(self, total: Sum) -> tuple[Coefficient, int]:
        """A sum as a number times a term, which is the same for x - y and 2 y - 2 x."""
        if len(total) <= 1:
            term, coefficient = next(iter(total.items()), (ONE, 0))
            return coefficient, term
        coefficients: list[Any] = list(total.values())
        sign = -1 if is_negative(total[max(total)]) else 1
        if Enclosed not in map(type, coefficients):
            # Dividing by this leaves a coefficient that is a float still a float.
            top = math.gcd(*[each.numerator for each in coefficients])
            bottom = math.gcd(*[each.denominator for each in coefficients])
            if top > 1 or bottom > 1:
                primitive = {
                    term: _ratio(sign * each.numerator // top, each.denominator // bottom)
                    for term, each in zip(total, coefficients, strict=True)
                }
                return _ratio(sign * top, bottom), self.sum(primitive)
        return sign, self.sum(total if sign == 1 else negated(total))

    def product(self, factors: Factors) -> int:
        if not factors:
            return ONE
        if len(factors) == 1 and factors[0][1] == 1:
            return factors[0][0]
        term = self._entered((Kind.PRODUCT, factors))
        self._factors[term] = factors
        return term

    def factors(self, term: int) -> Factors:
        factors = self._factors.get(term)
        return ((term, 1),) if factors is None else factors


def negated(total: Sum) -> Sum:
    return {term: -coefficient for term, coefficient in total.items()}


def add_term(total: Sum, term: int, coefficient: Coefficient) -> None:
    if term in total:
        coefficient = plus(total.pop(term), coefficient)
    if type(coefficient) is not int or coefficient:
        total[term] = coefficient


def _ratio(numerator: int, denominator: int) -> Coefficient:
    return numerator if denominator == 1 else Fraction(numerator, denominator)
