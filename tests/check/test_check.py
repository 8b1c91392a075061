import itertools
import json
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import rootfence as rf
from network_samples import MODELS
from rootfence.check.arithmetic import ARB, holds
from rootfence.check.digits import refine
from rootfence.check.inverses import SlopesInverse
from rootfence.check.problems import instances
from rootfence.check.results import check
from rootfence.check.verdicts import Verdict, judge_root
from rootfence.cli import main
from rootfence.system.graph import FUNCTIONS

BISTABLE = rf.Network([[2.0, 0.3], [-0.2, 2.5]], [0.1, -0.05])
x, y = rf.variable("x", -2, 2), rf.variable("y", -2, 2)
CIRCLE = rf.System([x**2 + y**2 - 1, y - rf.sin(x)])


def solved(problem):
    return rf.solve(problem, workers=1, cross_check="off", checkpoint=False)


def assert_passes(problem):
    result = solved(problem)
    report = check(result)
    assert len(result.roots) and report.passed and not report.borderline, str(report)


def verdict(problem, lower, upper):
    [equations] = instances(problem.record(), ARB)
    return judge_root(equations, np.array(lower, float), np.array(upper, float)).verdict


def low_rank(size, **options):
    rng = np.random.default_rng(size)
    U = rng.normal(size=(size, 1))
    return rf.Network(U=U, V=2 * U / size, b=0.05 * rng.normal(size=size), **options)


def hebbian(size):
    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (size, 2))
    return rf.Network((patterns @ patterns.T - 2 * np.eye(size)) / 16)


@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_network_passes(name):
    assert_passes(MODELS[name])


@pytest.mark.parametrize(
    "problem",
    [
        pytest.param(low_rank(600), id="low rank"),
        pytest.param(low_rank(40, d=-0.4, form="current", beta=1.5), id="with a diagonal"),
        pytest.param(hebbian(160), id="large and dense"),
        pytest.param(rf.Network([[4000.0, 1], [2, 3000]]), id="saturated"),
        pytest.param(rf.Network([[900.0]], -400.0, activation="logistic"), id="tiny"),
        pytest.param(rf.Network([[1 + 1e-9]]), id="past a bifurcation"),
        pytest.param(
            rf.Network([[0.5, -1], [0, 0.25]], [1, 1.5], activation="relu"), id="inactive"
        ),
        pytest.param(rf.Network([[0.5, -0.5], [0, 0.5]], [1, 1], activation="relu"), id="kink"),
        pytest.param(
            rf.Network([[-1, 2], [1.5, -1]], [2, -1.5], activation="relu", form="current"),
            id="a kink that entries of the Jacobian share",
        ),
        pytest.param(
            rf.Network([[-1, 2], [1.5, -1]], [2 / 3, -0.5], activation="relu"),
            id="next to such a kink",
        ),
        pytest.param(
            rf.System([rf.log(rf.variable("t", 1e-99, 1)) + 3 * y + 222, x + y - 1, x**2 - 0.1]),
            id="one tiny coordinate",
        ),
        pytest.param(rf.Network([[2.0]], 0.1, b_in=0.2, input=0.3), id="two biases"),
        pytest.param(rf.System([rf.max(x + y, y + x) - 1, x - y / 3]), id="a kink that is none"),
        pytest.param(rf.System([rf.min(x * x, x**2) - 2]), id="a square written twice"),
        pytest.param(rf.System([x**2 - 4]), id="on the domain's edge"),
        pytest.param(rf.System([x + y - 1, x - y, x <= 0.5]), id="on an inequality"),
        pytest.param(rf.System([x**2 + y**2 - 1, x - y**3, x > 0]), id="inequality"),
        pytest.param(rf.System([x + y, x - y, x * y]), id="overdetermined"),
        pytest.param(rf.System([x**2 - rf.interval(2, "2.0000001")]), id="interval constant"),
        pytest.param(rf.System([y - rf.exp(rf.variable("c", "0.1", "0.1"))]), id="fixed variable"),
    ],
)
def test_hard_results_pass(problem):
    assert_passes(problem)


@pytest.mark.parametrize("rate", [False, True])
def test_an_inverse_by_slopes_encloses_every_inverse(rate):
    rng = np.random.default_rng(0)
    W, residual, least = rng.normal(size=(4, 4)), rng.normal(size=4), rng.random(4)
    inverse = SlopesInverse(ARB.balls(W), ARB.box(least, least + 0.05), rate, ARB)
    enclosure = inverse.solve(ARB.balls(residual))
    for corner in itertools.product((0.001, 0.049), repeat=4):
        S = np.diag(least + corner)
        jacobian = np.eye(4) - (S @ W if rate else W @ S)
        assert holds(enclosure, ARB.balls(np.linalg.solve(jacobian, residual)))
        assert inverse.sign() == np.sign(np.linalg.det(jacobian))


def assert_slopes_match_differences(problem, point):
    [equations] = instances(problem.record(), ARB)
    point = equations.enter(ARB.balls(point)).astype(float)
    steps = 1e-6 * np.eye(len(point))
    after, before = ([equations.residual(ARB.balls(p)) for p in point + s] for s in (steps, -steps))
    differences = (np.array(after) - before).astype(float).T / 2e-6
    slopes = equations.jacobian(ARB.balls(point)).astype(float)
    assert slopes == pytest.approx(differences, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_slopes_of_networks(name):
    point = np.random.default_rng(0).uniform(0.1, 0.5, len(MODELS[name].variables))
    assert_slopes_match_differences(MODELS[name], point)


def test_slopes_of_every_operation():
    terms = [getattr(rf, name)(x + y if name == "acosh" else x * y) for name in FUNCTIONS]
    terms += [-x, x / y, x**y, x**-3, y**0.3, rf.min(x, y), rf.max(x, y), rf.atan2(x, -y)]
    for term in terms:
        assert_slopes_match_differences(rf.System([term, x - rf.pi * y]), np.array([0.6, 0.7]))


@pytest.fixture(scope="module", params=[BISTABLE, CIRCLE], ids=["network", "system"])
def result(request):
    return solved(request.param)


def with_roots(result, rows, shift=0.0):
    roots = result.roots[np.array(rows)]
    moved = {name: getattr(roots, name) + shift for name in ("lower", "upper", "points")}
    return replace(result, roots=replace(roots, **moved))


@pytest.mark.parametrize("shift", [1e-14, 1e-7, 0.3, np.nan])
def test_a_shifted_or_invented_root_fails(result, shift):
    shifts = np.zeros_like(result.points)
    shifts[1, 0] = shift
    report = check(with_roots(result, range(len(shifts)), shifts))
    assert not report and [failure[:7] for failure in report.failures] == ["root 2 "]


def test_a_duplicated_root_fails(result):
    assert check(with_roots(result, [0, 1, 0])).failures == ("roots 1 and 3 are not distinct",)


def test_a_missing_fixed_point_breaks_the_index_sum():
    result = solved(BISTABLE)
    assert "sum to 1" in str(check(result))
    [failure] = check(with_roots(result, range(1, len(result.roots)))).failures
    assert "some are missing" in failure


def test_a_changed_weight_fails():
    changed = replace(BISTABLE, W=BISTABLE.W + np.diag([1e-12, 0]))
    assert not check(replace(solved(BISTABLE), problem=changed))


@pytest.mark.parametrize(
    ("constraints", "lower", "upper", "expected"),
    [
        ([x**2 - 1], -1.5, 1.5, Verdict.NOT_ISOLATED),
        ([x**3 - x / 4], -0.4, 0.4, Verdict.PROVED),
        ([x**2], -1e-9, 1e-9, Verdict.NOT_ISOLATED),
        ([x**2 + 1e-40], -1e-9, 1e-9, Verdict.EMPTY),
        ([rf.sign(x) + x + 0.5], -1e-9, 1e-9, Verdict.NOT_ISOLATED),
        ([x + 1 + 0 * rf.sqrt(x)], -1, -1, Verdict.NOT_ISOLATED),
        ([x + 1, rf.log(x) <= 5], -1, -1, Verdict.NOT_ISOLATED),
        ([rf.sqrt(x)], 0, 0, Verdict.PROVED),
        ([x - 1, x < 1], 1, 1, Verdict.EXCLUDED),
        ([x - 2 - rf.constant("1e-30")], 1.9, 2.1, Verdict.EXCLUDED),
        ([x - 1, x - 1 - rf.constant("1e-30")], 0.9, 1.1, Verdict.EXCLUDED),
        ([x - rf.constant("0.1")], 0.1, 0.1, Verdict.OUTSIDE),
        ([rf.sin(x), x <= rf.sin(rf.pi)], 0, 0, Verdict.BORDERLINE),
    ],
)
def test_verdicts(constraints, lower, upper, expected):
    assert verdict(rf.System(constraints), [lower], [upper]) is expected


def test_one_exact_coordinate_on_the_edge_beside_an_irrational_one():
    system = rf.System([(x - 2) * (y + 3), x * y**2 - 3])
    assert verdict(system, [2, 1.2247], [2, 1.2248]) is Verdict.PROVED


def test_pieces_are_tested_and_the_report_says_what_is_not():
    result = solved(rf.System([x**2 + y**2 - 1]))
    report = check(result)
    assert report.passed and "pieces, beyond the points" in str(report)
    assert "that no solution is missing" in report.unchecked
    assert not check(replace(result, problem=rf.System([x**2 + y**2 - 3])))


def test_digits_are_right():
    tiny = rf.constant(Fraction(1, 10**200))
    z = rf.variable("z", -1, 1)
    roots = refine(solved(rf.System([x**2 - 2, y - tiny * rf.pi * x, rf.sin(z) * x])), 300)
    with mpmath.workdps(400):
        for sign, root in zip((-1, 1), roots, strict=True):
            first = sign * mpmath.sqrt(2)
            assert abs(root[0] / first - 1) < mpmath.mpf(10) ** -301
            assert abs(root[1] / (first * mpmath.pi) * 10**200 - 1) < mpmath.mpf(10) ** -301
            assert root[2] == 0


def test_digits_of_a_cycle():
    low, origin, high = refine(solved(rf.Cycles(rf.Network([[-2.0]]), 2)), 50)
    with mpmath.workdps(70):
        assert origin == (0,) and abs(low[0] + mpmath.tanh(2 * high[0])) < 1e-50


@pytest.mark.parametrize("digits", [0, 2.5, 10**6])
def test_bad_digits_are_refused(result, digits):
    with pytest.raises(rf.InputError, match="digits"):
        refine(result, digits)


def test_the_command(tmp_path, capsys):
    path = tmp_path / "result.json"
    solved(rf.System([x**2 - 2])).save(path)
    assert main(["check", str(path), "--digits", "30"]) == 0
    assert "x = 1.41421356237309504880168872421\n" in capsys.readouterr().out
    stored = json.loads(path.read_text())
    stored["roots"][0] |= {name: [-1.5] for name in ("lower", "upper", "point")}
    path.write_text(json.dumps(stored))
    assert main(["check", str(path)]) == 1
    assert "root 1 holds no solution" in capsys.readouterr().out
    assert main(["check", str(tmp_path / "absent.json")]) == 2


def test_the_command_checks_every_result_of_a_sweep_and_the_roots_among_slow_points(
    tmp_path, capsys
):
    path = tmp_path / "result.json"
    rf.sweep(BISTABLE, gains=[0.2, 1.0], workers=1).save(path)
    assert main(["check", str(path)]) == 0
    assert capsys.readouterr().out.endswith("The check of the sweep passed: 2 of 2 results pass.\n")
    document = json.loads(path.read_text())
    document["values"][0] = 3.0
    path.write_text(json.dumps(document))
    assert main(["check", str(path)]) == 1
    assert capsys.readouterr().out.endswith("The check of the sweep failed: 1 of 2 results pass.\n")
    rf.slow_points(rf.Network([[2.0]]), delta=0.01, workers=1).save(path)
    assert main(["check", str(path)]) == 0
    assert "3 of 3" in capsys.readouterr().out


def test_a_check_tells_its_progress():
    result, done = rf.solve(rf.Network([[2.0]]), workers=1), []
    assert rf.check(result, on_progress=done.append)
    assert done == [1, 2, 3]
