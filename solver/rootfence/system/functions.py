"""The functions that expressions are written with. On arrays they act on each element."""

import functools
from collections.abc import Callable
from typing import Any

from rootfence.system.arrays import elementwise


def _function(name: str, meaning: str) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        return elementwise(name, x)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = meaning
    return function


sqrt = _function("sqrt", "The square root, for x >= 0.")
exp = _function("exp", "The exponential.")
log = _function("log", "The natural logarithm, for x > 0.")
abs = _function("abs", "The absolute value.")
sign = _function("sign", "-1, 0 or 1.")
sin = _function("sin", "The sine, in radians.")
cos = _function("cos", "The cosine, in radians.")
tan = _function("tan", "The tangent, away from its poles.")
asin = _function("asin", "The inverse sine, for |x| <= 1.")
acos = _function("acos", "The inverse cosine, for |x| <= 1.")
atan = _function("atan", "The inverse tangent.")
sinh = _function("sinh", "The hyperbolic sine.")
cosh = _function("cosh", "The hyperbolic cosine.")
tanh = _function("tanh", "The hyperbolic tangent.")
asinh = _function("asinh", "The inverse hyperbolic sine.")
acosh = _function("acosh", "The inverse hyperbolic cosine, for x >= 1.")
atanh = _function("atanh", "The inverse hyperbolic tangent, for |x| < 1.")


def atan2(y: Any, x: Any) -> Any:
    """The angle of the point (x, y), in (-pi, pi]; undefined at the origin."""
    return elementwise("atan2", y, x)


def min(first: Any, second: Any, *others: Any) -> Any:
    """The least of the arguments."""
    return functools.reduce(functools.partial(elementwise, "min"), (second, *others), first)


def max(first: Any, second: Any, *others: Any) -> Any:
    """The greatest of the arguments."""
    return functools.reduce(functools.partial(elementwise, "max"), (second, *others), first)
