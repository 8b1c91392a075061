"""Random systems with exact roots: each equation is a product of factors g(x) - g(root)."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rootfence.soak.planted import Planted, pick, scales, scattered
from rootfence.system import functions
from rootfence.system.expression import constant, variable
from rootfence.system.graph import FUNCTIONS
from rootfence.system.system import System

_MARGIN, _LARGEST = 1e-6, 1e3
# How each operation is applied to expressions, and to floats.
Operation = tuple[Callable[..., Any], Callable[..., Any]]
_UNARY: list[Operation] = [(getattr(functions, name), getattr(np, name)) for name in FUNCTIONS] + [
    (lambda x, n=n: x**n, lambda x, n=n: x**n) for n in (2, 2, 3, 4, 7, -1, -2, 1.5, -0.25)
]
_BINARY: list[Operation] = [
    *((operation, operation) for operation in [operator.add, operator.sub, operator.mul] * 4),
    (operator.truediv, operator.truediv),
    (operator.pow, lambda a, b: np.exp(b * np.log(a))),
    (functions.min, np.minimum),
    (functions.max, np.maximum),
    (functions.atan2, lambda y, x: np.arctan2(y, x) + 0 / np.hypot(y, x)),
]


class _Term(NamedTuple):
    expression: Any
    at_roots: list[Any]  # the same expression of each root's coordinates, as exact constants
    values: np.ndarray  # and in floats


def _applied(operation: Operation, *arguments: _Term) -> _Term:
    """The first argument instead, if the operation is undefined or wild at or next to a root."""
    build, evaluate = operation
    nudges = np.array([0, -_MARGIN, _MARGIN])
    first, *others = (term.values for term in arguments)
    with np.errstate(all="ignore"):
        values = evaluate(first + nudges[:, None], *(x + nudges[:, None, None] for x in others))
    values = values.reshape(-1, len(first))
    if not (abs(values).max() < _LARGEST and abs(values - values[0]).max() < 0.1):
        return arguments[0]
    constants = map(build, *(term.at_roots for term in arguments))
    return _Term(build(*(term.expression for term in arguments)), list(constants), values[0])


def _term(rng: Generator, leaves: list[_Term], depth: int) -> _Term:
    if depth == 0:
        return pick(rng, leaves)
    first = _term(rng, leaves, depth - 1)
    if rng.random() < 0.5:
        return _applied(pick(rng, _UNARY), first)
    return _applied(pick(rng, _BINARY), first, _term(rng, leaves, int(rng.integers(depth))))


def _vanishing(rng: Generator, leaves: list[_Term], main: _Term) -> Any:
    """An expression that is zero at every root, and most likely depends on `main`."""
    factors = []
    for root in range(len(main.values)):
        weight = pick(rng, (-2, 0.5, 1, 3))
        extra = _term(rng, leaves, int(rng.integers(4)))
        at_root = extra.at_roots[root] + weight * main.at_roots[root]
        factors.append(extra.expression + weight * main.expression - at_root)
    product = reduce(operator.mul, factors)
    if rng.random() < 0.1:
        product = pick(rng, (abs, functions.sin, functions.tanh, lambda x: x**2, lambda x: x**3))(
            product
        )
    return product * scales(rng, 1)[0]


def _domain(rng: Generator, coordinates: np.ndarray, scale: float) -> tuple[float, float]:
    """Now and then a root is on the edge, or there is no edge."""
    below, above = (pick(rng, (0, math.inf, *rng.uniform(0, 3, 14))) for _ in range(2))
    return coordinates.min() - below * scale, coordinates.max() + above * scale


def system(rng: Generator) -> Planted:
    size, count = int(rng.integers(1, 4)), int(rng.integers(1, 3))
    sizes, roots = scales(rng, size), scattered(rng, count, size)
    if rng.random() < 0.3:
        sizes, roots = np.exp2(np.round(np.log2(sizes))), np.round(2 * roots) / 2
    roots *= sizes
    unknowns, leaves = [], []
    for column, (coordinates, scale) in enumerate(zip(roots.T, sizes, strict=True)):
        unknowns.append(variable(f"x{column + 1}", *_domain(rng, coordinates, scale)))
        at_roots = [constant(coordinate) / scale for coordinate in coordinates]
        leaves.append(_Term(unknowns[-1] / scale, at_roots, coordinates / scale))
    equations = size + pick(rng, (-1, 1, *[0] * 12))
    constraints = [_vanishing(rng, leaves, leaves[row % size]) for row in range(equations)]
    if not constraints or rng.random() < 0.25:
        slack = pick(rng, (0, 10 ** rng.uniform(-16, 1)))
        constraints.append(_vanishing(rng, leaves, pick(rng, leaves)) <= slack)
    return Planted(System(constraints, unknowns), roots, exact=True)
