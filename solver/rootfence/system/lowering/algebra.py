"""Bring each operation of a graph to the normal form of `Terms`.

No step changes a value. Where one could hide a point at which the user's expression is undefined,
as x / x or 0 * log(x) would, the subexpression is noted in `divisors` or `partial`.
"""

import functools
import math
from collections import Counter
from typing import Any

from rootfence.errors import InputError
from rootfence.interval.pi import PI
from rootfence.system.graph import Graph
from rootfence.system.kinds import Kind
from rootfence.system.lowering.coefficients import (
    Coefficient,
    Enclosed,
    atom_of,
    between,
    bounds,
    is_moderate,
    is_negative,
    plus,
    raised,
    times,
)
from rootfence.system.lowering.terms import ONE, Factors, Sum, Terms, add_term, negated
from rootfence.system.rationals import check_power

Value = tuple[Coefficient, Any]
"""A number times a term, or times a list of values that have not been added up yet. Putting that
off until the sum is needed keeps long sums linear in time, however they are nested."""

# Past these sizes a sum that is used twice, or a product, is kept whole instead of being copied.
_LONGEST_SUM = 64
_LONGEST_PRODUCT = 64

_PARTIAL = {Kind.REAL_POWER, Kind.SQRT, Kind.LOG, Kind.TAN, Kind.ATAN2}
_PARTIAL |= {Kind.ASIN, Kind.ACOS, Kind.ACOSH, Kind.ATANH}
_EVEN = {Kind.ABS, Kind.COS, Kind.COSH}
_ODD = {Kind.SIGN, Kind.SIN, Kind.TAN, Kind.ASIN, Kind.ATAN}
_ODD |= {Kind.SINH, Kind.TANH, Kind.ASINH, Kind.ATANH}


def added_up(value: Value) -> Sum:
    total: Sum = {}
    stack = [value]
    while stack:
        scale, body = stack.pop()
        if type(body) is int:
            add_term(total, body, scale)
        elif type(scale) is int and scale == 1:
            stack += body
        else:
            stack += [(times(scale, inner), part) for inner, part in body]
    return total


class Algebra:
    """The value of each node of a graph."""

    def __init__(self, graph: Graph) -> None:
        self.terms = Terms(len(graph.variables))
        self.values: list[Value] = []
        self.divisors: dict[int, None] = {}
        """Terms that are not zero at a solution."""
        self.partial: dict[int, None] = {}
        """Atoms that are defined at a solution, but not everywhere."""
        self._nodes = graph.nodes
        self._constants: dict[tuple[Any, ...], Coefficient | None] = {}
        self._pi = Enclosed(*PI)
        self._evaluate()

    def _evaluate(self) -> None:
        values = self.values
        uses = Counter(
            [part for node in self._nodes if node[0] not in _LEAVES for part in node[1:]]
        )
        for index, node in enumerate(self._nodes):
            operation = node[0]
            if operation == "number":
                value = (node[1], ONE)
            elif operation == "variable":
                value = (1, node[1])
            elif operation == "mul":
                value = self._product(values[node[1]], values[node[2]])
            elif operation == "add":
                value = _sum(values[node[1]], values[node[2]])
            elif operation == "sub":
                value = _sum(values[node[1]], _negative(values[node[2]]))
            else:
                value = self._other(operation, node[1:])
            if type(value[1]) is list and uses[index] > 1:
                value = self._reusable(value)
            values.append(value)

    def _other(self, operation: str, nodes: tuple[int, ...]) -> Value:
        arguments = [self.values[node] for node in nodes]
        match operation:
            case "pi":
                return self._pi, ONE
            case "interval":
                return self._interval(*nodes), ONE
            case "neg":
                return _negative(arguments[0])
            case "div":
                return self._product(arguments[0], self._integer_power(arguments[1], -1))
            case "pow":
                return self._power(arguments[0], nodes[1])
            case "min":
                return _negative(self._atom(Kind.MAX, list(map(_negative, arguments))))
        return self._atom(Kind[operation.upper()], arguments)

    def constant(self, node: int, role: str) -> Coefficient:
        """The value of a node that depends on no variable."""
        coefficient, body = self.values[node]
        if body != ONE:
            raise InputError(f"{role} is undefined, or too close to being so")
        return coefficient

    def _interval(self, lower_node: int, upper_node: int) -> Coefficient:
        lower = bounds(self.constant(lower_node, "the lower bound of an interval"))[0]
        upper = bounds(self.constant(upper_node, "the upper bound of an interval"))[1]
        if lower > upper:
            raise InputError("an interval is empty: its lower bound is above its upper bound")
        return between(lower, upper)

    def _reusable(self, value: Value) -> Value:
        total = added_up(value)
        if len(total) > _LONGEST_SUM:
            return self.terms.scaled(total)
        return 1, [(coefficient, term) for term, coefficient in total.items()]

    def _scaled(self, value: Value) -> tuple[Coefficient, int]:
        return self.terms.scaled(added_up(value)) if type(value[1]) is list else value

    def _whole(self, value: Value) -> int:
        return self.terms.sum(added_up(value))

    def _product(self, a: Value, b: Value) -> Value:
        if a[1] == ONE or b[1] == ONE:
            return times(a[0], b[0]), b[1] if a[1] == ONE else a[1]
        (a_scale, a_term), (b_scale, b_term) = self._scaled(a), self._scaled(b)
        scale = times(a_scale, b_scale)
        if not _is_movable(scale):
            scale, a_term, b_term = 1, self._whole(a), self._whole(b)
        exponents = dict(self._factors(a_term))
        for base, exponent in self._factors(b_term):
            if merged := exponents.pop(base, 0) + exponent:
                check_power(None, merged)
                exponents[base] = merged
        return scale, self.terms.product(tuple(sorted(exponents.items())))

    def _factors(self, term: int) -> Factors:
        factors = self.terms.factors(term)
        return factors if len(factors) <= _LONGEST_PRODUCT else ((term, 1),)

    def _integer_power(self, base: Value, exponent: int) -> Value:
        if exponent in (0, 1):
            return base if exponent else (1, ONE)
        inner, term = self._scaled(base)
        scale = raised(inner, exponent)
        if scale is None or not (term == ONE or _is_movable(scale)):
            scale, term = 1, self._whole(base)
        factors = tuple([(part, power * exponent) for part, power in self._factors(term)])
        for part, power in factors:
            check_power(None, power)
            if power < 0:
                self.divisors[part] = None
        return scale, self.terms.product(factors)

    def _power(self, base: Value, exponent_node: int) -> Value:
        value = self.values[exponent_node]
        if self._nodes[exponent_node][0] != "number" and self._varies[exponent_node]:
            return self._atom(Kind.EXP, [self._product(value, self._atom(Kind.LOG, [base]))])
        exponent = self.constant(exponent_node, "an exponent")
        if isinstance(exponent, int):
            return self._integer_power(base, exponent)
        lower, upper = bounds(exponent)
        check_power(None, max(-lower, upper))
        if isinstance(exponent, Enclosed) and math.ceil(lower) <= upper:
            raise InputError(
                f"cannot tell whether an exponent is the integer {math.ceil(lower)}: write that "
                "integer, or exp(exponent * log(base))"
            )
        if exponent == 0.5:
            return self._atom(Kind.SQRT, [base])
        return self._atom(Kind.REAL_POWER, [base], exponent)

    @functools.cached_property
    def _varies(self) -> list[bool]:
        varies: list[bool] = []
        for operation, *parts in self._nodes:
            leaf = operation in _LEAVES
            varies.append(operation == "variable" if leaf else any(varies[at] for at in parts))
        return varies

    def _atom(self, kind: Kind, arguments: list[Value], parameter: Coefficient = 0) -> Value:
        totals = list(map(added_up, arguments))
        sign = 1
        if (kind in _ODD or kind in _EVEN) and totals[0] and is_negative(totals[0][max(totals[0])]):
            sign, totals = -1 if kind in _ODD else 1, [negated(totals[0])]
        if all(total.keys() <= {ONE} for total in totals):
            key = (kind, tuple([total.get(ONE, 0) for total in totals]), parameter)
            if key not in self._constants:
                self._constants[key] = atom_of(*key)
            if (folded := self._constants[key]) is not None:
                return times(sign, folded), ONE
        operands = [self.terms.sum(total) for total in totals]
        if kind == Kind.MAX:
            if operands[0] == operands[1]:
                return arguments[0]
            if all(totals):
                operands.sort()
            else:
                kind, operands = Kind.RELU, [operands[0 if totals[0] else 1]]
        term = self.terms.atom(kind, tuple(operands), parameter)
        if kind in _PARTIAL:
            self.partial[term] = None
        return sign, term


_LEAVES = ("number", "variable")


def _is_movable(scale: Coefficient) -> bool:
    return (type(scale) is int and -1024 <= scale <= 1024) or is_moderate(scale)


def _negative(value: Value) -> Value:
    return -value[0], value[1]


def _sum(a: Value, b: Value) -> Value:
    return (plus(a[0], b[0]), ONE) if a[1] == ONE == b[1] else (1, [a, b])
