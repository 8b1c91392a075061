"""Solve a network, and sort its fixed points into patterns and spurious ones."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rootfence.api.solve import solve
from rootfence.errors import InputError
from rootfence.networks import checks
from rootfence.networks.design.patterns import checked_patterns
from rootfence.networks.network import Network
from rootfence.results.design import Recall
from rootfence.results.result import Result


def recall(
    network: Network | Result, patterns: ArrayLike, *, tolerance: float = 1e-6, **options: Any
) -> Recall:
    """Say which fixed points are the rows of `patterns`. A network is solved first, with the
    options of `solve`; a result is taken as it is."""
    if not isinstance(network, Network | Result):
        raise InputError(f"recall needs a network or its result, not {type(network).__name__}")
    states, tolerance = checked_patterns(patterns), checks.positive("the tolerance", tolerance)
    if states.shape[1] != len(network.variables):
        raise InputError(
            f"the patterns have {states.shape[1]} columns, but the network has "
            f"{len(network.variables)} neurons"
        )
    result = network if isinstance(network, Result) else solve(network, **options)
    points = result.points
    kind, pattern = np.full(len(points), "spurious"), np.full(len(points), -1)
    distance = np.full(len(points), np.nan)
    signs = (1, -1) if getattr(result.problem, "odd", False) else (1,)
    unmet = [(sign, row) for sign in signs for row in range(len(states)) if len(points)]
    for name in ("pattern", "near"):
        for sign, row in unmet.copy():
            gaps = abs(points - sign * states[row]).max(axis=1)
            if name == "pattern":
                fits = gaps <= tolerance
            else:
                agree = np.sign(points.round(12)) == np.sign(sign * states[row])
                fits = agree.all(axis=1) & (pattern < 0) & (states.min() < 0 or -1 in signs)
            if fits.any():
                unmet.remove((sign, row))
                root = np.where(fits, gaps, np.inf).argmin()
                if pattern[root] < 0:
                    kind[root] = name if sign > 0 else "negative"
                    pattern[root], distance[root] = row, gaps[root]
    return Recall(result, states, kind, pattern, distance)
