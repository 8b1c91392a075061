"""Machines made of network namespaces. They can reach one another, and nothing else."""

import contextlib
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest

PATIENCE_SECONDS = 240


def wait_for(condition):
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < give_up_at, "waited in vain"
        time.sleep(0.3)
    return outcome


def require_namespaces(*programs):
    for program in ("unshare", "nsenter", "ip", *programs):
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("network namespaces need root")


class Machine:
    def __init__(self, folder, environment):
        folder.mkdir()
        self.folder, self.environment = folder, environment | {"HOME": str(folder)}
        holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        self._holder = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._holder.stdout.readline()
        self._enter = ["nsenter", f"--net=/proc/{self._holder.pid}/ns/net"]
        self._started = []
        self._ip("link set lo up")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._started):
            self.end(process)
        self._holder.communicate()

    def connect(self, address, other, other_address):
        self._ip(f"link add cable type veth peer name cable netns {other._holder.pid}")
        for machine, own in ((self, address), (other, other_address)):
            machine._ip(f"address add {own}/24 dev cable")
            machine._ip("link set cable up")

    def run(self, *command, **variables):
        return subprocess.run(
            [*self._enter, *map(str, command)],
            env=self.environment | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def start(self, *command, **variables):
        with (self.folder / f"started-{len(self._started)}.log").open("w") as log:
            process = psutil.Popen(
                [*self._enter, *map(str, command)],
                env=self.environment | variables,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        return process

    def end(self, process):
        if process.poll() is None:
            for member in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.send_signal(signal.SIGKILL)
            process.wait()

    def _ip(self, words):
        self.run("ip", *words.split()).check_returncode()
