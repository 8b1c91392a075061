"""Check a whole result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import ctx

from rootfence.check.arithmetic import ARB
from rootfence.check.equations import Equations
from rootfence.check.networks import NetworkEquations
from rootfence.check.problems import has_interval_constants, instances
from rootfence.check.report import CheckReport
from rootfence.check.systems import SystemEquations
from rootfence.check.verdicts import PRECISIONS, Finding, Verdict, judge_piece, judge_root

if TYPE_CHECKING:
    from rootfence.results.boxes import PieceList, RootList
    from rootfence.results.result import Result


def check(
    result: Result,
    *,
    pieces: int = 500,
    pyinterval: bool = False,
    on_progress: Callable[[int], None] | None = None,
) -> CheckReport:
    """Prove again, in Arb and from the problem as it was given, that each root's box holds exactly
    one solution and that no two hold the same.

    Up to `pieces` pieces are tested, at one point each. With `pyinterval`, a box slightly larger
    than each root's is proved in that arithmetic too. `on_progress` gets the number of roots done.
    """
    record, roots = result.problem.record(), result.roots
    variants = instances(record, ARB)
    findings: list[Finding] = []
    for row in range(len(roots)):
        findings.append(_worst(variants, roots, row))
        if on_progress is not None:
            on_progress(row + 1)
    verdicts = {f"root {row}": finding.verdict for row, finding in enumerate(findings, 1)}
    tested = dict(_piece_verdicts(variants[0], result.pieces, pieces))
    failures = _sentences(verdicts | tested, set(Verdict) - {Verdict.PROVED, Verdict.BORDERLINE})
    failures += [f"roots {a + 1} and {b + 1} are not distinct" for a, b in _twins(roots, findings)]
    confirmed = [f"root boxes that hold exactly one solution: {_tally(verdicts)}"]
    if len(roots) > 1 and not failures:
        confirmed.append("no two roots are the same")
    if tested:
        confirmed.append(f"pieces that hold a solution at their middle: {_tally(tested)}")
    index = None if failures else _index_sum(result, variants[0], findings)
    if index == 1:
        confirmed.append("the indices of the fixed points sum to 1, as they must")
    elif index is not None:
        failures.append(f"the indices of the fixed points sum to {index}, not 1: some are missing")
    if pyinterval:
        from rootfence.check.second_arithmetic import isolated_by_pyinterval

        second = isolated_by_pyinterval(record, roots.lower, roots.upper)
        confirmed.append(f"roots that pyinterval isolates too: {sum(second)} of {len(roots)}")
        failures += [
            f"pyinterval could not isolate root {row + 1}" for row in np.flatnonzero(~second)
        ]
    return CheckReport(
        tuple(confirmed),
        tuple(failures),
        tuple(_sentences(verdicts | tested, {Verdict.BORDERLINE})),
        tuple(_unchecked(result, record, index)),
    )


def _sentences(verdicts: dict[str, Verdict], wanted: set[Verdict]) -> list[str]:
    return [f"{name} {verdict.value}" for name, verdict in verdicts.items() if verdict in wanted]


def _tally(verdicts: dict[str, Verdict]) -> str:
    return f"{list(verdicts.values()).count(Verdict.PROVED):,} of {len(verdicts):,}"


def _worst(variants: list[Equations], roots: RootList, row: int) -> Finding:
    lower, point, upper = roots.lower[row], roots.points[row], roots.upper[row]
    if not ((lower <= point) & (point <= upper)).all():
        return Finding(Verdict.MALFORMED)
    findings = [judge_root(equations, lower, upper) for equations in variants]
    return max(findings, key=lambda finding: list(Verdict).index(finding.verdict))


def _piece_verdicts(
    equations: Equations, pieces: PieceList, most: int
) -> Iterator[tuple[str, Verdict]]:
    for row in np.linspace(0, len(pieces) - 1, min(most, len(pieces))).astype(int):
        piece, verdict = pieces[row], Verdict.NOT_ISOLATED
        if isinstance(equations, SystemEquations):
            middle = np.nan_to_num(piece.lower) / 2 + np.nan_to_num(piece.upper) / 2
            middle = middle.clip(piece.lower, piece.upper)
            equations.held = {column: float(middle[column]) for column in piece.free}
            verdict = judge_piece(equations, middle, piece.lower, piece.upper)
            equations.held = {}
        yield f"piece {row + 1}", verdict


def _twins(roots: RootList, findings: list[Finding]) -> Iterator[tuple[int, int]]:
    """The pairs whose boxes meet and whose solutions are not told apart."""
    rows = np.array([row for row, finding in enumerate(findings) if finding.verdict.passed], int)
    # Rounding is monotone, so boxes that meet have overlapping keys in any one direction.
    lowest, highest = np.zeros((2, len(rows)))
    size: int = roots.lower.shape[1]
    for column, weight in enumerate(np.random.default_rng(0).random(size) / size):
        lowest += weight * roots.lower[rows, column]
        highest += weight * roots.upper[rows, column]
    order = np.argsort(lowest)
    rows, ends = rows[order].tolist(), np.searchsorted(lowest[order], highest[order], "right")
    for place, (a, end) in enumerate(zip(rows, ends, strict=True)):
        for b in rows[place + 1 : end]:
            apart = (roots.upper[a] < roots.lower[b]) | (roots.upper[b] < roots.lower[a])
            pairs = zip(findings[a].enclosure, findings[b].enclosure, strict=True)
            if not apart.any() and all(x.overlaps(y) for x, y in pairs):
                yield min(a, b), max(a, b)


def _index_sum(result: Result, equations: Equations, findings: list[Finding]) -> int | None:
    """The sum of the signs of det(I - F') over all fixed points, where it is known to be 1."""
    if result.status != "complete" or not isinstance(equations, NetworkEquations):
        return None
    if not equations.bounded:
        return None
    with ctx.workprec(PRECISIONS[0]):
        signs = [finding.solution.inverse.sign() if finding.solution else 0 for finding in findings]
    return sum(signs) if all(signs) else None


def _unchecked(result: Result, record: dict[str, Any], index: int | None) -> Iterator[str]:
    yield "that no solution is missing" + (", beyond the index sum" if index is not None else "")
    if record["type"] != "system":
        yield "stability" + (", least periods and orbits" if record["type"] == "cycles" else "")
    if has_interval_constants(record):
        yield "interval constants, except all at their lower and all at their upper ends"
    if len(result.pieces):
        yield f"the {len(result.pieces)} pieces, beyond the points that were tested"
    if result.status != "complete":
        yield "undecided regions and pending boxes"
