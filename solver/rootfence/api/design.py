"""Design a network that has given patterns as fixed points."""

import time as timing
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.interval.matrices import Ball
from rootfence.networks import checks
from rootfence.networks.design.linear import listed
from rootfence.networks.design.patterns import checked_patterns
from rootfence.networks.design.solutions import Shape, Solution, Solutions
from rootfence.networks.design.targets import Targets, Unsolved, check_range
from rootfence.networks.network import Network
from rootfence.networks.wiring import scaled
from rootfence.results.design import Design

_MOST_SYMMETRIC = 300
_MOST_STABLE = 300


def design(
    patterns: ArrayLike,
    *,
    activation: str = "tanh",
    beta: float = 1.0,
    zero_diagonal: bool = True,
    bias: bool = False,
    symmetric: bool = False,
    bound: float | None = None,
    stable: bool | Sequence[int] = False,
    time: str = "discrete",
) -> Design:
    """Find weights such that each row of `patterns` solves `x = sigma(beta (W x + b))`, or prove
    that there are none. The least W is taken, unless a bound, a ReLU or stability rules it out.

    Args:
        zero_diagonal: No neuron feeds itself.
        bias: Choose b too; otherwise it is zero.
        symmetric: W equals its transpose.
        bound: No entry of W may exceed this in size.
        stable: True, or the rows that must be stable, counted from 0.
        time: "discrete" or "continuous": the dynamics that stability refers to.
    """
    started, states = timing.perf_counter(), checked_patterns(patterns)
    size = states.shape[1]
    blank = Network(np.zeros((size, size)), activation=activation, beta=beta, time=time)
    limit = None if bound is None else checks.positive("the bound", bound)
    shape = Shape(bool(zero_diagonal), bool(bias), bool(symmetric), limit)
    held = _stable_rows(stable, len(states))
    _check_options(states, blank, shape, held)
    request: dict[str, Any] = {"patterns": states, "equation": _equation(blank, shape, held)}
    try:
        check_range(states, blank.activation)
        solutions = Solutions(Targets(states, blank.activation, blank.beta), shape)
        solution = _within_limits(solutions)
        if len(held):
            solution = _stable(solutions, solution, blank, states, held)
    except Unsolved as failure:
        return Design(
            "infeasible" if failure.proved else "undecided",
            str(failure),
            seconds=timing.perf_counter() - started,
            **request,
        )
    return Design(
        "feasible",
        "each pattern is a fixed point",
        seconds=timing.perf_counter() - started,
        network=replace(blank, W=solution.point[:, :-1], b=solution.point[:, -1]),
        lower=solution.lower[:, : size + shape.bias],
        upper=solution.upper[:, : size + shape.bias],
        solutions=solutions,
        **request,
    )


def _stable_rows(stable: bool | Sequence[int], count: int) -> np.ndarray:
    if isinstance(stable, bool | np.bool_):
        return np.arange(count if stable else 0)
    rows = np.ravel(stable).tolist()
    if not all(isinstance(row, Integral) and not isinstance(row, bool) for row in rows):
        raise InputError("`stable` must be True, False or a list of row numbers")
    if not all(0 <= row < count for row in rows):
        raise InputError(f"a pattern that must be stable is not among the {count} given")
    return np.unique(np.array(rows, int))


def _check_options(states: np.ndarray, blank: Network, shape: Shape, held: np.ndarray) -> None:
    if shape.symmetric and blank.size > _MOST_SYMMETRIC:
        raise InputError(f"a symmetric design is limited to {_MOST_SYMMETRIC} neurons")
    if len(held) and blank.size > _MOST_STABLE:
        raise InputError(f"a design with stable patterns is limited to {_MOST_STABLE} neurons")
    if shape.symmetric and blank.activation == "relu" and not states.all():
        raise InputError("a symmetric ReLU design needs patterns without zeros")


def _equation(blank: Network, shape: Shape, held: np.ndarray) -> str:
    formula = replace(blank, b=np.full(blank.size, float(shape.bias))).formula()
    conditions = {
        "a zero diagonal": shape.zero_diagonal,
        "W symmetric": shape.symmetric,
        f"|W| <= {shape.bound!r}": shape.bound is not None,
        f"{listed(held) if len(held) else ''} stable in {blank.time} time": len(held) > 0,
    }
    return ", ".join([formula, *(text for text, applies in conditions.items() if applies)])


def _failing(solutions: Solutions, solution: Solution) -> np.ndarray:
    """The neurons not proved to meet their inequalities with room, which keeps the dimension."""
    largest = np.maximum(-solution.lower, solution.upper)[:, :-1].max(axis=1)
    return ~solution.quiet | (largest >= (solutions.shape.bound or np.inf))


def _within_limits(solutions: Solutions) -> Solution:
    solution = solutions.nearest(np.zeros((solutions.size, solutions.size)))
    if (failing := _failing(solutions, solution)).any():
        from rootfence.networks.design.inequalities import roomiest_weights

        solution = solutions.nearest(roomiest_weights(solutions, solution.point[:, :-1], failing))
        if (failing := _failing(solutions, solution)).any():
            raise Unsolved(
                f"the weights into neuron {failing.argmax() + 1} can at best be at the very edge "
                "of what the bound and the silent neurons allow, where rounding hides the answer",
                proved=False,
            )
    return solution


def _stable(
    solutions: Solutions, solution: Solution, blank: Network, states: np.ndarray, held: np.ndarray
) -> Solution:
    counts, slopes = _unstable_directions(solution, blank, states[held])
    if not counts.any():
        return solution
    if not solutions.dimension and counts.max() > 0:
        unstable = listed(held[counts > 0])
        raise Unsolved(f"the only weights that fit leave {unstable} unstable", proved=True)
    from rootfence.networks.design.inequalities import roomiest_weights
    from rootfence.networks.design.stabilise import candidates

    if solutions.capped.any():  # the least weights may leave silent neurons no room to move
        limited = solutions.capped.any(axis=0)
        solution = solutions.nearest(roomiest_weights(solutions, solution.point[:, :-1], limited))
    for guess in candidates(solutions, solution.point[:, :-1], slopes, blank.time == "continuous"):
        solution = solutions.nearest(guess)
        counts, _ = _unstable_directions(solution, blank, states[held])
        if not counts.any() and not _failing(solutions, solution).any():
            return solution
    raise Unsolved(
        f"weights that store the patterns exist, but a local search among them found none that "
        f"is proved to make {listed(held[counts != 0] if counts.any() else held)} stable",
        proved=False,
    )


def _unstable_directions(
    solution: Solution, blank: Network, states: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The counts for all weights within the bounds, and each neuron's slope in each state."""
    from rootfence.networks.jacobians import diagonal_parts, network_jacobian
    from rootfence.prove.stability import count_unstable

    table = Ball.around(solution.lower, solution.upper)
    arguments = scaled(Ball(states) @ table[:, :-1].T + table[:, -1], blank.gain()).bounds()
    jacobians = network_jacobian(blank, table[:, :-1], arguments)
    return count_unstable(jacobians, blank.time == "continuous"), diagonal_parts(blank, arguments)[
        1
    ].mid
