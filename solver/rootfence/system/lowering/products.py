"""Split products of many factors into products of two, sharing as many as is easy."""

import math
from collections import Counter
from collections.abc import Iterable

from rootfence.system.kinds import Kind
from rootfence.system.lowering.terms import ONE, Factors, Terms


class ProductPlanner:
    def __init__(self, terms: Terms, roots: Iterable[int]) -> None:
        self._terms = terms
        self._needed = _products_under(terms, roots)
        self._frequency = Counter([factor for factors in self._needed for factor in factors])

    def split(self, factors: Factors) -> tuple[Kind, tuple[int, ...], int]:
        """The product as an atom: its kind, its arguments and its parameter."""
        product = self._terms.product
        common = math.gcd(*[exponent for _, exponent in factors])
        if all(exponent < 0 for _, exponent in factors) and len(factors) == 1:
            common = -common
        if common != 1:
            root = tuple([(base, exponent // common) for base, exponent in factors])
            self._needed.add(root)
            return Kind.INTEGER_POWER, (product(root),), common
        rests = [factors[:at] + factors[at + 1 :] for at in range(len(factors))]
        # Take off a factor that leaves a product which is needed anyway, or else the rarest.
        at = min(
            range(len(factors)),
            key=lambda at: (rests[at] not in self._needed, self._frequency[factors[at]], -at),
        )
        self._needed.add(rests[at])
        return Kind.PRODUCT, (product(rests[at]), product((factors[at],))), 0


def _products_under(terms: Terms, roots: Iterable[int]) -> set[Factors]:
    products = set()
    seen = {ONE, *range(terms.unknowns)}
    stack = list(roots)
    while stack:
        term = stack.pop()
        if term not in seen:
            seen.add(term)
            kind, parts, *parameter = terms.entries[term]
            stack += parts if parameter else [part for part, _ in parts]
            if kind == Kind.PRODUCT:
                products.add(parts)
    return products
