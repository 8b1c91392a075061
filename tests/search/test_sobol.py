"""The initial exclusion phase, alone."""

import itertools
import random

import numpy as np

from planted_systems import ROUGH, SMOOTH, box_around, planted_system
from rootfence.search.boxes import SHARE, TAG, TAIL, boxes_of, ranges_of
from rootfence.search.findings import Count
from rootfence.search.settings import Settings
from rootfence.search.sobol import Opening, sobol_cells
from rootfence.search.start import starting_boxes
from rootfence.search.workspace import new_workspace
from rootfence.system.expression import variable
from rootfence.system.system import System

HIBA = Settings(strategy="hiba")


def opening_of(form, deadline=np.inf):
    work = new_workspace(form, HIBA, np.array([deadline]))
    return Opening(work), work.harvest.counts


def covers(boxes, point):
    lower, upper = ranges_of(boxes)[:, : len(point)].transpose(2, 0, 1)
    return ((lower <= point) & (point <= upper)).all(axis=1).any()


def corners_of_a_cube(size, bound=3):
    """Its solutions are the points with all coordinates +-1."""
    unknowns = [variable(f"x{k}", -bound, bound) for k in range(size)]
    return System([each**2 == 1 for each in unknowns]).lift()


def test_a_planted_solution_is_never_carved_away():
    rng, holes = random.Random(0), 0
    for _ in range(150):
        size = rng.randint(1, 4)
        form, point = planted_system(rng, size, rng.randint(1, size), SMOOTH + ROUGH)
        ranges = form.bounds.copy()
        ranges[:size] = box_around(rng, point)
        cell = boxes_of(ranges[None], 1.0)
        cell[:, TAG] = 20
        opening, counts = opening_of(form)
        assert covers(opening.advance(cell, np.inf), point), (form, ranges)
        holes += counts[Count.SOBOL_EXCLUDED]
    assert holes > 300


def test_the_complement_holds_every_solution_and_little_else():
    lifted = corners_of_a_cube(6)
    cells = starting_boxes(lifted, HIBA)
    assert len(cells) > 1 and cells[:, SHARE].sum() == 1 and cells[:, TAG].sum() == 36
    opening, counts = opening_of(lifted.form)
    boxes = opening.advance(cells, np.inf)
    assert all(covers(boxes, corner) for corner in itertools.product((-1, 1), repeat=6))
    assert counts[Count.SOBOL_RESULTING] == len(boxes) and not boxes[:, TAG].any()
    assert 0 < counts[Count.SOBOL_EXCLUDED] <= 36
    assert 0 < boxes[:, SHARE].sum() < 0.5


def test_cells_are_carved_one_at_a_time_when_time_is_short():
    lifted = corners_of_a_cube(12)
    cells, (opening, _) = starting_boxes(lifted, HIBA), opening_of(lifted.form)
    assert np.count_nonzero(opening.advance(cells, 0.0)[:, TAG]) == len(cells) - 1 == 7


def test_a_passed_deadline_loses_nothing():
    lifted = corners_of_a_cube(4)
    opening, _ = opening_of(lifted.form, deadline=0.0)
    boxes = opening.advance(starting_boxes(lifted, HIBA), np.inf)
    assert all(covers(boxes, corner) for corner in itertools.product((-1, 1), repeat=4))


def test_tails_stay_whole_and_an_empty_domain_has_no_cells():
    lifted = corners_of_a_cube(8, np.inf)
    plain, cells = starting_boxes(lifted, Settings()), starting_boxes(lifted, HIBA)
    assert np.array_equal(cells[cells[:, TAG] == TAIL], plain[plain[:, TAG] == TAIL])
    assert sobol_cells(lifted.form, plain[:0]).shape == plain[:0].shape
