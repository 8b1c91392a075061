"""Solve a problem, go on from a stopped run, or walk fibers alone."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Literal, Unpack, overload

from rootfence.api import options as checks
from rootfence.api.options import CrossChecking, Strategy
from rootfence.api.run import Run, searched
from rootfence.api.running import Running, RunOptions, with_checkpoints
from rootfence.errors import InputError
from rootfence.fibers.crosscheck import FiberHunt
from rootfence.results.result import Result
from rootfence.results.sweep import Sweep
from rootfence.search.settings import Settings
from rootfence.system.problem import Problem


def solve(
    problem: Problem,
    *,
    eps: float | None = None,
    strategy: Strategy = "auto",
    cross_check: CrossChecking = "auto",
    period: int | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Find and prove all solutions of a system, or all fixed points of a network.

    However the run ends, every solution lies in a box of the result. The time limit and Ctrl-C
    raise nothing: they give an incomplete result, which `resume` takes.

    Args:
        eps: Boxes narrower than this are not split. By default, rounding error decides.
        strategy: The fastest pipeline, or that of HIBA_USNE.
        cross_check: Walk fibers beside the search: for a tenth of the time, to their ends, or not.
        period: Solve F^period(x) = x, and group the solutions into orbits.
        workers: "auto" (default); 1 is in process; more is that many Ray actors.
        address: Use this Ray cluster.
        time_limit: In seconds; 600 by default, and `math.inf` for none.
        checkpoint: True (default) keeps a temporary checkpoint of a long run, and False none. A
            .json file gets each checkpoint and the result. A function is called with each one.
        checkpoint_every: In seconds; 30 by default.
        on_progress: Called a few times a second with a `Progress`.
        stop: Setting this event, from another thread, acts like Ctrl-C.
    """
    problem = checks.checked_problem(problem, period)
    settings, mode = checks.checked_settings(eps, strategy), checks.checked_mode(cross_check)
    return with_checkpoints(partial(searched, problem, settings, mode, None), **options)


@overload
def resume(
    result: Sweep, *, cross_check: CrossChecking = "auto", **options: Unpack[RunOptions]
) -> Sweep: ...
@overload
def resume(
    result: Result | str | PathLike[str],
    *,
    cross_check: CrossChecking = "auto",
    **options: Unpack[RunOptions],
) -> Result: ...
def resume(
    result: Any, *, cross_check: CrossChecking = "auto", **options: Unpack[RunOptions]
) -> Result | Sweep:
    """Go on from a stopped search or sweep, or from its file. The options are those of `solve`.

    The time limit counts from now. A result with no work left comes back as it is.
    """
    if isinstance(result, str | PathLike):
        from rootfence.formats.result_files import load_result

        result = load_result(result)
    mode = checks.checked_mode(cross_check)
    if isinstance(result, Sweep):
        from rootfence.api.sweep import swept

        return with_checkpoints(partial(swept, result, mode), **options)
    if not isinstance(result, Result):
        raise InputError(f"only a search or a sweep can be resumed, not {type(result).__name__}")
    if not result.resumable:
        return with_checkpoints(lambda _: replace(result, interrupted=False), **options)
    search = partial(searched, result.problem, result.settings, mode, result)
    return with_checkpoints(search, **options)


def fibers(
    problem: Problem,
    *,
    step: Literal["adaptive", "theorem"] = "adaptive",
    count: int | None = None,
    seed: int = 0,
    period: int | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Find roots along directional fibers, and prove each. Nothing is searched, so the result is
    incomplete with the whole domain pending, and `resume` runs the search.

    Args:
        step: An adaptive step, or the guaranteed one of Katz and Reggia's Theorem 1.
        count: Walk so many fibers to their ends. By default, go on while new points turn up.
        seed: Chooses the fibers' directions.

    The other options are those of `solve`.
    """
    problem = checks.checked_problem(problem, period)
    step = checks.choice("step", step, ("adaptive", "theorem"))
    count = None if count is None else checks.whole("count", count, 1)
    seed = checks.whole("seed", seed, 0)

    def walk(running: Running) -> Result:
        run = Run(problem, Settings(), running)
        hunt = FiberHunt(problem, run.lifted, step=step, count=count, seed=seed)
        return run.search(hunt)

    return with_checkpoints(walk, **options)
