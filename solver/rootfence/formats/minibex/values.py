"""The values of Minibex: expressions, and matrices of them. A vector is a row or a column."""

import math
from typing import Any, NamedTuple

import numpy as np

from rootfence.errors import InputError
from rootfence.system.arrays import elementwise
from rootfence.system.expression import Expression, Number, combine, interval


class Unbounded:
    """An interval with an infinite end. It can be a domain, but not an operand."""

    def __init__(self, lower: Any, upper: Any) -> None:
        self.arguments = (lower, upper)


class Span(NamedTuple):
    """The indices first to last, or all of them."""

    first: int | None = None
    last: int | None = None


Value = Any
"""An `Expression`, an `Unbounded`, an infinite float, or an array of several of those."""


def shape_of(value: Value) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else (1, 1)


def described(shape: tuple[int, ...]) -> str:
    return "a scalar" if shape == (1, 1) else f"a {'x'.join(map(str, shape))} array"


def as_array(value: Value) -> np.ndarray:
    return np.asarray(value, object).reshape(shape_of(value))


def unwrapped(array: np.ndarray) -> Value:
    return array.item() if array.size == 1 else np.asarray(array)


def operand(value: Value) -> Value:
    """The value, which must be finite."""
    if not isinstance(value, Expression) and not all(
        isinstance(entry, Expression) for entry in as_array(value).flat
    ):
        raise InputError("oo can only be a bound of a domain or of the interval after 'in'")
    return value


def integer(value: Value, role: str) -> int:
    if isinstance(value, Number) and isinstance(value.value, int):
        if abs(value.value) > 10**18:
            raise InputError(f"{role} is far too large")
        return value.value
    raise InputError(f"{role} must be a constant integer")


def between(lower: Value, upper: Value) -> Value:
    if shape_of(lower) != (1, 1) or shape_of(upper) != (1, 1):
        raise InputError("the bounds of an interval must be scalars")
    if isinstance(lower, float) or isinstance(upper, float):
        for end, infinity in ((lower, -math.inf), (upper, math.inf)):
            if not (isinstance(end, float) and end == infinity) and operand(end).varies:
                raise InputError("the bounds of an interval must be constants")
        return Unbounded(lower, upper)
    return interval(operand(lower), operand(upper))


def negative(value: Value) -> Value:
    return -value if isinstance(value, float) else -operand(value)


def cost(operation: str, a: Value, b: Value) -> int:
    """How many scalar operations `binary` would make."""
    if operation == "mul" and isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return 2 * a.size * b.shape[-1]
    return max(math.prod(shape_of(a)), math.prod(shape_of(b)))


def binary(operation: str, a: Value, b: Value) -> Value:
    left, right = shape_of(operand(a)), shape_of(operand(b))
    if left == right == (1, 1):
        return combine(operation, a, b)
    if operation == "mul" and (1, 1) not in (left, right):
        if len(left) == len(right) == 2 and left[1] == right[0]:
            return unwrapped(a @ b)
        hint = " (the dot product of two columns is x'*y)" if left == right else ""
        raise InputError(f"cannot multiply {described(left)} by {described(right)}{hint}")
    if operation == "pow" or (operation == "div" and right != (1, 1)):
        raise InputError("a base, an exponent and a divisor must be scalars")
    if operation not in ("mul", "div") and left != right:
        raise InputError(f"cannot combine {described(left)} with {described(right)}")
    return np.asarray(elementwise(operation, a, b))


def joined(values: list[Value], axis: int) -> Value:
    """Values below each other (axis 0) or side by side (axis 1)."""
    blocks = list(map(as_array, values))
    if any(
        block.ndim > 2 or block.shape[1 - axis] != blocks[0].shape[1 - axis] for block in blocks
    ):
        raise InputError(f"these {('rows', 'columns')[axis]} differ in length")
    return np.concatenate(blocks, axis)


def indexed(value: Value, indices: list[int | Span], origin: int) -> Value:
    """Entries or rows. One index into a row counts its columns."""
    array = as_array(value)
    if len(indices) > array.ndim:
        raise InputError(f"too many indices for {described(array.shape)}")
    if len(indices) == 1 and array.ndim == 2 and len(array) == 1:
        indices = [Span(), *indices]
    cuts = [_cut(index, size, origin) for index, size in zip(indices, array.shape, strict=False)]
    part = array[tuple(cuts)]
    return unwrapped(part[0] if part.ndim == 3 and len(part) == 1 else part)


def _cut(index: int | Span, size: int, origin: int) -> slice:
    first, last = index if isinstance(index, Span) else (index, index)
    if first is None or last is None:
        return slice(None)
    if not origin <= first <= last < origin + size:
        written = first if first == last else f"range {first}:{last}"
        raise InputError(
            f"index {written} is outside {origin} to {origin + size - 1} "
            "(x(i) counts from 1, and x[i] from 0)"
        )
    return slice(first - origin, last - origin + 1)
