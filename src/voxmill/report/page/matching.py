"""Finding a clip's entries, without holding them all."""

from collections.abc import Iterator
from operator import itemgetter

import msgspec
import numpy as np

from voxmill.corpus.entries import Entries, Entry, Fields
from voxmill.corpus.lookup import HashIndex

_key = itemgetter(0, 3)  # The id and the source.


class Flagged(msgspec.Struct, gc=False):
    """A clip that has entries."""

    row: int
    rejection: Entry | None
    warnings: tuple[Entry, ...]


class Unclaimed:
    """Entries that wait for the clip with their id and source. Each goes to one clip."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._index = HashIndex(map(_key, entries.fields()), len(entries))
        self._claimed = np.zeros(len(entries), np.uint32).data  # At the start of each key's span.
        self._waiting = np.ones(len(entries), np.uint8).data

    def claim(self, key: tuple[str, str], most: int | None = None) -> list[Fields]:
        """All that are left of the key, or the last `most`."""
        start, end = self._index.span(key)
        if start == end:
            return []
        end -= self._claimed[start]
        found = []
        for row in self._index.rows[max(start, end - most) if most else start : end]:
            self._waiting[row] = False
            found.append(self._entries.fields_at(row))
        self._claimed[start] += len(found)
        return found

    def rest(self) -> Iterator[Entry]:
        """Those of one key come together."""
        for row in np.flatnonzero(self._waiting).data:
            if self._waiting[row]:
                yield from (Entry(*own) for own in self.claim(_key(self._entries.fields_at(row))))
