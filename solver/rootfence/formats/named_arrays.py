"""Networks stored as arrays under the names of `Network`'s parameters."""

import difflib
from dataclasses import fields
from typing import Any

import numpy as np

from rootfence.errors import InputError
from rootfence.formats.archives import Entries
from rootfence.networks.network import Network

NAMES = tuple(field.name for field in fields(Network))
_FACTORS = ("U", "V", "d")
_WORDS = ("activation", "form", "time")
# What else people call the parameters, in lower case and without underscores.
_OTHER_NAMES = {
    "b": ("bias", "biases", "brec", "bh"),
    "d": ("diag", "diagonal"),
    "W_in": ("winp", "winput", "wih", "inputweights"),
    "activation": ("act", "nonlinearity", "activationfunction"),
}


def named_network(entries: Entries, options: dict[str, Any], matrix: str | None = None) -> Network:
    """The options replace what is stored. `matrix` names the entry that is W, if one was chosen."""
    stored = {name: entries[name] for name in NAMES if name in entries and name not in options}
    if matrix is not None:
        stored = {name: value for name, value in stored.items() if name not in (*_FACTORS, matrix)}
        stored["W"] = entries[matrix]
        if matrix == "weight" and "bias" in entries:  # a torch.nn.Linear
            stored["b"] = entries["bias"]
    for name in _WORDS:
        if name in stored:
            stored[name] = _word(name, stored[name])
    if "time" in options:
        stored.pop("leak" if options["time"] == "continuous" else "tau", None)
    if "b" in options:
        stored.pop("b_in", None)
    given = stored | options
    unused = [name for name in entries if name not in NAMES and name != matrix]
    _check_spelling(unused, [name for name in NAMES if name not in given], "W" in given)
    return Network(**given)


def _word(name: str, value: Any) -> str:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "US":
        raise InputError(f"{name} must be stored as one word of text")
    word = array.item()
    return (word.decode("ascii", "replace") if isinstance(word, bytes) else word).strip()


def _check_spelling(unused: list[str], missing: list[str], dense: bool) -> None:
    """Ignoring a misspelt entry would solve another network than the one that was meant."""
    spellings = {
        spelling: name
        for name in missing
        if not (name in _FACTORS if dense else name == "W")
        for spelling in (_plain(name), *_OTHER_NAMES.get(name, ()))
    }
    for name in unused:
        close = difflib.get_close_matches(_plain(name), spellings, n=1, cutoff=0.9)
        close = close or [word for word in spellings if _shuffled(_plain(name), word)]
        if close:
            raise InputError(
                f"unknown entry {name!r}: rename it {spellings[close[0]]!r} if that was meant, "
                "or else remove it"
            )


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").strip()


def _shuffled(name: str, word: str) -> bool:
    return len(word) > 3 and sorted(name) == sorted(word)
