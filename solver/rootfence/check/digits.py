"""Roots to any number of proved digits."""

from __future__ import annotations

import math
from numbers import Integral
from typing import TYPE_CHECKING

import mpmath
import numpy as np
from flint import ctx

from rootfence.check.arithmetic import ARB, Ball
from rootfence.check.equations import Equations
from rootfence.check.problems import has_interval_constants, instances
from rootfence.check.verdicts import BORDER_DIGITS, Finding, judge_root, narrowest
from rootfence.errors import CrossCheckError, InputError
from rootfence.report.text import printable

if TYPE_CHECKING:
    from rootfence.results.result import Result

MOST_DIGITS = 10_000


def check_digits(digits: int) -> None:
    if not isinstance(digits, Integral) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS:,}, not {digits}")


def refine(result: Result, digits: int) -> list[tuple[mpmath.mpf, ...]]:
    """The coordinates of each root, each with a proved relative error below 10^-(digits + 1).

    A coordinate that is given as 0 is zero, or smaller than 10^-(digits + 600).
    """
    check_digits(digits)
    record = result.problem.record()
    if has_interval_constants(record):
        raise InputError("a system with interval constants has no digits beyond its boxes")
    [equations] = instances(record, ARB)
    refined = []
    for number, root in enumerate(result.roots, 1):
        finding = judge_root(equations, root.lower, root.upper)
        if not finding.verdict.passed:
            raise CrossCheckError(f"root {number} {finding.verdict.value}")
        enclosure = _to_digits(equations, finding, int(digits))
        refined.append(tuple(map(_as_mpf, enclosure[: len(root.lower)])))
    return refined


def digits_text(result: Result, digits: int) -> str:
    """Each root's coordinates, one a line, within one unit of the last digit."""
    lines = []
    for number, root in enumerate(refine(result, digits), 1):
        lines.append(f"Root {number}, to {digits} proved digits:")
        for name, value in zip(result.variables, root, strict=True):
            lines.append(
                f"  {printable(name)} = {mpmath.nstr(value, digits, strip_zeros=not value)}"
            )
    return "\n".join(lines)


def _to_digits(equations: Equations, finding: Finding, digits: int) -> np.ndarray:
    if finding.solution is None:
        return finding.enclosure
    for spare in (20, 100, 2 * BORDER_DIGITS, 4 * BORDER_DIGITS):
        with ctx.workprec(math.ceil((digits + spare) * math.log2(10))):
            finding.solution.tighten()
            enclosure, scale = narrowest(equations, finding.solution), 10 ** (digits + 1)
            vague = [x for x in enclosure if not x.rad() * scale <= x.abs_lower()]
            if all(x.abs_upper() * scale * 10**BORDER_DIGITS < 1 and x.contains(0) for x in vague):
                return enclosure
    raise CrossCheckError(f"a root could not be refined to {digits} digits")


def _as_mpf(x: Ball) -> mpmath.mpf:
    """The ball's middle, exactly."""
    mantissa, exponent = (0, 0) if x.contains(0) else map(int, x.mid().man_exp())
    with mpmath.workprec(max(1, mantissa.bit_length())):
        return mpmath.mpf((mantissa, exponent))
