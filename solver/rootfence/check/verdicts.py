"""Whether one reported box is what it claims to be."""

import contextlib
from enum import Enum
from typing import NamedTuple

import numpy as np
from flint import ctx

from rootfence.check.arithmetic import Ball, holds, vector
from rootfence.check.equations import Equations
from rootfence.check.inverses import DenseInverse, NotRegularError
from rootfence.check.newton import Solution, newton_step
from rootfence.check.subdivision import only_solution

PRECISIONS = (128, 512, 3328)
# A solution that the last precision places on neither side of a bound must be this close to it.
BORDER_DIGITS = 600
_PIECE_STEPS = 12
_MOST_SNAPPED = 256


class Verdict(Enum):
    PROVED = "holds exactly one solution"
    BORDERLINE = f"has one solution within 1e-{BORDER_DIGITS} of a bound, on an undecided side"
    MALFORMED = "is not a finite box around its point"
    NOT_ISOLATED = "could not be proved to hold exactly one solution"
    EMPTY = "holds no solution"
    OUTSIDE = "holds no solution: the only one near it lies outside"
    EXCLUDED = "holds no solution: its one candidate breaks the domain or a constraint"

    @property
    def passed(self) -> bool:
        return self in (Verdict.PROVED, Verdict.BORDERLINE)


class Finding(NamedTuple):
    verdict: Verdict
    enclosure: np.ndarray = np.empty(0, object)
    solution: Solution | None = None  # None where the box is a point that solves the equations


def judge_root(equations: Equations, lower: np.ndarray, upper: np.ndarray) -> Finding:
    """Prove that the box holds exactly one solution, and that this meets every condition."""
    if not (np.isfinite([lower, upper]).all() and (lower <= upper).all()):
        return Finding(Verdict.MALFORMED)
    with ctx.workprec(PRECISIONS[0]):
        box = equations.enter(equations.arithmetic.box(lower, upper))
        finding = _judge(equations, box, lower, upper)
        # A point needs no proof of uniqueness, and the equations need no slopes there.
        exact = (lower == upper).all() and all(value.is_zero() for value in equations.residual(box))
        if exact and finding.solution is None:
            return Finding(_placed(equations, box, lower, upper) or Verdict.NOT_ISOLATED, box)
        return finding


def judge_piece(
    equations: Equations, start: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> Verdict:
    """Find a solution in the box, once the equations hold its free variables at some values."""
    with ctx.workprec(PRECISIONS[0]):
        point = equations.enter(equations.arithmetic.balls(start))
        with contextlib.suppress(NotRegularError):
            for _ in range(_PIECE_STEPS):
                point = newton_step(equations, point)
        verdict = _judge(equations, point, lower, upper).verdict
    # That the guess is no solution says nothing of the rest of the piece.
    return Verdict.NOT_ISOLATED if verdict == Verdict.EMPTY else verdict


def _judge(equations: Equations, box: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Finding:
    try:
        solution = only_solution(equations, box)
        if solution is None:
            return Finding(Verdict.EMPTY)
        if verdict := _placed(equations, solution.enclosure, lower, upper):
            return Finding(verdict, solution.enclosure, solution)
        for bits in PRECISIONS:
            with ctx.workprec(bits):
                solution.tighten()
                enclosure = narrowest(equations, solution)
                if verdict := _placed(equations, enclosure, lower, upper):
                    return Finding(verdict, enclosure, solution)
        with ctx.workprec(bits):
            verdict = _placed(equations, enclosure, lower, upper, lenient=True)
        return Finding(verdict or Verdict.NOT_ISOLATED, enclosure, solution)
    except NotRegularError:
        return Finding(Verdict.NOT_ISOLATED)


def _placed(
    equations: Equations,
    enclosure: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    lenient: bool = False,
) -> Verdict | None:
    """The verdict on a solution in this enclosure, or None if a narrower one is needed."""
    shown = enclosure[: len(lower)]
    faces = [*(lower - shown)[lower > equations.floor], *(shown - upper)[upper < equations.ceiling]]
    if any(gap > 0 for gap in faces):
        return Verdict.OUTSIDE
    conditions = equations.conditions(enclosure)
    if any(value > 0 or (relation == "<" and value >= 0) for value, relation in conditions):
        return Verdict.EXCLUDED
    if not all(value < 0 for value, relation in conditions if relation == "<"):
        return None
    undecided = [gap for gap in (*faces, *(value for value, _ in conditions)) if not gap <= 0]
    if not undecided:
        return Verdict.PROVED
    if lenient and all(gap.abs_upper() * 10**BORDER_DIGITS < 1 for gap in undecided):
        return Verdict.BORDERLINE
    return None


def narrowest(equations: Equations, solution: Solution) -> np.ndarray:
    """A solution's enclosure with those coordinates made exact that are proved to be floats.

    Move the candidate coordinates onto their floats. If some equations are then zero throughout,
    they are zero at the solution and at the moved solution; if their slopes by those coordinates
    are regular, the two are the same.
    """
    pairs = zip(solution.enclosure, equations.image(solution.enclosure), strict=True)
    enclosure = vector([y if y.rad() < x.rad() else x for x, y in pairs])
    snapped = vector([_snapped(x) for x in enclosure])
    moved = [a is not b and not a.is_exact() for a, b in zip(enclosure, snapped, strict=True)]
    if not any(moved):
        return enclosure
    vanishing = np.array([value.is_zero() for value in equations.residual(snapped)])
    if vanishing.all() and holds(solution.region, snapped):
        return snapped
    if vanishing.sum() >= sum(moved) and len(enclosure) <= _MOST_SNAPPED:
        slopes = equations.jacobian(enclosure)[vanishing][:, moved]
        with contextlib.suppress(NotRegularError):
            DenseInverse(slopes.T @ slopes, equations.arithmetic)
            return snapped
    return enclosure


def _snapped(x: Ball) -> Ball:
    """Zero or the nearest float if the ball holds it, else the ball itself."""
    candidate = type(x)(0.0 if x.contains(0) else float(x))
    return candidate if x.contains(candidate) else x
