"""Turn what users pass for a model's parameters into read-only float64 arrays, exactly."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from rootfence.errors import InputError

# Products of three parameters, and sums of those, must not overflow.
LARGEST_PARAMETER = 1e90
MOST_WEIGHTS = 2**25


def numbers(name: str, value: Any) -> np.ndarray:
    if hasattr(value, "detach"):  # a torch tensor
        check_size(name, value.numel())
        if value.is_quantized or value.is_meta:
            raise InputError(f"{name} is a quantised or meta tensor; give plain floats")
        value = value.detach().cpu().to_dense()
        value = (value.double() if value.is_floating_point() else value).numpy()
    elif hasattr(value, "toarray"):  # a scipy sparse matrix
        check_size(name, math.prod(value.shape))
        value = value.toarray()
    try:
        given = np.asarray(value)
    except ValueError:
        raise InputError(f"the rows of {name} have different lengths") from None
    if given.dtype.kind not in "fiub":
        found = "complex numbers" if given.dtype.kind == "c" else "text or objects"
        raise InputError(f"{name} must hold real numbers, but holds {found}")
    check_size(name, given.size)
    array = np.array(given, np.float64, order="C")
    allowed = abs(array) <= LARGEST_PARAMETER
    if not allowed.all():
        place = np.argwhere(~np.atleast_1d(allowed))[0]
        bad = np.atleast_1d(array)[tuple(place)]
        found = "NaN" if np.isnan(bad) else f"{bad:g}"
        raise InputError(
            f"{name} holds {found}{_position(place, array.ndim)}; "
            f"values must be finite, and at most {LARGEST_PARAMETER:g} in size"
        )
    if (
        given.dtype != np.float64
        and given.itemsize >= 8
        and (array.astype(given.dtype) != given).any()
    ):
        raise InputError(f"{name} holds numbers that float64 cannot represent exactly")
    array.flags.writeable = False
    return array


def check_size(name: str, size: int) -> None:
    if size > MOST_WEIGHTS:
        raise InputError(f"{name} has {size:,} entries; the limit is {MOST_WEIGHTS:,}")


def matrix(name: str, value: Any, rows: int | None = None) -> np.ndarray:
    """A vector is one column."""
    array = numbers(name, value)
    if array.ndim > 2 or not array.size:
        raise InputError(f"{name} must be a matrix with entries, but has shape {array.shape}")
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    if rows is not None and len(array) != rows:
        raise InputError(f"{name} must have {rows} rows, but is {shape_of(array)}")
    return array


def vector(name: str, value: Any, length: int, each: str = "neuron") -> np.ndarray:
    """A row, a column, or one number for all. None is zero."""
    if value is None or (isinstance(value, float) and abs(value) <= LARGEST_PARAMETER):
        array = np.full(length, value or 0.0)
    else:
        array = numbers(name, value)
        if not array.ndim:
            array = np.full(length, array)
        elif array.size != length or max(array.shape) != length:
            found = f"has length {array.size}" if array.ndim == 1 else f"is {shape_of(array)}"
            raise InputError(f"{name} needs length {length}, one for each {each}, but {found}")
    array.flags.writeable = False
    return array.reshape(length)


def number(name: str, value: Any) -> float:
    array = numbers(name, value)
    if array.size != 1:
        raise InputError(f"{name} must be one number, not {array.size}")
    return array.item()


def positive(name: str, value: Any) -> float:
    if (checked := number(name, value)) < 1 / LARGEST_PARAMETER:
        raise InputError(f"{name} must be positive, not {checked:g}")
    return checked


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise InputError(f"unknown {name} {str(value)[:40]!r}; choose from {', '.join(choices)}")
    return value.lower()


def shape_of(array: np.ndarray) -> str:
    return " x ".join(map(str, array.shape))


def _position(place: np.ndarray, dimensions: int) -> str:
    if dimensions == 2:
        return f" in row {place[0] + 1}, column {place[1] + 1}"
    return f" at position {place[0] + 1}" if dimensions == 1 else ""
