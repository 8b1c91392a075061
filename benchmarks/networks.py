"""Time dense networks with one worker beside the yardstick, and plot time against neurons.

    python benchmarks/networks.py SHARED [--seed N] [--plot FILE]

SHARED is the folder of outside cases. Its yardstick.py prunes in plain floating point and proves
nothing. Our time has the proofs, stability and the cross-check in it. The fresh networks come from
the seed; one of them is trained, which needs torch.
"""

import argparse
import json
import math
import runpy
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rootfence as rf

LONG_SECONDS = 0.3  # the yardstick's time from which a case counts as long
FRONTIER = ("random-n24-g3", "trained-n128")


class Row(NamedTuple):
    name: str
    ours: float
    yardstick: float


def random_weights(neurons: int, gain: float, chance: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        "W": chance.normal(0, gain / np.sqrt(neurons), (neurons, neurons)),
        "b": chance.normal(0, 0.1, neurons),
    }


def planted_weights(neurons: int, chance: np.random.Generator) -> dict[str, np.ndarray]:
    points = chance.uniform(-1, 1, (neurons, neurons))
    return {"W": np.arctanh(points) @ np.linalg.inv(points)}


def trained_weights(neurons: int, seed: int) -> dict[str, np.ndarray]:
    import torch

    torch.manual_seed(seed)
    rnn = runpy.run_path(str(Path(__file__).parents[1] / "examples/flipflop.py"))["train"](neurons)
    weights = {name: value.numpy() for name, value in rnn.state_dict().items()}
    return {"W": weights["weight_hh_l0"], "b": weights["bias_hh_l0"] + weights["bias_ih_l0"]}


def fresh_files(folder: Path, seed: int) -> Iterator[Path]:
    chance = np.random.default_rng(seed)
    networks = {
        "random-n20-g3": random_weights(20, 3.0, chance),
        "random-n22-g3": random_weights(22, 3.0, chance),
        "random-n32-g1.5": random_weights(32, 1.5, chance),
        "planted-n10": planted_weights(10, chance),
        "planted-n12": planted_weights(12, chance),
        "trained-n48": trained_weights(48, seed),
    }
    for name, arrays in networks.items():
        np.savez(folder / name, **arrays)
        yield folder / f"{name}.npz"


def compare(title: str, files: list[Path], yardstick: Path) -> None:
    print(f"\n| {title} | Roots | rootfence, s | Yardstick, s | Ratio |\n" + "| --- " * 5 + "|")
    rows = []
    for file in files:
        result = rf.solve(rf.load(file), workers=1)
        assert result.status == "complete", file
        peer = json.loads(subprocess.check_output([sys.executable, yardstick, file]))
        row = Row(file.stem, result.stats.seconds, peer["seconds"])
        rows.append(row)
        times = f"{row.ours:.3f} | {row.yardstick:.3f} | {row.yardstick / row.ours:.1f}"
        print(f"| {row.name} | {len(result.roots):,} | {times} |", flush=True)
    for label, chosen in {
        "all": rows,
        f"all but {' and '.join(FRONTIER)}": [row for row in rows if row.name not in FRONTIER],
        f"those that take it {LONG_SECONDS} s": [r for r in rows if r.yardstick >= LONG_SECONDS],
    }.items():
        mean = statistics.geometric_mean(row.yardstick / row.ours for row in chosen)
        print(f"Geometric mean over {label} ({len(chosen)}): {mean:.1f}")


def time_cross_check(files: list[Path]) -> None:
    """The best of seven alternating runs with and without it, and whether `full` agrees."""
    ratios, agreed = {}, 0
    for file in files:
        network, best = rf.load(file), {"auto": math.inf, "off": math.inf}
        for mode in [*best] * 7:
            best[mode] = min(
                best[mode], rf.solve(network, workers=1, cross_check=mode).stats.seconds
            )
        ratios[file.stem] = best["auto"] / best["off"]
        report = rf.solve(network, workers=1, cross_check="full").cross_check
        agreed += report.found > 0 and report.only_fibers == 0 and report.index_sum == 1
    worst, mean = max(ratios, key=ratios.get), statistics.geometric_mean(ratios.values())
    print(f"\nThe cross-check adds {mean - 1:.0%} in geometric mean", end=", ")
    print(
        f"and at most {ratios[worst] - 1:.0%} ({worst}). `full` agrees on {agreed} of {len(files)}."
    )


def plot_growth(path: Path, seed: int, trained: list[Path]) -> None:
    """Each family grows until a network takes a few seconds."""
    from matplotlib.figure import Figure

    chance, figure = np.random.default_rng(seed), Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for gain, sizes in ((3.0, range(6, 40, 2)), (1.5, range(8, 100, 4))):
        points = []
        for size in sizes:
            network = rf.Network(**random_weights(size, gain, chance))
            result = rf.solve(network, workers=1, time_limit=10, checkpoint=False)
            if not result.pending:
                points.append((size, result.stats.seconds))
            if result.stats.seconds > 2:
                break
        axes.loglog(*zip(*points, strict=True), "o-", label=f"random, gain {gain}")
    results = [rf.solve(rf.load(file), workers=1) for file in trained]
    sizes, seconds = [len(r.variables) for r in results], [r.stats.seconds for r in results]
    axes.loglog(sizes, seconds, "o-", label="trained on the flip-flop task")
    ticks = [8, 16, 32, 64, 128, 256]
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xticks([], minor=True)
    axes.set(xlabel="neurons", ylabel="seconds to prove all fixed points, one core")
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    folder, yardstick = options.shared / "cases", options.shared / "yardstick.py"
    cases = json.loads((folder / "cases.json").read_text())
    files = [folder / c["file"] for c in cases if c["group"] == "dense" or c["name"] in FRONTIER]
    rf.solve(rf.load(files[0]), workers=1)  # imports are not the search's time
    compare("Case", files, yardstick)
    with tempfile.TemporaryDirectory() as scratch:
        compare("Fresh network", list(fresh_files(Path(scratch), options.seed)), yardstick)
    time_cross_check([folder / c["file"] for c in cases if c["group"] in ("paper", "dense")])
    if options.plot:
        trained = [folder / f"networks/trained-n{size}.npz" for size in (32, 64, 128, 256)]
        plot_growth(options.plot, options.seed, trained)


if __name__ == "__main__":
    main()
