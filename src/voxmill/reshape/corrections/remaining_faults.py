"""Keeps the rejections that a new span may not fix, and that measuring cannot find again."""

from collections.abc import Iterator, Sequence

from voxmill.corpus.clip import Clip, Fault
from voxmill.reshape.corrections.stretches import MARGIN, Interval, interval, overlap, stretch_of
from voxmill.reshape.pieces import Lengths

_OF_CUES = ("overlapping-cues", "cue-past-end")
_NUDGE = 0.5  # Seconds. Cutting off less fixes no subtitle.


def has_bad_cue(clip: Clip) -> bool:
    return any(fault.code in _OF_CUES for fault in clip.faults)


def of_length(clip: Clip, sources: Sequence[Clip], lengths: Lengths | None) -> Iterator[Fault]:
    """Yield the source clips' length faults that the new clip still has."""
    if lengths and clip.audio and clip.audio.duration:
        found = {fault.code for source in sources for fault in source.faults}
        yield from (each for each in lengths.faults(clip.audio.duration) if each.code in found)


def of_cue(clip: Clip, source: Clip, others: Sequence[Interval]) -> Iterator[Fault]:
    """Yield the faults of the source's subtitle that remain. `others` are its overlaps."""
    now, before = interval(stretch_of(clip)), interval(stretch_of(source))
    is_nudged = now[0] < before[0] + _NUDGE and now[1] > before[1] - _NUDGE
    for fault in source.faults:
        if fault.code == "overlapping-cues" and others:
            if any(overlap(now, other) > MARGIN for other in others):
                yield fault
        elif fault.code in _OF_CUES and is_nudged:
            yield fault
