"""Keeps a dictionary of millions of entries on disk, at ten bytes of memory an entry."""

import marshal
import operator
import os
import tempfile
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, MutableMapping
from functools import cached_property
from typing import IO, Any, TypeVar

import numpy as np

from voxmill.dsp.arrays import Array

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_IN_MEMORY = 8192
# An entry of the index is some bits of the key's hash, and where the record is in the file.
# The index is many short strings: `rfind` searches one at C's speed, and none is ever rehashed.
_BUCKET_BITS, _TAG_BYTES, _PLACE_BYTES = 15, 5, 5
_BUCKET_MASK, _TAG_MASK = 2**_BUCKET_BITS - 1, 256**_TAG_BYTES - 1
_SEEN_MASK = 2**22 - 1
_ENTRY_BYTES = _TAG_BYTES + _PLACE_BYTES
_ABSENT: Any = object()


class DiskMap(MutableMapping[_Key, _Value]):
    """Maps keys to values, with all but the latest in a temporary file. Keys are compared in full.

    Keys and values are plain data. A value that has been changed in place must be set again.
    """

    def __init__(self) -> None:
        self._recent: dict[_Key, _Value] = {}
        self._buckets: list[bytearray] = []
        self._seen = bytearray()
        """A bit for some bits of each stored key's hash, which rules most absent keys out."""

    def get(self, key: _Key, default: Any = None) -> Any:
        if key in self._recent:
            return self._recent[key]
        if self._buckets and self._seen[(code := hash(key) & _SEEN_MASK) >> 3] >> (code & 7) & 1:
            return found[1] if (found := self._stored(key)) else default
        return default

    def __getitem__(self, key: _Key) -> _Value:
        value: _Value = self.get(key, _ABSENT)
        if value is _ABSENT:
            raise KeyError(key)
        return value

    def setdefault(self, key: _Key, default: Any = None) -> Any:
        if (value := self.get(key, _ABSENT)) is _ABSENT:
            self[key] = value = default
        return value

    def __contains__(self, key: Any) -> bool:
        return self.get(key, _ABSENT) is not _ABSENT

    def __setitem__(self, key: _Key, value: _Value) -> None:
        self._recent[key] = value
        if len(self._recent) >= _IN_MEMORY:
            self._spill()

    def __delitem__(self, key: _Key) -> None:
        raise TypeError("A DiskMap only grows.")

    def __iter__(self) -> Iterator[_Key]:
        """Yield each key once. A key that is set during the iteration may be skipped."""
        recent, place = dict.fromkeys(self._recent), 0
        end = self._file.seek(0, os.SEEK_END) if self._buckets else 0
        while place < end:
            key, _ = self._record(place)
            following = self._file.tell()
            if key not in recent and (latest := self._stored(key)) and latest[0] == place:
                yield key
            place = following
        yield from recent

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the map
        weakref.finalize(self, file.close)
        return file

    def _spill(self) -> None:
        if not self._buckets:
            self._buckets = [bytearray() for _ in range(_BUCKET_MASK + 1)]
            self._seen = bytearray(_SEEN_MASK // 8 + 1)
        items: Iterable[Any] = self._recent.items()
        records = list(map(marshal.dumps, items))
        sizes = np.fromiter(map(len, records), np.int64, len(records))
        codes = np.fromiter(map(hash, self._recent), np.int64, len(records))
        places = self._file.seek(0, os.SEEK_END) + (sizes + 4).cumsum() - (sizes + 4)
        tags = _as_bytes(codes >> _BUCKET_BITS & _TAG_MASK, _TAG_BYTES)
        entries = map(operator.add, tags, _as_bytes(places, _PLACE_BYTES))
        buckets = map(self._buckets.__getitem__, (codes & _BUCKET_MASK).tolist())
        deque(map(operator.iadd, buckets, entries), maxlen=0)
        bits = (1 << (codes & 7)).astype(np.uint8)
        np.bitwise_or.at(np.frombuffer(self._seen, np.uint8), (codes & _SEEN_MASK) >> 3, bits)
        self._file.write(b"".join(map(operator.add, _as_bytes(sizes, 4), records)))
        self._recent = {}

    def _stored(self, key: _Key) -> tuple[int, _Value] | None:
        """Return the file position and the value of the key's latest record, or None."""
        code = hash(key)
        bucket = self._buckets[code & _BUCKET_MASK]
        tag = (code >> _BUCKET_BITS & _TAG_MASK).to_bytes(_TAG_BYTES)
        at = bucket.rfind(tag)
        while at >= 0:
            if not at % _ENTRY_BYTES:
                place = int.from_bytes(bucket[at + _TAG_BYTES : at + _ENTRY_BYTES])
                stored_key, value = self._record(place)
                if stored_key == key:
                    return place, value
            at = bucket.rfind(tag, 0, at + _TAG_BYTES - 1)
        return None

    def _record(self, place: int) -> tuple[_Key, _Value]:
        self._file.seek(place)
        record: tuple[_Key, _Value] = marshal.loads(
            self._file.read(int.from_bytes(self._file.read(4)))
        )
        return record


def _as_bytes(numbers: Array, size: int) -> list[bytes]:
    """Return what `int.to_bytes` gives for each number."""
    digits = numbers.astype(">i8").view(np.uint8).reshape(-1, 8)[:, -size:]
    found: list[bytes] = np.ascontiguousarray(digits).view(f"V{size}").ravel().tolist()
    return found
