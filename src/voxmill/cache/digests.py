"""Hashes of files' content."""

from voxmill.audio.span import Span
from voxmill.cache.store import Store
from voxmill.hashing import digest, file_hash


def file_digest(span: Span, cache: Store) -> bytes:
    """The hash of the span's whole file. An unchanged file is read only once, ever."""
    key = digest(span.path, span.stamp)
    if known := cache.get("files", key):
        return known
    settled, content = span.stamp.is_settled(), file_hash(span.path)
    span.require_unchanged()
    if settled:
        cache.put("files", key, content)
    return content
