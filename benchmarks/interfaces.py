"""Time what a user waits for: whole commands, repeated calls, compilation, and large inputs.

    python benchmarks/interfaces.py

Each job runs in a process of its own, so its time has start-up in it and its memory is its own.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rootfence as rf
from rootfence.networks.paper import paper_patterns


def report(job: str, command: str, folder: Path, repeats: int = 1, **variables: str) -> None:
    """Print the median time of a `rootfence` command, its peak memory, and its last line."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen(
            ["rootfence", *command.split()],
            cwd=folder,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        last_line = process.stdout.read().splitlines()[-1].strip()
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - started)
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        sys.exit(f"rootfence {command} failed")
    cells = [job, f"{statistics.median(times):.2f}", f"{usage.ru_maxrss / 1024:.0f}", last_line]
    print("| " + " | ".join(cells) + " |", flush=True)


def broyden_tridiagonal(size: int) -> str:
    return f"""Variables x[{size}] in [-1,0];
        Constraints
        (3-2*x(1))*x(1) - 2*x(2) + 1 = 0;
        for i=2:{size - 1}; (3-2*x(i))*x(i) - x(i-1) - 2*x(i+1) + 1 = 0; end
        (3-2*x({size}))*x({size}) - x({size - 1}) + 1 = 0;
        end"""


def write_inputs(folder: Path) -> None:
    chance, patterns = np.random.default_rng(0), paper_patterns(12, 3)
    hebb = patterns.T @ patterns
    np.savez(folder / "hopfield", W=hebb - np.diag(hebb.diagonal()), activation="sigmoid")
    for size in (1024, 4096, 16384):
        left = chance.normal(size=(size, 2))
        right = (left * (2.0, 1.6) + chance.normal(size=(size, 2))) / size
        np.savez(folder / f"rank2-{size}", U=left, V=right, b=chance.normal(0, 0.05, size))
    bistable = 4 * np.eye(11) + chance.normal(0, 0.03, (11, 11))
    np.savez(folder / "bistable", W=bistable, b=chance.normal(0, 0.05, 11))
    stored = chance.choice([-1.0, 1.0], (5, 300))
    np.savez(folder / "hebb-300", W=stored.T @ stored - 5 * np.eye(300), activation="sigmoid")
    np.savez(folder / "random-200", W=chance.normal(0, 3 / np.sqrt(200), (200, 200)))
    (folder / "broyden.bch").write_text(broyden_tridiagonal(1000))


def time_repeated_solve() -> None:
    weights = np.random.default_rng(0).normal(0, 1.5, (4, 4)) + np.eye(4)
    times = []
    for _ in range(500):
        started = time.perf_counter()
        rf.solve(rf.Network(weights, 0.1))
        times.append(time.perf_counter() - started)
    median, best = 1000 * statistics.median(times), 1000 * min(times)
    print(f"\nA repeated rf.solve of 4 neurons: {median:.2f} ms, and {best:.2f} ms at best")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        print("| Command | Seconds | MB | Its last line |\n" + "| --- " * 4 + "|")
        report("--help", "--help", folder, 5)
        report("First solve, compiling", "solve hopfield.npz", folder, ROOTFENCE_CACHE=scratch)
        report("12-neuron Hopfield network", "solve hopfield.npz", folder, 5)
        for size in (1024, 4096, 16384):
            report(f"Rank 2, {size:,} neurons", f"solve rank2-{size}.npz --workers 1", folder, 3)
        report("Broyden tridiagonal, 1,000 unknowns", "solve broyden.bch --workers 1", folder)
        report("11 bistable neurons, saved as JSON", "solve bistable.npz --out many.json", folder)
        report("Plotting those", "plot many.json --out many.png", folder)
        report("Hebb's rule, 300 neurons, 5 patterns", "solve hebb-300.npz", folder)
        report("200 random neurons, 10 s limit", "solve random-200.npz --time-limit 10", folder)
    time_repeated_solve()


if __name__ == "__main__":
    main()
