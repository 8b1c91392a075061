"""Start a node of a Ray cluster that needs a token and contacts nothing outside.

Options that are not listed go to `ray start`.
"""

import os
import site
import socket
import tempfile
from pathlib import Path

import click

from rootfence.errors import InputError
from rootfence_workers.actors.switches import OBJECT_STORE_BYTES, ONE_THREAD, QUIET, private_home
from rootfence_workers.cores import allowed_cores
from rootfence_workers.tokens import REMEDY, find_token

CLUSTER_PORT, DASHBOARD_PORT, AGENT_PORT = 6379, 8265, 52365


def _own_address(head: str) -> str:
    """This machine's address on its route to the head. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect((head, CLUSTER_PORT))
        except OSError as error:
            raise click.UsageError(f"the head {head!r} cannot be reached: {error}") from None
        return probe.getsockname()[0]


def _start_ray(head: str, cpus: int, *options: str) -> None:
    """Runs until SIGTERM, and then ends the node's processes."""
    try:
        token = find_token()
    except InputError as error:
        raise click.UsageError(str(error)) from None
    if not token:
        raise click.UsageError(f"a node needs the cluster's token: {REMEDY}")
    address = _own_address(head)
    with tempfile.TemporaryDirectory(prefix="rootfence-home-") as home:
        os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        os.environ["PYTHONUSERBASE"] = site.getuserbase()
        os.environ.update(QUIET | ONE_THREAD | private_home(Path(home)))
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token)

        from ray._private import ray_constants, services
        from ray.scripts.scripts import start

        # Ray lets a node join only if it may also probe a public address to learn its own.
        ray_constants.ENABLE_RAY_CLUSTER = True
        services.node_ip_address_from_perspective = lambda *_: address
        start(
            [
                "--block",
                "--disable-usage-stats",
                f"--node-ip-address={address}",
                f"--num-cpus={cpus}",
                "--num-gpus=0",
                f"--object-store-memory={OBJECT_STORE_BYTES}",
                f"--dashboard-agent-listen-port={AGENT_PORT}",
                *options,
            ]
        )


@click.group(help=__doc__)
def command() -> None:
    pass


_head_option = click.option(
    "--head",
    envvar="ROOTFENCE_HEAD",
    required=True,
    show_envvar=True,
    help="The head's name or IP address, as the other nodes see it.",
)
_ray_options = click.argument("ray_options", nargs=-1, type=click.UNPROCESSED)


@command.command("head", context_settings={"ignore_unknown_options": True})
@_head_option
@click.option("--cpus", type=click.IntRange(0), default=0, show_default=True, help="For actors.")
@click.option("--dashboard-host", default="127.0.0.1", show_default=True, help="Where jobs arrive.")
@_ray_options
def start_head(head: str, cpus: int, dashboard_host: str, ray_options: tuple[str, ...]) -> None:
    """Start the head, which runs the schedulers of jobs."""
    ports = f"--port={CLUSTER_PORT}", f"--dashboard-port={DASHBOARD_PORT}"
    _start_ray(head, cpus, "--head", f"--dashboard-host={dashboard_host}", *ports, *ray_options)


@command.command("worker", context_settings={"ignore_unknown_options": True})
@_head_option
@click.option(
    "--cpus",
    envvar="ROOTFENCE_CPUS",
    type=click.IntRange(1),
    default=allowed_cores,
    show_envvar=True,
    help="For actors.  [default: all]",
)
@_ray_options
def start_worker(head: str, cpus: int, ray_options: tuple[str, ...]) -> None:
    """Join the cluster."""
    _start_ray(head, cpus, f"--address={head}:{CLUSTER_PORT}", *ray_options)


@command.command("health")
@_head_option
@click.option("--jobs", is_flag=True, help="Also check that this node takes jobs.")
def check_health(head: str, jobs: bool) -> None:
    """Exit with status 0 if this machine's node is up."""
    import requests

    urls = [f"http://{_own_address(head)}:{AGENT_PORT}/api/local_raylet_healthz"]
    urls += [f"http://127.0.0.1:{DASHBOARD_PORT}/api/gcs_healthz"] if jobs else []
    with requests.Session() as session:
        session.trust_env = False  # no proxy stands between a node and itself
        try:
            for url in urls:
                session.get(url, timeout=10).raise_for_status()
        except requests.RequestException as error:
            raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    command()
