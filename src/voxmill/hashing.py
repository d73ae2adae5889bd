"""The hash behind cache keys and every choice that must not depend on order."""

import hashlib
import os

import msgspec
import xxhash

_ENCODER = msgspec.msgpack.Encoder(order="deterministic")


def digest(*parts: object) -> bytes:
    """16 bytes for plain data: numbers, text, bytes, and containers and dataclasses of those."""
    return xxhash.xxh3_128_digest(_ENCODER.encode(parts))


def file_hash(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, xxhash.xxh3_128).digest()
