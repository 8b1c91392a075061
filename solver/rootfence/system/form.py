"""The lifted form: any problem as plain arrays, so that one set of kernels serves them all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Form(NamedTuple):
    """A list of nodes, each a function of earlier ones. The unknowns come first.

    A node is an unknown, an affine combination of nodes, or an atom: one nonlinear function of one
    or two nodes. Coefficients, constants and parameters may be intervals: each stands for one fixed
    real number inside, and all that is proved holds whichever number that is.

    A solution is a value of the unknowns at which every node is defined and within its bounds, and
    every equation's node is zero.
    """

    unknowns: int
    kind: np.ndarray  # uint8 `Kind` of each node
    # The arguments of node i, or its terms, are operand[start[i]:start[i + 1]].
    start: np.ndarray  # int64
    operand: np.ndarray  # uint32
    coefficient: np.ndarray  # of each term of an affine node ...
    slack: np.ndarray  # ... which is true to within this
    constant: np.ndarray  # (nodes, 2): an affine node's constant term; an atom's parameter
    bounds: np.ndarray  # (nodes, 2): every solution is inside
    # (nodes, 2): what a root must be shown to meet. These are the user's domain and inequalities,
    # rounded inward, and infinite where `bounds` merely follows from the equations.
    required: np.ndarray
    equations: np.ndarray  # int64 nodes
    outputs: np.ndarray  # int64 nodes: the user's coordinates, which must determine the solution
    # Hints, which only steer the search: int64 affine nodes that are worth splitting early.
    leading: np.ndarray


@dataclass(frozen=True)
class Lifted:
    """A problem as the search takes it."""

    form: Form
    sieve: Form | None = None
    """A cheaper relaxation, searched in place of `form`. Its outputs are the unknowns of `form`,
    and enclose them at every solution. It only excludes: what it leaves is decided in `form`."""
    odd: bool = False
    """Negating a solution's unknowns gives a solution, and negates its outputs."""
