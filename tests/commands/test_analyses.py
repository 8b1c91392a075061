import numpy as np
import pytest

import rootfence as rf
from problem_samples import BISTABLE_ROOT, ghost


def counts(name):
    return [len(result.roots) for result in rf.load_result(name).results]


def test_a_range_of_gains_passes_through_its_decimals(run):
    done = run("sweep two.npz --gains 0.2:0.8:4 --workers 1 --out sweep.json")
    assert done.status == 0
    assert done.out.endswith("4 values of the gain; every count is exact.\n")
    assert rf.load_result("sweep.json").values.tolist() == [0.2, 0.4, 0.6, 0.8]
    assert counts("sweep.json") == [1, 1, 9, 9]


@pytest.mark.parametrize("inputs", ["'0,0;0,1;1,1'", "inputs.csv"])
def test_inputs_come_as_rows_or_from_a_file(run, inputs):
    np.savetxt("inputs.csv", [[0, 0], [0, 1], [1, 1]], delimiter=",", fmt="%.1f")
    assert run(f"sweep two.npz --inputs {inputs} --workers 1 --out sweep.json").status == 0
    assert counts("sweep.json") == [9, 3, 1]


def test_a_stopped_sweep_resumes(run):
    assert run("sweep two.npz --inputs 0,1 --time-limit 0 --out sweep.json").status == 3
    assert run("resume sweep.json --workers 1").status == 0
    assert counts("sweep.json") == [9, 1]


def test_an_audit_lists_the_missed_roots(run):
    run("solve two.npz --workers 1 --out result.json")
    np.save("points.npy", [[0, 0], [1e-5, 0], [0.5, 0.5], [BISTABLE_ROOT, 0]])
    done = run("audit result.json points.npy --out audit.npz")
    assert done.out.endswith(
        "4 points: 2 near a root, 1 duplicate, 1 neither; "
        "they miss 7 of the 9 proved fixed points.\n"
    )
    with np.load("audit.npz") as audit:
        assert audit["verdict"].tolist() == ["near", "duplicate", "neither", "near"]
    np.save("points.npy", np.zeros((2, 3)))
    assert run("audit result.json points.npy").status == 2


def test_the_ghost_of_a_saddle_node_holds_no_fixed_point(run):
    rf.save_network(ghost(), "ghost.npz")
    done = run("slow ghost.npz --delta 0.02 --workers 1 --out slow.json")
    assert done.status == 0
    assert done.out.endswith("2 regions: 1 with a fixed point, 1 proved to hold none.\n")
    assert [region.fixed_point for region in rf.load_result("slow.json").regions] == ["no", "yes"]
    assert run("resume slow.json").status == 2


def test_an_audit_takes_named_columns_by_their_names(run, folder):
    run("solve two.npz --bias 0.1,2 --workers 1 --out result.json")
    run("resume result.json --out roots.csv")
    points = rf.load_result("result.json").points
    rows = "".join(f"{x2},checked,{x1}\n" for x1, x2 in points)
    (folder / "swapped.csv").write_text(f"x2,note,x1\n{rows}")
    for name in ("swapped.csv", "roots.csv"):
        assert "3 near a root" in run(f"audit result.json {name}").out


def test_a_fiber_is_drawn(run, folder):
    run("solve two.npz --bias 0.1,0.2 --workers 1 --out result.json")
    assert run("plot result.json --view fiber --out fiber.svg").status == 0
    assert "A fiber through" in (folder / "fiber.svg").read_text()
