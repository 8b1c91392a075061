"""Random expressions with an mpmath twin, and systems of them with a planted solution."""

import math
import operator

import mpmath
import numpy as np

from rootfence.system import functions
from rootfence.system.expression import interval, variable
from rootfence.system.system import System

SMOOTH = ["sin", "cos", "tanh", "atan", "asinh", "square", "cube", "add", "sub", "mul", "mul"]
ROUGH = ["sqrt", "log", "tan", "abs", "sign", "max", "truediv", "atan2"]
_BINARY = {"add", "sub", "mul", "truediv", "max", "atan2"}
_COMMON = {"square": lambda x: x**2, "cube": lambda x: x**3, "abs": abs}


def random_formula(rng, size, operations, depth=3):
    """A tree of (operation, arguments...), whose leaves are (column, factor, shift)."""
    if depth == 0 or rng.random() < 0.15:
        return rng.randrange(size), rng.choice([1, 1, -2, 0.375]), rng.choice([0, 0, 1.5])
    name = rng.choice(operations)
    arity = 2 if name in _BINARY else 1
    return name, *(random_formula(rng, size, operations, depth - 1) for _ in range(arity))


def worked_out(formula, library, point):
    """The formula in `rootfence.system.functions` or in mpmath."""
    name, *arguments = formula
    if isinstance(name, int):
        return point[name] * arguments[0] + arguments[1]
    values = [worked_out(argument, library, point) for argument in arguments]
    if name == "max":
        return max(values) if library is mpmath else functions.max(*values)
    value = (_COMMON.get(name) or getattr(operator, name, None) or getattr(library, name))(*values)
    if library is mpmath and (
        isinstance(value, mpmath.mpc)
        or mpmath.isinf(value)
        or (name == "atan2" and not any(values))
    ):
        raise ArithmeticError(f"{name} is undefined here")
    return value


def planted_system(rng, size, equations, operations):
    """The form of a random system, and a point that solves it."""
    point = [rng.choice([0.0, rng.uniform(-2, 2), rng.uniform(-2, 2)]) for _ in range(size)]
    unknowns, constraints = [variable(f"x{k}") for k in range(size)], []
    while len(constraints) < equations + 1:
        formula = ("add", *(random_formula(rng, size, operations) for _ in range(2)))
        try:
            with mpmath.workprec(300):
                value = float(worked_out(formula, mpmath, list(map(mpmath.mpf, point))))
        except ArithmeticError:
            continue
        side, margin = worked_out(formula, functions, unknowns), math.ulp(value) + 1e-60
        if len(constraints) < equations:
            constraints.append(side == interval(value - margin, value + margin))
        else:
            constraints.append(side <= value + rng.choice([margin, 0.3]))
    return System(constraints, unknowns).lift().form, np.array(point)


def box_around(rng, point):
    """Of any size, sometimes unbounded, and sometimes with the point on its edge."""
    scale = 10 ** rng.choice([-9, -3, -1, -1, 0, 0, 1])

    def reach():
        return rng.choices([0.0, scale * rng.random(), math.inf], [2, 16, 1])[0]

    return np.array([(x - reach(), x + reach()) for x in point])
