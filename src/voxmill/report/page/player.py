"""Prepares a clip's waveform, with its faults marked, and the excerpts that play."""

import base64
from typing import NamedTuple

import msgspec

from voxmill.corpus.clip import Clip
from voxmill.report.page.piano_roll import PianoRoll, piano_roll
from voxmill.report.page.timeline import Mark, Timeline
from voxmill.steps.base import Arrays
from voxmill.steps.preview import CLIPPED

_HALF_HEIGHT, _MOST_MARKS = 20, 40


class Excerpt(NamedTuple):
    timeline: Timeline
    left: float
    width: float
    """Like `left`, a share of the clip's length."""
    marks: list[Mark]
    """The faults in it, on its own timeline."""
    mp3: str
    """In base64."""
    notes: PianoRoll | None


class Player(msgspec.Struct, frozen=True):
    seconds: float
    heights: list[int]
    """The waveform's reach on each side of its middle, up to 20."""
    marks: list[Mark]
    excerpts: list[Excerpt]
    unplayed: int
    """The number of places that no excerpt had room for."""


def player(clip: Clip, preview: Arrays) -> Player:
    whole = Timeline(0, float(preview["seconds"]))
    places = [
        (fault.code, start, end)
        for fault in clip.faults
        for start, end in (preview["clipped"].tolist() if fault.code == CLIPPED else fault.places)
    ]
    excerpts = []
    for number, times in enumerate(preview["excerpts"].tolist()):
        part, f0 = Timeline(*times), preview.get(f"f0_{number}")
        mp3 = base64.b64encode(preview[f"mp3_{number}"].tobytes()).decode()
        notes = None if f0 is None else piano_roll(clip, part, f0)
        excerpts.append(Excerpt(part, *whole.shares(*times), part.marks(places), mp3, notes))
    heights = [max(1, round(peak * _HALF_HEIGHT)) for peak in preview["peaks"].tolist()]
    unplayed = sum(not any(e.timeline.marks([place]) for e in excerpts) for place in places)
    return Player(whole.end, heights, whole.marks(places)[:_MOST_MARKS], excerpts, unplayed)
