"""LP tightening: minimise and maximise nodes over the linear relaxation, with checked bounds."""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.compiled.machine import expired
from rootfence.contract.hull import Agenda, narrow
from rootfence.contract.polytope import Polytope, certified_minimum, refresh_columns
from rootfence.contract.pricing import note_feasible, take_bounds, take_column_bounds, take_polytope
from rootfence.contract.relax import Relaxation
from rootfence.contract.simplex import Outcome, Simplex, minimise
from rootfence.interval.arithmetic import Interval, add, point, scale
from rootfence.system.form import Form

_POLL_ABOVE = 48  # columns; fewer take too little time to watch the clock
# Shares of a variable's width.
_WORTH_SOLVING = 0.05
_WORTH_CHECKING = 1e-3
_TOO_UNCERTAIN = 0.1


@kernel
def _tighten_bound(lp: Polytope, simplex: Simplex, variable: int, sign: float) -> bool:
    """Raise the lower bound of sign * variable. False if the polytope is empty."""
    low, high, view = lp.low[variable], lp.high[variable], simplex.point
    known = low if sign > 0.0 else -high
    attained = view.least_seen[variable] if sign > 0.0 else -view.most_seen[variable]
    if attained - known < _WORTH_SOLVING * (high - low):
        return True
    outcome, count = minimise(lp, simplex, variable, sign)
    if outcome == Outcome.INFEASIBLE:
        return not certified_minimum(lp, variable, 0.0, simplex.used, simplex.weight, count) > 0.0
    if outcome == Outcome.OPTIMAL:
        note_feasible(lp, view)
    if not sign * view.value[variable] - known > _WORTH_CHECKING * (high - low):
        return True
    bound = certified_minimum(lp, variable, sign, simplex.used, simplex.weight, count)
    if bound > known:
        lp.low[variable], lp.high[variable] = (bound, high) if sign > 0.0 else (low, -bound)
        take_bounds(lp, view, variable)
        if variable < lp.unknowns and lp.dropped[variable] == 0.0:
            refresh_columns(lp)
            take_column_bounds(lp, view)
    return lp.low[variable] <= lp.high[variable]


@kernel
def tighten(lp: Polytope, simplex: Simplex, targets: np.ndarray, deadline: np.ndarray) -> bool:
    """Tighten both bounds of these variables of a new polytope, in turn. False if it is empty."""
    take_polytope(lp, simplex.point)
    for variable in targets:
        if lp.count[1] > _POLL_ABOVE and expired(deadline):
            break
        for sign in (1.0, -1.0):
            usable = lp.error[variable] < _TOO_UNCERTAIN
            if usable and not _tighten_bound(lp, simplex, variable, sign):
                return False
    return True


@kernel
def narrow_to_polytope(
    form: Form, agenda: Agenda, relaxation: Relaxation, lp: Polytope, ranges: np.ndarray
) -> bool:
    """Carry the variables' bounds back to their nodes. False if the box is empty."""
    for variable in range(len(lp.node)):
        node = lp.node[variable]
        if lp.scale[variable] > 0.0:
            offsets = scale(lp.scale[variable], Interval(lp.low[variable], lp.high[variable]))
            found = add(point(relaxation.middle[node]), offsets)
            if not narrow(form, agenda, ranges, node, found, node):
                return False
    return True
