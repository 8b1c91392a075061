"""One seeded trial: make a problem, solve it under a random budget, and judge the result."""

import contextlib
import traceback
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from flint import ctx

from rootfence.api.solve import resume, solve
from rootfence.check.arithmetic import ARB
from rootfence.check.inverses import NotRegularError
from rootfence.check.newton import Solution, newton_step
from rootfence.check.problems import instances
from rootfence.check.results import check
from rootfence.check.verdicts import PRECISIONS
from rootfence.formats.result_files import from_json, to_json
from rootfence.results.result import Result
from rootfence.soak import networks, systems
from rootfence.soak.planted import Planted, pick

RAY_EVERY = 20_000
"""Starting Ray takes seconds, so only one seed in so many runs on actors."""
_RAY_SECONDS = 30.0
_LONGEST_SECONDS = 0.02
_KINDS = (
    *[systems.system] * 8,
    *[networks.dense] * 6,
    *[networks.layered] * 2,
    *(networks.low_rank, networks.near_bifurcation, networks.kinked),
)


class Outcome(NamedTuple):
    failures: list[str]
    counts: Counter[str]


def planted_problem(seed: int) -> Planted:
    rng = np.random.default_rng([seed, 0])
    return pick(rng, _KINDS)(rng)


def run_trial(seed: int, ray: bool = True) -> Outcome:
    """The seed fixes the problem and the options. It cannot fix where a time limit cuts in."""
    try:
        planted = planted_problem(seed)
        return judge(_solved(planted, seed, ray), known_roots(planted))
    except Exception:
        return Outcome([traceback.format_exc()], Counter())


def _solved(planted: Planted, seed: int, ray: bool) -> Result:
    rng = np.random.default_rng([seed, 1])
    options: dict[str, Any] = {
        "workers": pick(rng, (1, "auto" if ray else 1)),
        "time_limit": _LONGEST_SECONDS * pick(rng, (1, 10 ** rng.uniform(-3, 0))),
        "cross_check": pick(rng, ("full", "auto", *["off"] * 10)),
        "checkpoint": False,
    }
    if ray and seed % RAY_EVERY == RAY_EVERY - 1:
        options |= {"workers": int(rng.integers(2, 5)), "time_limit": _RAY_SECONDS}
    result = solve(
        planted.problem,
        strategy=pick(rng, ("hiba", "auto", "auto", "auto")),
        eps=pick(rng, (10 ** rng.uniform(-14, 0), None, None, None, None)),
        **options,
    )
    if rng.random() < 0.1:
        result = from_json(to_json(result))
    # Pending boxes are reported as a coarse cover, which could hide the loss of one.
    if options["time_limit"] < _LONGEST_SECONDS and rng.random() < 0.7:
        options["time_limit"] = _LONGEST_SECONDS
        result = resume(result, **options)
    return result


def known_roots(planted: Planted) -> list[np.ndarray]:
    """Arb enclosures of true roots. A moved root counts only if the checker can prove it."""
    points = [ARB.balls(point) for point in planted.points]
    if planted.exact:
        return points
    [equations], enclosures = instances(planted.problem.record(), ARB), []
    with ctx.workprec(PRECISIONS[0]):
        for point in points:
            with contextlib.suppress(NotRegularError):
                enclosures.append(Solution(equations, newton_step(equations, point)).enclosure)
    return enclosures


def judge(result: Result, planted: list[np.ndarray]) -> Outcome:
    report = check(result, pieces=3)
    failures = list(report.failures)
    failures += [
        f"the root {root.astype(float).tolist()} is in no box"
        for root in planted
        if not _is_covered(root, result)
    ]
    counts = {
        f"{result.status} results": 1,
        "planted roots": len(planted),
        "proved roots": len(result.roots),
        "borderline boxes": len(report.borderline),
    }
    return Outcome(failures, Counter(counts))


def _is_covered(root: np.ndarray, result: Result) -> bool:
    """False only if the root is proved to be outside every box."""
    lists = (result.roots, result.pieces, result.undecided, result.pending_boxes)
    lower = np.concatenate([boxes.lower for boxes in lists])
    upper = np.concatenate([boxes.upper for boxes in lists])
    least = np.nextafter([float(x.lower()) for x in root], -np.inf)
    most = np.nextafter([float(x.upper()) for x in root], np.inf)
    near = np.flatnonzero(((lower <= most) & (least <= upper)).all(axis=1))
    return any(not ((root < lower[row]) | (root > upper[row])).any() for row in near)
