"""Compares spans of one recording, in seconds, and finds the clips that lie in them."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import itemgetter
from typing import Generic, TypeAlias, TypeVar

from voxmill.corpus.clip import Clip
from voxmill.formats.corrections import Correction, Stretch

SAME = 0.001
"""The seconds within which two times count as equal."""
MARGIN = 0.15
"""The seconds of pause at a clip's edge. No word is shorter."""
Interval: TypeAlias = tuple[float, float]
"""A `Stretch` whose end is infinite, not None, at the end of the file."""

_Value = TypeVar("_Value")


class Intervals(Generic[_Value]):
    """Stores values by interval, and finds overlaps without looking at every interval."""

    def __init__(self) -> None:
        # Filed by the power of two above their length, which says how early an overlap can start.
        self._by_length: dict[float, list[tuple[float, float, _Value]]] = defaultdict(list)

    def add(self, span: Interval, value: _Value) -> None:
        length = max(span[1] - span[0], 1.0 / 64)
        bound = length if math.isinf(length) else 2.0 ** math.frexp(length)[1]
        bisect.insort(self._by_length[bound], (*span, value), key=itemgetter(0))

    def overlapping(self, span: Interval) -> Iterator[_Value]:
        """Yield the values whose intervals overlap `span` by more than `SAME`."""
        start, end = span[0] + SAME, span[1] - SAME
        for bound, filed in self._by_length.items():
            first = bisect.bisect_left(filed, start - bound, key=itemgetter(0))
            last = bisect.bisect_left(filed, end, key=itemgetter(0))
            yield from (value for _, its_end, value in filed[first:last] if its_end > start)


class Timeline:
    """Finds the clips of one file and channel by time."""

    def __init__(self, clips: Mapping[int, Clip]) -> None:
        self._clips = clips

    def bounds(self, row: int) -> Interval:
        start, end = stretch_of(self._clips[row])
        return start, self._file_seconds if end is None else end

    def under(self, intervals: Iterable[Interval]) -> list[int]:
        """Return the rows that the intervals overlap, in order of time."""
        found = {each for span in intervals for each in self._index.overlapping(span)}
        return [row for _, row in sorted(found)]

    @cached_property
    def _index(self) -> Intervals[tuple[float, int]]:
        index = Intervals[tuple[float, int]]()
        for span, row in sorted((self.bounds(row), row) for row in self._clips):
            index.add(span, (span[0], row))
        return index

    @cached_property
    def _file_seconds(self) -> float:
        from voxmill.audio.decode import declared_seconds

        span = next(iter(self._clips.values())).audio
        return round(declared_seconds(span), 6) if span else 0.0


def stretch_of(clip: Clip) -> Stretch:
    if not (span := clip.audio):
        return 0.0, None
    end = None if span.duration is None else round(span.start + span.duration, 6)
    return round(span.start, 6), end


def claims_of(correction: Correction, *, is_exact: bool) -> list[Interval]:
    """List what a correction takes from other clips, with its old spans if they are gone."""
    if is_exact and (correction.drop or not correction.was):
        return []
    span, was = (correction.start, correction.stop), list(map(interval, correction.anchors))
    return subtract(span, was) if is_exact else [span, *was]


def milliseconds(stretch: Stretch) -> tuple[int, int | None]:
    start, end = stretch
    return round(start * 1000), None if end is None else round(end * 1000)


def interval(stretch: Stretch) -> Interval:
    return stretch[0], math.inf if stretch[1] is None else stretch[1]


def overlap(one: Interval, other: Interval) -> float:
    return min(one[1], other[1]) - max(one[0], other[0])


def subtract(whole: Interval, parts: Iterable[Interval]) -> list[Interval]:
    (start, end), left = whole, []
    for first, last in sorted(parts):
        left.append((start, min(first, end)))
        start = max(start, last)
    return [(first, last) for first, last in (*left, (start, end)) if last - first > SAME]
