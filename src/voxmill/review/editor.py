"""What a reviewer can do to the clips. Each change is in the file before its call returns."""

import math
import re
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Entry
from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.reshape.fitting import SAME, Piece, claims_of, stretch_of
from voxmill.review import edits
from voxmill.review.draft import Change, Draft
from voxmill.review.search import parse

_KEY = re.compile(r"(\d{1,12})-[0-9a-f]{8}(?:-(\w+))?", re.ASCII)
_UNDO_STEPS = 1000
_SHORTEST = 0.05
_MOST_RETURNED = 200


class Row(msgspec.Struct, frozen=True, kw_only=True):
    key: str
    """Safe in a URL. It stays through every edit but a split."""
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


class Editor:
    """Any thread may call it. An unknown key raises `KeyError`."""

    def __init__(
        self, draft: Draft, order: Array, stale: Sequence[Entry], release: Callable[[], None]
    ) -> None:
        self.stale = stale
        """The warnings of those corrections in the file that fit no clip."""
        self._draft, self._order, self._release = draft, order, release
        self._lock, self._is_open = threading.Lock(), True
        self._history = deque[list[Change]](maxlen=_UNDO_STEPS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Let another editor have the file."""
        with self._lock:
            self._is_open = False
            self._release()

    def find(self, query: str, offset: int, limit: int) -> tuple[int, list[Row]]:
        """How many rows match, and a page of them, worst first."""
        if offset < 0 or limit < 0:
            raise VoxmillError(f"A page cannot start at {offset} and hold {limit} clips.")
        wanted, draft = parse(query), self._draft
        with self._lock:
            counts = draft.counts(wanted)[self._order]
            rows, before = self._order[counts > 0], np.append(0, counts[counts > 0].cumsum())
            total = int(before[-1])
            first = int(before.searchsorted(min(offset, total), "right")) - 1
            homes, skipped = rows[first : first + limit].tolist(), offset - int(before[first])
            page = [
                self._row(piece, clip)
                for home, (clip, pieces) in zip(homes, draft.all_pieces(homes), strict=True)
                for piece in draft.chosen(home, pieces, wanted)
            ]
        return total, page[skipped : skipped + limit]

    def row(self, key: str) -> Row:
        with self._lock:
            return self._row(self._piece(key))

    def span(self, key: str) -> Span:
        """A clip without audio has none."""
        with self._lock:
            if span := self._piece(key).clip.audio:
                return span
        raise KeyError(key)

    def relabel(
        self,
        key: str,
        *,
        text: str | None = None,
        speaker: str | None = None,
        language: str | None = None,
    ) -> list[Row]:
        with self._lock:
            piece = self._piece(key)
            new = edits.relabel(self._correction(piece), piece.clip, text, speaker, language)
            return self._replace([piece], [new])

    def move(self, key: str, start: float, end: float) -> list[Row]:
        with self._lock:
            piece = self._timed_piece(key)
            start, end = self._within_file(piece, start, end)
            old = self._draft.times(piece)
            self._require_free(piece, (start, min(end, old[0])), (max(start, old[1]), end))
            is_same = abs(end - old[1]) < SAME  # The end of the file stays the end of the file.
            start = old[0] if abs(start - old[0]) < SAME else start
            stop = stretch_of(piece.clip)[1] if is_same else end
            new = edits.move(self._correction(piece), piece.clip, start, stop)
            return self._replace([piece], [new])

    def split(self, key: str, at: float, text_at: int | None = None) -> list[Row]:
        """The text is divided before character `text_at`, or else in proportion, at a word."""
        with self._lock:
            piece = self._timed_piece(key)
            start, end = self._draft.times(piece)
            if not start + _SHORTEST <= at <= end - _SHORTEST:
                raise VoxmillError(
                    f"It cannot be split at {at:.2f} s. Choose a time well within "
                    f"{start:.2f} to {end:.2f} s."
                )
            texts = edits.divide(piece.clip, (at - start) / (end - start), text_at)
            return self._replace([piece], edits.split(self._correction(piece), round(at, 6), texts))

    def merge(self, key: str) -> list[Row]:
        """With the next clip of the same recording, and whatever lies between them."""
        with self._lock:
            piece = self._timed_piece(key)
            if not (other := self._draft.following(piece)):
                raise VoxmillError(f"{piece.clip.id} is the last clip of its recording.")
            for own in (piece, other):
                if own.is_dropped:
                    raise VoxmillError(f"{own.clip.id} is dropped. To merge it, restore it first.")
            first, second = self._correction(piece), self._correction(other)
            return self._replace([piece, other], [edits.merge(first, second, piece, other)])

    def drop(self, key: str, dropped: bool) -> list[Row]:
        with self._lock:
            piece = self._piece(key)
            return self._replace([piece], [replace(self._correction(piece), drop=dropped)])

    def drop_matching(self, query: str) -> int:
        """As one step of `undo`. Returns how many were not dropped already."""
        wanted, draft = parse(query), self._draft
        with self._lock:
            homes = np.flatnonzero(draft.counts(wanted)).tolist()
            changes, entangled = [], []
            for home, (clip, pieces) in zip(homes, draft.all_pieces(homes), strict=True):
                for piece in draft.chosen(home, pieces, wanted):
                    if piece.is_dropped:
                        continue
                    new = replace(self._correction(piece, clip), drop=True)
                    if draft.are_alone(piece):
                        changes.append(draft.plan([home], [piece.correction], [new], {home: clip}))
                    else:
                        entangled.append((home, piece.correction, new))
            count = len(changes) + len(entangled)
            if count:
                self._history.append(self._commit([*changes, *draft.plan_each(entangled)]))
            return count

    def undo(self) -> list[Row]:
        """The rows that are as they were again; of a bulk drop, the first few."""
        with self._lock:
            if not self._history:
                raise VoxmillError("There is nothing to undo.")
            changes = self._history[-1]
            homes = [row for patch, _ in changes[:_MOST_RETURNED] for row in patch.rows]
            before = list(self._pieces(homes))
            self._commit(changes)
            self._history.pop()
            restored = [piece for piece in self._pieces(homes) if piece not in before]
            return list(map(self._row, sorted(restored, key=self._draft.times)))

    def _pieces(self, homes: Sequence[int]) -> Iterator[Piece]:
        return (piece for _, pieces in self._draft.all_pieces(homes) for piece in pieces)

    def _piece(self, key: str) -> Piece:
        if (match := _KEY.fullmatch(key)) and (home := int(match[1])) < len(self._order):
            for piece in self._draft.pieces(home):
                if self._row(piece).key == key:
                    return piece
        raise KeyError(key)

    def _timed_piece(self, key: str) -> Piece:
        piece = self._piece(key)
        if not piece.clip.audio or math.isinf(self._draft.times(piece)[1]):
            raise VoxmillError(f"{piece.clip.id} has no audio that can be read, so it has no span.")
        return piece

    def _row(self, piece: Piece, source: Clip | None = None) -> Row:
        clip, (start, end) = piece.clip, self._draft.times(piece)
        # With the id in it, a key from before the sources changed finds no other clip.
        check = zlib.crc32((source or self._draft.clip(piece.home)).id.encode())
        return Row(
            key=f"{piece.home}-{check:08x}-{piece.tag}".rstrip("-"),
            id=clip.id,
            text="".join(clip.texts[:1]),
            speaker=clip.speaker,
            language=clip.language,
            start=start,
            end=start if math.isinf(end) else end,
            faults=clip.faults,
            is_dropped=piece.is_dropped,
            is_edited=self._draft.is_edited(piece.home),
            has_audio=bool(clip.audio) and not math.isinf(end),
        )

    def _correction(self, piece: Piece, source: Clip | None = None) -> Correction:
        """Its own, or one that leaves it as it is."""
        if piece.correction:
            return piece.correction
        source = piece.clip if piece.is_rest else source or self._draft.clip(piece.home)
        blank = self._draft.recordings.blank(piece.home, source)
        return edits.move(blank, piece.clip, *stretch_of(piece.clip))

    def _within_file(self, piece: Piece, start: float, end: float) -> tuple[float, float]:
        from voxmill.audio.decode import declared_seconds

        assert piece.clip.audio
        seconds = self._draft.recordings.end(piece.home)
        if end > seconds and (source := self._draft.clip(piece.home).audio) and source.duration:
            seconds = max(seconds, declared_seconds(source.path))
        if not (
            start >= 0 and start + _SHORTEST <= min(end, seconds) and end < seconds + _SHORTEST
        ):
            raise VoxmillError(
                f"A clip cannot run from {start:.2f} to {end:.2f} s. It must lie within its "
                f"recording, and last {_SHORTEST} s or more."
            )
        return round(start, 6), round(min(end, float(seconds)), 6)

    def _require_free(self, piece: Piece, *stretches: tuple[float, float]) -> None:
        for start, end in stretches:
            for other in self._pieces(self._draft.near(piece.home, start, end)):
                first, last = self._draft.times(other)
                if min(last, end) - max(first, start) > SAME and not other.is_dropped:
                    raise VoxmillError(
                        f"It would overlap {other.clip.id}, at {first:.2f} to {last:.2f} s. "
                        "Move or drop that clip first, or merge the two."
                    )

    def _replace(self, old: Sequence[Piece], new: Sequence[Correction]) -> list[Row]:
        draft, first = self._draft, old[0]
        if len(old) == 1 and list(new) == [self._correction(first)]:
            return [self._row(first)]
        if len(new) == 1 and draft.are_alone(*old):
            new = [edits.pruned(new[0], draft.clip(first.home))]
        needed = [own for own in new if edits.changes_something(own)]
        homes = [piece.home for piece in old]
        for own in needed:
            for start, end in claims_of(own, is_exact=all(piece.is_exact for piece in old)):
                homes += draft.near(first.home, start, end)
        change = draft.plan(homes, [piece.correction for piece in old], needed)
        before = [own for own in self._pieces(change[0].rows) if own not in old]
        self._history.append(self._commit([change]))
        after = list(self._pieces(change[0].rows))
        made = [own for own in after if own.correction in needed]
        return list(map(self._row, made or [own for own in after if own not in before]))

    def _commit(self, changes: Sequence[Change]) -> list[Change]:
        if not self._is_open:
            raise VoxmillError("The review has ended. Start it again.")
        return self._draft.commit(changes)
