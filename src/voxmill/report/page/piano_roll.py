"""Lays out a song's notes and phonemes against the pitch that is sung, for one excerpt."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Floats
from voxmill.dsp.pitch import to_midi
from voxmill.dsp.stretches import stretches
from voxmill.report.page.timeline import Timeline
from voxmill.report.page.wording import note_name
from voxmill.steps.preview import PITCH_STEP

_TOP, _BOTTOM, _LEAST_RANGE = 18, 100, 7
_USUAL = 5, 95  # Percentiles of the pitch. A breath's would squeeze the notes together.
_LETTER = 0.022  # Of the width: the room that a label needs for each of its letters.
_EVERY = 2  # Frames. The drawing is not wide enough for more.

_Label = TypeVar("_Label")


class Note(NamedTuple):
    name: str
    left: float
    width: float
    y: int
    is_wrong: bool
    has_room: bool
    """True if its name fits above it."""


class PianoRoll(msgspec.Struct, frozen=True):
    """Holds a drawing whose heights are pixels, and whose places are shares of its width."""

    notes: list[Note]
    phonemes: list[tuple[str, float, float]]
    """The name, left edge and width of each. One with no room for its name has none."""
    frames: int
    pitch: list[list[tuple[int, int]]]
    """The frame and height of each point, for each voiced stretch."""


def piano_roll(clip: Clip, timeline: Timeline, f0: Floats) -> PianoRoll | None:
    """Return None if no note lies in the excerpt, or the notes have no usable lengths."""
    timed = _visible(clip.notes, clip.note_seconds, timeline)
    notes = [(midi, start, end) for midi, start, end in timed if midi and math.isfinite(midi)]
    if not notes:
        return None
    sung = to_midi(np.where(f0 > 0, f0, np.nan))
    usual = np.nanpercentile(sung, _USUAL).tolist() if f0.any() else []
    pitches = [*usual, *(midi for midi, _, _ in notes)]
    middle, extent = (max(pitches) + min(pitches)) / 2, max(np.ptp(pitches) + 1, _LEAST_RANGE)

    def height(midi: float) -> int:
        return round((_TOP + _BOTTOM) / 2 - (midi - middle) * (_BOTTOM - _TOP) / float(extent))

    wrong = [place for fault in clip.faults if fault.code == "off-pitch" for place in fault.places]
    drawn = []
    for midi, start, end in notes:
        name, (left, width) = note_name(midi), timeline.shares(start, end)
        is_wrong = any(since <= (start + end) / 2 <= until for since, until in wrong)
        drawn.append(Note(name, left, width, height(midi), is_wrong, _fits(name, width)))
    phonemes = [
        (name if _fits(name, width) else "", left, width)
        for name, start, end in _visible(clip.phonemes, clip.phoneme_seconds, timeline)
        for left, width in [timeline.shares(start, end)]
    ]
    pitch = [
        [(frame, height(float(sung[frame]))) for frame in range(first, stop, _EVERY)]
        for first, stop in stretches(f0 > 0)
    ]
    return PianoRoll(drawn, phonemes, round((timeline.end - timeline.start) / PITCH_STEP), pitch)


def _visible(
    labels: Sequence[_Label], seconds: Sequence[float], timeline: Timeline
) -> Iterator[tuple[_Label, float, float]]:
    """Yield the labels that reach into the drawing, each with its start and end."""
    if len(labels) == len(seconds):
        times = pairwise(accumulate(seconds, initial=0.0))
        for label, (start, end) in zip(labels, times, strict=True):
            if start < timeline.end and end > max(timeline.start, start):
                yield label, start, end


def _fits(label: str, width: float) -> bool:
    return width >= _LETTER * len(label)
