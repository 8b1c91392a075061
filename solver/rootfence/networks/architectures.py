"""Networks of several layers, written as one `Network`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rootfence.errors import InputError
from rootfence.networks import checks
from rootfence.networks.network import Network


def multilayer_network(
    weights: Sequence[ArrayLike], biases: Sequence[ArrayLike | None] | None = None, **options: Any
) -> Network:
    """A ring of layers: layer k is `sigma(weights[k] x + biases[k])` of the layer before it, and
    the last layer feeds back into the first.

    The state lists the layers in order, and all are updated at once. Other options are `Network`'s.
    """
    matrices = [checks.matrix(f"weights[{index}]", part) for index, part in enumerate(weights)]
    biases = [None] * len(matrices) if biases is None else biases
    if not matrices or len(biases) != len(matrices):
        raise InputError("give a weight matrix for each layer, and as many biases or none")
    ends = np.cumsum([len(matrix) for matrix in matrices])
    layers = [slice(end - len(matrix), end) for end, matrix in zip(ends, matrices, strict=True)]
    checks.check_size("the matrix of all layers", int(ends[-1]) ** 2)
    W, b = np.zeros((ends[-1], ends[-1])), np.zeros(ends[-1])
    for index, (matrix, bias) in enumerate(zip(matrices, biases, strict=True)):
        if matrix.shape[1] != len(matrices[index - 1]):
            raise InputError(
                f"weights[{index}] is {checks.shape_of(matrix)}, but the layer that feeds it "
                f"has {len(matrices[index - 1])} neurons"
            )
        W[layers[index], layers[index - 1]] = matrix
        b[layers[index]] = checks.vector(f"biases[{index}]", bias, len(matrix))
    return Network(W, b, **options)


def hamming_network(
    patterns: ArrayLike,
    input: ArrayLike | None = None,
    *,
    excitation: float,
    inhibition: float,
    **options: Any,
) -> Network:
    """A matching layer `s = patterns input`, with one pattern a row, that feeds the winner-take-all
    layer `y = sigma(excitation y - inhibition (sum(y) - y) + s)`.

    The state is y. Other options are `Network`'s.
    """
    patterns = checks.matrix(
        "the patterns", np.atleast_2d(checks.numbers("the patterns", patterns))
    )
    checks.check_size("the winner-take-all matrix", len(patterns) ** 2)
    W = np.full((len(patterns),) * 2, -checks.number("inhibition", inhibition))
    np.fill_diagonal(W, checks.number("excitation", excitation))
    return Network(W, W_in=patterns, input=input, **options)
