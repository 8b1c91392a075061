"""Close the box in hand: prove what it holds, or report it as undecided."""

from rootfence.compiled.kernel import kernel
from rootfence.contract.hull import clear_agenda
from rootfence.interval.arithmetic import magnitude, midpoint, mignitude
from rootfence.interval.rounding import INF
from rootfence.prove.pieces import prove_piece
from rootfence.prove.roots import Verdict, prove_root, refine_from_centre
from rootfence.search.clusters import add_member
from rootfence.search.findings import Reason
from rootfence.search.harvest import PIECE, ROOT, record
from rootfence.search.split import plain_cut
from rootfence.search.workspace import Workspace
from rootfence.system.evaluate import interval_at

_RELATIVE_RESOLUTION = 1e-13
_EDGE_RESOLUTION = 1e-6  # relative: how closely pieces follow an edge, unless the user gives eps
_LONGEST_ASPECT = 32.0
_FAR = 1e150  # a tail that starts beyond this is not split further


@kernel
def can_split(work: Workspace, node: int) -> bool:
    known = interval_at(work.ranges, node)
    if magnitude(known) == INF:
        return known.lo < _FAR and known.hi > -_FAR
    return known.hi - known.lo > max(work.resolution[node], _RELATIVE_RESOLUTION * magnitude(known))


@kernel
def widest_unknown(work: Workspace) -> float:
    widest = 0.0
    for j in range(work.form.unknowns):
        widest = max(widest, work.ranges[j, 1] - work.ranges[j, 0])
    return widest


@kernel
def is_unbounded(work: Workspace) -> bool:
    return widest_unknown(work) == INF


@kernel
def _relative_width(work: Workspace, node: int) -> float:
    known = interval_at(work.ranges, node)
    return (known.hi - known.lo) / max(work.unit[node], mignitude(known))


@kernel
def is_fine_enough_for_an_edge(work: Workspace) -> bool:
    for j in range(work.form.unknowns):
        if _relative_width(work, j) > _EDGE_RESOLUTION:
            return False
    return work.eps == 0.0


@kernel
def balanced_split(work: Workspace, node: int, cut: float) -> tuple[int, float]:
    """This split, or a longer side's if it would cut a surface into ever thinner strips."""
    longest = _LONGEST_ASPECT * _relative_width(work, node)
    for j in range(work.form.unknowns):
        if longest < _relative_width(work, j) < INF and can_split(work, j):
            node, cut, longest = j, plain_cut(interval_at(work.ranges, j)), _relative_width(work, j)
    return node, cut


@kernel
def try_to_close(work: Workspace, last_chance: bool) -> Verdict:
    """Run the prover on the box in hand, and record what it decides; see `is_closed`.

    With `last_chance` it tries harder. The agenda is cleared.
    """
    form, proof, harvest = work.form, work.proof, work.harvest
    clear_agenda(work.agenda)
    if len(form.equations) < form.unknowns:
        verdict = prove_piece(form, proof, work.ranges, work.deadline)
    else:
        verdict = prove_root(form, proof, work.ranges, last_chance, work.deadline)
    if verdict == Verdict.PIECE:
        for j in range(form.unknowns):
            proof.unique[j, 0] = proof.newton.solved.equation_of[j] < 0
        record(harvest, PIECE, proof.found, proof.unique)
    elif verdict == Verdict.ROOT:
        record(harvest, ROOT, proof.found, proof.unique)
    elif verdict > Verdict.PIECE:
        reason = Reason.SINGULAR
        if verdict == Verdict.ON_BOUNDARY:
            reason = Reason.BOUNDARY
        elif verdict == Verdict.OVERDETERMINED:
            reason = Reason.OVERDETERMINED
        record(harvest, reason.value, proof.found, proof.found)
    return verdict


@kernel
def is_closed(verdict: Verdict) -> bool:
    return verdict >= Verdict.EMPTY


@kernel
def is_by_regular_root(work: Workspace) -> bool:
    """Whether Newton's method finds a regular root within the box's own width of it, and
    encloses that so much more narrowly that splitting may yet single it out."""
    form, proof = work.form, work.proof
    if len(form.equations) != form.unknowns:
        return False
    for j in range(form.unknowns):
        proof.newton.centre[j] = midpoint(interval_at(work.ranges, j))
    if not refine_from_centre(form, proof, work.deadline):
        return False
    widest_found = 0.0
    for j in range(form.unknowns):
        lo, hi = interval_at(work.ranges, j)
        if proof.found[j, 1] < lo - (hi - lo) or proof.found[j, 0] > hi + (hi - lo):
            return False
        widest_found = max(widest_found, proof.found[j, 1] - proof.found[j, 0])
    return widest_unknown(work) > 100.0 * widest_found


@kernel
def give_up(work: Workspace, verdict: Verdict, coarsened: bool) -> None:
    """Report the box in hand, with the likeliest reason why the prover gave this verdict."""
    widest = widest_unknown(work)
    if widest == INF:
        reason = Reason.UNBOUNDED
    elif verdict == Verdict.STRADDLING:
        reason = Reason.BOUNDARY
    elif verdict == Verdict.IRREGULAR:
        reason = Reason.IRREGULAR
    elif coarsened or widest > max(1e-3, work.eps):
        reason = Reason.CONTINUUM
    elif widest > 0.01 * work.eps > 0.0:
        reason = Reason.NARROW
    else:
        reason = Reason.SINGULAR
    record(work.harvest, reason.value, work.ranges, work.ranges)
    if work.coarsens:
        add_member(work.clusters, work.ranges)
