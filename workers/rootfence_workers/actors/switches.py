"""The environment that keeps Ray off the network. By default it contacts outside addresses."""

import secrets
from collections.abc import Mapping
from pathlib import Path

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # With statistics off, Ray would still report that they are off.
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    # Or Ray learns its own address by connecting a socket to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Or, under `uv run`, Ray uploads the working folder and installs packages anew.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
OBJECT_STORE_BYTES = 256 << 20  # Ray would take a third of the memory, and boxes are small


def private_home(folder: Path) -> dict[str, str]:
    """Ray probes cloud metadata services unless it finds this file in the home folder."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {"HOME": str(folder)}


def local_environment(inherited: Mapping[str, str], folder: Path) -> dict[str, str]:
    """For a cluster of our own, which takes nothing from the caller's settings for another."""
    return {
        **{name: value for name, value in inherited.items() if not name.startswith("RAY_")},
        **QUIET,
        **ONE_THREAD,
        **private_home(folder),
        "RAY_TMPDIR": str(folder),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # Below the scheduler, but not as far below every other program as Ray's own 15.
        "RAY_worker_niceness": "2",
    }


def cluster_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """For joining a running cluster. The home folder stays, since it may hold the token."""
    environment = {**inherited, **QUIET, **ONE_THREAD}
    if token_file := inherited.get("RAY_AUTH_TOKEN_PATH"):
        environment["RAY_AUTH_TOKEN_PATH"] = str(Path(token_file).resolve())
    return environment
