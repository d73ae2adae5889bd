"""The hash behind cache keys and every choice that must not depend on order."""

import msgspec
import xxhash

_ENCODER = msgspec.msgpack.Encoder(order="deterministic")


def digest(*parts: object) -> bytes:
    """16 bytes for plain data: numbers, text, bytes, and containers and dataclasses of those."""
    return xxhash.xxh3_128_digest(_ENCODER.encode(parts))
