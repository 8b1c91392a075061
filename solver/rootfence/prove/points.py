"""Prove the roots that lie near given points."""

import numpy as np

from rootfence.compiled.kernel import kernel, load
from rootfence.compiled.machine import clock
from rootfence.compiled.reference import reference
from rootfence.interval.arithmetic import ball, hull
from rootfence.interval.rounding import check_environment
from rootfence.prove.proved import Roots
from rootfence.prove.radii import typical_size
from rootfence.prove.roots import (
    Proof,
    Verdict,
    isolate_trial,
    judge,
    new_proof,
    refine_from_centre,
)
from rootfence.system.evaluate import interval_at, set_interval
from rootfence.system.form import Form


@kernel
def _prove(form: Form, proof: Proof, guess: np.ndarray, deadline: np.ndarray) -> bool:
    newton = proof.newton
    for j in range(form.unknowns):
        newton.centre[j] = guess[j]
    if not refine_from_centre(form, proof, deadline):
        return False
    size = typical_size(newton)
    for margin in (1e-8, 0.0):
        for j in range(form.unknowns):
            around = ball(newton.centre[j], margin * (abs(newton.centre[j]) + size))
            set_interval(proof.trial, j, hull(interval_at(proof.found, j), around))
        if isolate_trial(form, proof, deadline):
            return judge(form, proof, deadline) == Verdict.ROOT
    return False


@kernel
def _prove_near(form: Form, proof: Proof, guess: np.ndarray, deadline: np.ndarray) -> bool:
    return _prove(reference(form), reference(proof), guess, deadline)


class PointProver:
    """For systems with no fewer equations than unknowns. Not for two threads at once."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._proof = new_proof(form)
        self._shown = np.concatenate([np.arange(form.unknowns), form.outputs])

    def load(self) -> None:
        """Load or compile the kernels now."""
        load(_prove_near, self._form, self._proof, np.zeros(0), np.zeros(0))

    def prove(self, points: np.ndarray, stop_at: float = np.inf) -> tuple[Roots, np.ndarray]:
        """The roots that Newton's method reaches from these values of the unknowns, one a row, and
        the rows that they came from. Several rows may give the same root."""
        check_environment()
        form, proof, deadline = self._form, self._proof, np.array([stop_at], np.float64)
        found = np.empty((len(points), len(self._shown), 2))
        unique = np.empty((len(points), form.unknowns, 2))
        proved = np.zeros(len(points), bool)
        usable = len(form.equations) >= form.unknowns
        for row, guess in enumerate(np.array(points, np.float64, order="C")):
            if usable and clock() < stop_at and _prove_near(form, proof, guess, deadline):
                found[row], unique[row], proved[row] = proof.found[self._shown], proof.unique, True
        found, unique = found[proved], unique[proved]
        roots = Roots(found[..., 0], found[..., 1], unique[..., 0], unique[..., 1])
        return roots, np.flatnonzero(proved)
