"""All that the search loop and every strategy work on."""

from typing import NamedTuple

import numpy as np

from rootfence.contract.hull import Agenda, new_agenda
from rootfence.prove.roots import Proof, new_proof
from rootfence.search.clusters import Clusters, new_clusters
from rootfence.search.harvest import Harvest, new_harvest
from rootfence.search.settings import Settings
from rootfence.system.form import Form

_FINEST = 1e-18  # of a domain's width, up to 1: no box about zero is split below this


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
    resolution: np.ndarray  # for each node, the width below which it is not split
    deadline: np.ndarray  # one time, at which even the box in hand is put back


def new_workspace(form: Form, settings: Settings, deadline: np.ndarray) -> Workspace:
    agenda, eps = new_agenda(form), float(settings.eps or 0.0)
    with np.errstate(over="ignore"):
        widths = form.bounds[:, 1] - form.bounds[:, 0]
    return Workspace(
        form,
        np.empty_like(form.bounds),
        np.zeros(1),
        agenda,
        new_proof(form, agenda),
        new_harvest(form),
        new_clusters(form.unknowns),
        bool(settings.merge_regions),
        eps,
        np.maximum(_FINEST * np.minimum(widths, 1.0), eps),
        deadline,
    )
