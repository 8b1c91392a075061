"""Check the options of a run before any work is done."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal, TypeGuard, get_args

from rootfence.errors import InputError
from rootfence.networks.cycles import Cycles
from rootfence.networks.model import Model
from rootfence.search.settings import Settings
from rootfence.system.problem import Problem
from rootfence_workers.staffing import Workers, check_workers

TIME_LIMIT = 600.0

Strategy = Literal["auto", "hiba"]
CrossChecking = Literal["auto", "full", "off"]


def is_model(problem: Any) -> TypeGuard[Model]:
    return hasattr(problem, "with_input")


def checked_problem(problem: Any, period: int | None = None) -> Problem:
    if not hasattr(problem, "lift"):
        raise InputError(
            f"expected a network or a system, not {type(problem).__name__}: make one with "
            "rootfence.Network, rootfence.System or rootfence.load"
        )
    return problem if period is None else Cycles(problem, period)


def choice(name: str, value: Any, choices: Collection[str]) -> Any:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r:.40}")
    return value


def seconds(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{name} must be 0 or more seconds, or inf, not {value!r:.40}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r:.40}")
    return float(value)


def whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r:.40}")
    return int(value)


def checked_workers(workers: Any) -> Workers:
    workers = int(workers) if isinstance(workers, Integral) else workers
    check_workers(workers)
    return workers


def checked_settings(eps: float | None, strategy: str) -> Settings:
    return Settings(
        eps=None if eps is None else positive("eps", eps),
        strategy=choice("strategy", strategy, get_args(Strategy)),
    )


def checked_mode(cross_check: Any) -> CrossChecking:
    return choice("cross_check", cross_check, get_args(CrossChecking))
