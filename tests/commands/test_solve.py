import csv
import json
import subprocess
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest

import rootfence as rf
from problem_samples import BISTABLE_ROOT, chaotic
from rootfence.cli import _COMMANDS


def strict_json(name):
    return json.loads(Path(name).read_text(), parse_constant=pytest.fail)


def test_the_summary_starts_with_the_equation_and_ends_with_the_count(run):
    done = run("solve two.npz --workers 1 --out result.json")
    lines = done.out.splitlines()
    assert done.status == 0
    assert lines[0].startswith("x = tanh(W x)")
    assert lines[-1] == "Exactly 9 fixed points: 4 stable, 5 unstable."
    stored = strict_json("result.json")
    assert (stored["format"], stored["status"], stored["pending"]) == (1, "complete", 0)
    assert stored["variables"] == ["x1", "x2"]
    points = [root["point"] for root in stored["roots"]]
    assert points == sorted(points)
    assert points[-1] == pytest.approx([BISTABLE_ROOT] * 2, abs=1e-14)
    assert [root["unstable_directions"] for root in stored["roots"]].count(2) == 1


def test_model_options_reach_the_network(run):
    done = run("solve two.csv --workers 1 --activation sigmoid --beta 0.5 --bias 0.1,-0.2")
    assert "sigmoid(0.5 (W x + b))" in done.out
    assert done.out.endswith("Exactly 1 fixed point: 1 stable.\n")


def test_every_kind_of_output_has_the_same_floats(run):
    for name in ("roots.json", "roots.csv", "roots.npz"):
        assert run(f"solve two.npz --workers 1 --cross-check off --out {name}").status == 0
    roots = rf.load_result("roots.json").roots
    with open("roots.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["x2_lower"]) for row in rows] == roots.lower[:, 1].tolist()
    assert [row["stability"] for row in rows] == [root.stability for root in roots]
    with np.load("roots.npz") as arrays:
        assert np.array_equal(arrays["upper"], roots.upper)
        assert arrays["status"] == "complete"


def test_an_undecided_region_gets_its_remedy_and_exit_status_3(run):
    done = run("solve double.bch --workers 1")
    assert done.status == 3
    assert "Singular: " in done.out
    assert done.out.endswith("any other solution lies in 1 undecided region.\n")


def test_digits_and_eigenvalues_come_before_the_last_sentence(run):
    done = run("solve two.npz --workers 1 --digits 30 --eigenvalues")
    with mpmath.workdps(40):
        root = mpmath.findroot(lambda x: mpmath.tanh(2 * x) - x, 1)
    assert f"x2 = {mpmath.nstr(root, 30, strip_zeros=False)}" in done.out
    assert "Root 5: 2 2" in done.out
    assert done.out.endswith("5 unstable.\n")


def test_orbits_are_grouped(run):
    np.savez("flip.npz", W=[[-2.0]])
    done = run("solve flip.npz --workers 1 --period 2 --out cycles.json")
    roots = strict_json("cycles.json")["roots"]
    assert [(root["period"], root["orbit"]) for root in roots] == [(2, 1), (1, 2), (2, 1)]
    assert "1 orbit of period 1 (1 unstable), 1 orbit of period 2 (1 stable)." in done.out


def test_hiba_prints_the_rows_of_the_paper(run):
    done = run("solve two.npz --workers 1 --strategy hiba")
    rows = dict(line.rsplit(maxsplit=1) for line in done.out.splitlines() if " " in line.strip())
    assert (rows["verified boxes"], rows["possible boxes"]) == ("9", "0")
    assert int(rows["Sobol boxes resulting"].replace(",", "")) > 0
    assert float(rows["measure of verified"]) < 1e-20


def test_a_stopped_run_resumes_to_the_same_roots(run):
    rf.save_network(chaotic(14), "net.npz")
    stopped = run("solve net.npz --workers 1 --time-limit 0 --out result.json")
    assert stopped.status == 3
    assert "rootfence resume result.json" in stopped.err
    assert strict_json("result.json")["pending"] > 0
    assert run("resume result.json --workers 1").status == 0
    assert strict_json("result.json")["state"] is None
    direct = rf.solve(chaotic(14), workers=1)
    assert rf.load_result("result.json").points == pytest.approx(direct.points, abs=1e-12)


@pytest.mark.parametrize("out", ["", "--out roots.csv"])
def test_an_unfinished_run_is_kept_without_a_json_file(run, out):
    stopped = run(f"solve two.npz --workers 1 --time-limit 0 {out}")
    checkpoint = Path(stopped.err.split()[-1])
    before = checkpoint.read_bytes()
    assert run(f"resume {checkpoint} --workers 1 --out whole.json").status == 0
    assert len(rf.load_result("whole.json").roots) == 9
    assert checkpoint.read_bytes() == before


def test_fibers_leave_the_whole_domain_pending(run):
    rf.save_network(chaotic(8), "net.npz")
    assert run("fibers net.npz --workers 1 --count 3 --out result.json").status == 3
    walked = rf.load_result("result.json")
    assert walked.status == "incomplete"
    assert walked.stats.share_done == 0
    assert len(walked.roots) >= 1
    assert run("resume result.json --workers 1").status == 0
    assert len(rf.load_result("result.json").roots) == len(rf.solve(chaotic(8), workers=1).roots)


def test_the_demo_prints_both_tables(run):
    done = run("demo --workers 1")
    assert done.status == 0
    assert done.out.count(" infeasible") == 5
    assert done.out.endswith("Exactly 3, 3, 3, 5, 9 fixed points, each one proved.\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve missing.npz", "no such file"),
        ("solve two.npz --activation swish", "swish"),
        ("solve two.npz --bias 1,2,3", "length 2"),
        ("solve two.npz --workers 0", "workers"),
        ("solve two.npz --workers many", "workers"),
        ("solve two.npz --time-limit -1", "time limit"),
        ("solve two.npz --time-limit nan", "time limit"),
        ("solve two.npz --eps 0", "eps"),
        ("solve two.npz --period 0", "period"),
        ("solve two.npz --strategy best", "strategy"),
        ("solve endless.npz --digits 0", "digits"),
        ("solve double.bch --eigenvalues", "network"),
        ("solve double.bch --period 2", "networks only"),
        ("solve endless.npz --out result.xlsx", ".json or .csv or .npz"),
        ("solve endless.npz --out nowhere/result.json", "cannot write"),
        ("solve endless.npz --checkpoint result.csv", ".json"),
        ("solve two.npz --out two.npz", "is an input"),
        ("solve two.npz --bias two.csv --out ./two.csv", "is an input"),
        ("resume two.npz", "not a whole .json result"),
        ("fibers two.npz --count 0", "count"),
        ("sweep two.npz", "either inputs or gains"),
        ("sweep two.npz --gains 1:2:x", "FIRST:LAST:COUNT"),
        ("sweep two.npz --gains 1:2:999999999", "count"),
        ("sweep two.npz --gains 1,2 --beta 3", "only one"),
        ("sweep two.npz --inputs '1,2,3;4,5,6'", "length 2"),
        ("sweep double.bch --gains 1,2", "needs a network"),
        ("slow two.npz --delta 0", "delta"),
        ("slow two.npz", "--delta"),
        ("dissolve two.npz", "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_exit_status_2(run, line, cause):
    done = run(line)
    assert (done.status, done.out) == (2, "")
    assert done.err.count("\n") == 1
    assert cause in done.err


def test_a_link_to_an_input_is_not_overwritten(run, folder):
    (folder / "link.npz").symlink_to("two.npz")
    assert "is an input" in run("solve two.npz --out link.npz").err


def test_help_imports_nothing_heavy(monkeypatch):
    script = f"""
import sys
from rootfence.cli import main
assert main(["--help"]) == 0
for command in {list(_COMMANDS)}:
    assert main([command, "--help"]) == 0
sys.exit(" ".join(sorted({{"numpy", "numba", "rich", "ray"}} & set(sys.modules))) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_result_given_to_solve_is_sent_to_resume(run):
    run("solve two.npz --workers 1 --out result.json")
    done = run("solve result.json")
    assert done.status == 2 and "resume" in done.err
