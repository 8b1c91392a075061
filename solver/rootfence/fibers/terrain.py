"""A problem in the coordinates in which its fibers are walked."""

import functools
import os
import threading
from dataclasses import dataclass, field
from typing import Literal, cast

import numpy as np

from rootfence.compiled.kernel import load
from rootfence.errors import InputError
from rootfence.fibers.field import differentiate, evaluate, field_of, values_at
from rootfence.fibers.newton import converge_rows, scratch_for
from rootfence.fibers.theorem import could_be_fixed, theorem_for
from rootfence.fibers.walker import empty_log, start_walk, walk_on
from rootfence.networks.model import Model
from rootfence.networks.network import Network
from rootfence.prove.points import PointProver
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Form, Lifted
from rootfence.system.kinds import Kind
from rootfence.system.problem import Problem

Step = Literal["adaptive", "theorem"]

_LARGEST_GRADIENT = 50_000_000  # nodes times unknowns
_WORST_CONDITION = 1e7
_BOUNDS_MARGIN = 1e-6


@dataclass(frozen=True, eq=False)
class Terrain:
    """Adaptive steps walk on the lifted form, or on its sieve if that is square.

    Theorem 1 is about f(v) = tanh(W v + b) - v, so its steps walk in the firing rates v.
    """

    problem: Problem
    lifted: Lifted
    rates: tuple[np.ndarray, np.ndarray] | None = None
    """W and b, for Theorem 1's steps."""
    key: bytes = field(default_factory=lambda: os.urandom(16))
    """Tells a worker that it has met this terrain before."""

    @property
    def model(self) -> Model | None:
        return cast(Model, self.problem) if hasattr(self.problem, "update") else None

    @functools.cached_property
    def form(self) -> Form:
        if self.rates is not None:
            return _rate_form(*self.rates)
        sieve = self.lifted.sieve
        square = sieve is not None and len(sieve.equations) == sieve.unknowns
        return cast(Form, sieve) if square else self.lifted.form

    @property
    def obstacle(self) -> str | None:
        """Why there are no fibers to walk, if so."""
        equations, unknowns = len(self.lifted.form.equations), self.lifted.form.unknowns
        if equations != unknowns:
            return f"fibers need as many equations as unknowns, not {equations} for {unknowns}"
        if len(self.form.kind) * self.form.unknowns > _LARGEST_GRADIENT:
            return f"{unknowns} unknowns are too many for fibers"
        return None

    @property
    def has_dynamics(self) -> bool:
        """Whether a model's states can be turned into points of the walk."""
        return self.model is not None and self.form is not self.lifted.sieve

    def points_of(self, states: np.ndarray) -> np.ndarray:
        if self.rates is None:
            return cast(Model, self.model).unknowns_of(states)
        network = cast(Network, self.problem)
        return states if network.form == "rate" else network.sigma(states, network.beta)

    def plausible(self, points: np.ndarray) -> np.ndarray:
        """Which of these roots of f, found in floats, are worth a proof."""
        if self.rates is not None:
            return could_be_fixed(*self.rates, points)
        lower, upper = self.form.bounds[: self.form.unknowns].T
        margin = _BOUNDS_MARGIN * (1 + np.abs(points))
        return ((lower <= points + margin) & (points - margin <= upper)).all(axis=1)

    @property
    def kit(self) -> "Kit":
        """This thread's own."""
        if getattr(_local, "key", None) != self.key:
            _local.kit, _local.key = Kit(self), self.key
        return cast(Kit, _local.kit)

    def load(self) -> None:
        """Load or compile the kernels now."""
        Kit(self)


_local = threading.local()


class Kit:
    """The compiled tools for one terrain, with their scratch space."""

    def __init__(self, terrain: Terrain) -> None:
        self._terrain, size = terrain, terrain.form.unknowns
        self.field, self.scratch = field_of(terrain.form), scratch_for(size)
        self.theorem = theorem_for(*(terrain.rates or (np.zeros((0, 0)), np.zeros(0))))
        self.prover = PointProver(terrain.lifted.form)
        point, log = np.zeros(size + 1), empty_log(size, 0, 0)
        walk = start_walk(point, point[:size], 1.0, last_alpha=0.0, last_norm=0.0, most_steps=0)
        load(evaluate, self.field, point)
        load(differentiate, self.field, self.scratch.factors)
        load(walk_on, self.field, self.theorem, self.scratch, walk, log, 0.0)
        load(converge_rows, self.field, self.scratch, log.path, np.zeros(0, bool), 0, 0.0)
        self.prover.load()

    def unknowns_of(self, points: np.ndarray) -> np.ndarray:
        """Those of the lifted form, at these points of the walk."""
        terrain = self._terrain
        if terrain.rates is not None:
            return cast(Network, terrain.problem).unknowns_of(self.variables_of(points))
        if terrain.form is terrain.lifted.sieve:
            return values_at(self.field, terrain.form.outputs, points)
        return points

    def variables_of(self, points: np.ndarray) -> np.ndarray:
        """The problem's own coordinates at these points of the walk."""
        terrain, form = self._terrain, self._terrain.lifted.form
        if terrain.rates is None:
            return values_at(field_of(form), form.outputs, self.unknowns_of(points))
        network = cast(Network, terrain.problem)
        return points if network.form == "rate" else network.currents(points)


def terrain_of(problem: Problem, lifted: Lifted, step: Step) -> Terrain:
    """Raises `InputError` if the problem has no fibers that can be walked with this step."""
    terrain = Terrain(problem, lifted, _rates(problem) if step == "theorem" else None)
    if terrain.obstacle:
        raise InputError(terrain.obstacle)
    return terrain


def _rates(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    remedy = "choose the adaptive step"
    if not isinstance(problem, Network) or problem.sigma.kind != Kind.TANH:
        raise InputError(f"Theorem 1 is about plain tanh or sigmoid networks; {remedy}")
    gain = problem.sigma.steepness * problem.beta
    weights = gain * problem.weights().mid
    if not np.linalg.cond(weights) < _WORST_CONDITION:
        raise InputError(
            f"Theorem 1 needs an invertible W, and this one is nearly singular; {remedy}"
        )
    return weights, gain * problem.offset().mid


def _rate_form(weights: np.ndarray, bias: np.ndarray) -> Form:
    builder = FormBuilder(len(bias))
    rates = builder.unknowns
    updated = builder.atoms(Kind.TANH, builder.affine(rates, weights, constant=(bias, bias)))
    signs = np.tile([1.0, -1.0], (len(bias), 1))
    builder.equate(builder.affine(np.column_stack([updated, rates]), signs))
    builder.bound(rates, -1.0, 1.0)
    return builder.finish(rates)
