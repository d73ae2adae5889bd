"""Describes a clip for the page, with the key by which the page asks for it."""

import math
import re
from collections.abc import Sequence

import msgspec
import numpy as np

from voxmill.corpus.clip import Clip, Fault
from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.formats.splices import Splice, Tier
from voxmill.hashing import digest
from voxmill.reshape.corrections.clip_edits import is_timed
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import milliseconds, stretch_of
from voxmill.reshape.corrections.tiers import Tiers
from voxmill.reshape.corrections.voices import voice_fault
from voxmill.review.draft import Draft
from voxmill.review.search import Query

_KEY = re.compile(r"(\d{1,12})-[0-9a-f]{8}(?:-(\w+))?", re.ASCII)


class Row(msgspec.Struct, frozen=True, kw_only=True):
    key: str
    """The row's name, which is safe in a URL and stays through every edit but a split."""
    revision: str
    """A hash of all that an edit can change."""
    id: str
    text: str
    speaker: str
    language: str
    start: float
    end: float
    faults: tuple[Fault, ...]
    is_dropped: bool
    is_edited: bool
    is_transcribed: bool
    is_voice_doubted: bool
    """True if saving its speaker again would confirm that nobody else speaks in it."""
    has_audio: bool
    is_timed: bool
    """True if the clip's span and text are fixed. Its phonemes stand in for a missing text."""
    phones: Tier
    notes: Tier
    is_measuring: bool
    """True while the faults are still those from before the edit."""


class Unplaced(msgspec.Struct, frozen=True):
    """Describes a correction that fits no clip."""

    id: str
    change: str
    reason: str


def unplaced_of(line: Correction, reason: str) -> Unplaced:
    labels = {"text": line.text, "speaker": line.speaker, "language": line.language}
    parts = [f"{name} “{value}”" for name, value in labels.items() if value is not None]
    if line.was:
        parts.append(f"from {line.start:.2f} s" + (f" to {line.end:.2f} s" if line.end else ""))
    if line.labels:
        parts += map(_described, (*line.labels.phones, *line.labels.notes))
    if line.one_voice:
        parts.append("only its speaker speaks")
    if line.drop:
        parts.append("dropped")
    return Unplaced(line.id, ", ".join(filter(None, parts)), reason)


def _described(splice: Splice) -> str:
    """Name the labels that a splice changes, with their starts."""
    now = [label for label in splice.now if label not in splice.was]
    return " ".join(f"“{label.name}” at {label.start:.3f} s" for label in now)


def page_of(
    draft: Draft, order: Array, query: Query, offset: int, limit: int
) -> tuple[int, list[Row]]:
    """Count the rows that match, and return a page of them, sorted by `order`."""
    if offset < 0 or limit < 0:
        raise VoxmillError(f"A page cannot start at {offset} and hold {limit} clips.")
    counts = draft.counts(query)[order]
    rows, before = order[counts > 0], np.append(0, counts[counts > 0].cumsum())
    total = int(before[-1])
    first = int(before.searchsorted(min(offset, total), "right")) - 1
    homes, skipped = rows[first : first + limit].tolist(), offset - int(before[first])
    page = [
        row_of(draft, piece, clip)
        for home, (clip, pieces) in zip(homes, draft.all_pieces(homes), strict=True)
        for piece in draft.chosen(home, pieces, query)
    ]
    return total, page[skipped : skipped + limit]


def row_of(draft: Draft, piece: Piece, source: Clip | None = None) -> Row:
    clip, (start, end) = piece.clip, draft.times(piece)
    source = source or draft.clip(piece.home)
    # With these in it, a key from before the sources changed finds no other clip.
    check = digest(source.id, stretch_of(source), draft.recordings.identity(piece.home))[:4].hex()
    text = clip.text or (" ".join(clip.phonemes) if is_timed(clip) else "")
    times, is_dropped = milliseconds(stretch_of(clip)), draft.is_dropped(piece)
    timed = timed_labels(clip)
    phones, notes = Tiers.of(clip) if timed else ((), ())
    return Row(
        key=f"{piece.home}-{check}-{piece.tag}".rstrip("-"),
        revision=digest(text, clip.speaker, clip.language, times, is_dropped, *timed).hex(),
        id=clip.id,
        text=text,
        speaker=clip.speaker,
        language=clip.language,
        start=start,
        end=start if math.isinf(end) else end,
        faults=clip.faults,
        is_dropped=is_dropped,
        is_edited=draft.is_edited(piece.home),
        is_transcribed=clip.is_transcribed,
        is_voice_doubted=bool(voice_fault(clip)),
        has_audio=bool(clip.audio) and not math.isinf(end),
        is_timed=is_timed(clip),
        phones=phones,
        notes=notes,
        is_measuring=draft.verdicts.is_awaited(piece.home),
    )


def timed_labels(clip: Clip) -> tuple[object, ...]:
    """Return what an edit of a song can change, apart from its phonemes' words."""
    labels = clip.phonemes, clip.phoneme_seconds, clip.notes, clip.note_seconds
    return labels if clip.phoneme_seconds else ()


def piece_of(draft: Draft, key: str) -> Piece:
    """Return the piece that a key names. Raise `KeyError` if there is none."""
    for piece in _siblings(draft, key):
        if row_of(draft, piece).key == key:
            return piece
    raise KeyError(key)


def rows_at(draft: Draft, key: str) -> list[Row]:
    """Return the key's row or, after a split or a merge, the rows that its clip has become."""
    rows = [row_of(draft, piece) for piece in _siblings(draft, key)]
    return [row for row in rows if row.key == key] or rows


def _siblings(draft: Draft, key: str) -> Sequence[Piece]:
    match = _KEY.fullmatch(key)
    return draft.pieces(home) if match and (home := int(match[1])) < len(draft.corpus) else ()
