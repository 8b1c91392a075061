"""A system as a flat list of operations, which is also how a result file stores it.

    {"type": "system",
     "variables": [{"name": "x", "lower": 1, "upper": null}, ...],
     "nodes": [["variable", 0], ["number", "1/10"], ["sub", 0, 1], ...],
     "constraints": [[2, "=="], ...]}

A bound is the index of a node that depends on no variable, or null if there is none; domains are
closed. A constraint says that a node is "==", "<=" or "<" zero. The arguments of a node are the
indices of earlier nodes, but for the first two kinds:

    ["variable", k]     the k-th of "variables"
    ["number", text]    an exact integer or fraction: "-3", "1/10"
    ["pi"]
    ["interval", a, b]  one fixed number between two constants: the same wherever this node is used
    ["neg", a], [name, a] for each name in FUNCTIONS; sign(0) is 0
    [name, a, b]        for "add", "sub", "mul", "div", "min", "max"
    ["atan2", y, x]     in (-pi, pi]; undefined at the origin
    ["pow", a, b]       if b depends on a variable: exp(b log a), for a > 0
                        else if b is an integer: for any a, but not 0 if b < 0; 0^0 is 1
                        else: for a > 0, and for a = 0 if b > 0

At a solution every node is defined. Nothing is simplified, except that + - * /, integer powers, min
and max of two numbers were worked out exactly as the expression was written.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rootfence.errors import InputError
from rootfence.system.expression import (
    RELATIONS,
    Constraint,
    Expression,
    Number,
    Variable,
    combine,
    interval,
    pi,
)
from rootfence.system.limits import MAX_NODES
from rootfence.system.rationals import rational

FUNCTIONS = (
    *("sqrt", "exp", "log", "abs", "sign"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
_BINARY = ("add", "sub", "mul", "div", "pow", "min", "max", "atan2")


class Domain(NamedTuple):
    name: str
    lower: int | None
    upper: int | None


class Graph(NamedTuple):
    variables: list[Domain]
    # As in the record, but a number holds its value.
    nodes: list[tuple[Any, ...]]
    constraints: list[tuple[int, str]]


class _Listing:
    """Gives each expression the index of its node, without recursion."""

    def __init__(self) -> None:
        self.nodes: list[tuple[Any, ...]] = []
        self.variables: list[Variable] = []
        self.index: dict[int, int] = {}

    def add(self, root: Expression) -> int:
        index, nodes = self.index, self.nodes
        stack = [root]
        while stack:
            top = stack[-1]
            waiting = [argument for argument in top.arguments if id(argument) not in index]
            if waiting:
                stack += reversed(waiting)
            elif id(stack.pop()) not in index:
                index[id(top)] = len(nodes)
                if isinstance(top, Number):
                    nodes.append(("number", top.value))
                else:
                    nodes.append((top.operation, *[index[id(part)] for part in top.arguments]))
                    if isinstance(top, Variable):
                        self.variables.append(top)
        if len(nodes) > MAX_NODES:
            raise InputError(f"the system has more than {MAX_NODES:,} operations")
        return index[id(root)]

    def domain(self, variable: Variable) -> Domain:
        bounds = (variable.lower, variable.upper)
        return Domain(variable.name, *(None if end is None else self.add(end) for end in bounds))


def graph_of(constraints: Iterable[Constraint], variables: Sequence[Variable] | None) -> Graph:
    """List the operations. Without `variables`, those that occur are taken, oldest first."""
    listing = _Listing()
    for variable in variables or ():
        listing.add(variable)
    rows = [(listing.add(each.expression), each.relation) for each in constraints]
    if variables is None:
        variables = sorted(listing.variables, key=lambda variable: variable.serial)
    elif strangers := listing.variables[len(set(map(id, variables))) :]:
        raise InputError(f"{strangers[0].name!r} occurs in a constraint but not in `variables`")
    for column, variable in enumerate(variables):
        listing.nodes[listing.index[id(variable)]] = ("variable", column)
    return Graph([listing.domain(variable) for variable in variables], listing.nodes, rows)


def write_graph(graph: Graph) -> dict[str, Any]:
    return {
        "type": "system",
        "variables": [domain._asdict() for domain in graph.variables],
        "nodes": [
            ["number", str(node[1])] if node[0] == "number" else list(node) for node in graph.nodes
        ],
        "constraints": [list(constraint) for constraint in graph.constraints],
    }


def read_graph(record: Any) -> Graph:
    """The inverse of `write_graph`, for a record that may be damaged."""
    match record:
        case {
            "type": "system",
            "variables": [*variables],
            "nodes": [*nodes],
            "constraints": [*constraints],
        }:
            if len(nodes) > MAX_NODES:
                raise _damaged(f"it has more than {MAX_NODES:,} nodes")
        case _:
            raise _damaged("it needs the lists 'variables', 'nodes' and 'constraints'")
    # Building each expression again applies the checks that the user's own went through.
    built: list[Expression] = []
    for node in nodes:
        built.append(_read_node(node, built, len(variables)))
    return Graph(
        [_read_domain(entry, built) for entry in variables],
        [("number", rational(node[1])) if node[0] == "number" else tuple(node) for node in nodes],
        [_read_constraint(entry, built) for entry in constraints],
    )


def _damaged(cause: str) -> InputError:
    return InputError(f"the stored system is damaged: {cause}")


def _at(index: Any, built: list[Expression]) -> Expression:
    if type(index) is not int or not 0 <= index < len(built):
        raise _damaged(f"{index!r:.40} is not the index of an earlier node")
    return built[index]


def _read_node(node: Any, built: list[Expression], unknowns: int) -> Expression:
    match node:
        case ["variable", column] if type(column) is int and 0 <= column < unknowns:
            return Variable("x", None, None)
        case ["number", str(text)]:
            return Number(rational(text))
        case ["pi"]:
            return pi
        case ["interval", lower, upper]:
            return interval(_at(lower, built), _at(upper, built))
        case [name, a] if name == "neg" or name in FUNCTIONS:
            return Expression(name, _at(a, built))
        case [name, a, b] if name in _BINARY:
            return combine(name, _at(a, built), _at(b, built))
    raise _damaged(f"node {len(built)} is not a known operation")


def _read_domain(entry: Any, built: list[Expression]) -> Domain:
    match entry:
        case {"name": name, "lower": lower, "upper": upper}:
            Variable(name, *(None if end is None else _at(end, built) for end in (lower, upper)))
            return Domain(name, lower, upper)
    raise _damaged("a variable needs 'name', 'lower' and 'upper'")


def _read_constraint(entry: Any, built: list[Expression]) -> tuple[int, str]:
    match entry:
        case [node, relation] if relation in RELATIONS:
            _at(node, built)
            return node, relation
    raise _damaged("a constraint needs a node and one of ==, <= and <")
