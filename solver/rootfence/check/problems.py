"""From a problem's record to its equations."""

from typing import Any

from rootfence.check.arithmetic import Arithmetic
from rootfence.check.equations import Equations
from rootfence.check.networks import NETWORK_TYPES, NetworkEquations
from rootfence.check.systems import SystemEquations
from rootfence.errors import InputError


def has_interval_constants(record: dict[str, Any]) -> bool:
    return any(node[0] == "interval" for node in record.get("nodes", ()))


def instances(record: dict[str, Any], arithmetic: Arithmetic) -> list[Equations]:
    """The equations: twice if they have interval constants, with those at either end."""
    if record["type"] in NETWORK_TYPES:
        return [NetworkEquations(record, arithmetic)]
    if record["type"] != "system":
        raise InputError(f"a problem of type {record['type']!r} cannot be checked")
    ends = range(1 + has_interval_constants(record))
    return [SystemEquations(record, arithmetic, end) for end in ends]
