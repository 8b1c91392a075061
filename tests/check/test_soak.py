from dataclasses import replace

import numpy as np
import pytest

from rootfence.api.solve import solve
from rootfence.check.arithmetic import ARB
from rootfence.check.problems import instances
from rootfence.cli import main
from rootfence.soak import trial


def test_a_short_soak_loses_no_root_and_proves_nothing_false(capsys):
    status = main(["soak", "--problems", "200", "--no-ray"])
    assert status == 0, capsys.readouterr().out


@pytest.mark.parametrize("seed", [7903, 29648, 42415, 65374, 74555, 74631, 82991])
def test_stiff_cycles_kinks_and_tiny_coordinates_are_confirmed(seed):
    result = solve(trial.planted_problem(seed).problem, workers=1, time_limit=2, checkpoint=False)
    assert len(result.roots) and not trial.judge(result, []).failures


def test_exactly_planted_roots_are_roots():
    for seed, planted in enumerate(map(trial.planted_problem, range(200))):
        [equations] = instances(planted.problem.record(), ARB)
        for point in map(ARB.balls, planted.points if planted.exact else ()):
            assert all(value.contains(0) for value in equations.residual(point)), seed
            assert not any(value > 0 for value, _ in equations.conditions(point)), seed


def test_most_roots_that_rounding_moved_are_still_proved_to_exist():
    moved = [planted for planted in map(trial.planted_problem, range(200)) if not planted.exact]
    proved = sum(len(trial.known_roots(planted)) for planted in moved)
    assert proved > 0.7 * sum(len(planted.points) for planted in moved)


def test_a_solver_that_loses_roots_is_caught_with_its_seed(monkeypatch, capsys):
    def forgetful(problem, **options):
        result = solve(problem, **options | {"time_limit": 1.0})
        return replace(result, roots=result.roots[np.arange(0)])

    monkeypatch.setattr(trial, "solve", forgetful)
    assert main(["soak", "--seed", "3", "--problems", "3", "--no-ray"]) == 1
    output = capsys.readouterr().out
    assert "is in no box" in output and "to replay: rootfence soak --seed" in output
