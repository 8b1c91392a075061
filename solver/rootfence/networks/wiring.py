"""Affine nodes with enclosed coefficients: the pieces that every model's lowering is made of."""

import math
from typing import NamedTuple

import numpy as np

from rootfence.errors import InputError
from rootfence.interval.matrices import Ball, sum_above
from rootfence.system.builder import FormBuilder

MOST_UNKNOWNS = 4096
ONE, MINUS_ONE, ZERO = Ball(1.0), Ball(-1.0), Ball(0.0)


class Term(NamedTuple):
    """Row i of an affine map has the terms `weights[i, j] * operand[i, j]`, after broadcasting."""

    operand: np.ndarray
    weights: Ball


class Signal(NamedTuple):
    """A vector `scale * nodes`. At every solution each node lies within `span`."""

    nodes: np.ndarray
    span: tuple[float, float] = (-math.inf, math.inf)
    scale: Ball | None = None  # None is exactly 1

    def through(self, weights: Ball) -> Term:
        return Term(self.nodes, scaled(weights, self.scale))

    def as_nodes(self, builder: FormBuilder) -> np.ndarray:
        return self.nodes if self.scale is None else rows(builder, [each(self.nodes, self.scale)])


def new_builder(unknowns: int) -> FormBuilder:
    if unknowns > MOST_UNKNOWNS:
        raise InputError(
            f"the network needs {unknowns:,} unknowns and the limit is {MOST_UNKNOWNS:,}; "
            "give a low-rank network as U and V"
        )
    return FormBuilder(unknowns)


def scaled(values: Ball, factor: Ball | None) -> Ball:
    return values if factor is None else values * factor


def each(nodes: np.ndarray, factor: Ball = ONE) -> Term:
    """The term `factor[i] * nodes[i]` in row i."""
    return Term(nodes[:, None], factor[:, None] if np.ndim(factor.mid) else factor)


def rows(builder: FormBuilder, terms: list[Term], constant: Ball = ZERO) -> np.ndarray:
    """The nodes that sum these terms and the constant. No two terms of a row share a node."""
    count = np.broadcast(terms[0].operand, terms[0].weights.mid).shape[0]
    shape = (count, sum(term.operand.shape[-1] for term in terms))
    operand, coefficient, slack = np.empty(shape, np.uint32), np.empty(shape), np.empty(shape)
    start = 0
    for nodes, weights in terms:
        columns = np.s_[:, start : start + nodes.shape[-1]]
        operand[columns], coefficient[columns], slack[columns] = nodes, weights.mid, weights.radius
        start += nodes.shape[-1]
    return builder.affine(operand, coefficient, slack, constant.bounds())


def reach(products: list[tuple[Ball, tuple[float, float]]], constant: Ball) -> Ball:
    """Encloses the constant plus each matrix times any vector whose entries are in its span."""
    radius = constant.radius
    for weights, (lower, upper) in products:
        if math.inf in (-lower, upper):
            return Ball(constant.mid, math.inf)
        if lower == -upper:
            radius = radius + upper * sum_above(weights.magnitude())
        else:
            ends = (np.full(weights.mid.shape[1], end) for end in (lower, upper))
            constant = Ball(constant.mid) + weights @ Ball.around(*ends)
            radius = radius + constant.radius
    # The margin is far above the rounding of these few sums, and their underflow.
    return Ball(constant.mid, radius * (1 + 2.0**-40) + 2.0**-900)


def applied(weights: np.ndarray, vector: np.ndarray) -> Ball:
    """Encloses `weights @ vector`; exactly, if no product or partial sum is rounded."""
    used = np.flatnonzero(vector)
    if not used.size:
        return Ball(np.zeros(len(weights)))
    return (Ball(weights[:, used]) * Ball(vector[used])).sum()
