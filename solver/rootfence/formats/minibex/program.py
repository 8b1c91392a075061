"""The blocks of a Minibex file: declarations and constraints."""

import math
import operator
from typing import Any

import numpy as np
from lark import Token, Tree

from rootfence.errors import InputError
from rootfence.formats.minibex import values
from rootfence.formats.minibex.evaluator import Evaluator, Rule
from rootfence.formats.minibex.forecast import Function, least_work
from rootfence.formats.minibex.syntax import located
from rootfence.formats.minibex.values import Value
from rootfence.system.expression import (
    Constraint,
    Expression,
    Number,
    Variable,
    is_point,
    variable,
)
from rootfence.system.limits import MAX_UNKNOWNS
from rootfence.system.system import System

_COMPARISONS = {
    "=": operator.eq,
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}


class Program(Evaluator):
    def __init__(self) -> None:
        super().__init__()
        self._unknowns: list[Variable] = []
        self._constraints: list[Constraint] = []
        self._abbreviations: set[Token] = set()
        # What a function sees: the constants and the earlier functions.
        self._visible: dict[str, Any] = {}

    def system(self, tree: Tree[Token]) -> System:
        try:
            self.run(tree)
        except InputError as error:
            raise located(self.place, error) from None
        # IBEX would ignore such a line, but it is more likely an equation with a misspelt name.
        if unused := self._abbreviations - self.used:
            name = min(unused)
            raise located(name, f"{name.value!r} is not declared, nor used as an abbreviation")
        return System(self._constraints, self._unknowns)

    def _start(self, *blocks: Any) -> Rule:
        for block in blocks:  # noqa: UP028 (`yield from` cannot send to a tuple)
            yield block

    _constants = _variables = _functions = _start

    def _shape(self, *trees: Any) -> Rule:
        sizes = [values.integer(size, "a dimension") for size in (yield from self._each(trees))]
        if len(sizes) > 3 or min(sizes, default=1) < 1:
            raise InputError("an array has up to three dimensions, each at least 1")
        return (*sizes, 1, 1)[: max(2, len(sizes))]

    def _fitted(self, name: Token, value: Value, shape: tuple[int, ...]) -> np.ndarray:
        """The value in the declared shape. An array of matrices is written as all their rows."""
        self.place = name
        given = values.shape_of(value)
        if given == (1, 1):
            return np.full(shape, values.as_array(value)[0], object)
        if given not in (shape, (math.prod(shape[:-1]), shape[-1])):
            raise InputError(
                f"{name} is declared as {values.described(shape)}, "
                f"but is given {values.described(given)}"
            )
        return value.reshape(shape)

    def _constant(self, name: Token, dimensions: Tree[Token], tree: Any) -> Rule:
        shape = yield dimensions
        self.spend(math.prod(shape))
        value = yield tree
        array = self._fitted(name, value, shape)
        if isinstance(value, Expression) and not isinstance(value, Number):
            # Each entry that is given the same interval is a number of its own.
            for entry in range(1, array.size):
                array.flat[entry] = yield tree
        self.declare(name, values.unwrapped(array))
        self._visible[name.value] = self.scope[name.value]

    def _variable(self, name: Token, dimensions: Tree[Token], tree: Any = None) -> Rule:
        shape = yield dimensions
        self.place = name
        if len(self._unknowns) + math.prod(shape) > MAX_UNKNOWNS:
            raise InputError(f"the system has more than {MAX_UNKNOWNS:,} unknowns")
        given = values.Unbounded(-math.inf, math.inf) if tree is None else (yield tree)
        domains = self._fitted(name, given, shape)
        made = np.empty(shape, object)
        for index in np.ndindex(shape):
            written = ",".join(str(at + 1) for at in index[: len(dimensions.children)])
            label = f"{name}({written})" if written else name.value
            made[index] = variable(label, *self._ends(domains[index]))
        self._unknowns += made.flat
        self.declare(name, values.unwrapped(made))

    def _function(
        self, name: Token, parameters: Tree[Any], assignments: Tree[Any], result: Any
    ) -> Rule:
        shapes: dict[Token, tuple[int, ...]] = {}
        for parameter, dimensions in _pairs(parameters):
            if parameter in shapes:
                self.place = parameter
                raise InputError(f"{parameter.value!r} is already declared")
            shapes[parameter] = yield dimensions
        self.spend(len(self._visible))
        hidden: dict[Any, Any] = dict.fromkeys([*shapes, *assignments.children[::2]])
        work = least_work([*assignments.children[1::2], result], self._visible | hidden)
        function = Function(
            list(shapes.items()), _pairs(assignments), result, dict(self._visible), work
        )
        self.declare(name, function)
        self._visible[name.value] = function

    def _statements(self, *statements: Tree[Any]) -> Rule:
        abbreviations = []
        for statement in statements:
            match statement.children:
                case [Token(type="NAME") as name, Tree(children=["="]), tree] if (
                    name.value not in self.scope and name.lower() not in ("pi", "oo")
                ):
                    self.declare(name, (yield tree))
                    self._abbreviations.add(name)
                    abbreviations.append(name)
                case _:
                    yield statement
        for name in abbreviations:
            del self.scope[name.value]

    def _loop(self, counter: Tree[Token], body: Tree[Token]) -> Rule:
        for _ in self.passes((yield counter), body):
            yield body

    def _constraint(self, left: Any, relation: Tree[Any], right: Any) -> Rule:
        a, b = (yield left), (yield right)
        symbol: Any = relation.children[0]
        self.place = symbol
        shapes = {values.shape_of(a), values.shape_of(b)}
        if len(shapes - {(1, 1)}) > 1:
            sides = (values.described(values.shape_of(side)) for side in (a, b))
            raise InputError("cannot compare {} with {}".format(*sides))
        pairs = np.broadcast(values.as_array(values.operand(a)), values.as_array(b))
        self.spend(pairs.size)
        for first, second in pairs:
            if symbol.lower() == "in":
                self._constraints += _within(first, *self._ends(second))
            else:
                self._constraints.append(_COMPARISONS[symbol](first, values.operand(second)))

    def _ends(self, value: Value) -> tuple[Any, ...]:
        """The bounds of a scalar that follows 'in'."""
        if isinstance(value, values.Unbounded) or values.operand(value).operation == "interval":
            return value.arguments
        stack = [value]
        while stack:
            self.spend(1)
            part = stack.pop()
            if part.varies or part.operation == "interval":
                raise InputError("write what follows 'in' as one interval [a, b] of constants")
            stack += part.arguments
        return value, value


def _pairs(tree: Tree[Any]) -> list[tuple[Any, Any]]:
    return list(zip(tree.children[::2], tree.children[1::2], strict=True))


def _within(value: Any, lower: Any, upper: Any) -> list[Constraint]:
    if lower is upper or is_point(lower, upper):
        return [value == lower]
    limits = [] if isinstance(lower, float) else [value >= lower]
    limits += [] if isinstance(upper, float) else [value <= upper]
    # With no limit at all, the expression must still be defined.
    return limits or [0 * value <= 1]
