"""Decodes the codes of many sentences of fish-speech's shards at once.

A short sentence is too little work for NumPy. But after its texts it is nothing but varints, tags
and lengths included, so many are decoded as one array. Whatever is unusual is left to
`reading.py`, which knows the whole format and says what is wrong.
"""

import contextlib
import itertools
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from voxmill.dsp.arrays import Array, Ints
from voxmill.formats.fish_speech.reading import DamagedError, varint

_TEXT, _ROW, _VALUES = 0x0A, 0x1A, 0x0A
_HEAD = 4  # The varints before a row's codes: two tags, each with a length.
_LARGEST = 2**15  # Bytes of a sentence. A longer one gains nothing from batching.
_PADDING = bytes(_HEAD + 1)


def read_many(places: Sequence[tuple[str, int]]) -> list[Ints | None]:
    """Return the codes at each path and offset, or None where `read_sentence_codes` is needed."""
    values, firsts, widths = _decoded(_parts(places))
    # Copies, so that a writer that holds one clip's codes does not hold them all.
    return [
        values[first:stop].reshape(-1, width)[:, _HEAD:].astype(np.int64) if width else None
        for (first, stop), width in zip(
            itertools.pairwise(firsts.tolist()), widths.tolist(), strict=True
        )
    ]


def inspect_many(places: Sequence[tuple[str, int]]) -> tuple[list[bytes], Array]:
    """Return each sentence's rows as they are stored, and `[sentences, 3]` facts about them.

    The facts are the codebooks, the frames, and the bitwise OR of the codes. They are zeros where
    `read_sentence_codes` is needed.
    """
    values, firsts, widths = _decoded(parts := _parts(places))
    is_usual = widths > 0
    codebooks = np.diff(firsts) // np.maximum(widths, 1) * is_usual
    row_numbers = np.arange(codebooks.sum()) - (codebooks.cumsum() - codebooks).repeat(codebooks)
    rows = firsts[:-1].repeat(codebooks) + row_numbers * widths.repeat(codebooks)
    values[rows[:, None] + np.arange(_HEAD)] = 0
    largest = np.bitwise_or.reduceat(values, firsts)[:-1]
    return parts, np.stack([codebooks, widths - _HEAD, largest], axis=1) * is_usual[:, None]


def _parts(places: Sequence[tuple[str, int]]) -> list[bytes]:
    """Read what follows each sentence's texts. It is empty if that fails."""
    parts = [b""] * len(places)
    order = sorted(range(len(places)), key=places.__getitem__)
    for path, indices in itertools.groupby(order, lambda index: places[index][0]):
        with contextlib.suppress(OSError, ValueError, DamagedError), open(path, "rb") as file:  # noqa: PTH123
            for index in indices:
                parts[index] = _after_texts(file, places[index][1])
    return parts


def _after_texts(file: BinaryIO, offset: int) -> bytes:
    file.seek(offset)
    size, place = varint(data := file.read(6), 1)
    if not 6 <= (end := place + size) <= _LARGEST:
        return b""
    data += file.read(end - 6)
    while place < len(data) and data[place] == _TEXT:
        length, place = varint(data, place + 1)
        place += length
    return data[place:] if len(data) == end and data[-1] < 128 else b""


def _decoded(parts: list[bytes]) -> tuple[Array, Array, Array]:
    """Return all varints, where each part's start, and its rows' length in them: 0 if unusual."""
    raw = np.frombuffer(b"".join([*parts, _PADDING]), np.uint8)
    bounds = np.cumsum([0, *map(len, parts)])
    goes_on = raw > 127
    starts = np.flatnonzero(np.concatenate([[True], ~goes_on[:-1]]))
    pairs = (raw[:-1] & 127) | (raw[1:] * goes_on[:-1]).astype(np.uint16) << 7
    values = pairs.take(starts[:-1])

    firsts = np.searchsorted(starts, bounds)
    row, stops = firsts[:-1].copy(), firsts[1:]
    is_usual, widths = row < stops, np.zeros(len(parts), np.int64)
    over_two_bytes = np.flatnonzero(goes_on[:-1] & goes_on[1:])
    is_usual[np.searchsorted(bounds, over_two_bytes, "right") - 1] = False
    # The first row of every sentence, then the second of every one, and so on.
    while len(left := np.flatnonzero(is_usual & (row < stops))):
        at = row[left]
        end = starts[at + 2] + values[at + 1]
        following = np.searchsorted(starts, end).clip(max=len(starts) - 1)
        widths[left] = np.where(widths[left], widths[left], following - at)
        is_usual[left] = (
            (values[at] == _ROW)
            & (values[at + 2] == _VALUES)
            & (starts[at + _HEAD] + values[at + 3] == end)
            & (starts[following] == end)
            & (following <= stops[left])
            & (following - at == widths[left])
            & (following - at > _HEAD)
        )
        row[left] = following
    return values, firsts, widths * is_usual
