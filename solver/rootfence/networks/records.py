"""Rebuild any network model from its record."""

from typing import Any

from rootfence.networks.cycles import Cycles
from rootfence.networks.model import Model
from rootfence.networks.stacked import LAYER_TYPES, Stacked

MODEL_TYPES: dict[str, Any] = LAYER_TYPES | {kind.record_type: kind for kind in (Stacked, Cycles)}


def model_from_record(record: dict[str, Any]) -> Model:
    return MODEL_TYPES[record["type"]].from_record(record)
