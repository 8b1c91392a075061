"""Measure every figure of docs/performance.md, each beside its peer.

    python benchmarks/figures.py SHARED [SECTION ...] [--ibex-files FOLDER]

SHARED is the folder of outside cases, and FOLDER is `benchs/solver` in IBEX's sources. Put
`ibexsolve` on PATH, and leave the machine idle. All sections take about an hour on two cores.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def sections(shared: Path, ibex_files: Path | None) -> dict[str, list[list[object]]]:
    python, accept = sys.executable, [sys.executable, shared / "accept.py", "--timed"]
    cases, networks = shared / "cases", shared / "cases/networks"
    listed = json.loads((cases / "cases.json").read_text())
    classic = [cases / case["file"] for case in listed if case["group"] == "classic"]
    found = sorted(ibex_files.rglob("*.bch")) if ibex_files else []
    sample = [file for file in found if file.stem not in {known.stem for known in classic}][::6]
    scaling = ["rootfence", "bench", "scaling", "--workers", "1,2"]
    return {
        "networks": [[python, HERE / "networks.py", shared, "--plot", "growth.png"]],
        "frontier": [[*accept, "frontier"]],
        "models": [[*accept, "paper", "lowrank", "relu", "torch", "cycles"]],
        "ibex": [[python, HERE / "ibex.py", *classic]],
        "sample": [[python, HERE / "ibex.py", "--time-limit", 5, *sample]] if sample else [],
        "interfaces": [[python, HERE / "interfaces.py"]],
        "fibers": [[python, HERE / "fibers.py", "--cases", networks]],
        "design": [[python, HERE / "design.py"]],
        "tools": [[python, HERE / "tools.py"]],
        "scaling": [*[[*scaling, networks / "random-n24-g3.npz"]] * 7, [*scaling, "--neurons", 30]],
        "replay": [[python, HERE / "replay.py"]],
        "faults": [[python, HERE / "faults.py"]],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shared", type=Path)
    parser.add_argument("names", nargs="*", metavar="section", help="by default, all")
    parser.add_argument("--ibex-files", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    known, failed = sections(options.shared, options.ibex_files), []
    if unknown := set(options.names) - set(known):
        parser.error(f"no section {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    for name in options.names or known:
        print(f"\n## {name}\n", flush=True)
        if any([subprocess.call(list(map(str, command))) for command in known[name]]):  # noqa: C419
            failed.append(name)
    if failed:
        print(f"\nFailed, or missed a goal: {', '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
