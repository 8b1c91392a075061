import pickle

import numpy as np
import pytest

import rootfence as rf
from fiber_samples import chaotic, nearest, planted
from network_samples import MODELS, newton_states
from rootfence.fibers import expedition
from rootfence.fibers.expedition import Expedition
from rootfence.fibers.starts import Source
from rootfence.fibers.terrain import terrain_of
from rootfence.fibers.trace import trace_fiber
from rootfence.fibers.trips import Proofs, Trip
from rootfence.fibers.walker import Ending, empty_log, start_walk, walk_on


def hunt(problem, until):
    """Runs errands until `until` holds of the proved points, or new ones have dried up."""
    lifted = problem.lift()
    party = Expedition(terrain_of(problem, lifted, "adaptive"), seed=0)
    while True:
        points = party.found()[0].lower[:, lifted.form.unknowns :]
        if party.dry or (len(points) and until(points)):
            return points
        party.take_in(party.next_errand(hunting=True).advance(0.01, np.inf))


def walked(system, point, direction, sense=1.0):
    kit, size = terrain_of(system, system.lift(), "adaptive").kit, len(direction)
    limits = {"last_alpha": np.inf, "last_norm": 1e4, "most_steps": 3000}
    walk = start_walk(np.array(point, float), np.array(direction, float), sense, **limits)
    log = empty_log(size, 1000, 4000)
    ending = walk_on(kit.field, kit.theorem, kit.scratch, walk, log, np.inf)
    return ending, log.candidates[: log.used[0], :size], log.path[: log.used[1], : size + 1]


def test_a_closed_loop_is_walked_once():
    x, y = rf.variable("x"), rf.variable("y")
    system = rf.System([x - 0.5, x**2 + y**2 - 1])
    ending, candidates, path = walked(system, [0, 1, -0.5], [1, 0])
    assert ending == Ending.CLOSED
    np.testing.assert_allclose(candidates, [[0.5, 0.75**0.5], [0.5, -(0.75**0.5)]])
    assert abs(np.hypot(*path.T[:2]) - 1).max() < 0.01


def test_a_corner_sharper_than_a_right_angle_is_turned():
    x = rf.variable("x")
    ending, candidates, _ = walked(rf.System([20 * abs(x) - 1]), [-1, 19], [1], -1.0)
    assert ending == Ending.ESCAPED
    np.testing.assert_allclose(candidates, [[-0.05], [0.05]])


def test_a_minimum_of_alpha_is_a_candidate():
    x = rf.variable("x")
    _, candidates, path = walked(rf.System([x**2 - 1e-6]), [-1, 1 - 1e-6], [1], -1.0)
    assert (path[:, 1] > 0).all()
    np.testing.assert_allclose(abs(candidates), [[1e-3]])


def test_walks_end_at_the_edge_of_a_domain_and_on_an_endless_fiber():
    x = rf.variable("x")
    assert walked(rf.System([rf.sqrt(x) + 1]), [1, 2], [1], -1.0)[0] == Ending.STALLED
    ending, candidates, _ = walked(rf.System([rf.sin(x)]), [1, np.sin(1)], [1])
    assert ending in (Ending.SPENT, Ending.ESCAPED)
    np.testing.assert_allclose(candidates[:5, 0], np.pi * np.arange(1, 6))


@pytest.mark.parametrize("name", MODELS)
def test_every_model_gives_the_points_of_a_local_solver(name):
    model = MODELS[name]
    expected = np.array(newton_states(model, starts=10))[:, : len(model.variables)]
    found = hunt(model, lambda points: nearest(expected, points).max() < 1e-8)
    assert nearest(expected, found).max() < 1e-8


def test_a_large_hebbian_network_is_walked_in_few_unknowns():
    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (2, 120))
    network = rf.Network((patterns.T @ patterns - 2 * np.eye(120)) / 40)
    assert terrain_of(network, network.lift(), "adaptive").form.unknowns == 2
    expected = rf.solve(network, workers=1).points
    assert nearest(expected, hunt(network, lambda found: len(found) >= len(expected))).max() < 1e-9


def test_a_chaotic_network_of_200_neurons_gives_points():
    network = chaotic(200, gain=3.0, bias=0.5)
    points = hunt(network, len)
    assert len(points)
    assert abs(network.update(points) - points).max() < 1e-10


def test_the_hunt_ends_by_itself_with_every_root_of_a_small_network():
    network, points = planted(6, 3)
    result, searched = rf.fibers(network, workers=1), rf.solve(network, workers=1)
    assert result.status == "incomplete"
    assert "no new ones" in result.cross_check.note
    assert nearest(points, result.points).max() < 1e-9
    np.testing.assert_allclose(result.points, searched.points, atol=1e-12)
    assert list(result.roots.unstable_directions) == list(searched.roots.unstable_directions)


def test_only_proved_points_in_the_domain_count():
    x = rf.variable("x", -3, 3)
    system = rf.System([(x - 1) ** 2 * (x + 2) * (x - 5)])
    np.testing.assert_allclose(rf.fibers(system, count=4, workers=1).points, [[-2]])


def test_a_count_of_fibers_is_decided_by_the_seed():
    network, _ = planted(9, 1, 0.2)
    first, again, other = (rf.fibers(network, count=3, seed=s, workers=1) for s in (1, 1, 2))
    assert first.cross_check == again.cross_check != other.cross_check
    assert first.cross_check.fibers == 3
    np.testing.assert_allclose(first.points, again.points, atol=1e-12)


def test_the_hunt_stops_at_the_limit_on_size(monkeypatch):
    monkeypatch.setattr(expedition, "MOST_COORDINATES", 4000)
    result = rf.fibers(planted(20)[0], workers=1)
    assert 100 <= len(result.roots) < 1000
    assert "limit on a result's size" in result.cross_check.note


def test_errands_survive_pickling_and_can_be_run_again():
    network, points = planted(8)
    terrain = terrain_of(network, network.lift(), "adaptive")
    trip = Trip(terrain, Source.WHOLE_FIBER, (0, 0), np.empty(0), [], 400, True)
    trip = trip._replace(walks=trip.advance(0.0, np.inf).note.walks)
    hauls = [t.advance(np.inf, np.inf).note for t in (trip, trip, pickle.loads(pickle.dumps(trip)))]
    assert hauls[0].steps == hauls[1].steps == hauls[2].steps > 0
    np.testing.assert_array_equal(hauls[0].candidates, hauls[2].candidates)
    proofs = Proofs(terrain, Source.WHOLE_FIBER, network.unknowns_of(points))
    assert len(proofs.advance(1e6, np.inf).roots.lower) == 16
    assert len(proofs.advance(1.0, 0.0).note.untried) == 8


@pytest.mark.parametrize(("step", "bias"), [("adaptive", 0), ("adaptive", 0.3), ("theorem", 0.3)])
def test_a_traced_fiber_has_its_roots_where_alpha_changes_sign(step, bias):
    network, _ = planted(4, 5, bias)
    fiber = trace_fiber(network, step=step, seed=1)
    assert len(fiber.roots) % 2 == (not fiber.closed)
    assert len(fiber.roots) >= np.count_nonzero(np.diff(fiber.alpha > 0)) > 0
    assert (np.diff(fiber.arclength) > 0).all()
    assert abs(np.interp(fiber.root_arclength, fiber.arclength, fiber.alpha)).max() < 0.05
    np.testing.assert_allclose(network.update(fiber.roots), fiber.roots, atol=1e-12)
    assert fiber.points.shape == (len(fiber.alpha), 4)


def test_systems_without_fibers_are_refused():
    x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
    with pytest.raises(rf.InputError, match="as many equations as unknowns"):
        rf.fibers(rf.System([x**2 + y**2 - 1]), workers=1)
    with pytest.raises(rf.InputError, match="undefined at every start"):
        trace_fiber(rf.System([rf.log(x - 5)]))
    assert not len(rf.fibers(rf.System([rf.log(x - 5)]), count=2, workers=1).roots)


@pytest.mark.parametrize("name", ["flipflop-gru-n16", "flipflop-gru-n64"])
def test_trained_grus_give_all_their_known_points(shared, name):
    pytest.importorskip("torch")
    known = np.load(shared / "cases" / "known" / f"{name}.npz")["points"]
    model = rf.load(shared / "cases" / "networks" / f"{name}.pt")
    assert nearest(known, hunt(model, lambda points: len(points) >= 27)).max() < 1e-8
