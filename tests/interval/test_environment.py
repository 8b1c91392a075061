import platform
import subprocess
import sys

import pytest

from rootfence.interval.rounding import check_environment

pytestmark = pytest.mark.skipif(
    (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"),
    reason="changes the mode through the layout of glibc's fenv_t on x86-64",
)
SET_CONTROL_BITS = """
import ctypes, sys
from rootfence.interval.rounding import check_environment
libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
libm.fegetenv(environment)
environment[7] |= int(sys.argv[1])
libm.fesetenv(environment)
check_environment()
"""


def test_the_default_environment_is_accepted():
    assert check_environment() is None


@pytest.mark.parametrize(
    ("bits", "cause"),
    [
        pytest.param(0x2000, "rounding mode", id="downward"),
        pytest.param(0x4000, "rounding mode", id="upward"),
        pytest.param(0x6000, "rounding mode", id="toward zero"),
        pytest.param(0x8000, "flush-to-zero", id="flush results"),
        pytest.param(0x0040, "flush-to-zero", id="flush operands"),
    ],
)
def test_another_mode_is_refused(bits, cause):
    command = [sys.executable, "-c", SET_CONTROL_BITS, str(bits)]
    message = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[-1]
    assert "UnsafeEnvironmentError" in message and cause in message
