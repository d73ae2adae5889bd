"""Converts a step's result to and from the bytes that the cache stores."""

from functools import cache
from typing import TypeAlias

import msgspec
import numpy as np

from voxmill.audio import DECODER_REVISION
from voxmill.dsp.arrays import Array
from voxmill.errors import ClipError

Value: TypeAlias = dict[str, Array] | ClipError


class _Arrays(msgspec.Struct, array_like=True, tag=0):
    arrays: dict[str, tuple[str, tuple[int, ...], bytes]]


class _Error(msgspec.Struct, array_like=True, tag=1):
    code: str
    message: str
    decoder_revision: int = 0


_DECODER: msgspec.msgpack.Decoder[_Arrays | _Error] = msgspec.msgpack.Decoder(_Arrays | _Error)
_dtype = cache(np.dtype)  # To parse its name takes as long as to make the array.


def pack(value: Value) -> bytes:
    if isinstance(value, ClipError):
        return msgspec.msgpack.encode(_Error(value.code, value.message, DECODER_REVISION))
    arrays = {name: (a.dtype.str, a.shape, a.tobytes()) for name, a in value.items()}
    return msgspec.msgpack.encode(_Arrays(arrays))


def is_outdated(data: bytes) -> bool:
    """Tell whether a cached result is an earlier decoder's refusal, which is worth another try."""
    stored = _DECODER.decode(data)
    if not isinstance(stored, _Error):
        return False
    return stored.code == "bad-audio" and stored.decoder_revision < DECODER_REVISION


def unpack(data: bytes) -> Value:
    """Decode a cached result. Its arrays are read-only."""
    stored = _DECODER.decode(data)
    if isinstance(stored, _Error):
        return ClipError(stored.code, stored.message)
    return {
        name: np.ndarray(shape, _dtype(dtype), raw)
        for name, (dtype, shape, raw) in stored.arrays.items()
    }
