import math

import numpy as np

import rootfence as rf
from rootfence.prove.points import PointProver

x, y = rf.variable("x", -9, 9), rf.variable("y", -9, 3)


def prover(*constraints):
    return PointProver(rf.System(constraints).lift().form)


def test_only_guesses_that_reach_a_root_in_the_domain_come_back():
    guesses = [(math.nan, 1), (1.1, 2.1), (math.inf, 0), (0, 0), (1.01, 1.99), (-2, -1), (1e300, 1)]
    roots, sources = prover(x**2 + y**2 == 5, x * y == 2).prove(np.array(guesses))
    assert sources.tolist() == [1, 4, 5]
    assert roots.lower[:, 2:].tolist() == roots.upper[:, 2:].tolist() == [[1, 2], [1, 2], [-2, -1]]
    assert (roots.unique_lower < roots.lower[:, :2]).all()
    assert (roots.unique_upper > roots.upper[:, :2]).all()


def test_nothing_is_proved_outside_the_domain_at_a_double_root_or_on_a_curve():
    for constraints in [(x == 4, y == 4), ((x - 4) ** 2, y == 1), (x + y == 6,)]:
        assert not len(prover(*constraints).prove(np.array([[4.0, 2.0]]))[1])


def test_nothing_is_tried_after_the_deadline():
    assert not len(prover(x == 1, y == 2).prove(np.array([[1.0, 2.0]]), stop_at=0.0)[1])
