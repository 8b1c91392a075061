"""The linear enclosure: bound every unknown by the solved linear relaxation."""

import numpy as np

from rootfence.compiled.kernel import kernel
from rootfence.contract.affine import AffineForms
from rootfence.contract.eliminate import Solved
from rootfence.contract.hull import Agenda, narrow
from rootfence.interval.arithmetic import Interval, add, ball, contains, scale
from rootfence.interval.rounding import add_up
from rootfence.system.form import Form

LEAST_PIVOT = 1e-4  # smaller ones would only bury the other rows in noise


@kernel
def solved_range(solved: Solved, row: int) -> Interval:
    return ball(solved.centre[row], add_up(solved.norm[row], solved.error[row]))


@kernel
def unknown_range(forms: AffineForms, unknown: int, generator: Interval) -> Interval:
    """The values of an unknown when its generator is in this range."""
    return add(
        ball(forms.centre[unknown], forms.error[unknown]), scale(forms.norm[unknown], generator)
    )


@kernel
def contract_linear(
    form: Form, agenda: Agenda, forms: AffineForms, solved: Solved, ranges: np.ndarray
) -> bool:
    """Narrow the unknowns that were solved for. False if the box is empty."""
    for row in range(len(form.equations)):
        unknown, found = solved.pivot[row], solved_range(solved, row)
        if unknown < 0:
            if not contains(found, 0.0):
                return False
        elif not narrow(
            form, agenda, ranges, unknown, unknown_range(forms, unknown, found), unknown
        ):
            return False
    return True
