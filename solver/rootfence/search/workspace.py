"""All that the search loop and every strategy work on."""

from typing import NamedTuple

import numpy as np

from rootfence.contract.hull import Agenda, new_agenda
from rootfence.interval.rounding import UNDERFLOW
from rootfence.prove.roots import Proof, new_proof
from rootfence.search.clusters import Clusters, new_clusters
from rootfence.search.harvest import Harvest, new_harvest
from rootfence.search.settings import Settings
from rootfence.system.form import Form

_FINEST = 1e-60  # of a domain's width, up to 1: no box about zero is split below this
_FINEST_PIECE = 1e-12  # each halving towards a singular point costs a whole ring of pieces


class Workspace(NamedTuple):
    form: Form
    ranges: np.ndarray  # (nodes, 2): the box in hand
    tag: np.ndarray  # its one tag, which its parts inherit
    agenda: Agenda
    proof: Proof
    harvest: Harvest
    clusters: Clusters
    coarsens: bool
    eps: float  # the user's, or 0
    unit: np.ndarray  # for each node, the width of its bounds, up to 1
    resolution: np.ndarray  # for each node, the width below which it is not split
    deadline: np.ndarray  # one time, at which even the box in hand is put back


def new_workspace(form: Form, settings: Settings, deadline: np.ndarray) -> Workspace:
    agenda, eps = new_agenda(form), float(settings.eps or 0.0)
    with np.errstate(over="ignore"):
        units = np.clip(form.bounds[:, 1] - form.bounds[:, 0], UNDERFLOW, 1.0)
    finest = _FINEST_PIECE if len(form.equations) < form.unknowns else _FINEST
    return Workspace(
        form,
        np.empty_like(form.bounds),
        np.zeros(1),
        agenda,
        new_proof(form, agenda),
        new_harvest(form),
        new_clusters(units[: form.unknowns]),
        bool(settings.merge_regions),
        eps,
        units,
        np.maximum(finest * units, eps),
        deadline,
    )
