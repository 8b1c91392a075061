"""A general system of equations and inequalities."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from rootfence.errors import InputError
from rootfence.system.expression import Constraint, Expression, Variable
from rootfence.system.form import Lifted
from rootfence.system.graph import Graph, graph_of, read_graph, write_graph
from rootfence.system.limits import MAX_UNKNOWNS
from rootfence.system.lowering.lower import lower


class System:
    """Constraints on variables: `a == b`, `a <= b`, `a < b`, or a bare expression that is zero.

    They may be given in nested lists and arrays. `variables` sets the order of the coordinates in
    the result; by default it is the order in which the variables were made.
    """

    def __init__(self, constraints: Any, variables: Any = None) -> None:
        unknowns = None if variables is None else list(_leaves(variables))
        if not all(isinstance(unknown, Variable) for unknown in unknowns or ()):
            raise InputError("`variables` must hold only variables")
        self._graph = _checked(graph_of(list(map(_constraint, _leaves(constraints))), unknowns))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        system = cls.__new__(cls)
        system._graph = _checked(read_graph(record))
        return system

    def record(self) -> dict[str, Any]:
        """The system as it was written; `rootfence.system.graph` describes the shape."""
        return write_graph(self._graph)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(domain.name for domain in self._graph.variables)

    @property
    def equation(self) -> str:
        equations = sum(relation == "==" for _, relation in self._graph.constraints)
        inequalities = len(self._graph.constraints) - equations
        parts = [_counted(equations, "equation", "equations")] if equations else []
        parts += [_counted(inequalities, "inequality", "inequalities")] if inequalities else []
        unknowns = _counted(len(self._graph.variables), "unknown", "unknowns")
        return f"{' and '.join(parts)} in {unknowns}"

    def lift(self) -> Lifted:
        return Lifted(lower(self._graph))

    def __repr__(self) -> str:
        return f"<System of {self.equation}>"


def _counted(count: int, one: str, several: str) -> str:
    return f"{count} {one if count == 1 else several}"


def _leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, np.ndarray):
        yield from nested.flat
    elif isinstance(nested, Iterable) and not isinstance(nested, str):
        for item in nested:
            yield from _leaves(item)
    else:
        yield nested


def _constraint(item: Any) -> Constraint:
    if isinstance(item, Expression):
        return Constraint(item, "==")
    if not isinstance(item, Constraint):
        raise InputError(
            f"a constraint must be an expression or a comparison of expressions, not {item!r:.40}"
        )
    return item


def _checked(graph: Graph) -> Graph:
    if not graph.constraints:
        raise InputError("the system has no constraints")
    if not graph.variables:
        raise InputError("the system has no variables")
    if len(graph.variables) > MAX_UNKNOWNS:
        raise InputError(f"the system has more than {MAX_UNKNOWNS:,} unknowns")
    name, uses = Counter(domain.name for domain in graph.variables).most_common(1)[0]
    if uses > 1:
        raise InputError(f"two variables are named {name!r}")
    return graph
