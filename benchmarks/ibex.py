"""Solve Minibex files with one worker, beside IBEX.

    python benchmarks/ibex.py FOLDER_OR_FILE... [--time-limit SECONDS]

The peer is `ibexsolve` if it is on PATH, timed by the CPU time that it reports. Otherwise it is a
loop over IBEX's contractors from `pip install codac==1.5.7`, which encloses roots without proof.
"""

import argparse
import importlib.util
import multiprocessing
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import rootfence as rf


class Run(NamedTuple):
    seconds: float
    roots: int
    finished: bool


class Row(NamedTuple):
    name: str
    ours: Run
    peer_name: str
    peer: Run | None  # None if the peer failed, or cannot take the system

    @property
    def ratio(self) -> float | None:
        """How many times as fast rootfence was. If one side did not finish, this is a bound."""
        if self.peer is None or not (self.ours.finished or self.peer.finished):
            return None
        return max(self.peer.seconds, 1e-6) / self.ours.seconds


def run_rootfence(path: Path, time_limit: float) -> Run:
    result = rf.solve(rf.load(path), workers=1, time_limit=time_limit)
    return Run(result.stats.seconds, len(result.roots), result.status != "incomplete")


def run_ibexsolve(path: Path, time_limit: float) -> Run | None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["ibexsolve", f"--timeout={time_limit}", "-o", "out.cov", str(path.resolve())]
        try:
            # It looks at its clock only between boxes, and one box can take very long.
            report = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=4 * time_limit + 60
            ).stdout
        except subprocess.TimeoutExpired:
            return Run(time_limit, 0, False)
    seconds = re.search(r"cpu time used:\s*([-+.e\d]+)s", report)
    roots = re.search(r"solution boxes:\s*(\d*)", report)
    if not seconds or not roots:
        return None
    return Run(float(seconds[1]), int(roots[1] or 0), "time limit" not in report)


_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "^"}


def _formulas(record: dict[str, Any]) -> list[str]:
    """Each node of a system in Minibex, as a function of the vector x."""
    texts: list[str] = []
    for name, *parts in record["nodes"]:
        if name == "variable":
            texts.append(f"x({parts[0] + 1})")
        elif name == "number":
            texts.append(f"({float(Fraction(parts[0]))!r})".replace(".0)", ")"))
        elif name in _SYMBOLS:
            texts.append(f"({texts[parts[0]]}{_SYMBOLS[name]}{texts[parts[1]]})")
        else:
            arguments = ",".join(texts[part] for part in parts)
            shapes = {"pi": "pi", "neg": "(-{})", "log": "ln({})", "interval": "[{}]"}
            texts.append(shapes.get(name, name + "({})").format(arguments))
    return texts


def run_codac(path: Path, time_limit: float) -> Run | None:
    """For square systems of equations."""
    system = rf.load(path)
    record, size = system.record(), len(system.variables)
    if [relation for _, relation in record["constraints"]] != ["=="] * size:
        return None
    texts = _formulas(record)
    sides = [texts[node] for node, _ in record["constraints"]]
    domain = system.lift().form.bounds[:size].tolist()
    # Codac changes the rounding mode of its process, and rootfence would refuse to run there.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_codac_loop, sides, domain, time_limit).result()
        except RuntimeError:
            return None


def _codac_loop(sides: list[str], domain: list[list[float]], time_limit: float) -> Run:
    """Branch and prune with propagation, 3BCID and Newton."""
    import codac

    size, width = len(domain), 1e-6
    stack = [codac.IntervalVector(domain)]
    started = time.process_time()
    functions = [codac.Function(f"x[{size}]", side) for side in sides]
    whole = codac.Function(f"x[{size}]", f"({';'.join(sides)})")
    hulls = [codac.CtcFwdBwd(function) for function in functions]
    propagation = codac.CtcPropag(hulls)
    steps = [propagation, codac.Ctc3BCid(propagation), codac.CtcNewton(whole, 5e8)]
    bisector = codac.LargestFirst(0)
    found: list[Any] = []
    while stack and time.process_time() - started < time_limit:
        box = stack.pop()
        for step in steps:
            step.contract(box)
            if box.is_empty():
                break
        else:
            if box.max_diam() > width:
                stack += bisector.bisect(box)
            elif not any(box.intersects(other) for other in found):
                found.append(box.inflate(10 * width))
    return Run(time.process_time() - started, len(found), not stack)


def compare(paths: Iterable[Path], time_limit: float = 60.0) -> Iterator[Row]:
    """One row for each file, and for each Minibex file under each folder, as it is measured."""
    if shutil.which("ibexsolve"):
        peer_name, run_peer = "ibexsolve", run_ibexsolve
    elif importlib.util.find_spec("codac"):
        peer_name, run_peer = "codac loop", run_codac
    else:
        raise RuntimeError("no peer: put ibexsolve on PATH, or pip install codac==1.5.7")
    for path in map(Path, paths):
        for file in sorted([*path.rglob("*.bch"), *path.rglob("*.mbx")]) or [path]:
            ours = run_rootfence(file, time_limit)
            yield Row(file.stem, ours, peer_name, run_peer(file, time_limit))


def measure(paths: Iterable[Path], time_limit: float = 60.0) -> list[Row]:
    return list(compare(paths, time_limit))


def geometric_mean(rows: Iterable[Row]) -> float | None:
    """Of the ratios. A run that reached the time limit counts with the time that it had used."""
    ratios = [row.ratio for row in rows if row.ratio is not None]
    return statistics.geometric_mean(ratios) if ratios else None


def _cells(run: Run | None) -> str:
    if run is None:
        return f"{'no answer':>11} {'':>6}"
    return f"{('' if run.finished else '>') + format(run.seconds, '.4f'):>11} {run.roots:>6}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="+", type=Path, help="Minibex files, or folders of them")
    parser.add_argument("--time-limit", type=float, default=60.0, help="for each file and solver")
    options = parser.parse_args()
    rows: list[Row] = []
    try:
        for row in compare(options.paths, options.time_limit):
            if not rows:
                print(f"{'':<26}{'rootfence':>11} {'roots':>6} {row.peer_name:>11} roots   ratio")
            rows.append(row)
            ratio = "" if row.ratio is None else f"{row.ratio:8.2f}"
            print(f"{row.name:<26}{_cells(row.ours)} {_cells(row.peer)}{ratio}", flush=True)
    except (RuntimeError, rf.InputError) as error:
        sys.exit(str(error))
    if (mean := geometric_mean(rows)) is not None:
        counted = sum(row.ratio is not None for row in rows)
        print(f"Geometric mean of {counted} ratios (the peer's seconds over ours): {mean:.2f}")


if __name__ == "__main__":
    main()
