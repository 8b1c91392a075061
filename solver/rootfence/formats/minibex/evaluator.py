"""Turn the trees of expressions into values, within a budget of work.

A rule is a generator: it yields each tree whose value it needs, and is sent that value. So the
depth of a tree is not bound by Python's recursion limit.
"""

import functools
import math
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
from lark import Token, Tree

from rootfence.errors import InputError
from rootfence.formats.minibex import values
from rootfence.formats.minibex.forecast import Function, is_rule, least_work
from rootfence.formats.minibex.syntax import MAX_NESTING
from rootfence.formats.minibex.values import Span, Value
from rootfence.system.arrays import elementwise
from rootfence.system.expression import Expression, Number, combine, pi
from rootfence.system.graph import FUNCTIONS
from rootfence.system.limits import MAX_NODES
from rootfence.system.rationals import rational

MAX_ITERATIONS = 500_000
# Sum, product, sign, power and call can all lie between one bracket and the next.
_MAX_DEPTH = 5 * MAX_NESTING

Rule = Generator[Any, Any, Any]

_OPERATIONS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_UNARY = {"ln" if name == "log" else name: name for name in FUNCTIONS}
_UNSUPPORTED = ("floor", "ceil", "chi", "diff", "inf", "mid", "sup", "saw")
_PREDEFINED = {"pi": pi, "oo": math.inf}


class Evaluator:
    def __init__(self) -> None:
        self.scope: dict[str, Any] = {}
        self.used: set[str] = set()
        self.place: Token | None = None
        """The token that an error is reported at."""
        self._work = 0
        self._iterations = 1
        self._number = functools.cache(lambda text: Number(rational(text)))

    def run(self, tree: Tree[Token]) -> Any:
        stack: list[Rule] = []
        wanted: Any = tree
        while True:
            self.spend(1)
            if isinstance(wanted, Token):
                value = self._leaf(wanted)
            else:
                stack.append(getattr(self, f"_{wanted.data}")(*wanted.children))
                value = None
                if len(stack) > _MAX_DEPTH:
                    raise InputError(f"operations are nested more than {_MAX_DEPTH:,} deep")
            while True:
                try:
                    wanted = stack[-1].send(value)
                    break
                except StopIteration as finished:
                    value = finished.value
                    stack.pop()
                    if not stack:
                        return value

    def spend(self, work: int, ahead: int = 0) -> None:
        self._work += work
        if self._work + ahead > MAX_NODES:
            raise InputError(f"the file expands to more than {MAX_NODES:,} operations")

    def declare(self, name: Token, value: Any) -> None:
        self.place = name
        if name.value in self.scope or name.value in _PREDEFINED:
            raise InputError(f"{name.value!r} is already declared")
        self.scope[name.value] = value

    def passes(self, counter: tuple[Token, range], body: Any) -> Iterator[None]:
        """Give the counter of a loop or a sum each of its values in turn."""
        name, numbers = counter
        self.declare(name, None)
        outer = self._iterations
        self._iterations *= len(numbers)
        if self._iterations > MAX_ITERATIONS:
            raise InputError(f"loops and sums may run at most {MAX_ITERATIONS:,} times, as nested")
        if outer == 1:
            self.spend(0, len(numbers) * least_work([body], self.scope))
        for number in numbers:
            self.scope[name.value] = Number(number)
            yield
        self._iterations = outer
        del self.scope[name.value]

    def _leaf(self, token: Token) -> Value:
        self.place, name = token, token.value
        if token.type == "NUMBER":
            return self._number(name)
        value = self.scope.get(name, _PREDEFINED.get(name.lower()))
        if value is None:
            raise InputError(f"{name[:40]!r} is not declared")
        if isinstance(value, Function):
            raise InputError(f"the function {name!r} needs arguments")
        self.used.add(name)
        return value

    def _binary(self, operation: str, place: Token, a: Value, b: Value) -> Value:
        self.place = place
        if isinstance(a, Expression) and isinstance(b, Expression):
            return combine(operation, a, b)
        self.spend(values.cost(operation, a, b))
        return values.binary(operation, a, b)

    def _sized(self, value: Value) -> Value:
        if isinstance(value, np.ndarray):
            self.spend(value.size)
        return value

    def _sum(self, first: Any, *rest: Any) -> Rule:
        value = yield first
        for sign, tree in zip(rest[::2], rest[1::2], strict=True):
            value = self._binary(_OPERATIONS[sign.value], sign, value, (yield tree))
        return value

    def _product(self, first: Any, *rest: Any) -> Rule:
        chain = (None, first, *rest)
        for before, factor, after in zip(chain[::2], chain[1::2], chain[2::2], strict=False):
            if (before == "/" and is_rule(factor, "signed")) or _has_signed_exponent(factor):
                self.place = after
                raise InputError(
                    "IBEX would take what follows into the signed divisor or exponent before it; "
                    "add parentheses, as in a/(-b)*c or a^(-b)*c"
                )
        return self._sum(first, *rest)

    def _signed(self, sign: Token, tree: Any) -> Rule:
        self.place = sign
        value = self._sized((yield tree))
        self.place = sign
        return value if sign == "+" else values.negative(value)

    def _power(self, base: Any, caret: Token, exponent: Any) -> Rule:
        if is_rule(exponent, "power"):
            self.place = exponent.children[1]
            raise InputError("IBEX reads a^b^c as (a^b)^c; write that, or a^(b^c)")
        return self._binary("pow", caret, (yield base), (yield exponent))

    def _group(self, tree: Any) -> Rule:
        return (yield tree)

    def _interval(self, lower: Any, comma: Token, upper: Any) -> Rule:
        bounds = (yield lower), (yield upper)
        self.place = comma
        return values.between(*bounds)

    def _row(self, *parts: Any) -> Rule:
        return self._join(parts, 1)

    def _column(self, *parts: Any) -> Rule:
        return self._join(parts, 0)

    def _join(self, parts: tuple[Any, ...], axis: int) -> Rule:
        blocks = yield from self._each(parts[::2])
        self.place = parts[1]
        return values.joined(blocks, axis)

    def _each(self, trees: tuple[Any, ...]) -> Rule:
        found = []
        for tree in trees:
            if is_rule(tree, "counter") or is_rule(tree, "span"):
                raise InputError("a range a:b can only be an index, or the start of sum(i=a:b, e)")
            found.append(self._sized((yield tree)))
        return found

    def _transpose(self, tree: Any) -> Rule:
        array = values.as_array((yield tree))
        if array.ndim > 2:
            raise InputError("only a vector or a matrix can be transposed")
        return values.unwrapped(array.T)

    def _counter(self, name: Token, *limits: Any) -> Rule:
        first, last = yield from self._span(*limits)
        return name, range(first, last + 1)

    def _span(self, *limits: Any) -> Rule:
        found = yield from self._each(limits)
        return Span(*[values.integer(limit, "each end of a range") for limit in found])

    def _element(self, target: Any, index: Any) -> Rule:
        return self._index(target, (index,), 0)

    def _index(self, target: Any, trees: tuple[Any, ...], origin: int) -> Rule:
        value = yield target
        named = isinstance(target, Token) and target.type == "NAME"
        # 2(x + 1) and (x - 1)(1) look like products, and must not pass for indexing.
        if not (named or is_rule(target, "element") or isinstance(value, np.ndarray)):
            raise InputError("a scalar cannot be indexed; a product needs a *")
        indices = []
        for tree in trees:
            index = yield tree
            indices.append(index if isinstance(index, Span) else values.integer(index, "an index"))
        return values.indexed(value, indices, origin)

    def _call(self, target: Any, *arguments: Any) -> Rule:
        if isinstance(target, Token) and target.type == "NAME":
            self.place = target
            known = self.scope.get(target.value)
            if isinstance(known, Function):
                return self._apply(target, known, arguments)
            if known is None and target.lower() == "sum":
                return self._series(target, arguments)
            if known is None:
                return self._builtin(target, arguments)
        return self._index(target, arguments, 1)

    def _series(self, name: Token, arguments: tuple[Any, ...]) -> Rule:
        if len(arguments) != 2 or not is_rule(arguments[0], "counter"):
            raise InputError("a sum is written sum(i=a:b, e)")
        total = None
        for _ in self.passes((yield arguments[0]), arguments[1]):
            (term,) = yield from self._each(arguments[1:])
            total = term if total is None else self._binary("add", name, total, term)
        return Number(0) if total is None else total

    def _builtin(self, token: Token, trees: tuple[Any, ...]) -> Rule:
        name = token.lower()
        if name in _UNSUPPORTED:
            raise InputError(f"{name} is not supported")
        if name not in (*_UNARY, "sqr", "pow", "atan2", "min", "max"):
            hint = "; the natural logarithm is ln" if name == "log" else ""
            raise InputError(f"{token.value[:40]!r} is not declared{hint}")
        arguments = yield from self._each(trees)
        self.place = token
        needed = 1 if name in _UNARY or name == "sqr" else 2
        if len(arguments) != needed and not (name in ("min", "max") and len(arguments) > 2):
            raise InputError(f"{name} takes {('one argument', 'two arguments')[needed - 1]}")
        if name in _UNARY:
            result = elementwise(_UNARY[name], values.operand(arguments[0]))
            return values.unwrapped(values.as_array(result))
        if name == "sqr":
            return self._binary("pow", token, arguments[0], Number(2))
        return functools.reduce(functools.partial(self._binary, name, token), arguments)

    def _apply(self, name: Token, function: Function, trees: tuple[Any, ...]) -> Rule:
        arguments = yield from self._each(trees)
        self.place = name
        if len(arguments) != len(function.parameters):
            raise InputError(
                f"{name} takes {len(function.parameters)} argument(s), not {len(arguments)}"
            )
        self.spend(len(function.scope) // 64, function.least_work)
        outer, self.scope = self.scope, dict(function.scope)
        for (parameter, shape), argument in zip(function.parameters, arguments, strict=True):
            if values.shape_of(argument) != shape:
                raise InputError(
                    f"the argument {parameter} of {name} must be {values.described(shape)}, "
                    f"not {values.described(values.shape_of(argument))}"
                )
            self.scope[parameter.value] = argument
        for local, tree in function.assignments:
            self.scope[local.value] = yield tree
        result = yield function.result
        self.scope = outer
        return result


def _has_signed_exponent(factor: Any) -> bool:
    while is_rule(factor, "signed"):
        factor = factor.children[1]
    return is_rule(factor, "power") and is_rule(factor.children[2], "signed")
