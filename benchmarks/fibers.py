"""Measure fibers on one core, beside the figures of Katz and Reggia's own code.

    python benchmarks/fibers.py [--cases FOLDER] [--seconds SECONDS]

The networks are theirs, W = atanh(V) V^-1 with V uniform on (-1, 1). They are drawn here, or read
from FOLDER/planted-nN.npz. Their figures were measured on another machine, a 2.8 GHz core, and
their points are not proved.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np

import rootfence as rf
from rootfence.fibers.starts import Source
from rootfence.fibers.terrain import Step, terrain_of
from rootfence.fibers.trips import Trip
from rootfence.fibers.walker import Walk

# By the number of neurons: steps a second, and points a second.
AUTHORS = {
    10: (4300, 81 / 7.8),
    24: (3200, 1569 / 121),
    32: (2700, 447 / 60),
    64: (1600, 95 / 60),
    128: (670, 11 / 30),
}


def network_of(size: int, cases: Path | None) -> rf.Network:
    if cases is not None:
        return rf.Network(np.load(cases / f"planted-n{size}.npz")["W"])
    points = np.random.default_rng(size).uniform(-1, 1, (size, size))
    return rf.Network(np.arctanh(points) @ np.linalg.inv(points))


def steps_a_second(network: rf.Network, step: Step, seconds: float) -> float:
    """Of CPU time, on fibers through the origin, with the refinement of candidates."""
    terrain = terrain_of(network, network.lift(), step)
    terrain.load()
    started, steps = time.process_time(), 0
    walks: list[Walk] = []
    for number in itertools.count(0, 2):
        trip = Trip(terrain, Source.WHOLE_FIBER, (0, number), np.empty(0), walks, 10**9, True)
        haul = trip.advance(seconds / 10, np.inf).note
        steps, walks = steps + haul.steps, haul.walks
        if time.process_time() - started > seconds:
            break
    return steps / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=Path)
    parser.add_argument("--seconds", type=float, default=3.0)
    options = parser.parse_args()
    print(
        "| n | Step | Steps a second | Times theirs | Proved points | Seconds | Times their rate |"
    )
    print("| --- " * 7 + "|")
    for size, (their_steps, their_points) in AUTHORS.items():
        network = network_of(size, options.cases)
        for step in ("theorem", "adaptive"):
            rate = steps_a_second(network, step, options.seconds)
            result = rf.fibers(network, step=step, workers=1, time_limit=options.seconds)
            points, seconds = len(result.roots), result.stats.seconds
            cells = [size, step, f"{rate:,.0f}", f"{rate / their_steps:.1f}", f"{points:,}"]
            cells += [f"{seconds:.2f}", f"{points / seconds / their_points:.1f}"]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
