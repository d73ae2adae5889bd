"""A clip as the page gets it, and the key by which the page asks for it."""

import math
import re
import zlib
from collections.abc import Sequence

import msgspec

from voxmill.corpus.clip import Clip, Fault
from voxmill.hashing import digest
from voxmill.reshape.corrections.amending import is_timed
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import milliseconds, stretch_of
from voxmill.review.draft import Draft

_KEY = re.compile(r"(\d{1,12})-[0-9a-f]{8}(?:-(\w+))?", re.ASCII)


class Row(msgspec.Struct, frozen=True, kw_only=True):
    key: str
    """Safe in a URL. It stays through every edit but a split."""
    revision: str
    """Changes with whatever an edit can change."""
    id: str
    text: str
    speaker: str
    language: str
    start: float
    end: float
    faults: tuple[Fault, ...]
    is_dropped: bool
    is_edited: bool
    has_audio: bool
    is_timed: bool
    """Then it can only be dropped, and its phonemes stand in for a text that it lacks."""


def row_of(draft: Draft, piece: Piece, source: Clip | None = None) -> Row:
    clip, (start, end) = piece.clip, draft.times(piece)
    # With the id in it, a key from before the sources changed finds no other clip.
    check = zlib.crc32((source or draft.clip(piece.home)).id.encode())
    text = "".join(clip.texts[:1]) or " ".join(clip.phonemes) * is_timed(clip)
    times = milliseconds(stretch_of(clip))
    return Row(
        key=f"{piece.home}-{check:08x}-{piece.tag}".rstrip("-"),
        revision=digest(text, clip.speaker, clip.language, times, piece.is_dropped).hex(),
        id=clip.id,
        text=text,
        speaker=clip.speaker,
        language=clip.language,
        start=start,
        end=start if math.isinf(end) else end,
        faults=clip.faults,
        is_dropped=piece.is_dropped,
        is_edited=draft.is_edited(piece.home),
        has_audio=bool(clip.audio) and not math.isinf(end),
        is_timed=is_timed(clip),
    )


def piece_of(draft: Draft, key: str) -> Piece:
    """Raises `KeyError` if there is none."""
    for piece in _siblings(draft, key):
        if row_of(draft, piece).key == key:
            return piece
    raise KeyError(key)


def rows_at(draft: Draft, key: str) -> list[Row]:
    """The key's own row or, once a split or a merge has taken it away, what its clip has become."""
    rows = [row_of(draft, piece) for piece in _siblings(draft, key)]
    return [row for row in rows if row.key == key] or rows


def _siblings(draft: Draft, key: str) -> Sequence[Piece]:
    match = _KEY.fullmatch(key)
    return draft.pieces(home) if match and (home := int(match[1])) < len(draft.corpus) else ()
