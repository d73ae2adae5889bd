"""Caches facts about a file's content for as long as the file is unchanged."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import msgspec

from voxmill.audio.headers import is_mono
from voxmill.audio.opening import is_local_file, open_recording
from voxmill.audio.span import Span
from voxmill.audio.tracks import Tracks, may_have_tracks, may_mark_default, read_tracks
from voxmill.cache.files import fresh_name
from voxmill.cache.store import Store
from voxmill.hashing import content_hash, digest

_ONE, _SEVERAL = b"1", b"+"
_FEWEST_TOGETHER = 32
_runs: WeakKeyDictionary[Store, str] = WeakKeyDictionary()  # Each run opens its own.


def file_digest(span: Span, cache: Store) -> bytes:
    """Return the hash of the span's whole file. An unchanged file is read only once."""
    if member := span.stamp.member:
        return member.content
    key = _key(span, cache)
    if known := cache.get("files", key):
        return known
    with open_recording(span) as file:
        settled, content = span.stamp.is_at_rest(), content_hash(file)
    span.require_unchanged()
    if settled:
        cache.put("files", key, content)
    return content


def sound_digest(span: Span, cache: Store) -> bytes:
    """Return what stands for the file's sound in a key: its hash, and any track but the first."""
    content = file_digest(span, cache)
    if not may_mark_default(span.path):
        return content
    if not is_local_file(span):  # To look would cost a download, or a pass over a tar.
        return digest(content, "default track")
    chosen = tracks_of(span, cache).chosen
    return digest(content, "track", chosen) if chosen else content


def tracks_of(span: Span, cache: Store) -> Tracks:
    """Describe the file's sound tracks. Raise `OSError` if it is unreadable."""
    if not may_have_tracks(span.path):
        return Tracks()
    key = _key(span, cache, "tracks")
    if known := cache.get("files", key):
        return msgspec.msgpack.decode(known, type=Tracks)
    settled, tracks = span.stamp.is_at_rest(), read_tracks(span)
    if settled:
        cache.put("files", key, msgspec.msgpack.encode(tracks))
    return tracks


def is_hashed(span: Span, cache: Store) -> bool:
    return bool(span.stamp.member or cache.get("files", _key(span, cache)))


def shard_of_digest(span: Span, cache: Store) -> tuple[str, str] | None:
    """Return the kind and the shard of a file's hash, or None if a later run must hash it again."""
    name = span.stamp.shows_rewrites() and cache.shard_of("files", _key(span, cache))
    return ("files", name) if name else None


def are_mono(spans: Sequence[Span], cache: Store) -> bool:
    """Say whether no span's file may have several channels. The same spans cost one look-up."""
    key = digest("mono", spans) if len(spans) >= _FEWEST_TOGETHER else None
    if key and cache.get("files", key):
        return True
    files = {(span.path, span.stamp): span for span in spans}.values()
    if any(may_have_channels(span, cache) for span in files):
        return False
    if key and all(_stays_mono(span, cache) for span in files):
        cache.put("files", key, _ONE)
    return True


def may_have_channels(span: Span, cache: Store) -> bool:
    """Say whether the file's header allows several channels. An unreadable file gives False."""
    if member := span.stamp.member:
        return not member.is_mono
    key = _key(span, cache, "channels")
    if known := cache.get("files", key):
        return known == _SEVERAL
    try:
        with open_recording(span) as file:
            settled, answer = span.stamp.is_at_rest(), not is_mono(file)
    except OSError:  # The measuring step reports the error.
        return False
    if settled:
        cache.put("files", key, _SEVERAL if answer else _ONE)
    return answer


def _stays_mono(span: Span, cache: Store) -> bool:
    """Say whether a file that was not found to have channels can be trusted so in a later run."""
    if span.stamp.member:
        return True
    return span.stamp.shows_rewrites() and cache.has("files", _key(span, cache, "channels"))


def _key(span: Span, cache: Store, *fact: str) -> bytes:
    """Make a fact's key. If the file's stamp cannot show a rewrite, it lasts only this run."""
    if span.stamp.shows_rewrites():
        return digest(span.path, span.stamp, *fact)
    if cache not in _runs:
        _runs[cache] = fresh_name()
    return digest(span.path, span.stamp, *fact, _runs[cache])
