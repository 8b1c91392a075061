"""The lifted form of a system."""

import math
from typing import NamedTuple

import numpy as np

from rootfence.errors import InputError
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Form
from rootfence.system.graph import Domain, Graph
from rootfence.system.lowering.algebra import Algebra, added_up
from rootfence.system.lowering.coefficients import (
    Coefficient,
    Enclosed,
    bounds,
    is_negative,
    raised,
    times,
)
from rootfence.system.lowering.nodes import NodeWriter
from rootfence.system.lowering.products import ProductPlanner
from rootfence.system.lowering.rewriting import tightened
from rootfence.system.lowering.terms import ONE, Sum, Terms, add_term


class _Range(NamedTuple):
    """Limits on a term: every solution is within the outer ones, and the inner ones suffice."""

    term: int
    outer_lower: float = -math.inf
    inner_lower: float = -math.inf
    inner_upper: float = math.inf
    outer_upper: float = math.inf


def lower(graph: Graph) -> Form:
    algebra = Algebra(graph)
    terms = algebra.terms
    equations: list[Sum] = []
    ranges: list[_Range] = []
    bounded = not any(None in domain for domain in graph.variables)
    totals = [added_up(algebra.values[node]) for node, _ in graph.constraints]
    for total, (_, relation) in zip(
        tightened(terms, totals, bounded), graph.constraints, strict=True
    ):
        if relation != "==":
            ranges.append(_inequality(terms, total, strict=relation == "<"))
        elif total:
            equations.append(total)
    for unknown, domain in enumerate(graph.variables):
        ranges.append(_domain(algebra, unknown, domain, equations))

    kept = [*algebra.partial, *[each.term for each in ranges]]
    roots = [term for total in equations for term in total]
    writer = NodeWriter(terms, ProductPlanner(terms, roots + kept))
    equation_nodes = [writer.sum(total) for total in equations]
    limited = np.array([writer.term(term) for term in kept][len(algebra.partial) :])
    for divisor in sorted(algebra.divisors.keys() - writer.bases_of_negative_powers()):
        writer.term(terms.product(((divisor, -1),)))

    builder = FormBuilder(terms.unknowns)
    writer.add_to(builder)
    builder.equate(np.array(equation_nodes, np.int64))
    _, outer_lower, inner_lower, inner_upper, outer_upper = np.array(ranges).T
    builder.bound(limited, outer_lower, outer_upper)
    builder.require(limited, inner_lower, inner_upper)
    return builder.finish(builder.unknowns)


def _inequality(terms: Terms, total: Sum, strict: bool) -> _Range:
    """`total` <= 0 as a limit on one term, which its other inequalities and its uses share."""
    limit = -total.pop(ONE, 0)
    scale, term = terms.scaled(total)
    inverse = None if isinstance(scale, Enclosed) else raised(scale, -1)
    if inverse is None:
        inverse, term = 1, terms.sum(total)
    below, above = bounds(times(limit, inverse))
    if is_negative(inverse):
        return _Range(term, below, math.nextafter(above, math.inf) if strict else above)
    inner = math.nextafter(below, -math.inf) if strict else below
    return _Range(term, inner_upper=inner, outer_upper=above)


def _domain(algebra: Algebra, unknown: int, domain: Domain, equations: list[Sum]) -> _Range:
    """The limits of an unknown. A single point has no inside, so it becomes an equation."""
    lower, upper = (
        None if node is None else algebra.constant(node, f"a bound of {domain.name!r}")
        for node in (domain.lower, domain.upper)
    )
    limits = _Range(unknown, *_around(lower, -math.inf), *_around(upper, math.inf))
    if limits.outer_lower > limits.outer_upper:
        raise InputError(
            f"the domain of {domain.name!r} is empty: its lower bound is above its upper bound"
        )
    if lower is None or lower != upper:
        return limits
    equations.append({unknown: 1})
    add_term(equations[-1], ONE, -lower)
    return limits._replace(inner_lower=-math.inf, inner_upper=math.inf)


def _around(bound: Coefficient | None, absent: float) -> tuple[float, float]:
    return (absent, absent) if bound is None else bounds(bound)
