"""The stage that contracts and splits the wide boxes of large networks."""

import numpy as np
import pytest
import threadpoolctl

from network_samples import newton_states, node_values
from rootfence.contract.curve import Curve, enclose_graph
from rootfence.contract.ellipsoid import Ellipsoids, Multipliers, bound_energy
from rootfence.contract.multipliers import Guesser
from rootfence.contract.recurrence import find_recurrence
from rootfence.interval.arithmetic import Interval
from rootfence.interval.matrices import Ball
from rootfence.networks.activations import ACTIVATIONS
from rootfence.networks.network import Network
from rootfence.search import searcher as searcher_module
from rootfence.search.blas import one_blas_thread
from rootfence.search.boxes import SHARE, TAG, well_formed
from rootfence.search.findings import Count, joined
from rootfence.search.searcher import Searcher
from rootfence.search.settings import Settings
from rootfence.search.settle import same_roots, settle
from rootfence.search.start import starting_boxes
from rootfence.search.wide import HANDED_ON, wide_stage
from rootfence.system import bulk
from rootfence.system.atoms.atom import Atom

SIZE = 64
SCALES = {"tanh": 1.0, "logistic": 4.0, "arctan": np.pi / 2}


@pytest.fixture
def always(monkeypatch):
    """Use the stage on networks that are small enough to test quickly."""
    monkeypatch.setattr(bulk, "_HEAVY", 0.0)


def weights(rng, size=SIZE, noise=0.5):
    basis = np.linalg.qr(rng.normal(size=(size, 2))).Q
    return basis * [2.0, 1.8] @ basis.T + noise * rng.normal(size=(size, size)) / size**0.5


def network(seed, activation="tanh", bias=0.03, **shape):
    rng = np.random.default_rng(seed)
    W = SCALES[activation] * weights(rng, **shape)
    centring = W.sum(axis=1) / 2 * (activation == "logistic")
    return Network(W, bias * rng.normal(size=len(W)) - centring, activation=activation)


def planted(rng, activation, slack, doubt):
    """A form, and its nodes at a solution. The midpoints of loose numbers miss it."""
    W, u = SCALES[activation] * weights(rng), rng.normal(size=SIZE) * rng.choice([0.1, 1, 2])
    rates = ACTIVATIONS[activation](u)
    form = Network(W, u - W @ rates, activation=activation).lift().form
    values = node_values(form, u)
    # The true weights are at the ends of their slack, the way that adds up.
    missed = slack * abs(values[SIZE : 2 * SIZE]).sum()
    loose = np.sort(np.outer(doubt * np.sign(rates - rates.mean()), [0, 1]))
    constant = form.constant.copy()
    constant[form.equations] += loose - missed + np.array([-1e-13, 1e-13])
    is_weight = (form.operand >= SIZE) & (np.arange(len(form.slack)) < form.start[3 * SIZE])
    return form._replace(slack=form.slack + slack * is_weight, constant=constant), values


def search(lifted, seconds=np.inf):
    """With a new searcher for each slice, as after resuming."""
    settings, parts = Settings(), []
    boxes = starting_boxes(lifted, settings)
    while len(boxes):
        assert well_formed(lifted, boxes)
        findings, boxes = Searcher(lifted, settings).advance(boxes[::-1].copy(), seconds)
        parts.append(findings)
    return settle(joined(parts), settings)


@pytest.mark.parametrize("name", ["tanh", "logistic", "arctan", "softplus"])
def test_the_floors_are_below_the_graph_and_close_to_it(name):
    rng, sigma, c = np.random.default_rng(0), ACTIVATIONS[name], 0.8
    graph = enclose_graph(Atom(int(sigma.kind), Interval(0.0, 0.0)), Interval(-7.0, 9.0))
    p, q, doubt = rng.uniform(-1, 1, 100), rng.normal(size=100), rng.choice([0, 1e-4], 100)
    floors, error = Curve(graph, c).floors(p, Ball(q, doubt))
    cells = np.minimum(floors[:, 1:], floors[:, :-1]) - error[:, None]
    for share in (0.0, 0.3, 0.5, 1.0):
        u = graph.knots[:-1] + share * np.diff(graph.knots)
        a = sigma.atom(u)
        least = u * a - c * a * a + np.outer(p, u) + np.outer(q, a) - np.outer(doubt, abs(a))
        assert (cells <= least).all()
        assert (least.min(axis=1) - cells.min(axis=1) < 0.1).all()


@pytest.mark.parametrize("slack", [0.0, 1e-4])
def test_the_energy_bound_holds_for_all_weights_within_the_slack(always, slack):
    recurrence = find_recurrence(network(0).lift().form)
    W, V = recurrence.weights.mid, recurrence.directions.mid
    c, stiffness, factor = bound_energy(recurrence._replace(weights=Ball(W, slack)))
    rest = c * np.eye(SIZE) + V.T * stiffness @ V - factor @ factor.T - (W + W.T) / 2 - slack
    assert np.linalg.eigvalsh(rest)[0] >= 0
    assert c < 0.9


@pytest.mark.parametrize("activation", SCALES)
@pytest.mark.parametrize(("slack", "doubt"), [(0.0, 0.0), (1e-3, 0.0), (0.0, 0.1)])
def test_a_planted_solution_survives_any_guess(always, activation, slack, doubt):
    rng, narrowed, dropped = np.random.default_rng(1), 0, 0
    for _ in range(6):
        form, values = planted(rng, activation, slack, doubt)
        recurrence = find_recurrence(form)
        graph, energy = enclose_graph(recurrence.sigma, recurrence.span), bound_energy(recurrence)
        ellipsoids = Ellipsoids(recurrence, graph, energy)
        guesser = Guesser(recurrence, graph, energy, 2.6)
        u, m = values[:SIZE], values[form.leading]
        # Boxes of all sizes, many with the solution next to a face or a corner.
        sides = 10 ** rng.uniform(-9, 0.5, (24, len(m), 2)) * [-1, 1]
        boxes = m[:, None] + sides
        good = guesser.guess(boxes)
        for harm in (0.0, 1e-3, 1.0, 1e9, 1e160, 1e307, np.inf, np.nan):
            leading, unknowns = boxes.copy(), np.tile(form.bounds[:SIZE], (len(boxes), 1, 1))
            with np.errstate(all="ignore"):
                guess = good._replace(**_harmed(rng, good, harm))
                is_open, _ = ellipsoids.contract(guess, leading, unknowns)
            assert is_open.all()
            for ranges, point in ((leading, m), (unknowns, u)):
                assert ((ranges[..., 0] <= point) & (point <= ranges[..., 1])).all()
            narrowed += (np.diff(unknowns) < 1).all(axis=1).sum()
        beside = boxes / 10 + 0.9 * m[:, None] + 0.7
        unknowns = np.tile(form.bounds[:SIZE], (len(boxes), 1, 1))
        dropped += (~ellipsoids.contract(guesser.guess(beside), beside, unknowns)[0]).sum()
    assert slack or doubt or (dropped > 48 and narrowed)


def test_an_unknown_keeps_the_cells_on_both_sides_of_a_possible_knot(always):
    recurrence = find_recurrence(network(0).lift().form)
    graph = enclose_graph(recurrence.sigma, recurrence.span)
    knots, ranges = graph.knots, np.tile([-np.inf, np.inf], (3, 1))
    possible = knots == knots[[0, 7, -1], None]
    Ellipsoids(recurrence, graph, bound_energy(recurrence))._narrow_unknowns(possible, ranges)
    np.testing.assert_array_equal(ranges, knots[[[0, 1], [6, 8], [-2, -1]]])


def _harmed(rng, guess, harm):
    name = rng.choice(guess._fields)
    part = getattr(guess, name)
    return {name: part + harm * rng.normal(size=part.shape)}


@pytest.mark.parametrize(("activation", "bias"), [*((name, 0.03) for name in SCALES), ("tanh", 0)])
def test_the_roots_are_the_same_with_and_without_it(always, monkeypatch, activation, bias):
    lifted = network(2, activation, bias).lift()
    assert wide_stage(lifted.form)
    staged = search(lifted, seconds=0.0)
    monkeypatch.setattr(searcher_module, "wide_stage", lambda _: None)
    plain = search(lifted)
    assert not len(staged.regions.lower)
    assert len(plain.roots.lower) >= 3
    assert sorted(same_roots(staged.roots, plain.roots)) == list(range(len(plain.roots.lower)))


def test_a_large_network_needs_few_linear_relaxations():
    model = network(3, size=160, noise=0.58)
    found = search(model.lift())
    assert not len(found.regions.lower)
    assert found.counts[Count.GRADIENT_EVALUATIONS] < 200
    states = newton_states(model, 6)
    assert len(states)
    for state in states:
        assert abs(found.roots.lower[:, 160:] - state).max(axis=1).min() < 1e-8


def test_boxes_come_back_whole_when_the_time_is_up(always):
    lifted = network(4).lift()
    searcher, boxes = Searcher(lifted, Settings()), starting_boxes(lifted, Settings())
    before = boxes.copy()
    np.testing.assert_array_equal(searcher.advance(boxes, 1.0, stop_at=0.0).left, before)
    halves = searcher.advance(boxes, 0.0).left
    np.testing.assert_array_equal(boxes, before)
    assert halves[:, SHARE].tolist() == [0.5, 0.5]


def test_a_box_is_handed_on_when_the_guesses_fail(always, monkeypatch):
    lifted, guess = network(4).lift(), Guesser.guess
    monkeypatch.setattr(Guesser, "guess", lambda *a: Multipliers(*(x + 99 for x in guess(*a))))
    boxes = starting_boxes(lifted, Settings())
    (box,) = wide_stage(lifted.form).step(boxes, np.zeros(len(Count), np.int64))
    assert box[TAG] == HANDED_ON


def test_small_and_chaotic_networks_go_without_it():
    assert wide_stage(network(0).lift().form) is None
    assert wide_stage(network(0, size=160, noise=1.5).lift().form) is None


def test_other_forms_are_not_taken_for_a_recurrence(always):
    form = network(0).lift().form
    assert find_recurrence(form)
    own_term = np.flatnonzero(form.operand == 0)[1]
    changes = [
        ("coefficient", own_term, -2.0),
        ("slack", own_term, 1e-9),
        ("operand", own_term + 1, SIZE + 1),
        ("operand", 0, 1),
        ("kind", SIZE + 1, ACTIVATIONS["arctan"].kind),
        ("constant", SIZE, 0.1),
        ("constant", form.leading[0], 0.1),
        ("bounds", (0, 1), np.inf),
        ("equations", 0, form.equations[1]),
        ("leading", 0, form.equations[0]),
    ]
    for name, position, value in changes:
        changed = getattr(form, name).copy()
        changed[position] = value
        assert find_recurrence(form._replace(**{name: changed})) is None, name


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def threads():
        libraries = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        return [library["num_threads"] for library in libraries]

    first, second = one_blas_thread(), one_blas_thread()
    with threadpoolctl.threadpool_limits(2):
        before = threads()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert 1 in threads()
        assert threads() == before
