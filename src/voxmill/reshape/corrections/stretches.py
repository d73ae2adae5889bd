"""Spans of one recording, in seconds, and which clips lie in them."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Array
from voxmill.formats.corrections import Correction, Stretch

SAME = 0.001
"""Times that are closer than this are one time."""
Interval: TypeAlias = tuple[float, float]
"""As a `Stretch`, but with an infinite end for the file's own."""


class Timeline:
    """The clips of one file and channel, by their rows."""

    def __init__(self, clips: Mapping[int, Clip]) -> None:
        self._clips = clips

    def bounds(self, row: int) -> Interval:
        start, end = stretch_of(self._clips[row])
        return start, self._file_seconds if end is None else end

    def under(self, intervals: Iterable[Interval]) -> list[int]:
        """The rows that they overlap, in order of time."""
        rows, starts, ends = self._in_order
        is_under = np.zeros(len(rows), bool)
        for start, end in intervals:
            is_under |= (starts < end - SAME) & (ends > start + SAME)
        found: list[int] = rows[is_under].tolist()
        return found

    @cached_property
    def _in_order(self) -> tuple[Array, Array, Array]:
        rows = np.array(list(self._clips))
        starts, ends = np.array([self.bounds(row) for row in self._clips]).T
        order = starts.argsort(kind="stable")
        return rows[order], starts[order], ends[order]

    @cached_property
    def _file_seconds(self) -> float:
        from voxmill.audio.decode import declared_seconds

        span = next(iter(self._clips.values())).audio
        return round(declared_seconds(span.path), 6) if span else 0.0


def stretch_of(clip: Clip) -> Stretch:
    if not (span := clip.audio):
        return 0.0, None
    end = None if span.duration is None else round(span.start + span.duration, 6)
    return round(span.start, 6), end


def claims_of(correction: Correction, *, is_exact: bool) -> list[Interval]:
    """What it takes from other clips. That includes what it has cut off, if its own are gone."""
    if is_exact and (correction.drop or not correction.was):
        return []
    own, was = (correction.start, correction.stop), list(map(interval, correction.anchors))
    return less(own, was) if is_exact else [own, *was]


def milliseconds(stretch: Stretch) -> tuple[int, int | None]:
    start, end = stretch
    return round(start * 1000), None if end is None else round(end * 1000)


def interval(stretch: Stretch) -> Interval:
    return stretch[0], math.inf if stretch[1] is None else stretch[1]


def overlap(one: Interval, other: Interval) -> float:
    return min(one[1], other[1]) - max(one[0], other[0])


def less(whole: Interval, parts: Iterable[Interval]) -> list[Interval]:
    (start, end), left = whole, []
    for first, last in sorted(parts):
        left.append((start, min(first, end)))
        start = max(start, last)
    return [(first, last) for first, last in (*left, (start, end)) if last - first > SAME]
