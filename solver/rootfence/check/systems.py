"""The equations of a general system, evaluated node by node from its record."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from rootfence.check.arithmetic import Arithmetic, Ball, middles, vector
from rootfence.check.equations import Equations


def _sign(x: Ball) -> Ball:
    ball = type(x)
    return ball(1) if x > 0 else ball(-1) if x < 0 else x if x.is_zero() else ball(0, 1)


def _least(a: Ball, b: Ball) -> Ball:
    return a if a <= b else b if b <= a else a.union(b)


def _share_of_least(a: Ball, b: Ball) -> tuple[Ball, Ball]:
    share = type(a)(1) if a < b else type(a)(0) if b < a else type(a)(0.5, 0.5)
    return share, 1 - share


def _power(a: Ball, b: Ball) -> Ball:
    """For an exponent that depends on no variable."""
    if b.is_integer() and b > 0 and a.contains(0):  # Arb's own power gives up on such a ball
        return type(a)(0, (a.abs_upper() ** b).abs_upper())
    return a**b if b.is_integer() or a > 0 or (a.is_zero() and b > 0) else a.nan()


def _angle(y: Ball, x: Ball) -> Ball:
    return type(y).atan2(y, x) if abs(y) > 0 or abs(x) > 0 else y.nan()


def _angle_slopes(y: Ball, x: Ball, _: Ball) -> tuple[Ball, Ball]:
    squared = x * x + y * y if abs(y) > 0 or x > 0 else y.nan()
    return x / squared, -y / squared


def _named(name: str, slope: Callable[[Ball, Ball], Ball]) -> tuple[Any, Any]:
    return operator.methodcaller(name), lambda x, value: (slope(x, value),)


# The value from the arguments, and the partial derivatives from the arguments and the value.
_RULES: dict[str, tuple[Callable[..., Ball], Callable[..., tuple[Ball, ...]]]] = {
    "same": (lambda a: a, lambda *_: (1,)),
    "zero": (lambda a: 0 * a, lambda *_: (0,)),
    "neg": (operator.neg, lambda *_: (-1,)),
    "add": (operator.add, lambda *_: (1, 1)),
    "sub": (operator.sub, lambda *_: (1, -1)),
    "mul": (operator.mul, lambda a, b, _: (b, a)),
    "div": (operator.truediv, lambda _, b, value: (1 / b, -value / b)),
    "pow": (_power, lambda a, b, _: (b if b.is_zero() else b * _power(a, b - 1), 0)),
    "varying pow": (
        lambda a, b: (b * a.log()).exp() if a > 0 else a.nan(),
        lambda a, b, value: (value * b / a, value * a.log()),
    ),
    "min": (_least, lambda a, b, _: _share_of_least(a, b)),
    "max": (lambda a, b: -_least(-a, -b), lambda a, b, _: _share_of_least(b, a)),
    "atan2": (_angle, _angle_slopes),
    "abs": (abs, lambda x, _: (_sign(x) if abs(x) > 0 else type(x)(0, 1),)),
    "sign": (_sign, lambda x, _: (0 if abs(x) > 0 else x.nan(),)),
    "sqrt": _named("sqrt", lambda _, y: 0.5 / y),
    "exp": _named("exp", lambda _, y: y),
    "log": _named("log", lambda x, _: 1 / x),
    "sin": _named("sin", lambda x, _: x.cos()),
    "cos": _named("cos", lambda x, _: -x.sin()),
    "tan": _named("tan", lambda _, y: 1 + y * y),
    "asin": _named("asin", lambda x, _: 1 / (1 - x * x).sqrt()),
    "acos": _named("acos", lambda x, _: -1 / (1 - x * x).sqrt()),
    "atan": _named("atan", lambda x, _: 1 / (1 + x * x)),
    "sinh": _named("sinh", lambda x, _: x.cosh()),
    "cosh": _named("cosh", lambda x, _: x.sinh()),
    "tanh": _named("tanh", lambda _, y: 1 - y * y),
    "asinh": _named("asinh", lambda x, _: 1 / (x * x + 1).sqrt()),
    "acosh": _named("acosh", lambda x, _: 1 / (x * x - 1).sqrt()),
    "atanh": _named("atanh", lambda x, _: 1 / (1 - x * x)),
}


def _applied(name: str, given: list[Ball]) -> Ball:
    defined = given[0].is_finite() and given[-1].is_finite()
    return _RULES[name][0](*given) if defined else given[0].nan()


class SystemEquations(Equations):
    """A variable that is `held` at a value, or whose domain is one number, is a constant with an
    equation of its own. Each interval constant is taken at its lower or upper `end`, 0 or 1."""

    def __init__(self, record: dict[str, Any], arithmetic: Arithmetic, end: int = 0) -> None:
        self.arithmetic, self.held = arithmetic, dict[int, float]()
        self._domains = [(each["lower"], each["upper"]) for each in record["variables"]]
        self.ceiling = np.full(len(self._domains), np.inf)
        self.floor = -self.ceiling
        self._nodes = _prepared(record["nodes"], end)
        self._fixed = {
            column: self._nodes[lower][1]
            for column, (lower, upper) in enumerate(self._domains)
            if None not in (lower, upper)
            and self._nodes[lower] == self._nodes[upper]
            and self._nodes[lower][0] == "number"
        }
        self._constraints = list(dict.fromkeys(map(tuple, record["constraints"])))
        self._equations = [node for node, relation in self._constraints if relation == "=="]
        self._rows = self._equations

    def enter(self, box: np.ndarray) -> np.ndarray:
        """Of too many equations, choose independent ones. The others become conditions."""
        self._rows, wanted = self._equations, len(box) - len(self._constants())
        if len(self._rows) > wanted:
            from scipy.linalg import qr

            slopes = self.jacobian(box)[: len(self._rows)]
            slopes = np.where(abs(slopes) > 0, slopes, 0).astype(float).clip(-1e300, 1e300)
            slopes /= abs(slopes).max(axis=1, keepdims=True, initial=1e-300)
            chosen = qr(slopes.T, mode="r", pivoting=True)[1][:wanted]
            self._rows = [self._equations[row] for row in chosen]
        return box

    def _constants(self) -> dict[int, Ball]:
        given = self.held | self._fixed
        return {column: self._number(Fraction(value)) for column, value in given.items()}

    def _number(self, value: Fraction) -> Ball:
        return self.arithmetic.ball(value.numerator) / value.denominator

    def _values(self, box: np.ndarray) -> list[Ball]:
        values: list[Ball] = []
        constants, undefined = self._constants(), self.arithmetic.ball.nan()
        for name, *arguments in self._nodes:
            if name in _RULES:
                values.append(_applied(name, [values[index] for index in arguments]))
            elif name == "variable":
                values.append(constants.get(arguments[0], box[arguments[0]]))
            else:
                values.append(self._number(*arguments) if arguments else undefined.pi())
        return values

    def residual(self, box: np.ndarray) -> np.ndarray:
        values = self._values(box)
        own = [box[column] - value for column, value in self._constants().items()]
        return vector([values[node] for node in self._rows] + own)

    def jacobian(self, box: np.ndarray) -> np.ndarray:
        """Each node is also enclosed by the mean value theorem, so that what cancels in it does
        not blur the slopes of later ones."""
        point, constants, one = middles(box), self._constants(), self.arithmetic.ball(1)
        values, offsets = self._values(point), box - point
        gradients: list[dict[int, Ball]] = []
        for node, (name, *arguments) in enumerate(self._nodes):
            gradient = {}
            if name == "variable" and arguments[0] not in constants:
                gradient, values[node] = {arguments[0]: one}, box[arguments[0]]
            elif name in _RULES and (gradients[arguments[0]] or gradients[arguments[-1]]):
                given = [values[index] for index in arguments]
                value = _applied(name, given)
                for index, slope in zip(arguments, _RULES[name][1](*given, value), strict=True):
                    factor = slope if value.is_finite() else one.nan()
                    for column, entry in gradients[index].items():
                        gradient[column] = gradient.get(column, 0) + factor * entry
                centred = sum((entry * offsets[j] for j, entry in gradient.items()), values[node])
                narrower = centred.is_finite() and centred.rad() < value.rad()
                values[node] = centred if narrower else value
            gradients.append(gradient)
        rows = [gradients[node] for node in self._rows] + [{column: one} for column in constants]
        jacobian = np.full((len(rows), len(box)), 0 * one, object)
        for row, gradient in zip(jacobian, rows, strict=True):
            row[list(gradient)] = vector(list(gradient.values()))
        return jacobian

    def conditions(self, enclosure: np.ndarray) -> list[tuple[Ball, str]]:
        values = self._values(enclosure)
        found = [(value.nan(), "<=") for value in values if not value.is_finite()]
        found += [(abs(values[node]), "<=") for node in set(self._equations) - set(self._rows)]
        found += [(values[node], kind) for node, kind in self._constraints if kind != "=="]
        for column, (x, (lower, upper)) in enumerate(zip(enclosure, self._domains, strict=True)):
            if column not in self._fixed:
                found += [] if lower is None else [(values[lower] - x, "<=")]
                found += [] if upper is None else [(x - values[upper], "<=")]
        return found


def _prepared(nodes: list[list[Any]], end: int) -> list[tuple[Any, ...]]:
    prepared: list[tuple[Any, ...]] = []
    varies: list[bool] = []
    first_copy: dict[tuple[Any, ...], int] = {}
    for name, *arguments in nodes:
        if name in _RULES:
            arguments = [first_copy[prepared[index]] for index in arguments]
            arguments = sorted(arguments) if name in ("add", "mul", "min", "max") else arguments
        varies.append(name == "variable" or (name in _RULES and any(varies[i] for i in arguments)))
        if name == "number":
            arguments = [Fraction(arguments[0])]
        elif name == "interval":
            name, arguments = "same", [arguments[end]]
        elif name == "pow" and prepared[arguments[1]] == ("number", 2):
            name, arguments = "mul", arguments[:1] * 2
        elif name == "pow" and varies[arguments[1]]:
            name = "varying pow"
        elif name in ("min", "max") and arguments[0] == arguments[1]:
            name, arguments = "same", arguments[:1]  # no kink
        elif name == "sub" and arguments[0] == arguments[1]:
            name, arguments = "zero", arguments[:1]
        prepared.append((name, *arguments))
        original = first_copy[prepared[arguments[0]]] if name == "same" else len(prepared) - 1
        first_copy.setdefault(prepared[-1], original)
    return prepared
