"""The corpus: clips packed end to end, so that a million clips are not a million objects.

They are rows of MessagePack. Arrow columns hold as little, but take twenty times as long to
turn back into clips, and every pass does that.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import msgspec

from voxmill.corpus.clip import Clip

_Row = TypeVar("_Row")


@dataclass(frozen=True)
class Corpus:
    """An immutable sequence of clips."""

    _packed: memoryview
    _starts: Sequence[int]
    _ends: Sequence[int]

    @classmethod
    def of(cls, clips: Iterable[Clip]) -> Self:
        packed, bounds, encoder = bytearray(), array("q", [0]), msgspec.msgpack.Encoder()
        for clip in clips:
            encoder.encode_into(clip, packed, -1)
            bounds.append(len(packed))
        return cls(memoryview(packed), bounds[:-1], bounds[1:])

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Clip]:
        return self.rows(Clip)

    def column(self, name: str) -> list[Any]:
        """One field of every clip, which is cheaper than the clips."""
        (field,) = (field for field in msgspec.structs.fields(Clip) if field.name == name)
        default = None if field.required else getattr(Clip(id="", source=""), name)
        projection = msgspec.defstruct("Projection", [(name, field.type, default)])
        return [getattr(row, name) for row in self.rows(projection)]

    def take(self, rows: Sequence[int]) -> Self:
        """Those rows, in that order. No clip is copied."""
        starts, ends = (
            array("q", (own[row] for row in rows)) for own in (self._starts, self._ends)
        )
        return type(self)(self._packed, starts, ends)

    def rows(self, kind: type[_Row]) -> Iterator[_Row]:
        """As a struct with some of a clip's fields."""
        pieces = map(self._packed.__getitem__, map(slice, self._starts, self._ends))
        return map(msgspec.msgpack.Decoder(kind).decode, pieces)
