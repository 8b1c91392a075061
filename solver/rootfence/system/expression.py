"""Expressions as the user writes them: a graph, with nothing simplified but exact numbers."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from rootfence.errors import InputError
from rootfence.system.rationals import Rational, check_power, exact_result, rational

_serials = itertools.count()


def _operator(operation: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Expression, other: Any) -> Any:
        if not isinstance(other, Expression | numbers.Real | Decimal):
            return NotImplemented
        other = constant(other)
        return combine(operation, other, self) if reflected else combine(operation, self, other)

    return method


class Expression:
    """A real function of variables. Comparing two gives a `Constraint`.

    The operations and their meanings are listed in `rootfence.system.graph`.
    """

    __slots__ = ("arguments", "operation", "varies")

    def __init__(self, operation: str, *arguments: Expression) -> None:
        self.operation = operation
        self.arguments = arguments
        self.varies: bool = bool(arguments) and (arguments[0].varies or arguments[-1].varies)

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", reflected=True)
    __eq__ = _operator("==")
    __le__, __ge__ = _operator("<="), _operator("<=", reflected=True)
    __lt__, __gt__ = _operator("<"), _operator("<", reflected=True)
    __hash__ = object.__hash__

    def __neg__(self) -> Expression:
        return Number(-self.value) if isinstance(self, Number) else Expression("neg", self)

    def __pos__(self) -> Expression:
        return self

    def __abs__(self) -> Expression:
        return Expression("abs", self)

    def __ne__(self, other: object) -> bool:
        raise InputError("!= is not a constraint; write (a - b)**2 > 0")

    def __float__(self) -> float:
        raise TypeError("an expression has no float value; use rootfence's sin, exp, ... on it")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        from rootfence.system.arrays import apply_ufunc

        return apply_ufunc(ufunc, method, inputs, options)

    def __repr__(self) -> str:
        return _written(self, depth=6)


class Number(Expression):
    __slots__ = ("value",)

    def __init__(self, value: Rational) -> None:
        super().__init__("number")
        self.value = value


class Variable(Expression):
    """An unknown. A bound is a constant expression, or None where there is none."""

    __slots__ = ("lower", "name", "serial", "upper")

    def __init__(self, name: str, lower: Expression | None, upper: Expression | None) -> None:
        super().__init__("variable")
        if not isinstance(name, str) or not name:
            raise InputError("the name of a variable must be a non-empty string")
        _check_bounds(f"the domain of {name!r}", lower, upper)
        self.name, self.lower, self.upper = name, lower, upper
        self.varies = True
        self.serial = next(_serials)


@dataclass(frozen=True, eq=False, repr=False)
class Constraint:
    """`expression` is "==", "<=" or "<" zero."""

    expression: Expression
    relation: str

    def __bool__(self) -> bool:
        raise InputError(
            "a constraint is neither true nor false: write a <= x <= b as two constraints, and use "
            "rootfence's min and max"
        )

    def __repr__(self) -> str:
        return f"{self.expression!r} {self.relation} 0"


RELATIONS = ("==", "<=", "<")
pi = Expression("pi")


def combine(operation: str, a: Expression, b: Expression) -> Any:
    """The expression or the constraint of two arguments."""
    if operation in RELATIONS:
        if operation == "==" and isinstance(a, Number):
            a, b = b, a
        return Constraint(a if isinstance(b, Number) and not b.value else a - b, operation)
    if isinstance(b, Number):
        known = a.value if isinstance(a, Number) else None
        if operation == "pow":
            check_power(known, b.value)
        if known is not None and (result := exact_result(operation, known, b.value)) is not None:
            return Number(result)
    return Expression(operation, a, b)


def constant(value: Any) -> Expression:
    """A number as an expression, exactly: "0.1" is one tenth, and 0.1 the float nearest to it."""
    return value if isinstance(value, Expression) else Number(rational(value))


def interval(lower: Any, upper: Any) -> Expression:
    """One fixed number that is only known to lie between two constants.

    What is proved about the system holds whichever number it is.
    """
    lower, upper = constant(lower), constant(upper)
    _check_bounds("an interval", lower, upper)
    return lower if is_point(lower, upper) else Expression("interval", lower, upper)


def variable(name: str, lower: Any = -math.inf, upper: Any = math.inf) -> Variable:
    """An unknown with the domain [lower, upper]. Bounds are numbers or constant expressions."""
    return Variable(name, _bound(lower, -math.inf), _bound(upper, math.inf))


def is_point(lower: Expression | None, upper: Expression | None) -> bool:
    return isinstance(lower, Number) and isinstance(upper, Number) and lower.value == upper.value


def _bound(value: Any, absent: float) -> Expression | None:
    return None if isinstance(value, numbers.Real) and value == absent else constant(value)


def _check_bounds(subject: str, lower: Expression | None, upper: Expression | None) -> None:
    if any(bound is not None and bound.varies for bound in (lower, upper)):
        raise InputError(f"the bounds of {subject} must be constants")
    if isinstance(lower, Number) and isinstance(upper, Number) and lower.value > upper.value:
        raise InputError(f"{subject} is empty: its lower bound is above its upper bound")


_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**"}


def _written(expression: Expression, depth: int) -> str:
    if isinstance(expression, Variable):
        return expression.name
    if isinstance(expression, Number):
        value = expression.value
        return str(value) if isinstance(value, int) and value >= 0 else f"({value})"
    if not expression.arguments:
        return expression.operation
    if depth == 0:
        return "..."
    parts = [_written(argument, depth - 1) for argument in expression.arguments]
    if expression.operation in _SYMBOLS:
        return f"({parts[0]} {_SYMBOLS[expression.operation]} {parts[1]})"
    return f"{expression.operation}({', '.join(parts)})"
