"""Lists the speakers as the corrections leave them, and finds clips by which to hear one."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np

from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.report.units import duration
from voxmill.report.voices import UNKNOWN
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.turns import OTHER_VOICE
from voxmill.review.draft import Draft

_GOLDEN_RATIO = 0.618  # Steps of this share of a list spread evenly over it.


class Speaker(msgspec.Struct):
    name: str
    clips: int = 0
    """The number of its clips that were not dropped one by one."""
    seconds: float = 0
    length: str = ""
    """The seconds, as the report words them."""
    is_dropped: bool = False
    was: list[str] = []
    """The other names that the run gives to its clips."""


def speakers_of(draft: Draft) -> list[Speaker]:
    """List the speakers, the one with the most speech first."""
    names, numbers = draft.first_speakers
    found, whole = defaultdict[str, Speaker](lambda: Speaker("")), draft.speakers
    is_plain, is_kept = draft.plain_rows()
    is_kept &= ~draft.is_other_voice
    seconds = np.nan_to_num(draft.recordings.ends - draft.recordings.starts, posinf=0)
    sums = (
        np.bincount(numbers, each, len(names)) for each in (is_plain, is_kept, is_kept * seconds)
    )
    for name, rows, clips, total in zip(names, *(each.tolist() for each in sums), strict=True):
        if rows:
            speaker = found[whole.name(name)]
            speaker.clips += int(clips)
            speaker.seconds += total
    for piece in draft.altered_pieces():
        speaker, (start, end) = found[piece.clip.speaker], draft.times(piece)
        if not (piece.is_dropped or OTHER_VOICE in piece.clip.faults):
            speaker.clips += 1
            speaker.seconds += end - start if np.isfinite(end) else 0
    for old, new in whole.names.items():
        if old != new and new in found:
            found[new].was.append(old)
    if whole.identities.numbered:  # Overlaps and the like are nobody's, and cannot be merged.
        found.pop(UNKNOWN, None)
    for name, speaker in found.items():
        speaker.name, speaker.is_dropped = name, name in whole.dropped
        speaker.length = duration(speaker.seconds)
    return sorted(found.values(), key=lambda speaker: (-speaker.seconds, speaker.name))


def sample_of(draft: Draft, name: str, order: Array, number: int) -> Piece:
    """Choose a speaker's `number`th clip to hear, from the half that `order` ranks as better."""
    is_own = draft.rows_of_speaker(name) & ~draft.is_other_voice
    rows = order[is_own[order]][::-1]
    start = int(number * _GOLDEN_RATIO % 1 * ((len(rows) + 1) // 2))
    for piece in _pieces(draft, np.roll(rows, -start)):
        if piece.clip.speaker == name and piece.clip.audio and np.isfinite(draft.times(piece)[1]):
            return piece
    raise VoxmillError(f"“{name}” has no clip that can be played.")


def _pieces(draft: Draft, rows: Array) -> Iterator[Piece]:
    return (piece for row in map(int, rows) for piece in draft.pieces(row))
