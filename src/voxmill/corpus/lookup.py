"""Looks rows up by name, with arrays of hashes where a dict would hold every name."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np

from voxmill.corpus.grouping import numbered

_Value = TypeVar("_Value", bound=Hashable)


class HashIndex:
    """Finds the rows of a key, in 13 bytes a key. Keys with one 64-bit hash count as equal."""

    def __init__(self, keys: Iterable[Hashable], count: int) -> None:
        hashes = np.fromiter(map(hash, keys), np.int64, count)
        self.rows = hashes.argsort(kind="stable").astype(np.uint32).data
        """The row numbers, stably sorted by their keys' hashes."""
        hashes.sort()
        # The first bits of a hash lead to a handful of places, so a search takes a few steps.
        bits = max(count.bit_length() - 3, 1)
        self._shift, self._middle = 64 - bits, 2 ** (bits - 1)
        edges = np.arange(-self._middle, self._middle, dtype=np.int64) << self._shift
        self._starts = np.append(hashes.searchsorted(edges), count).astype(np.uint32).data
        self._hashes = hashes.data

    def span(self, key: Hashable) -> tuple[int, int]:
        """Return the start and the end of the part of `rows` that has the key's hash."""
        key_hash = hash(key)
        bucket = (key_hash >> self._shift) + self._middle
        end = self._starts[bucket + 1]
        start = bisect_left(self._hashes, key_hash, self._starts[bucket], end)
        if start == end or self._hashes[start] != key_hash:
            return start, start
        if start + 1 == end or self._hashes[start + 1] != key_hash:  # Most keys are there once.
            return start, start + 1
        return start, bisect_right(self._hashes, key_hash, start, end)


class ById(Generic[_Value]):
    """Maps each clip id to one of a few values, such as a split. Look up only known ids."""

    def __init__(self, ids: Sequence[str], values: Iterable[_Value]) -> None:
        self._values, numbers = numbered(values)
        self._ids, self._numbers, self._index = ids, numbers.data, HashIndex(ids, len(ids))

    def __getitem__(self, clip_id: str) -> _Value:
        start, end = self._index.span(clip_id)
        for place in range(start, end):
            row = self._index.rows[place]
            # An id is slow to fetch, and needed only where two have one hash.
            if end - start == 1 or self._ids[row] == clip_id:
                return self._values[self._numbers[row]]
        raise KeyError(clip_id)
