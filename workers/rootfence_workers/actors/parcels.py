"""Pickles that leave out one large object, which both sides hold already."""

import io
import pickle
from typing import Any


class _Packer(pickle.Pickler):
    shared: Any

    def persistent_id(self, part: Any) -> bool | None:
        return True if part is self.shared else None


class _Unpacker(pickle.Unpickler):
    shared: Any

    def persistent_load(self, _: Any) -> Any:
        return self.shared


def packed(value: Any, shared: Any) -> bytes:
    packer = _Packer(parcel := io.BytesIO())
    packer.shared = shared
    packer.dump(value)
    return parcel.getvalue()


def unpacked(parcel: bytes, shared: Any) -> Any:
    unpacker = _Unpacker(io.BytesIO(parcel))
    unpacker.shared = shared
    return unpacker.load()
