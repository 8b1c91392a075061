"""Krawczyk's interval Newton step on the box `centre +- radius`.

Each node gets an affine form by the mean value theorem, from a fresh forward pass that uses no
constraint. Solving those for some of the unknowns gives a map K(x) = x - C f(x), scaled to the box.
The same noise terms that bound the nodes' values bound their difference quotients, so a row's
`spread`, its norm plus its error, bounds both how far K moves from the centre's image and K's
Lipschitz constant. Therefore, for each value of the other unknowns:

- if every spread is below 1, K contracts, and the box holds at most one solution;
- if also |centre| + spread is below 1, K maps the box into itself, and has a fixed point. With a
  pivot in every equation C is invertible, and that point is a solution.
"""

from typing import NamedTuple

import numpy as np

from rootfence.compiled.kernel import inlined, kernel
from rootfence.contract.affine import (
    AffineForms,
    Plane,
    form_range,
    new_affine_forms,
    reach_of,
    set_affine,
    set_atom,
    set_unknown,
)
from rootfence.contract.eliminate import Solved, eliminate, new_solved
from rootfence.interval.arithmetic import magnitude, midpoint, point, radius_about
from rootfence.interval.rounding import INF, add_up, grown
from rootfence.system.atoms.binary import binary_partials, binary_range
from rootfence.system.atoms.unary import atom_derivative, atom_range
from rootfence.system.evaluate import (
    arguments_of,
    atom_is_regular,
    atom_of,
    interval_at,
    kind_of,
    set_interval,
)
from rootfence.system.form import Form
from rootfence.system.kinds import FIRST_UNARY, Kind

SOLVED, IRREGULAR, SINGULAR = range(3)


class Newton(NamedTuple):
    centre: np.ndarray
    radius: np.ndarray
    ranges: np.ndarray  # of every node over the box
    forms: AffineForms
    solved: Solved
    steps: np.ndarray  # one counter


def new_newton(form: Form) -> Newton:
    forms = new_affine_forms(form)
    centre, radius = np.zeros((2, form.unknowns))
    solved = new_solved(form, forms)
    return Newton(centre, radius, np.empty_like(form.bounds), forms, solved, np.zeros(1, np.int64))


@kernel
def _mean_value_plane(form: Form, forms: AffineForms, ranges: np.ndarray, node: int) -> Plane:
    first, last = arguments_of(form, node)
    a, b = point(forms.centre[first]), point(forms.centre[last])
    if form.kind[node] >= FIRST_UNARY:
        value = atom_range(atom_of(form, node), a)
        by_a, by_b = atom_derivative(atom_of(form, node), interval_at(ranges, first)), point(0.0)
    else:
        kind = kind_of(form, node)
        value = binary_range(kind, a, b)
        by_a, by_b = binary_partials(kind, interval_at(ranges, first), interval_at(ranges, last))
    if not magnitude(value) + magnitude(by_a) + magnitude(by_b) < INF:
        return Plane(0.0, 0.0, 0.0, INF, INF)
    slope_a, slope_b, centre = midpoint(by_a), midpoint(by_b), midpoint(value)
    bend = radius_about(by_a, slope_a) * reach_of(forms, first)
    bend += radius_about(by_b, slope_b) * reach_of(forms, last)
    return Plane(slope_a, slope_b, centre, grown(bend + radius_about(value, centre), 4), 0.0)


@kernel
def _linearise(form: Form, newton: Newton, precise: bool) -> bool:
    """False unless every node is defined, Lipschitz and finite on the whole box."""
    forms, ranges = newton.forms, newton.ranges
    for node in range(len(form.kind)):
        if node < form.unknowns:
            set_unknown(forms, node, newton.centre[node], newton.radius[node])
        elif form.kind[node] == Kind.AFFINE:
            set_affine(form, forms, node, precise)
        elif atom_is_regular(form, ranges, node):
            set_atom(form, forms, node, _mean_value_plane(form, forms, ranges, node))
        else:
            return False
        if not forms.error[node] < INF:
            return False
        set_interval(ranges, node, form_range(forms, node))
    return True


@kernel
def newton_step(form: Form, newton: Newton, precise: bool, deadline: np.ndarray) -> int:
    """Fill in `newton.solved`, for positive radii. SOLVED if it has all the pivots that it can."""
    newton.steps[0] += 1
    if not _linearise(form, newton, precise):
        return IRREGULAR
    if not eliminate(form, newton.forms, newton.solved, 0.0, deadline):
        return SINGULAR
    pivots = 0
    for row in range(len(form.equations)):
        pivots += newton.solved.pivot[row] >= 0 and newton.solved.error[row] < INF
    return SOLVED if pivots == min(form.unknowns, len(form.equations)) else SINGULAR


@inlined
def spread_of(solved: Solved, row: int) -> float:
    return add_up(solved.norm[row], solved.error[row])


@kernel
def worst_rows(form: Form, solved: Solved) -> tuple[float, float]:
    """The greatest spread, and the greatest |centre| + spread, of the rows with a pivot."""
    spread = reach = 0.0
    for row in range(len(form.equations)):
        if solved.pivot[row] >= 0:
            spread = max(spread, spread_of(solved, row))
            reach = max(reach, add_up(abs(solved.centre[row]), spread_of(solved, row)))
    return spread, reach
