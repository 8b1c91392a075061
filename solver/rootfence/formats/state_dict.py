"""Networks stored under PyTorch's names for RNN, GRU and LSTM modules and their cells."""

import re
from itertools import count, takewhile
from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.formats.archives import Entries
from rootfence.networks import checks
from rootfence.networks.gated import GRU, LSTM
from rootfence.networks.layer import Layer
from rootfence.networks.network import Network
from rootfence.networks.stacked import Stacked

_PARAMETER = re.compile(r"(weight|bias)_(ih|hh|hr)(_l\d+)?(_reverse)?")
_GATED = {kind.gates: kind for kind in (GRU, LSTM)}
_GATED_SETTINGS: dict[str, Any] = {
    "beta": 1,
    "form": "rate",
    "time": "discrete",
    "leak": 1,
    "tau": 1,
}


def module_entries(module: Any) -> Entries:
    """The recurrent layers inside a live module, with the weights that its forward pass uses."""
    import torch

    entries = {}
    for path, part in module.named_modules():
        if isinstance(part, torch.nn.RNNBase | torch.nn.RNNCellBase):
            prefix = f"{path}." if path else ""
            for name in filter(_PARAMETER.fullmatch, dir(part)):
                if getattr(part, name) is not None:
                    entries[prefix + name] = getattr(part, name)
            if hasattr(part, "nonlinearity"):
                entries[prefix + "activation"] = part.nonlinearity
    return entries or dict(module.state_dict())


def recurrent_model(entries: Entries, options: dict[str, Any]) -> Layer | Stacked:
    """The module whose parameters these are. An RNN is taken to use tanh unless told otherwise."""
    _check_supported(entries)
    suffixes = list(
        takewhile(lambda end: f"weight_hh{end}" in entries, map("_l{}".format, count()))
    )
    suffixes = suffixes or [""]
    for name in entries:
        parameter = _PARAMETER.match(name)
        if parameter and (parameter[0] != name or (parameter[3] or "") not in suffixes):
            raise InputError(f"{name!r} belongs to no complete, plain layer; pass the live module")
    if len(suffixes) > 1 and "b" in options:
        raise InputError("a bias cannot be given for stacked layers")
    upper_options = {name: value for name, value in options.items() if name != "input"}
    layers = [_layer(entries, suffixes[0], options)]
    layers += [_layer(entries, suffix, upper_options) for suffix in suffixes[1:]]
    return layers[0] if len(layers) == 1 else Stacked(layers)


def _check_supported(entries: Entries) -> None:
    for name in entries:
        if _PARAMETER.match(name) and name.endswith("_reverse"):
            raise InputError(
                f"bidirectional layers ({name}) read the future, so they have no state update"
            )
        if name.startswith("weight_hr"):
            raise InputError(f"projected LSTM layers (proj_size, {name}) are not supported")
        if name in ("b", "bias"):
            raise InputError(f"PyTorch's layers have no {name!r}; they have bias_ih and bias_hh")
        if name.startswith("parametrizations."):
            raise InputError(f"{name!r} is a parametrised weight; pass the live module")


def _layer(entries: Entries, suffix: str, options: dict[str, Any]) -> Layer:
    weight_hh = checks.matrix(f"weight_hh{suffix}", entries[f"weight_hh{suffix}"])
    weight_ih, bias_ih, bias_hh = (
        entries.get(name + suffix) for name in ("weight_ih", "bias_ih", "bias_hh")
    )
    gates, rest = divmod(len(weight_hh), weight_hh.shape[1])
    if rest or gates not in (1, *_GATED):
        raise InputError(
            f"weight_hh{suffix} is {checks.shape_of(weight_hh)}, but an RNN, GRU or LSTM "
            "has 1, 3 or 4 times as many rows as columns"
        )
    if gates == 1:
        second_bias = 0.0 if bias_ih is None or "b" in options else bias_ih
        stored: dict[str, Any] = {"b": bias_hh, "b_in": second_bias}
        if "activation" in entries:
            stored["activation"] = str(entries["activation"])
        return Network(weight_hh, W_in=weight_ih, **stored | options)
    kind = _GATED[gates]
    for name, value in options.items():
        if name != "input" and not np.array_equal(value, _GATED_SETTINGS.get(name, np.nan)):
            option = "bias" if name == "b" else name
            raise InputError(f"the {option} option does not apply to {kind.__name__} layers")
    return kind(
        weight_hh, bias_hh, weight_ih=weight_ih, bias_ih=bias_ih, input=options.get("input")
    )
