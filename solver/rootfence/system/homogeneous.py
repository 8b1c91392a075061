"""A system as seen from infinity, on which the far part of an unbounded domain is a bounded box.

Write each unbounded unknown as v / s, with s > 0 and the sum of the |v| equal to 1. Every node is
then h / s^degree for a node h of the new form, which stays finite as s goes to 0 wherever the
system is built from polynomials and piecewise linear functions.
"""

from typing import NamedTuple

import numpy as np

from rootfence.interval.matrices import Ball
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Form
from rootfence.system.kinds import Kind

_LN_2_ABOVE = 0.7


class _Scaled(NamedTuple):
    node: int
    degree: int


def unbounded_unknowns(form: Form) -> np.ndarray:
    return np.isinf(form.bounds[: form.unknowns]).any(axis=1)


class _Homogeniser:
    def __init__(self, form: Form) -> None:
        self.builder = FormBuilder(form.unknowns + 1)
        self._scale = form.unknowns
        self._atoms: dict[tuple[object, ...], int] = {}

    def atom(self, kind: Kind, *arguments: int, parameter: tuple[float, float] = (0, 0)) -> int:
        key = (kind, arguments, parameter)
        # Two parameters with one enclosure may still be different numbers.
        if key not in self._atoms or parameter[0] != parameter[1]:
            columns = (np.array([argument]) for argument in arguments)
            self._atoms[key] = int(self.builder.atoms(kind, *columns, parameter=parameter)[0])
        return self._atoms[key]

    def _power_of_scale(self, power: int) -> int:
        if power == 1:
            return self._scale
        return self.atom(Kind.INTEGER_POWER, self._scale, parameter=(power, power))

    def at_degree(self, scaled: _Scaled, degree: int) -> int:
        if scaled.degree == degree:
            return scaled.node
        return self.atom(Kind.PRODUCT, scaled.node, self._power_of_scale(degree - scaled.degree))

    def affine(
        self, terms: list[_Scaled], coefficient: np.ndarray, slack: np.ndarray, constant: np.ndarray
    ) -> _Scaled:
        degree = max([term.degree for term in terms] + [0] * (bool(constant.any()) or not terms))
        operands = [self.at_degree(term, degree) for term in terms]
        if degree != 0 and constant.any():
            offset = Ball.around(constant[:1], constant[1:])
            operands.append(self._power_of_scale(degree))
            coefficient, slack = np.append(coefficient, offset.mid), np.append(slack, offset.radius)
            constant = np.zeros(2)
        lengths, nodes = np.array([len(operands)]), np.array(operands, np.int64)
        added = self.builder.nodes(Kind.AFFINE, lengths, nodes, coefficient, slack, tuple(constant))
        return _Scaled(int(added[0]), degree)

    def shifted(self, scaled: _Scaled, lower: float, upper: float) -> _Scaled:
        return self.affine([scaled], np.ones(1), np.zeros(1), np.array([lower, upper]))

    def function(self, kind: Kind, arguments: list[_Scaled], low: float, high: float) -> _Scaled:
        first, last = arguments[0], arguments[-1]
        if kind == Kind.PRODUCT:
            return _Scaled(self.atom(kind, first.node, last.node), first.degree + last.degree)
        if kind == Kind.INTEGER_POWER and abs(first.degree * low) < 2**20:
            power = self.atom(kind, first.node, parameter=(low, high))
            return _Scaled(power, first.degree * int(low))
        if kind == Kind.SOFTPLUS and first.degree > 0:
            # It exceeds relu by at most ln 2, which feedback of gain d magnifies by 1 / (1 - d).
            excess = _LN_2_ABOVE / (1.0 - max(high, 0.0))
            return self.shifted(self.function(Kind.RELU, arguments, low, high), 0.0, excess)
        # The arguments are brought to one degree; the function then gives this one.
        degree = max(first.degree, last.degree)
        if kind in (Kind.RELU, Kind.ABS, Kind.MAX):
            given, result = degree, degree
        elif kind == Kind.SQRT:
            given, result = degree + degree % 2, (degree + 1) // 2
        elif kind in (Kind.SIGN, Kind.ATAN2):
            given, result = degree, 0
        else:
            given, result = 0, 0
        nodes = (self.at_degree(argument, given) for argument in arguments)
        return _Scaled(self.atom(kind, *nodes, parameter=(low, high)), result)

    def bound(self, scaled: _Scaled, lower: float, upper: float) -> None:
        if scaled.degree == 0:
            self.builder.bound(scaled.node, lower, upper)
            return
        for limit, side in ((lower, (0.0, np.inf)), (upper, (-np.inf, 0.0))):
            if np.isfinite(limit):
                beyond = self.shifted(scaled, -limit, -limit) if limit else scaled
                self.builder.bound(beyond.node, *side)

    def normalise(self, unknowns: np.ndarray) -> None:
        """|v| is written 2 relu(v) - v, so that a ReLU network needs no new atom."""
        parts = [self.atom(Kind.RELU, int(unknown)) for unknown in unknowns]
        weights = np.repeat([[2.0, -1.0]], len(parts), axis=1)
        self.builder.bound(unknowns, -1.0, 1.0)
        self.builder.equate(self.builder.affine([*parts, *unknowns], weights, constant=(-1, -1)))


def homogeneous_form(form: Form) -> Form:
    """The unknowns are those of `form`, scaled where unbounded, and then s.

    Every solution of `form` whose unbounded unknowns are not all zero gives a solution of this one.
    It is for exclusion only: its own solutions prove nothing.
    """
    new, unbounded = _Homogeniser(form), unbounded_unknowns(form)
    scaled = [_Scaled(unknown, int(far)) for unknown, far in enumerate(unbounded)]
    for node in range(form.unknowns, len(form.kind)):
        terms = slice(form.start[node], form.start[node + 1])
        operands, constant = [scaled[k] for k in form.operand[terms]], form.constant[node]
        if form.kind[node] == Kind.AFFINE:
            scaled.append(
                new.affine(operands, form.coefficient[terms], form.slack[terms], constant)
            )
        else:
            scaled.append(new.function(Kind(form.kind[node]), operands, *constant))
    for node in np.flatnonzero(np.isfinite(form.bounds).any(axis=1)).tolist():
        new.bound(scaled[node], *form.bounds[node])
    new.builder.equate(np.array([scaled[node].node for node in form.equations], np.int64))
    new.builder.bound(form.unknowns, 0.0, np.inf)
    new.normalise(np.flatnonzero(unbounded))
    return new.builder.finish(outputs=np.empty(0, np.int64))
