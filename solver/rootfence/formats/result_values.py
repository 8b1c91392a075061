"""The values of a result file: exact arrays as strict JSON, and checks of what is read back.

An array is `{"dtype": ..., "shape": [...]}` with either its "values" as nested lists, or its
little-endian bytes in row order as "base64". Those have a "crc32", because a flipped bit in a
pending box could lose a root, and nothing else would notice.
"""

import base64
import math
import zlib
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

Json = dict[str, Any]
Plain = TypeVar("Plain")

_MOST_READABLE_VALUES = 100_000
_DTYPES = ("float64", "int64", "uint32", "uint8", "bool")


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def packed(array: np.ndarray) -> Json:
    raw = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).tobytes()
    return {
        "dtype": array.dtype.name,
        "shape": array.shape,
        "base64": base64.b64encode(raw).decode(),
        "crc32": zlib.crc32(raw),
    }


def unpacked(stored: Json, name: str, dtype: str, *shape: int | None) -> np.ndarray:
    """The array `stored[name]`, which has this type and shape (None is any length) and no NaN."""
    array = _array(stored[name])
    fits = len(shape) == array.ndim and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(array.dtype == dtype and fits, f"'{name}' has the wrong type or shape")
    require(dtype != "float64" or not np.isnan(array).any(), f"'{name}' holds NaN")
    return array


def _array(stored: Json) -> np.ndarray:
    require(stored["dtype"] in _DTYPES, "an array has an unknown type")
    dtype = np.dtype(stored["dtype"])
    if "values" in stored:
        return np.array(stored["values"], dtype).reshape(stored["shape"])
    raw = base64.b64decode(stored["base64"], validate=True)
    require(zlib.crc32(raw) == stored["crc32"], "an array does not match its checksum")
    # Going through uint8 makes every byte a valid bool.
    flat = np.frombuffer(raw, np.uint8 if dtype.kind == "b" else dtype.newbyteorder("<"))
    return flat.astype(dtype).reshape(stored["shape"])


def encoded(record: Any) -> Any:
    """A record of JSON values and arrays as JSON alone. Small arrays stay readable."""
    if isinstance(record, dict):
        return {name: encoded(value) for name, value in record.items()}
    if isinstance(record, list | tuple):
        return [encoded(value) for value in record]
    if not isinstance(record, np.ndarray):
        return record
    if record.size > _MOST_READABLE_VALUES or not np.isfinite(record).all():
        return packed(record)
    return {"dtype": record.dtype.name, "shape": record.shape, "values": record.tolist()}


def decoded(record: Any) -> Any:
    if isinstance(record, list):
        return [decoded(value) for value in record]
    if not isinstance(record, dict):
        return record
    if "dtype" in record:
        return _array(record)
    return {name: decoded(value) for name, value in record.items()}


def bound_rows(bounds: np.ndarray) -> list[Any]:
    """One row for each box. JSON has no infinity, so that is written "inf" or "-inf"."""
    rows: list[Any] = list(np.ascontiguousarray(bounds))
    for row in np.flatnonzero(~np.isfinite(bounds).all(axis=1)):
        rows[row] = [bound if math.isfinite(bound) else str(bound) for bound in rows[row].tolist()]
    return rows


def read_rows(boxes: list[Json], key: str, width: int) -> np.ndarray:
    require(isinstance(boxes, list), "a list of boxes is not a list")
    rows = np.array([box[key] for box in boxes], float) if boxes else np.empty((0, width))
    require(rows.shape == (len(boxes), width), f"a box's '{key}' needs {width} numbers")
    return rows


def read_bounds(boxes: list[Json], width: int) -> tuple[np.ndarray, np.ndarray]:
    return ordered(read_rows(boxes, "lower", width), read_rows(boxes, "upper", width))


def unpacked_bounds(stored: Json, *shape: int | None) -> tuple[np.ndarray, np.ndarray]:
    lower = unpacked(stored, "lower", "float64", *shape)
    return ordered(lower, unpacked(stored, "upper", "float64", *lower.shape))


def ordered(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    require((lower <= upper).all(), "a box's lower bound is not at or below its upper bound")
    return lower, upper


def read_plain(kind: type[Plain], stored: Json) -> Plain:
    """A dataclass of numbers and words. Fields that it does not have are passed over."""
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in stored:
            value, declared = stored[field.name], str(field.type)
            value = float(value) if type(value) is int and "float" in declared else value
            word = "None" if value is None else type(value).__name__
            allowed = word in declared or (word == "str" and "Literal" in declared)
            require(allowed, f"'{field.name}' has the wrong type")
            values[field.name] = value
    return kind(**values)
