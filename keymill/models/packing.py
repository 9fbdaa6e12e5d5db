"""What methods learn, as bytes: MessagePack with NumPy's own format for arrays. Nothing is ever pickled."""

import io
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_array_bytes)


def unpack(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_array)


def _array_bytes(array: Any) -> bytes:
    np.save(stream := io.BytesIO(), array, allow_pickle=False)
    return stream.getvalue()


def _array(_kind: type, data: bytes) -> Any:
    return np.load(io.BytesIO(data), allow_pickle=False)
