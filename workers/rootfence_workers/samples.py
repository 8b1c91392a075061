"""A problem for benchmarks, whose size sets how long its search takes."""

import numpy as np

from rootfence.networks.network import Network

_GAIN = 3.0
_BIAS_SPREAD = 0.1


def random_network(neurons: int) -> Network:
    """Always the same one, in the chaotic regime. Each further neuron about doubles the search."""
    generator = np.random.default_rng(neurons)
    weights = generator.normal(0.0, _GAIN / np.sqrt(neurons), (neurons, neurons))
    return Network(weights, generator.normal(0.0, _BIAS_SPREAD, neurons))
