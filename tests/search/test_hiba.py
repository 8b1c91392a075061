"""The whole pipeline of the hiba strategy."""

import random

import numpy as np
import pytest

import rootfence as rf
from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.search.boxes import boxes_of, shown_bounds
from rootfence.search.findings import joined
from rootfence.search.hiba import Tool
from rootfence.search.searcher import FormSearcher
from rootfence.search.settings import Settings
from rootfence.search.settle import settle
from rootfence.search.sobol import sobol_cells
from rootfence.system.form import Lifted

HIBA = Settings(strategy="hiba")
x, y = rf.variable("x", -3, 3), rf.variable("y", -3, 3)


def network(seed, size=7):
    rng = np.random.default_rng(seed)
    return rf.Network(rng.normal(size=(size, size)) + 2 * np.eye(size), rng.normal(size=size) / 5)


def solved(problem, strategy="hiba"):
    return rf.solve(problem, strategy=strategy, workers=1)


@pytest.mark.parametrize("seed", range(3))
def test_it_proves_the_same_roots_as_the_default_strategy(seed):
    ours, theirs = solved(network(seed)), solved(network(seed), "auto")
    assert ours.status == "complete" and len(ours.roots) > 1
    distances = abs(ours.roots.points[:, None] - theirs.roots.points).max(axis=2)
    assert len(ours.roots) == len(theirs.roots) and distances.min(axis=0).max() < 1e-9


def test_it_counts_every_row_of_the_papers_tables():
    stats = solved(network(0)).stats
    assert stats.function_evaluations > stats.gradient_evaluations > stats.hessian_evaluations > 0
    assert stats.preconditionings > 0 and stats.bisections > 0
    assert 0 < stats.sobol_excluded <= 7**2 and stats.sobol_resulting > 0


@pytest.mark.parametrize("tool", Tool)
def test_no_tool_is_needed_for_the_right_answer(tool):
    form = rf.System([x**2 + y**2 == 4, x * y == rf.sin(x) + 0.3]).lift().form
    searcher = FormSearcher(form, HIBA, np.array([np.inf]))
    searcher.tools.enabled[tool] = False
    found = settle(searcher.advance(boxes_of(form.bounds[None], 1.0), np.inf).findings, HIBA)
    assert len(found.roots.lower) == 4 and not len(found.regions.lower)


def test_a_planted_solution_stays_covered_wherever_the_search_stops():
    rng = random.Random(0)
    for _ in range(120):
        size = rng.randint(1, 3)
        form, point = planted_system(rng, size, rng.randint(size - 1, size + 1), SMOOTH + ROUGH)
        form.bounds[:size] = box_around(rng, point)
        searcher, found = FormSearcher(form, HIBA, np.array([np.inf])), []
        boxes = sobol_cells(form, boxes_of(form.bounds[None], 1.0))
        for _ in range(rng.randint(1, 60)):
            findings, boxes = searcher.advance(boxes, 0.0)
            found.append(findings)
        tables = [*joined(found)[:3], shown_bounds(Lifted(form), boxes)]
        lower, upper = (np.vstack([table[side] for table in tables])[:, :size] for side in (0, 1))
        assert ((lower <= point) & (point <= upper)).all(axis=1).any(), form


def test_a_curve_is_covered_by_pieces():
    result = solved(rf.System([x**2 + y**2 == 1]))
    assert result.status == "complete"
    for angle in np.linspace(0, 2 * np.pi, 50):
        point = np.array([np.cos(angle), np.sin(angle)])
        gaps = np.maximum(result.pieces.lower - point, point - result.pieces.upper)
        assert gaps.max(axis=1).min() < 1e-15


def test_a_double_root_is_one_region_beside_a_proved_root():
    result = solved(rf.System([x**3 - 3 * x + 2]))
    assert result.roots.points.tolist() == [[-2.0]]
    (region,) = result.undecided
    assert region.lower[0] <= 1 <= region.upper[0]


def test_an_unbounded_domain_is_finished():
    free = rf.variable("free")
    result = solved(rf.System([free**2 - 5 * free]))
    assert result.status == "complete" and result.roots.points.tolist() == [[0.0], [5.0]]
