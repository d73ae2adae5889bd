"""Writes fish-speech's `.protos` shards: a length-prefixed protobuf message per group.

TextData  {source = 1, name = 2, repeated Sentence sentences = 4}
Sentence  {repeated string texts = 1, repeated Semantics semantics = 3}
Semantics {repeated uint32 values = 1, packed}
"""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from voxmill.dsp.arrays import Ints

_MAX_RECORD = 2**31 - 1  # Protobuf's own limit.
_TWO_BYTES = 2**14  # No codec has so large a codebook, but the format allows it.
_VALUES = np.arange(_TWO_BYTES)
_VARINTS = np.where(_VALUES < 128, _VALUES, _VALUES & 127 | 128 | _VALUES >> 7 << 8).astype("<u2")
# Zero bytes are padding, to be deleted. So until then, 0 is spelt as no two-byte varint can be.
_ZERO = b"\x80\x80"
_VARINTS[0] = 0x8080


def encode_rows(codes: Ints) -> bytes:
    """Encode a sentence's `semantics`. `codes` is `[codebooks, frames]`, not empty or negative."""
    return b"".join([_row_header(len(row)) + row for row in _packed_rows(codes)])


def encode_sentence(texts: Iterable[str], codes: Ints | bytes) -> bytes:
    """Encode one entry of `sentences`, from its codes or from what `encode_rows` made of them."""
    content = b""
    for text in map(str.encode, texts):
        content += b"\x0a" + _varint(len(text)) + text
    content += codes if isinstance(codes, bytes) else encode_rows(codes)
    return b"\x22" + _varint(len(content)) + content


class Shard:
    """Writes groups straight to disk, so that no speaker has to fit in memory."""

    def __init__(self, path: Path) -> None:
        self.size = 0
        self._file = path.open("wb", 2**20)
        self._record_start: int | None = None
        self._opening = b""

    def start_group(self, source: str, name: str) -> None:
        self._opening = _field(1, source.encode()) + (_field(2, name.encode()) if name else b"")
        self._start_record()

    def add(self, sentence: bytes) -> None:
        if self.size + len(sentence) - (self._record_start or 0) > _MAX_RECORD:
            self._start_record()
        self.size += self._file.write(sentence)

    def close(self) -> None:
        with self._file:
            self._end_record()

    def _start_record(self) -> None:
        self._end_record()
        self._record_start = self.size
        self.size += self._file.write(bytes(4) + self._opening)

    def _end_record(self) -> None:
        if self._record_start is not None:
            self._file.seek(self._record_start)
            self._file.write((self.size - self._record_start - 4).to_bytes(4, "little"))
            self._file.seek(self.size)
            self._record_start = None


def _packed_rows(codes: Ints) -> list[bytes]:
    try:
        pairs = _VARINTS.take(codes).tobytes()
    except IndexError:
        return [b"".join(map(_varint, row)) for row in codes.tolist()]
    width = 2 * codes.shape[1]
    return [
        pairs[start : start + width].replace(b"\0", b"").replace(_ZERO, b"\0")
        for start in range(0, len(pairs), width)
    ]


@lru_cache(2**14)
def _row_header(size: int) -> bytes:
    values = b"\x0a" + _varint(size)
    return b"\x1a" + _varint(len(values) + size) + values


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(content)) + content


@lru_cache(2**14)
def _varint(value: int) -> bytes:
    groups = []
    while value > 127:
        groups.append(value & 127 | 128)
        value >>= 7
    return bytes([*groups, value])
