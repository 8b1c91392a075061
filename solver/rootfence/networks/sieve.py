"""A low-rank relaxation of a dense network, which carries the remainder rigorously."""

import numpy as np

from rootfence.interval.matrices import Ball, sum_above
from rootfence.networks.activations import Activation
from rootfence.networks.factored import Loop
from rootfence.networks.spectrum import Factors, low_rank_factors
from rootfence.system.builder import FormBuilder
from rootfence.system.form import Form

_LARGEST_REMAINDER = 1e-4  # as a share of the weights into a neuron
_ROWS_AT_ONCE = 64


def low_rank_sieve(sigma: Activation, weights: Ball, offset: Ball) -> Form | None:
    """The sieve of `t = weights atom(t) + offset`, with outputs t, if the rank is low enough.

    With R the remainder, |R a| is at most the row sums of |R| times the largest |a|. An unbounded
    atom is never negative, so there R a is some multiple of sum(a), within the largest |R| of the
    row; that sum is one more unknown.
    """
    factors = low_rank_factors(weights.mid)
    if factors is None:
        return None
    sums, peaks = remainder_bounds(weights, factors)
    if not sums.max() <= _LARGEST_REMAINDER * np.linalg.norm(weights.mid, np.inf):
        return None
    spread, gather, size = Ball(factors.left), factors.right.T, len(sums)
    if sigma.bounded:
        offset = offset + Ball(np.zeros(size), sums) * Ball(sigma.atom_range[1])
    else:
        slack = np.column_stack([np.zeros_like(factors.left), peaks])
        spread = Ball(np.column_stack([factors.left, np.zeros(size)]), slack)
        gather = np.vstack([gather, np.ones(size)])
    loop = Loop(sigma, spread, Ball(gather), Ball(factors.diagonal), offset)
    if loop.unknowns > size / 3:
        return None
    builder = FormBuilder(loop.unknowns)
    atoms, drives = loop.add_neurons(builder, builder.unknowns, [])
    loop.close(builder, builder.unknowns, atoms)
    loop.bound(builder, builder.unknowns)
    return builder.finish(loop.add_arguments(builder, builder.unknowns, atoms, drives))


def remainder_bounds(weights: Ball, factors: Factors) -> tuple[np.ndarray, np.ndarray]:
    """Upper bounds of the sum and of the largest entry of each row of |R|."""
    size = len(factors.diagonal)
    sums, peaks, right = np.empty(size), np.empty(size), Ball(factors.right.T)
    for start in range(0, size, _ROWS_AT_ONCE):
        own = slice(start, start + _ROWS_AT_ONCE)
        difference = weights[own] - Ball(factors.left[own]) @ right
        local = np.arange(len(difference.mid))
        diagonal = local, local + start
        magnitudes = difference.magnitude()
        magnitudes[diagonal] = (difference[diagonal] - Ball(factors.diagonal[own])).magnitude()
        sums[own], peaks[own] = sum_above(magnitudes), magnitudes.max(axis=1)
    return sums, peaks
