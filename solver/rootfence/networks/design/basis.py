"""A basis of the directions within the solution set: found exactly, and then rounded."""

import numpy as np
from scipy import sparse

from rootfence.networks.design import exact
from rootfence.networks.design.linear import Equations
from rootfence.networks.design.solutions import Solutions


def basis_of(solutions: Solutions) -> sparse.csr_array:
    """One direction a row: the entries of W row by row, and then those of b if there is a bias."""
    size, groups = solutions.size, solutions.groups
    if solutions.shape.symmetric:
        basis = _symmetric_directions(groups[0])
    else:
        of_neuron = {n: _directions(group, n) for group in groups for n in group.neurons}
        basis = sparse.block_diag([of_neuron[neuron] for neuron in range(size)], format="csr")
    if not solutions.shape.bias:
        return sparse.csr_array(basis)
    anchors = exact.floats(solutions.targets.patterns[solutions.anchors])
    biases = -basis @ sparse.block_diag(list(anchors[:, :, None]))
    free_biases = sparse.eye_array(size, format="csr")[solutions.idle]
    return sparse.block_array([[basis, biases], [None, free_biases]], format="csr")


def _null_space(rows: np.ndarray, pivots: np.ndarray) -> sparse.csr_array:
    """As `exact.null_vectors`, but sparse and rounded."""
    free = np.setdiff1d(np.arange(rows.shape[1]), pivots)
    parts = [sparse.csr_array(-exact.floats(rows[:, free].T)), sparse.eye_array(len(free))]
    return sparse.hstack(parts, format="csr")[:, np.argsort([*pivots, *free])]


def _directions(group: Equations, neuron: int) -> sparse.csr_array:
    if not group.zero_diagonal:
        return _null_space(group.rows, group.pivots)
    return _null_space(*exact.echelon(np.vstack([group.rows, exact.identity(group.size)[neuron]])))


def _symmetric_directions(group: Equations) -> sparse.csr_array:
    """The matrices v_a v_b' + v_b v_a' for null vectors v, combined so as to have no diagonal.

    Each v is 1 in a column of its own, so a zero diagonal leaves out a = b, and then only the
    pivot columns impose anything.
    """
    vectors = _null_space(group.rows, group.pivots)
    count = vectors.shape[0]
    first, second = np.triu_indices(count, int(group.zero_diagonal))
    outer = sparse.kron(vectors, vectors, format="csr")
    pairs = outer[first * count + second] + outer[second * count + first]
    if not group.zero_diagonal:
        return pairs
    at_pivots = exact.null_vectors(group.rows, group.pivots)[:, group.pivots]
    directions = _null_space(*exact.echelon((at_pivots[first] * at_pivots[second]).T)) @ pairs
    return directions @ sparse.diags_array(1 - np.eye(group.size).ravel())
