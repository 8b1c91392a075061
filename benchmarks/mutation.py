"""Take the outward rounding out of each trusted function in turn, and see that the tests notice.

Each mutant is a temporary copy of the package, and is compiled afresh. The exit status is 1 if the
tests pass on any of them.
"""

import argparse
import ast
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = Path("solver/rootfence")
# The trusted files and their tests. The first pattern that matches a file counts.
TESTS = {
    "interval/rounding.py": "interval/test_arithmetic.py",
    "interval/arithmetic.py": "interval/test_arithmetic.py",
    "interval/matrices.py": "interval/test_matrices.py",
    "interval/*.py": "interval/test_elementary.py",
    "contract/hull.py": "contract/test_hull.py",
    **{
        f"contract/{name}.py": "contract/test_relaxation.py"
        for name in ("affine", "relax", "eliminate", "linear", "polytope")
    },
    "prove/newton.py": "prove/test_newton.py",
    "prove/roots.py": "prove/test_newton.py",
    "search/tails.py": "search/test_tails.py::test_boxes_come_back_from_infinity_rounded_outward",
}
# No bound rests on these: one estimates when to stop splitting, the other picks a scale.
STEERING = {"relax._relax_atom", "polytope.build_polytope"}
# Each way of rounding outward, and what is left without it.
REMOVALS = {
    r"\bnext_(up|down)\(": "(",
    r"\b(add|mul|div|sqrt)_(up|down)\(": r"nearest.\1(",
    r"\bwidened\(": "nearest.unwidened(",
    r"\bjust_(above|below)\(": "nearest.point(",
    r"\bnp\.nextafter\(": "nearest.first(",
    r"\(1 \| \(bits >> 63\)\)": "0",
    r"\bsum_roundoff\(": "0 * (",
    r"\b_?UNIT_ROUNDOFF\b|\b_FLOOR\b|\babs\(error\)": "0.0",
    r"\b_ROOM\b": "1.0",
    r"\bgrown\(": "nearest.ungrown(",
    r"\bUNDERFLOW\b|\b_TO_SINGLE\b": "0.0",
}
NEAREST = """
import math
from rootfence.compiled.kernel import inlined

add = inlined(lambda a, b: a + b)
mul = inlined(lambda a, b: 0.0 if a == 0.0 or b == 0.0 else a * b)
div = inlined(lambda a, b: a / b)
sqrt = inlined(lambda x: math.sqrt(x))
first = lambda x, _: x
ungrown = inlined(lambda x, _: x)
"""
NEAREST_INTERVALS = """
from rootfence.interval.arithmetic import point
unwidened = inlined(lambda x, _: point(x))
"""


class Mutant(NamedTuple):
    file: Path
    name: str
    source: str
    tests: str


def mutants() -> Iterator[Mutant]:
    tests_of: dict[Path, str] = {}
    for pattern, tests in TESTS.items():
        for file in sorted((ROOT / PACKAGE).glob(pattern)):
            tests_of.setdefault(file, tests)
    for file, tests in tests_of.items():
        lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
        for function in ast.walk(ast.parse("".join(lines))):
            if not isinstance(function, ast.FunctionDef):
                continue
            start, end = function.body[0].lineno - 1, function.end_lineno
            body = original = "".join(lines[start:end])
            for rounding, remainder in REMOVALS.items():
                body = re.sub(rounding, remainder, body)
            if body != original and (name := f"{file.stem}.{function.name}") not in STEERING:
                source = [*lines[:start], body, *lines[end:], "\nimport nearest\n"]
                yield Mutant(file.relative_to(ROOT), name, "".join(source), tests)


def run_tests(tests: set[str], mutant: Mutant | None = None) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("solver", "tests"):
            shutil.copytree(ROOT / part, copy / part)
        shutil.copy(ROOT / "pyproject.toml", copy)
        if mutant is not None:
            (copy / mutant.file).write_text(mutant.source, encoding="utf-8")
            basic = mutant.file.stem in ("rounding", "arithmetic")  # else imports would be circular
            (copy / "solver/nearest.py").write_text(NEAREST + ("" if basic else NEAREST_INTERVALS))
        places = {"PYTHONPATH": str(copy / "solver"), "ROOTFENCE_CACHE": str(copy / "cache")}
        command = [sys.executable, "-m", "pytest", "-xq", "--tb=short"]
        command += [f"tests/{name}" for name in sorted(tests)]
        return subprocess.run(
            command, cwd=copy, env=os.environ | places, capture_output=True, text=True
        )


def verdict(run: subprocess.CompletedProcess[str]) -> str:
    """Only a failed assertion counts: a mutant that does not compile shows nothing."""
    failed = re.search(r"^FAILED \S+::(\S+)", run.stdout, re.MULTILINE)
    if failed and re.search(r"^(E| +\|) +(AssertionError|assert )", run.stdout, re.MULTILINE):
        return f"caught by {failed[1]}"
    return "SURVIVED" if run.returncode == 0 else f"BROKEN\n{run.stdout[-2000:]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the functions that match")
    chosen = [mutant for mutant in mutants() if re.search(parser.parse_args().pattern, mutant.name)]
    if (unchanged := run_tests({mutant.tests for mutant in chosen})).returncode != 0:
        sys.exit(f"the tests fail without a mutation:\n{unchanged.stdout[-2000:]}")
    caught = 0
    for mutant in chosen:
        outcome = verdict(run_tests({mutant.tests}, mutant))
        caught += outcome.startswith("caught")
        print(f"{mutant.name:<40}{outcome}", flush=True)
    print(f"The tests caught {caught} of {len(chosen)} mutants.")
    return int(caught < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
