"""Solve a problem, go on from a stopped run, or walk fibers alone."""

import threading
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from rootfence.api import options as checks
from rootfence.api.checkpoints import CHECKPOINT_SECONDS, Checkpoints, log
from rootfence.api.run import Run, Running
from rootfence.errors import InputError
from rootfence.fibers.crosscheck import CrossCheck, FiberHunt
from rootfence.formats.output import check_output
from rootfence.results.result import Result
from rootfence.search.progress import Progress
from rootfence.search.settings import Settings
from rootfence.system.problem import Problem
from rootfence_workers.staffing import Workers

CrossChecking = Literal["auto", "full", "off"]


class RunOptions(TypedDict, total=False):
    """The options that `solve`, `resume` and `fibers` share; `solve` explains them."""

    workers: Workers
    address: str | None
    time_limit: float
    checkpoint: bool | str | PathLike[str] | Callable[[Result], None]
    checkpoint_every: float
    on_progress: Callable[[Progress], None] | None
    stop: threading.Event | None


def solve(
    problem: Problem,
    *,
    eps: float | None = None,
    strategy: Literal["auto", "hiba"] = "auto",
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
    return _solved(problem, checks.checked_settings(eps, strategy), cross_check, options, None)


def resume(
    result: Result | str | PathLike[str],
    *,
    cross_check: CrossChecking = "auto",
    **options: Unpack[RunOptions],
) -> Result:
    """Go on from a result or a checkpoint, or its file. The options are those of `solve`.

    The time limit counts from now. A result with nothing pending comes back as it is.
    """
    earlier: Any = result
    if isinstance(result, str | PathLike):
        from rootfence.formats.result_files import load_result

        earlier = load_result(result)
    if not isinstance(earlier, Result):
        raise InputError(f"only a search can be resumed, not a {type(earlier).__name__}")
    if not earlier.pending:
        return earlier
    return _solved(earlier.problem, earlier.settings, cross_check, options, earlier)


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
        return run.search(hunt, errands_alone=True)

    return _with_checkpoints(walk, **options)


def _solved(
    problem: Problem,
    settings: Settings,
    cross_check: CrossChecking,
    options: RunOptions,
    earlier: Result | None,
) -> Result:
    mode = checks.choice("cross_check", cross_check, ("auto", "full", "off"))

    def search(running: Running) -> Result:
        run = Run(problem, settings, running, earlier)
        witness = CrossCheck(
            problem,
            run.lifted,
            settings,
            mode=mode,
            time_limit=run.seconds_left(),
            on_notice=log.warning,
            known=None if earlier is None else run.start.findings.roots,
        )
        return run.search(witness)

    return _with_checkpoints(search, **options)


def _with_checkpoints(
    work: Callable[[Running], Result],
    *,
    workers: Workers = "auto",
    address: str | None = None,
    time_limit: float = checks.TIME_LIMIT,
    checkpoint: Any = True,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    on_progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
    **unknown: Any,
) -> Result:
    if unknown:
        raise TypeError(f"there is no option named {min(unknown)!r}")
    own = _own_checkpoints(checkpoint)
    running = Running(
        checks.checked_workers(workers),
        address,
        checks.seconds("the time limit", time_limit),
        on_progress,
        own or checkpoint or None,
        checks.seconds("the time between checkpoints", checkpoint_every),
        stop,
    )
    result = work(running)
    if own is not None:
        try:
            own.close(result, keep=result.interrupted and own.written)
        except OSError as error:  # the caller still gets the result
            log.warning("the last checkpoint was not written (%s)", error)
    return result


def _own_checkpoints(checkpoint: Any) -> Checkpoints | None:
    if checkpoint is True:
        return Checkpoints()
    if isinstance(checkpoint, str | PathLike):
        check_output(Path(checkpoint), [".json"])
        return Checkpoints(Path(checkpoint))
    if checkpoint and not callable(checkpoint):
        raise InputError("checkpoint must be True, False, the name of a .json file or a function")
    return None
