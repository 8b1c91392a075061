"""Vectors and matrices of expressions, as numpy arrays of objects."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.system.expression import Expression, combine, constant, variable
from rootfence.system.graph import FUNCTIONS
from rootfence.system.limits import MAX_UNKNOWNS


class ExpressionArray(np.ndarray):
    """An array whose comparisons are constraints, where numpy's would be truth values."""

    __array_priority__ = 1.0

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return apply_ufunc(ufunc, method, inputs, options)


def vector(
    name: str, shape: int | tuple[int, ...], lower: Any = -math.inf, upper: Any = math.inf
) -> ExpressionArray:
    """Variables `name[0]`, `name[1]`, ...; a matrix if `shape` is a pair. Bounds broadcast."""
    sizes = shape if isinstance(shape, tuple) else (shape,)
    if not sizes or not all(isinstance(size, int | np.integer) and size > 0 for size in sizes):
        raise InputError(f"the shape of {name!r} must be a positive integer or a tuple of them")
    if math.prod(map(int, sizes)) > MAX_UNKNOWNS:
        raise InputError(f"{name!r} has more than {MAX_UNKNOWNS:,} unknowns")
    try:
        lowers, uppers = (np.broadcast_to(_objects(bound), sizes) for bound in (lower, upper))
    except ValueError:
        raise InputError(f"the bounds of {name!r} do not fit its shape {sizes}") from None
    made = np.empty(sizes, object)
    for index in np.ndindex(sizes):
        made[index] = variable(f"{name}{list(index)}", lowers[index], uppers[index])
    return made.view(ExpressionArray)


def elementwise(operation: str, *inputs: Any) -> Any:
    """An operation of one or two arguments, on expressions, numbers or arrays of them."""

    def apply(*values: Any) -> Any:
        arguments = [constant(value) for value in values]
        if len(arguments) == 1:
            return Expression(operation, *arguments)
        return combine(operation, *arguments)

    return _wrapped(np.frompyfunc(apply, len(inputs), 1)(*map(_objects, inputs)))


def _extreme(operation: str) -> Callable[[Any, Any], Any]:
    return lambda a, b: combine(operation, constant(a), constant(b))


# Numpy's own loops over objects would ask for a truth value, or for a method of this name.
_UFUNCS: dict[str, Callable[..., Any]] = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "minimum": _extreme("min"),
    "maximum": _extreme("max"),
}


def apply_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What `__array_ufunc__` returns for expressions and their arrays."""
    name = ufunc.__name__.replace("arc", "a")
    if (name in FUNCTIONS or name == "atan2") and method == "__call__" and not options:
        return elementwise(name, *inputs)
    if name in _UFUNCS:
        ufunc = np.frompyfunc(_UFUNCS[name], 2, 1, identity=None)
    if "out" in options:
        options["out"] = tuple(map(np.asarray, options["out"]))
    return _wrapped(getattr(ufunc, method)(*map(_objects, inputs), **options))


def _objects(values: Any) -> np.ndarray:
    # A numpy scalar that stayed one would hand its arithmetic back to `apply_ufunc`.
    return np.asarray(values.item() if isinstance(values, np.generic) else values, object)


def _wrapped(result: Any) -> Any:
    return result.view(ExpressionArray) if isinstance(result, np.ndarray) else result
