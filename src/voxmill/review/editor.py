"""What a reviewer can do to the clips. Each change is in the file before its call returns."""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Entry
from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import SAME, claims_of, stretch_of
from voxmill.review import edits
from voxmill.review.bounds import SHORTEST, require_free, within_file
from voxmill.review.draft import Change, Draft
from voxmill.review.rows import Row, piece_of, row_of, rows_at
from voxmill.review.search import parse

_UNDO_STEPS = 1000
_MOST_RETURNED = 200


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
                row_of(draft, piece, clip)
                for home, (clip, pieces) in zip(homes, draft.all_pieces(homes), strict=True)
                for piece in draft.chosen(home, pieces, wanted)
            ]
        return total, page[skipped : skipped + limit]

    def row(self, key: str) -> Row:
        with self._lock:
            return row_of(self._draft, piece_of(self._draft, key))

    def rows_at(self, key: str) -> list[Row]:
        with self._lock:
            return rows_at(self._draft, key)

    def span(self, key: str) -> Span:
        """A clip without audio has none."""
        with self._lock:
            if span := piece_of(self._draft, key).clip.audio:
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
            piece = piece_of(self._draft, key)
            new = edits.relabel(self._correction(piece), piece.clip, text, speaker, language)
            return self._replace([piece], [new])

    def move(self, key: str, start: float, end: float) -> list[Row]:
        with self._lock:
            piece = self._timed_piece(key)
            start, end = within_file(self._draft, piece, start, end)
            old = self._draft.times(piece)
            require_free(self._draft, piece, (start, min(end, old[0])), (max(start, old[1]), end))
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
            if not start + SHORTEST <= at <= end - SHORTEST:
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
                if not own.clip.texts and (piece.clip.texts or other.clip.texts):
                    raise VoxmillError(
                        f"{own.clip.id} has no text, so the merged clip would lack its words. "
                        "Write them first."
                    )
            first, second = self._correction(piece), self._correction(other)
            return self._replace([piece, other], [edits.merge(first, second, piece, other)])

    def drop(self, key: str, dropped: bool) -> list[Row]:
        with self._lock:
            piece = piece_of(self._draft, key)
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
            before = list(self._draft.pieces_of(homes))
            self._commit(changes)
            self._history.pop()
            restored = [piece for piece in self._draft.pieces_of(homes) if piece not in before]
            return [row_of(self._draft, piece) for piece in sorted(restored, key=self._draft.times)]

    def _timed_piece(self, key: str) -> Piece:
        piece = piece_of(self._draft, key)
        if not piece.clip.audio or math.isinf(self._draft.times(piece)[1]):
            raise VoxmillError(f"{piece.clip.id} has no audio that can be read, so it has no span.")
        return piece

    def _correction(self, piece: Piece, source: Clip | None = None) -> Correction:
        """Its own, or one that leaves it as it is."""
        if piece.correction:
            return piece.correction
        source = piece.clip if piece.is_rest else source or self._draft.clip(piece.home)
        blank = self._draft.recordings.blank(piece.home, source)
        return edits.move(blank, piece.clip, *stretch_of(piece.clip))

    def _replace(self, old: Sequence[Piece], new: Sequence[Correction]) -> list[Row]:
        draft, first = self._draft, old[0]
        if len(old) == 1 and list(new) == [self._correction(first)]:
            return [row_of(draft, first)]
        if len(new) == 1 and draft.are_alone(*old):
            new = [edits.pruned(new[0], draft.clip(first.home))]
        needed = [own for own in new if edits.changes_something(own)]
        homes = [piece.home for piece in old]
        for own in needed:
            for start, end in claims_of(own, is_exact=all(piece.is_exact for piece in old)):
                homes += draft.near(first.home, start, end)
        change = draft.plan(homes, [piece.correction for piece in old], needed)
        before = [own for own in self._draft.pieces_of(change[0].rows) if own not in old]
        self._history.append(self._commit([change]))
        after = list(self._draft.pieces_of(change[0].rows))
        made = [own for own in after if own.correction in needed]
        return [row_of(draft, own) for own in made or [own for own in after if own not in before]]

    def _commit(self, changes: Sequence[Change]) -> list[Change]:
        if not self._is_open:
            raise VoxmillError("The review has ended. Start it again.")
        return self._draft.commit(changes)
