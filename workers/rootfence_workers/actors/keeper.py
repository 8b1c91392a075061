"""Runs the host, and leaves nothing of it behind: on SIGTERM, or when the host or the caller ends.

python -m rootfence_workers.actors.keeper CALLER_PID SOCKET_DESCRIPTOR [ADDRESS]
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from rootfence_workers.actors.switches import cluster_environment, local_environment

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.05
_LONGEST_TEMPORARY_PATH = 20  # Ray's sockets go below it, and a socket's path has 107 bytes


def adopt_orphans() -> None:
    """Descendants whose parent has died become our children, so `end_descendants` finds them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants() -> None:
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        time.sleep(0.005)


def keep(caller: int, descriptor: int, address: str | None) -> None:
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    adopt_orphans()
    parent = tempfile.gettempdir()
    parent = parent if len(parent) <= _LONGEST_TEMPORARY_PATH else "/tmp"
    with tempfile.TemporaryDirectory(prefix="rf", dir=parent, ignore_cleanup_errors=True) as folder:
        if address is None:
            environment = local_environment(os.environ, Path(folder))
        else:
            environment = cluster_environment(os.environ)
        command = [sys.executable, "-P", "-m", "rootfence_workers.actors.host", str(descriptor)]
        command += [address] if address else []
        # In an empty folder, because Ray lets its actors import from the driver's.
        host = subprocess.Popen(command, env=environment, pass_fds=[descriptor], cwd=folder)
        os.close(descriptor)
        try:
            while not signals and host.poll() is None and os.getppid() == caller:
                time.sleep(_POLL_SECONDS)
        finally:
            end_descendants()


if __name__ == "__main__":
    keep(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3] if sys.argv[3:] else None)
