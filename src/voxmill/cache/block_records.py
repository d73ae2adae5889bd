"""Stores the small results of a block of clips once more, in one value and column by column.

A record is only a hint. It names the shards that its results came from, and counts only while they
all exist. Reading it counts as a use of them, so prune sees the same ages as without it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from voxmill.cache.store import Store
from voxmill.dsp.arrays import Array
from voxmill.hashing import digest

Shard: TypeAlias = tuple[str, str]
"""A kind of result, and the name of one of its shards."""
Row: TypeAlias = Sequence[dict[str, Array]]
"""One clip's results."""
_Layout: TypeAlias = tuple[tuple[str, str, tuple[int, ...]], ...]  # Names, types and shapes.

BLOCKS = "blocks"
_form = attrgetter("dtype", "shape")


class _Group(msgspec.Struct, array_like=True):
    """Holds the rows whose results have the same layouts, with a column for each array."""

    rows: list[int]
    layouts: tuple[_Layout, ...]
    columns: list[bytes]

    def unpack(self) -> Iterator[tuple[int, Row]]:
        columns, count = iter(self.columns), len(self.rows)
        results: list[Iterable[Any]] = []
        for layout in self.layouts:
            names = [name for name, _, _ in layout]
            arrays = [_split(next(columns), kind, (count, *shape)) for _, kind, shape in layout]
            values = zip(*arrays, strict=True) if arrays else repeat((), count)
            results.append(map(dict, map(zip, repeat(names), values)))
        by_row = zip(*results, strict=True) if results else repeat((), count)
        return zip(self.rows, by_row, strict=True)


class _Record(msgspec.Struct, array_like=True):
    shards: list[Shard]
    groups: list[_Group]


class _Added(NamedTuple):
    layouts: tuple[_Layout, ...]
    rows: list[int]
    contents: list[list[bytes]]


class BlockRecord:
    """Reads one block's record, or collects and writes it."""

    def __init__(self, cache: Store, key: bytes) -> None:
        self.found: dict[int, Row] | None = None
        """The recorded results by row, or None if there is no record. They are read-only."""
        self.count = 0
        """The number of rows that have been added."""
        self._cache, self._key = cache, key
        self._shards: set[Shard] = set()
        self._added: dict[tuple[object, ...], _Added] = {}
        while stored := cache.get(BLOCKS, self._key):
            record = msgspec.msgpack.decode(stored, type=_Record)
            if all(cache.use_shard(*shard) for shard in record.shards):
                self.found = dict(chain.from_iterable(map(_Group.unpack, record.groups)))
                break
            self._key = digest(self._key, stored)  # Values never change: its successor's key.

    def add(self, row: int, results: Row, shards: Iterable[Shard]) -> None:
        arrays = [array for result in results for array in result.values()]
        layout = *map(tuple, results), *map(_form, arrays)
        if not (added := self._added.get(layout)):
            added = self._added[layout] = _Added(tuple(map(_layout_of, results)), [], [])
        added.rows.append(row)
        added.contents.append([array.tobytes() for array in arrays])
        self._shards.update(shards)
        self.count += 1

    def write(self) -> None:
        groups = [
            _Group(rows, layouts, list(map(b"".join, zip(*contents, strict=True))))
            for layouts, rows, contents in self._added.values()
        ]
        record = _Record(sorted(self._shards), groups)
        self._cache.put(BLOCKS, self._key, msgspec.msgpack.encode(record))


def _layout_of(result: dict[str, Array]) -> _Layout:
    return tuple((name, array.dtype.str, array.shape) for name, array in result.items())


def _split(column: bytes, kind: str, shape: tuple[int, ...]) -> Iterable[Any]:
    """Return a column's arrays. Plain iteration would turn those of no dimension into scalars."""
    stacked = np.frombuffer(column, kind).reshape(shape)
    return np.nditer(stacked) if stacked.ndim == 1 else stacked
