"""Foresee the work of evaluating a tree, so that a file that expands too far is refused at once."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from lark import Token, Tree

from rootfence.system.expression import Number


class Function(NamedTuple):
    parameters: list[tuple[Token, tuple[int, ...]]]
    assignments: list[tuple[Token, Any]]
    result: Any
    scope: dict[str, Any]
    least_work: int


def is_rule(tree: Any, rule: str) -> bool:
    return isinstance(tree, Tree) and tree.data == rule


def least_work(trees: Iterable[Any], scope: dict[str, Any]) -> int:
    """Arrays count as scalars, and a loop whose limits are not plain yet counts as empty."""
    work, waiting = 0, [(tree, 1) for tree in trees]
    while waiting:
        tree, times = waiting.pop()
        if isinstance(tree, Token):
            work += times * (tree.type in ("NAME", "NUMBER"))
        elif tree.data != "relation":
            work, parts = work + times, tree.children
            if tree.data == "call" and isinstance(parts[0], Token):
                called, parts = scope.get(parts[0]), parts[1:]
                work += times * called.least_work if isinstance(called, Function) else 0
            if parts and is_rule(parts[0], "counter"):
                times, parts = times * _passes(parts[0], scope), parts[1:]
            waiting += [(part, times) for part in parts]
    return work


def _passes(counter: Tree[Any], scope: dict[str, Any]) -> int:
    first, last = (_plain_integer(limit, scope) for limit in counter.children[1:])
    return 0 if first is None or last is None else max(0, last - first + 1)


def _plain_integer(tree: Any, scope: dict[str, Any]) -> int | None:
    if not isinstance(tree, Token):
        return None
    if tree.isdecimal() and len(tree) < 20:
        return int(tree)
    value = scope.get(tree)
    return value.value if isinstance(value, Number) and isinstance(value.value, int) else None
