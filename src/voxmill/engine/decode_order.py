"""Chooses the order in which a pass computes its clips, where the corpus's own would be slow.

A lossy recording is decoded only forwards, and so is a compressed tar. Each clip that lies before
the last one, or in another file, starts afresh, so a shuffled list would take quadratic time.
"""

from array import array
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from voxmill.audio.span import Span
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.errors import ClipError

_NEAR_THE_START = 10.0  # Seconds. Up to here, starting afresh costs next to nothing.
_MOST_DECODES = 1.5  # Of one recording. Beyond this, reordering its clips is cheaper.
_LONGEST_SECONDS = 2**20  # So that a start adds a fraction to a member's offset.
_MOST_READINGS = 3.0  # Of one tar: once for each split, so that an export waits on no disk.


def order_to_compute(corpus: Corpus, tars_at_once: int) -> Array | None:
    """Return all rows in a better order, or None if theirs is good."""
    if not (corpus.may_have("audio") and any(map(corpus.may_have, ("start", "member")))):
        return None
    lossy, forwards, plain = _Places(), _Places(), _Places()
    for row, span in enumerate(corpus.stream("audio")):
        if span and span.start > _NEAR_THE_START:
            lossy.add(row, span.path, span.start)
        if span and (member := span.stamp.member):
            position = member.offset + span.start / _LONGEST_SECONDS
            if member.compression or span.stamp.version:
                forwards.add(row, member.archive, position)
            if tars_at_once > 1 and not member.compression:
                plain.add(row, member.archive, position)

    def cannot_seek(rows: Array) -> list[bool]:
        return [not _can_seek(span) for span in corpus.take(rows).stream("audio")]

    early = np.concatenate([
        plain.by_turns(tars_at_once),
        forwards.read_too_often(_MOST_READINGS, lambda rows: [True] * len(rows)),
        lossy.read_too_often(_MOST_DECODES, cannot_seek),
    ])  # fmt: skip
    if not len(early):
        return None
    rows = np.concatenate([early, np.arange(len(corpus), dtype=np.uint32)])
    in_order: Array = rows[np.sort(np.unique(rows, return_index=True)[1])]
    return in_order


class _Places:
    """Holds rows, each with its file and its position in that."""

    def __init__(self) -> None:
        self._rows, self._files, self._positions = array("I"), array("q"), array("d")

    def add(self, row: int, file: str, position: float) -> None:
        self._rows.append(row)
        self._files.append(hash(file))
        self._positions.append(position)

    def read_too_often(self, most: float, is_slow: Callable[[Array], list[bool]]) -> Array:
        """Return, in order, the rows of the slow files that would be read over `most` times."""
        rows, paths, starts = map(np.asarray, (self._rows, self._files, self._positions))
        if not len(rows):
            return rows
        _, firsts, files = np.unique(paths, return_index=True, return_inverse=True)
        is_last_of_run = np.append((paths[1:] != paths[:-1]) | (starts[1:] < starts[:-1]), True)
        read, needed = np.bincount(files, starts * is_last_of_run), np.zeros(len(firsts))
        np.maximum.at(needed, files, starts)
        is_wasteful = read > most * needed
        is_wasteful[is_wasteful.nonzero()] = is_slow(rows[firsts[is_wasteful]])
        chosen = np.flatnonzero(is_wasteful[files])
        in_order: Array = rows[chosen[np.lexsort((starts[chosen], firsts[files[chosen]]))]]
        return in_order

    def by_turns(self, count: int) -> Array:
        """Return the rows of `count` tars at a time, which take turns with a member each."""
        rows, paths, offsets = map(np.asarray, (self._rows, self._files, self._positions))
        if len(rows) < 2 or (paths == paths[0]).all():
            return rows[:0]
        _, firsts, files = np.unique(paths, return_index=True, return_inverse=True)
        numbers = firsts.argsort().argsort()[files]
        by_file = np.lexsort((offsets, numbers))
        numbers = numbers[by_file]
        members = np.cumsum(np.diff(offsets[by_file].astype(np.int64), prepend=0) != 0)
        turns = members - members[np.searchsorted(numbers, numbers)]
        in_order: Array = rows[by_file[np.lexsort((numbers, turns, numbers // count))]]
        return in_order


def _can_seek(span: Span) -> bool:
    from voxmill.audio.decode import can_seek

    with suppress(OSError, ClipError):  # Decoding it reports the error.
        return can_seek(span)
    return True
