"""Which nodes of a running cluster get actors, and how many."""

import math
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import ray

from rootfence.errors import InputError
from rootfence_workers.version import source_stamp

ACTOR_PREFIX = "rootfence-actor"
ANYWHERE = ""
"""Stands for a node where Ray chooses one."""
_CHECK_SECONDS = 10.0  # a node that takes longer to answer does not hold up the others


def _stamp_there() -> str:
    return source_stamp()


def on_nodes(nodes: list[str]) -> dict[str, Any]:
    return {"label_selector": {"ray.io/node-id": f"in({','.join(nodes)})"}}


def apportioned(count: int, cpus: dict[str, float]) -> Counter[str]:
    """`count` actors over the nodes, in proportion to their CPUs."""
    places: Counter[str] = Counter()
    for _ in range(count if cpus else 0):
        places[min(cpus, key=lambda node: ((places[node] + 0.5) / cpus[node], node))] += 1
    return places


class Placement:
    """A given number of actors reserve no CPUs, so they start however full the cluster is.
    Otherwise each reserves one, and the searches on the cluster share its CPUs equally."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._checks: dict[str, tuple[Any, float]] = {}
        self._accepted: set[str] = set()
        self._refusals: dict[str, str] = {}
        self._cpus: dict[str, float] = {}

    def wanted(self, count: int | None, crew: str) -> Counter[str] | None:
        """The actors that each node should have; None while a node's version is being checked."""
        self._survey()
        if any(time.monotonic() < asked + _CHECK_SECONDS for _, asked in self._checks.values()):
            return None
        if count is not None:
            return apportioned(count, self._cpus)
        names = (actor["name"] for actor in ray.util.list_named_actors(all_namespaces=True))
        crews = {crew} | {
            name.split(":")[1] for name in names if name.startswith(ACTOR_PREFIX + ":")
        }
        return Counter({ANYWHERE: math.ceil(sum(self._cpus.values()) / len(crews))})

    def options(self, node: str) -> dict[str, Any]:
        if node == ANYWHERE:
            return {"num_cpus": 1, "scheduling_strategy": "SPREAD", **on_nodes(list(self._cpus))}
        return {"num_cpus": 0, **on_nodes([node])}

    def _survey(self) -> None:
        nodes = {
            node["NodeID"]: node
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        }
        self._checks = {node: check for node, check in self._checks.items() if node in nodes}
        for node in nodes.keys() - self._accepted - self._refusals.keys():
            self._check_version(node, nodes[node]["NodeManagerAddress"])
        if nodes and not self._accepted and nodes.keys() <= self._refusals.keys():
            raise InputError(self._refusals[next(iter(nodes))])
        self._cpus = {
            node: nodes[node]["Resources"]["CPU"] for node in self._accepted & nodes.keys()
        }

    def _check_version(self, node: str, address: str) -> None:
        if node not in self._checks:
            check = ray.remote(_stamp_there).options(num_cpus=0, **on_nodes([node]))
            self._checks[node] = check.remote(), time.monotonic()
        if not ray.wait([self._checks[node][0]], timeout=0)[0]:
            return
        try:
            stamp = ray.get(self._checks.pop(node)[0])
        except ray.exceptions.RayTaskError:
            stamp = "none"
        except ray.exceptions.RayError:  # its worker died: ask again
            return
        if stamp == source_stamp():
            self._accepted.add(node)
        else:
            self._refusals[node] = (
                f"node {address} is refused: it has another version of rootfence"
                f" (source {stamp}; here {source_stamp()})"
            )
            self._notify(self._refusals[node])
