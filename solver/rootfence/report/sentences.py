"""What a result means, in plain words."""

import numpy as np

from rootfence.report.numbers import counted, percentage
from rootfence.results.boxes import RootList
from rootfence.results.result import Result
from rootfence.search.findings import Reason

ADVICE = {
    Reason.SINGULAR: "the Jacobian is singular or nearly so, as at a multiple root or a "
    "bifurcation. Move a parameter slightly, or divide out the repeated factor.",
    Reason.CONTINUUM: "the solutions seem to form a continuum, such as a line attractor. Drop a "
    "dependent equation to get proved pieces, or cover a network's with `rootfence slow`.",
    Reason.IRREGULAR: "a function has a pole, a jump or the edge of its domain here. Rewrite the "
    "equation without it, or keep the domain away from it.",
    Reason.BOUNDARY: "a solution may lie on the very edge of the domain or of an inequality. Widen "
    "that bound slightly.",
    Reason.UNBOUNDED: "solutions far out could not be ruled out. Bound the variables if you can.",
    Reason.OVERDETERMINED: "with more equations than unknowns, existence cannot be proved. Solve "
    "a square part of the system, and test its roots in the other equations.",
    Reason.NARROW: "the boxes became narrower than eps before they were decided. Lower eps, or "
    "leave it out.",
    Reason.FAULTY: "the box kept killing workers, and was given up. Give the workers more memory "
    "and solve again; if that fails too, report it.",
}


def has_dynamics(result: Result) -> bool:
    return hasattr(result.problem, "step")


def solution_noun(result: Result) -> str:
    if not has_dynamics(result):
        return "solution"
    return "periodic point" if hasattr(result.problem, "period") else "fixed point"


def stability_counts(directions: np.ndarray) -> str:
    counts = {
        "stable": directions == 0,
        "unstable": directions > 0,
        "of unknown stability": directions < 0,
    }
    return ", ".join(f"{chosen.sum():,} {word}" for word, chosen in counts.items() if chosen.any())


def orbit_leaders(roots: RootList) -> RootList:
    """The first root of each orbit."""
    assert roots.orbit is not None
    return roots[np.unique(roots.orbit, return_index=True)[1]]


def _orbit_counts(roots: RootList) -> str:
    leaders = orbit_leaders(roots)
    assert leaders.period is not None
    parts = []
    for period in np.unique(leaders.period):
        directions = leaders.unstable_directions[leaders.period == period]
        length = f"period {period}" if period > 0 else "unknown period"
        parts.append(
            f"{counted(len(directions), 'orbit')} of {length} ({stability_counts(directions)})"
        )
    return ", ".join(parts)


def conclusion(result: Result) -> str:
    roots, pieces = result.roots, counted(len(result.pieces), "proved piece")
    noun = solution_noun(result)
    found = counted(len(roots), noun)
    if roots and has_dynamics(result) and not result.pending:
        periodic = roots.orbit is not None
        found += (
            f": {_orbit_counts(roots) if periodic else stability_counts(roots.unstable_directions)}"
        )
    if result.pieces:
        found = f"{found} and {pieces}" if roots else pieces

    if result.status == "complete":
        if result.pieces:
            return f"The solution set is covered by {found}."
        return f"Exactly {found}." if roots else f"There is no {noun}."
    proved = f"At least {found}" if roots else found if result.pieces else f"No {noun} is proved"
    if result.pending and not result.stats.boxes:
        return f"{proved}; the search for {'others' if roots else 'them'} has not begun."
    if result.status == "incomplete":
        return f"{proved}; {percentage(result.stats.share_done)} of the search is done."
    others = f"any other {noun}" if roots or result.pieces else "any that exists"
    return f"{proved}; {others} lies in {counted(len(result.undecided), 'undecided region')}."
