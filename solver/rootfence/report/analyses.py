"""Summaries of sweeps, audits and slow points."""

import numpy as np

from rootfence.report.numbers import above, counted, duration
from rootfence.report.sentences import solution_noun
from rootfence.report.summary import box_table, root_table
from rootfence.report.text import MOST_ROWS, Report, Table
from rootfence.results.audit import Audit
from rootfence.results.slow import SlowPoints
from rootfence.results.sweep import Sweep

_MOST_LISTED_NUMBERS = 4
_MOST_LISTED_POINTS = 12


def _listed(values: np.ndarray) -> str:
    words = [f"{value:.6g}" for value in np.atleast_1d(values)[:_MOST_LISTED_NUMBERS]]
    return ", ".join(words + ["..."] * (np.size(values) > _MOST_LISTED_NUMBERS))


def sweep_summary(sweep: Sweep) -> Report:
    """Neighbouring values with the same counts share a row, so that the changes stand out."""
    counts = [
        (
            f"{len(result.roots):,}",
            f"{np.count_nonzero(result.roots.unstable_directions == 0):,}",
            f"{len(result.undecided):,}",
            result.status,
        )
        for result in sweep.results
    ]
    merged = len(counts) > MOST_ROWS and sweep.values[0].size == 1
    starts = [
        run for run in range(len(counts)) if not (merged and run and counts[run] == counts[run - 1])
    ]
    rows = []
    for first, end in zip(starts[:MOST_ROWS], [*starts[1:], len(counts)], strict=False):
        ends = dict.fromkeys((first, end - 1))
        values = " to ".join(_listed(sweep.values[run]) for run in ends)
        rows.append([" to ".join(str(run + 1) for run in ends), values, *counts[first]])
    header = ["run", sweep.parameter, "roots", "stable", "undecided", "status"]
    return Report(
        [
            f"{sweep.results[0].problem.equation}; this is run 1, and the {sweep.parameter} varies",
            Table(header, rows, len(starts) - len(rows)),
            f"Searched for {duration(sweep.seconds)}.",
            _sweep_conclusion(sweep),
        ]
    )


def _sweep_conclusion(sweep: Sweep) -> str:
    sizes = [len(result.roots) for result in sweep.results]
    most = counted(max(sizes), solution_noun(sweep.results[0]))
    span = most if min(sizes) == max(sizes) else f"{min(sizes):,} to {most}"
    values = f"{counted(len(sizes), 'value')} of the {sweep.parameter}"
    complete = sum(result.status == "complete" for result in sweep.results)
    exact = (
        "every count is exact"
        if complete == len(sizes)
        else f"the count is exact at {complete:,} of them"
    )
    return f"Proved {span} at each of {values}; {exact}."


def _audit_conclusion(audit: Audit) -> str:
    near, duplicate, neither = (
        np.count_nonzero(audit.verdict == word) for word in ("near", "duplicate", "neither")
    )
    roots = counted(len(audit.result.roots), f"proved {solution_noun(audit.result)}")
    unsure = "" if audit.result.status == "complete" else ", and there may be more"
    return (
        f"{counted(len(audit.points), 'point')}: {near:,} near a root, {duplicate:,} duplicate, "
        f"{neither:,} neither; they miss {len(audit.missed):,} of the {roots}{unsure}."
    )


def audit_summary(audit: Audit) -> Report:
    blocks: list[str | Table] = [audit.result.problem.equation]
    stray = np.flatnonzero(audit.verdict == "neither")
    if len(stray):
        rows = [
            [
                str(row + 1),
                str(audit.root[row] + 1) if audit.root[row] >= 0 else "none",
                f"{audit.distance[row]:.2g}",
                "proved none" if audit.refuted[row] else "not ruled out",
            ]
            for row in stray[:_MOST_LISTED_POINTS]
        ]
        header = ["point", "nearest root", "distance", f"solution within {audit.tolerance:g}"]
        blocks += ["Points near no root:", Table(header, rows, len(stray) - len(rows))]
    if len(audit.missed):
        blocks += ["Roots that were missed:", root_table(audit.result, audit.missed)]
    return Report([*blocks, _audit_conclusion(audit)])


def _slow_conclusion(slow: SlowPoints) -> str:
    if not slow.regions:
        return "No state is that slow."
    marks = [region.fixed_point for region in slow.regions]
    meanings = {"yes": "with a fixed point", "no": "proved to hold none", "unknown": "undecided"}
    parts = [f"{marks.count(mark):,} {words}" for mark, words in meanings.items() if mark in marks]
    stopped = "" if slow.finished else "; the search was stopped, so the cover is coarse"
    return f"All slow states lie in {counted(len(marks), 'region')}: {', '.join(parts)}{stopped}."


def slow_summary(slow: SlowPoints) -> Report:
    blocks: list[str | Table] = [
        f"max |F(x) - x| <= {slow.delta!r}, with F the right-hand side of {slow.problem.equation}"
    ]
    shown = slow.regions[:MOST_ROWS]
    if shown:
        columns = {
            "fixed point": [str(region.fixed_point) for region in shown],
            "least speed": [f"<= {above(region.speed, 2)}" for region in shown],
        }
        blocks.append(box_table("region", slow.regions, slow.variables, columns, digits=5))
    effort = (
        f"Covered by {len(slow.inner):,} inner and {len(slow.boundary):,} boundary boxes, "
        f"split down to {slow.eps:.2g}, in {duration(slow.seconds)}."
    )
    return Report([*blocks, effort, _slow_conclusion(slow)])
