"""Which recording each clip is of, and how a correction is anchored to it."""

import math
import os
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

import numpy as np

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.hashing import digest
from voxmill.reshape.corrections.applying import Hasher
from voxmill.reshape.corrections.stretches import stretch_of

_UNREAD = bytes(16)
_FACTS = np.dtype([("hash", "V16"), ("path", "i8"), ("channel", "i4"), ("span", "f8", 2)])


class Recordings:
    def __init__(self, corpus: Corpus, hasher: Hasher) -> None:
        self._corpus, self._copies = corpus, lru_cache(16)(self._paths_of)
        self._ending = lru_cache(16)(self._ending_of)
        facts = np.fromiter(_facts(corpus, hasher), _FACTS, len(corpus))
        self._hashes, self._paths, self._channels = (
            facts[name].copy() for name in ("hash", "path", "channel")
        )
        self.starts, self.ends = facts["span"].T.copy()
        """An end is infinite where the audio was not measured."""
        self._contents = np.unique(self._hashes, return_inverse=True)[1]
        files = np.unique(self._paths, return_index=True)[1]
        self._has_copies = np.bincount(self._contents[files], minlength=len(corpus)) > 1

    def end(self, row: int) -> float:
        """Of its clip. The file is asked where nothing was measured."""
        from voxmill.audio.decode import declared_seconds

        if math.isinf(self.ends[row]):
            (span,) = self._corpus.take([row]).stream("audio")
            if (seconds := round(declared_seconds(span.path), 6)) > span.start:
                self.ends[row] = seconds
        return float(self.ends[row])

    def last(self, row: int) -> int:
        """The row of its recording that ends latest."""
        return int(np.where(self.beside(row), self.ends, -1).argmax())

    def beside(self, row: int) -> Array:
        """For each row, whether it is of the same file and channel."""
        found: Array = (self._paths == self._paths[row]) & (self._channels == self._channels[row])
        return found

    def blank(self, row: int, clip: Clip) -> Correction:
        """One that changes nothing."""
        if not (span := clip.audio):
            return Correction(id=clip.id)
        if (content := self._hashes[row].tobytes()) == _UNREAD:
            raise VoxmillError(f"{span.path} could not be read. Start the review again.")
        start, end = stretch_of(clip)
        return Correction(
            id=clip.id,
            start=start,
            end=end,
            channel=span.channel,
            audio=content.hex(),
            size=span.stamp.size,
            only_in=self.only_in(row, span),
        )

    def only_in(self, row: int, span: Span | None) -> str | None:
        """What tells its file from any copies, so that dropping one does not drop the original."""
        if not (span and self._has_copies[self._contents[row]]):
            return None
        return self._ending(span.path, int(self._contents[row]))

    def _ending_of(self, path: str, content: int) -> str:
        mine, paths = _backwards(path), self._copies(content)
        place = bisect_left(paths, mine)
        nearest = [own for own in paths[max(place - 1, 0) : place + 2] if own != mine]
        depth = next(n for n in count(1) if all(own[:n] != mine[:n] for own in nearest))
        return "/".join(reversed(mine[:depth]))

    def _paths_of(self, content: int) -> list[tuple[str, ...]]:
        """Backwards and sorted, so that those which end alike are neighbours."""
        rows = np.flatnonzero(self._contents == content)
        paths = {span.path for span in self._corpus.take(rows).stream("audio")}
        return sorted(map(_backwards, paths))


def _backwards(path: str) -> tuple[str, ...]:
    return tuple(path.split(os.sep)[::-1])  # noqa: PTH206 - a `Path` each is too slow


def _facts(corpus: Corpus, hasher: Hasher) -> Iterator[tuple[object, ...]]:
    path, content = None, _UNREAD
    for row, (span, measured) in enumerate(corpus.stream("audio", "measured")):
        if not span:
            yield _UNREAD, row, 0, (0, 0)
            continue
        if span.path != path:
            path, content = span.path, _hash(span, hasher)
        seconds = measured.get("seconds", np.inf) if span.duration is None else span.duration
        name = int.from_bytes(digest(path)[:8], signed=True)
        channel = -1 if span.channel is None else span.channel
        yield content, name, channel, (span.start, round(span.start + seconds, 6))


def _hash(span: Span, hasher: Hasher) -> bytes:
    try:
        return hasher(span)
    except OSError:
        return _UNREAD
