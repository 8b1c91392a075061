"""Write terms as the nodes of a form, each once and after its arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rootfence.system.builder import FormBuilder
from rootfence.system.kinds import Kind
from rootfence.system.lowering.coefficients import Coefficient, centre_and_slack, finite_bounds
from rootfence.system.lowering.products import ProductPlanner
from rootfence.system.lowering.terms import ONE, Sum, Terms

# The kind, the terms that are operands, their coefficients, and the constant or parameter.
_Plan = tuple[Kind, Sequence[int], Sequence[Coefficient], Coefficient]


class NodeWriter:
    def __init__(self, terms: Terms, planner: ProductPlanner) -> None:
        self._terms, self._planner = terms, planner
        self._node = {unknown: unknown for unknown in range(terms.unknowns)}
        self._plans: list[_Plan] = []

    def term(self, wanted: int) -> int:
        """The node of a term."""
        node = self._node
        waiting: dict[int, _Plan] = {}
        stack = [wanted]
        while stack:
            term = stack.pop()
            if term in waiting:
                node[term] = self._written(waiting.pop(term))
            elif term not in node:
                plan = waiting[term] = self._plan(term)
                stack += [term, *[operand for operand in plan[1] if operand not in node]]
        return node[wanted]

    def sum(self, total: Sum) -> int:
        """A new affine node."""
        plan = _affine(sorted(total.items()))
        for operand in plan[1]:
            if operand not in self._node:
                self.term(operand)
        return self._written(plan)

    def bases_of_negative_powers(self) -> set[int]:
        return {
            operands[0]
            for kind, operands, _, parameter in self._plans
            if kind == Kind.INTEGER_POWER and isinstance(parameter, int) and parameter < 0
        }

    def add_to(self, builder: FormBuilder) -> None:
        """Add all the nodes to a builder that holds only the unknowns."""
        if not self._plans:
            return
        kinds, operands, coefficients, constants = zip(*self._plans, strict=True)
        balls = [_ball(each) for row in coefficients for each in row]
        centres, slacks = np.array(balls, float).reshape(-1, 2).T
        lower, upper = np.array([_range(each) for each in constants], float).T
        builder.nodes(
            kinds,
            np.array([len(row) for row in operands], np.int64),
            np.array([self._node[term] for row in operands for term in row], np.int64),
            centres,
            slacks,
            (lower, upper),
        )

    def _written(self, plan: _Plan) -> int:
        self._plans.append(plan)
        return self._terms.unknowns + len(self._plans) - 1

    def _plan(self, term: int) -> _Plan:
        entry: Any = self._terms.entries[term]
        if entry[0] == Kind.AFFINE:
            return _affine(entry[1])
        kind, operands, parameter = (
            self._planner.split(entry[1]) if entry[0] == Kind.PRODUCT else entry
        )
        return kind, operands, (0,) * len(operands), parameter


def _affine(items: Sequence[tuple[int, Coefficient]]) -> _Plan:
    constant: Coefficient = 0
    if items and items[0][0] == ONE:
        constant, items = items[0][1], items[1:]
    return Kind.AFFINE, [term for term, _ in items], [each for _, each in items], constant


_EXACT = 2**53


def _ball(value: Coefficient) -> tuple[float, float]:
    return (value, 0) if type(value) is int and abs(value) <= _EXACT else centre_and_slack(value)


def _range(value: Coefficient) -> tuple[float, float]:
    return (value, value) if type(value) is int and abs(value) <= _EXACT else finite_bounds(value)
