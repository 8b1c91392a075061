"""The kernel cache, seen from fresh processes that run a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rootfence.compiled

CALLEE = """
from rootfence.compiled.kernel import kernel

@kernel
def step(x):
    return x + {}
"""
CALLER = """
from rootfence.compiled.kernel import kernel
from rootfence.sample.callee import step

@kernel
def twice(x):
    return step(step(x))
"""
RUN = """
import sys
from rootfence.compiled import cache
from rootfence.sample.caller import twice
cache._NOTICE_AFTER_SECONDS = 0.0
print(twice(float(sys.argv[1]) if "." in sys.argv[1] else int(sys.argv[1])))
"""
# Permissions do not bind root, so the refusal is simulated.
READ_ONLY = "import os; os.access = lambda path, mode: 'rootfence-kernels' in str(path)\n"


class Sample:
    def __init__(self, root):
        self.root, self.cache = root, root / "cache"
        self.callee = root / "rootfence/sample/callee.py"
        shutil.copytree(Path(rootfence.compiled.__file__).parent, root / "rootfence/compiled")
        self.callee.parent.mkdir()
        (root / "rootfence/__init__.py").touch()
        self.callee.write_text(CALLEE.format(1))
        self.callee.with_name("caller.py").write_text(CALLER)

    def start(self, argument="1.5", prelude=""):
        return subprocess.Popen(
            [sys.executable, "-c", prelude + RUN, argument],
            env={**os.environ, "PYTHONPATH": str(self.root), "ROOTFENCE_CACHE": str(self.cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, **options):
        return outcome(self.start(**options))

    def stored(self):
        return [path for path in self.cache.iterdir() if path.suffix != ".lock"]


def outcome(process):
    """What the kernel returned, and whether the process said that it was compiling."""
    output, notices = process.communicate()
    assert process.returncode == 0, notices
    return output.strip(), "compiling" in notices


@pytest.fixture
def sample(tmp_path):
    return Sample(tmp_path)


def test_a_kernel_is_compiled_once_until_a_callee_in_another_file_changes(sample):
    assert [sample.run(), sample.run()] == [("3.5", True), ("3.5", False)]
    sample.callee.write_text(CALLEE.format(10))
    assert sample.run() == ("21.5", True)


def test_a_damaged_file_is_replaced(sample):
    sample.run()
    [stored] = sample.stored()
    stored.write_bytes(stored.read_bytes()[:-100])
    assert [sample.run(), sample.run()] == [("3.5", True), ("3.5", False)]


def test_processes_that_compile_two_signatures_at_once_do_not_mix_them(sample):
    processes = [sample.start(argument) for argument in ("1.5", "1", "1.5", "1")]
    assert [outcome(process)[0] for process in processes] == ["3.5", "3", "3.5", "3"]
    assert len(sample.stored()) == 2
    assert [sample.run(), sample.run(argument="1")] == [("3.5", False), ("3", False)]


def test_a_read_only_folder_is_read_and_not_written(sample):
    sample.run()
    assert sample.run(prelude=READ_ONLY) == ("3.5", False)
    assert sample.run(argument="1", prelude=READ_ONLY) == ("3", True)
    assert len(sample.stored()) == 1


def test_a_folder_that_cannot_be_made_is_done_without(sample):
    sample.cache = sample.callee / "cache"
    assert sample.run() == ("3.5", True)
