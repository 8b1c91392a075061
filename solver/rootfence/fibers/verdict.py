"""Compare the roots from fibers with what the search has decided."""

from typing import NamedTuple

import numpy as np

from rootfence.errors import CrossCheckError
from rootfence.fibers.report import CrossCheckReport
from rootfence.fibers.trips import NOT_EXAMINED
from rootfence.search.boxes import shown_bounds
from rootfence.search.findings import Findings, Roots, rows, stacked
from rootfence.search.overlap import overlap_groups
from rootfence.search.settle import same_roots
from rootfence.system.form import Lifted

__all__ = ["NOT_EXAMINED", "Comparison", "Verdict", "compare"]


class Verdict(NamedTuple):
    findings: Findings
    """The search's, with the roots that only fibers found."""
    unstable_directions: np.ndarray
    """Of those roots, or `NOT_EXAMINED`."""
    report: CrossCheckReport


class Comparison(NamedTuple):
    findings: Findings
    unstable_directions: np.ndarray
    both: int = 0
    only_fibers: int = 0


def compare(
    lifted: Lifted, findings: Findings, pending: np.ndarray, roots: Roots, directions: np.ndarray
) -> Comparison:
    """Raises `CrossCheckError` if one of `roots` lies in space that the search has discarded."""
    searched, count = findings.roots, len(findings.roots.lower)
    every = stacked([searched, roots])
    unknowns = lifted.form.unknowns
    groups = overlap_groups(every.lower[:, :unknowns], every.upper[:, :unknowns])
    # Enclosures that overlap none are distinct roots. One of each other group is enough.
    first = np.unique(groups, return_index=True)[1]
    added = np.sort(first[first >= count])
    new = rows(every, added)
    if len(added):
        kept = [findings.pieces[:2], findings.regions[:2], shown_bounds(lifted, pending)]
        _check_covered(new, *map(np.concatenate, zip(*kept, strict=True)))
    twins = same_roots(searched, roots)
    examined = np.where(twins >= 0, directions[twins], NOT_EXAMINED)
    return Comparison(
        findings._replace(roots=stacked([searched, new])),
        np.concatenate([examined, directions[added - count]]),
        int(np.isin(groups[:count], groups[count:]).sum()),
        len(added),
    )


def _check_covered(roots: Roots, lower: np.ndarray, upper: np.ndarray) -> None:
    for low, high in zip(lower, upper, strict=True):
        if not len(roots.lower):
            return
        roots = rows(roots, ((roots.upper < low) | (high < roots.lower)).any(axis=1))
    if len(roots.lower):
        point = roots.lower[0, roots.unique_lower.shape[1] :]
        raise CrossCheckError(
            f"the search discarded space that holds {len(roots.lower)} proved "
            f"root{'s' * (len(roots.lower) > 1)}, such as {point.tolist()}; "
            "this is a fault in rootfence, so please report it with the input"
        )
