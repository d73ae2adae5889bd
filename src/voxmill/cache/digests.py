"""Hashes of files' content."""

import hashlib
import time
from pathlib import Path

import xxhash

from voxmill.audio.span import Span
from voxmill.cache.store import Store
from voxmill.hashing import digest

# FAT's clock ticks every 2 s. A younger file could change again and keep its stamp.
_SETTLED_NS = 2 * 10**9


def file_digest(span: Span, cache: Store) -> bytes:
    """The hash of the span's whole file. An unchanged file is read only once, ever."""
    key = digest(span.path, span.stamp)
    if known := cache.get("files", key):
        return known
    settled = abs(time.time_ns() - span.stamp.modified_ns) > _SETTLED_NS
    with Path(span.path).open("rb") as file:
        content = hashlib.file_digest(file, xxhash.xxh3_128).digest()
    span.require_unchanged()
    if settled:
        cache.put("files", key, content)
    return content
