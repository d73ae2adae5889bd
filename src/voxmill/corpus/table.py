"""Packs clips end to end, so that a million clips are not a million objects.

They are rows of MessagePack. Arrow columns hold as little, but take twenty times as long to
turn back into clips, and every pass does that. A large corpus lies in a temporary file, which
leaves 12 bytes a clip in memory, and 4 for each further view.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, pairwise
from operator import attrgetter
from types import GenericAlias
from typing import Any, Self, TypeVar

import msgspec
import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.corpus.spool import Spool
from voxmill.dsp.arrays import Array

_Row = TypeVar("_Row")
_BLOCK_ROWS, _BLOCK_BYTES = 1024, 2**20
_WRITTEN_BYTES = 2**16
_DECODED_ROWS = 32  # More objects at once would wake the garbage collector.
_SKIPPED_BYTES = 2048  # To read past this much costs less than another call.


@dataclass(frozen=True, eq=False)
class Corpus:
    """Holds an immutable sequence of clips, packed as bytes and decoded on each iteration."""

    _packed: Spool
    _bounds: Array
    _rows: Array

    @classmethod
    def of(cls, clips: Iterable[Clip]) -> Self:
        """Pack the clips. A corpus is returned as it is."""
        if isinstance(clips, cls):
            return clips
        return cls._pack(clips)

    @classmethod
    def _pack(cls, clips: Iterable[Clip | msgspec.Raw]) -> Self:
        packed, bounds, encode = Spool(), array("q", [0]), msgspec.msgpack.Encoder().encode_into
        block, before = bytearray(), 0
        for clip in clips:
            encode(clip, block, -1)
            bounds.append(before + (size := len(block)))
            if size > _WRITTEN_BYTES:
                block, before = bytearray(), packed.append(block)
        packed.append(block)
        packed.flush()
        rows = np.arange(len(bounds) - 1, dtype=np.uint32)
        return cls(packed, np.frombuffer(bounds, np.int64), rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Clip]:
        return self.rows(Clip)

    def stream(self, *names: str) -> "Column":
        """Return one field of every clip, or a tuple of several. It costs less than whole clips."""
        return Column(self, _projection(names), attrgetter(*names))

    def may_have(self, name: str) -> bool:
        """Tell whether any clip may have this field, other than its default, or this measurement.

        To search the bytes for the name is several times quicker than to decode them.
        """
        return self._packed.holds(msgspec.msgpack.encode(name))

    def any(self, name: str) -> bool:
        """Tell whether this field of any clip is true."""
        return self.may_have(name) and any(self.stream(name))

    def measurements(self, name: str) -> Array:
        """Return one of every clip's measurements, or NaN where a clip lacks it."""
        return np.fromiter(Column(self, _measurement(name), attrgetter("measured.value")), float)

    def take(self, rows: Sequence[int] | Array) -> Self:
        """Return a view of the given rows, in the given order. No clip is copied."""
        if isinstance(rows, range):
            rows = np.arange(rows.start, rows.stop, rows.step)
        chosen = self._rows[np.asarray(rows)] if len(rows) else self._rows[:0].copy()
        return type(self)(self._packed, self._bounds, chosen)

    def edited(self, edits: Iterable[tuple[int, Callable[[Clip], Clip | None]]]) -> Self:
        """Return a copy in which ascending rows are edited, or left out if the edit gives None.

        The other rows are copied without being decoded.
        """
        edits, decode = iter(edits), msgspec.msgpack.Decoder(Clip).decode
        if not (first := next(edits, None)):
            return self

        def rows() -> Iterator[Clip | msgspec.Raw]:
            packed, done = self.rows(msgspec.Raw), 0
            for row, edit in chain([first], edits):
                if not done <= row < len(self):
                    raise RuntimeError(f"A stage gave row {row} out of order.")
                yield from islice(packed, row - done)
                if clip := edit(decode(next(packed))):
                    yield clip
                done = row + 1
            yield from packed

        return self._pack(rows())

    def rows(self, kind: type[_Row]) -> Iterator[_Row]:
        """Yield each clip decoded as `kind`, a struct with some of `Clip`'s fields."""
        decode = msgspec.msgpack.Decoder(GenericAlias(list, kind)).decode
        starts = range(0, len(self), _BLOCK_ROWS)
        blocks = (self._blocks(self._rows[start : start + _BLOCK_ROWS]) for start in starts)
        return chain.from_iterable(map(decode, chain.from_iterable(blocks)))

    def _blocks(self, rows: Array) -> Iterator[bytes]:
        """Yield the rows as MessagePack arrays, which decode faster than single rows."""
        starts, ends, read = self._bounds[rows], self._bounds[rows + 1], self._packed.read
        places = np.append(0, (ends - starts).cumsum())
        size, first, last = int(places[-1]), int(starts.min()), int(ends.max())
        if size > _BLOCK_BYTES and len(rows) > 1:
            for half in np.array_split(rows, 2):
                yield from self._blocks(half)
            return
        if (starts[1:] == ends[:-1]).all():
            content = read(first, last)
        elif last - first <= size + _SKIPPED_BYTES * len(rows):
            spans = map(slice, (starts - first).tolist(), (ends - first).tolist())
            content = b"".join(map(read(first, last).__getitem__, spans))
        else:
            content = self._packed.gather(starts.tolist(), ends.tolist())
        cuts = [*places[:-1:_DECODED_ROWS].tolist(), size]
        first_rows = range(0, len(rows), _DECODED_ROWS)
        for done, (start, end) in zip(first_rows, pairwise(cuts), strict=True):
            yield array_header(min(_DECODED_ROWS, len(rows) - done)) + content[start:end]


def array_header(count: int) -> bytes:
    """Return the MessagePack header of an array of `count` values."""
    return b"\xdc" + count.to_bytes(2)


@dataclass(frozen=True, eq=False)
class Column(Sequence[Any]):
    """Gives a value for each clip, decoded on each use. It is quick to iterate, slow to index."""

    corpus: Corpus
    kind: type[Any]
    value: Callable[[Any], Any]

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[Any]:
        return map(self.value, self.corpus.rows(self.kind))

    def __getitem__(self, place: int | slice) -> Any:
        rows = range(len(self))[place]
        part = self.corpus.take([rows] if isinstance(rows, int) else rows)
        values = list(Column(part, self.kind, self.value))
        return values[0] if isinstance(rows, int) else values


@cache
def _measurement(name: str) -> type[Any]:
    fields = [("value", float, np.nan)]
    kind = msgspec.defstruct("Measured", fields, rename={"value": name}, frozen=True, gc=False)
    return msgspec.defstruct("Projection", [("measured", kind, kind())], gc=False)


@cache
def _projection(names: tuple[str, ...]) -> type[Any]:
    types = {field.name: field.type for field in msgspec.structs.fields(Clip)}
    blank = Clip(id="", source="")
    fields = [(name, types[name], getattr(blank, name)) for name in names]
    return msgspec.defstruct("Projection", fields, gc=False)
