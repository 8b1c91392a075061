import numpy as np
import pytest

import rootfence as rf
from interval_probe import hard_floats, points, probe
from network_samples import MODELS
from rootfence.check.results import check
from rootfence.system.graph import FUNCTIONS

pytest.importorskip("interval.imath")  # a bare "interval" is also a folder of these tests
pyinterval = pytest.importorskip("interval")
second = pytest.importorskip("rootfence.check.second_arithmetic")
x = rf.variable("x", 0.1, 0.9)
TERMS = [getattr(rf, name)(x + (name == "acosh")) for name in FUNCTIONS]
TERMS += [x**-3, x**0.3, x**x, rf.atan2(x, -1), rf.atan2(-x, -1), rf.atan2(x, 2), rf.max(x, 0.2)]


def solved(problem):
    return rf.solve(problem, workers=1, cross_check="off", checkpoint=False)


@pytest.mark.parametrize("name", ["tanh-rate", "arctan-current", "gru", "lstm", "cycles-rate"])
def test_networks_pass_in_the_second_arithmetic(name):
    report = check(solved(MODELS[name]), pyinterval=True)
    assert report.passed and "pyinterval isolates" in str(report)


@pytest.mark.parametrize("term", TERMS, ids=repr)
def test_every_function_passes_in_the_second_arithmetic(term):
    result = solved(rf.System([rf.variable("y") - term, 3 * x - 1]))
    assert len(result.roots) == 1 and check(result, pyinterval=True)


def test_a_wrong_box_is_not_isolated():
    record, boxes = rf.System([x**2 - 0.25]).record(), np.array([[0.5], [0.5001]])
    assert second.isolated_by_pyinterval(record, boxes, boxes).tolist() == [True, False]


def test_boxes_convert_exactly():
    root = solved(MODELS["gru"]).roots[0]
    sides = second.to_pyinterval(root)
    assert all(value in side for value, side in zip(root.point.tolist(), sides, strict=True))
    assert np.array_equal(second.from_pyinterval(sides), (root.lower, root.upper))
    with pytest.raises(rf.InputError, match="non-empty"):
        second.from_pyinterval([pyinterval.interval()])


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "sinh", "cosh", "atan"])
def test_our_functions_hold_its_correctly_rounded_enclosures(name):
    values = np.abs(hard_floats(20))
    values = values[(values > 1e-5) & (values < 700)].tolist()
    for value, found in zip(values, probe(name, points(values)), strict=True):
        assert getattr(pyinterval.imath, name)(value) in pyinterval.interval[tuple(found)], value
