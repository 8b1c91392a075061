"""Every kind of model, solved end to end, against a local solver from many starts."""

import numpy as np
import pytest

import rootfence as rf
from network_samples import MODELS, as_dense, flipping, hebbian, low_rank, newton_states
from rootfence.networks import network as network_module

SOLVED = MODELS | {
    "sieve": as_dense(low_rank(1, 40), np.float32),
    "sieve-diagonal": as_dense(low_rank(2, 40, diagonal=[-0.3, 0.1], form="current"), np.float32),
    "sieve-relu": as_dense(low_rank(3, 30, activation="relu"), np.float32),
}


def solved(model, **options):
    return rf.solve(model, workers=1, time_limit=5, cross_check="off", **options)


@pytest.mark.parametrize("name", SOLVED)
def test_every_fixed_point_is_proved(name):
    model = SOLVED[name]
    result = solved(model)
    assert result.status == "complete"
    states = model.states_of(result.points)
    np.testing.assert_allclose(model.update(states), states, atol=1e-9)
    for state in newton_states(model, 15):
        assert abs(states - state).max(axis=1).min() < 1e-8


def test_merging_twins_changes_no_root(monkeypatch):
    merged = solved(hebbian(0, 24, 2, scale=0.15))
    monkeypatch.setattr(network_module, "SMALLEST_STRUCTURED", 100)
    plain = solved(hebbian(0, 24, 2, scale=0.15))
    assert len(merged.roots) == len(plain.roots) > 3
    assert abs(merged.points[:, None] - plain.points).max(axis=2).min(axis=1).max() < 1e-10


def test_each_orbit_is_closed_under_the_step():
    network = flipping(leak=[0.9, 0.3])
    result = solved(network, period=4)
    assert {root.period for root in result.roots} == {1, 2}
    for root in result.roots:
        orbit = [other.point for other in result.roots if other.orbit == root.orbit]
        assert len(orbit) == root.period
        assert abs(orbit - network.step(root.point)).max(axis=1).min() < 1e-10
