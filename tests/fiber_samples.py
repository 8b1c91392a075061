"""Networks for the tests of fibers."""

import numpy as np

from rootfence.networks.network import Network


def planted(size, seed=0, bias=0.0):
    """Katz and Reggia's test network, whose fixed points include the rows returned with it."""
    rng = np.random.default_rng(seed)
    points, b = rng.uniform(-1, 1, (size, size)), bias * rng.normal(size=size)
    return Network((np.arctanh(points) - b).T @ np.linalg.inv(points.T), b), points


def chaotic(size, gain=3.0, bias=0.1, seed=0):
    rng = np.random.default_rng(seed)
    return Network(gain * rng.normal(size=(size, size)) / size**0.5, bias * rng.normal(size=size))


def nearest(points, others):
    """For each of `points`, the distance to the nearest of `others`."""
    return np.abs(np.asarray(points)[:, None] - others).max(axis=2).min(axis=1)
