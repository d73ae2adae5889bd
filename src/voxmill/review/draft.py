"""The corpus as the corrections leave it, kept in step with their file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from voxmill.audio.span import Stamp
from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction, line_of, write_lines
from voxmill.reshape.corrections.applying import Corrections, Hasher
from voxmill.reshape.corrections.fitting import Fitting
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import SAME, stretch_of
from voxmill.review.recordings import Recordings
from voxmill.review.search import Index, Query, matches, texts_of


@dataclass(frozen=True, eq=False, slots=True)
class Patch:
    """Corrections that bear on each other, and the rows that they bear on."""

    rows: tuple[int, ...]
    corrections: tuple[Correction, ...]


Change: TypeAlias = tuple[Patch, Mapping[int, Sequence[Piece]]]
"""With the pieces of the rows that it changes."""


class Draft:
    """Only a corrected row has objects of its own."""

    def __init__(
        self, corpus: Corpus, corrections: Corrections, hasher: Hasher, ledger: Ledger
    ) -> None:
        self.corpus, self.recordings = corpus, Recordings(corpus, hasher)
        self._path, self._terms, self._index = corrections.path, corrections.terms, Index(corpus)
        self._patches: dict[int, Patch] = {}
        self._pieces: dict[int, Sequence[Piece]] = {}
        self._unindexed: dict[int, list[tuple[str, str]]] = {}
        self._dropped, self._edited = np.zeros((2, len(corpus)), bool)
        self._starts, self._ends = self.recordings.starts.copy(), self.recordings.ends.copy()
        unused, changes = set(corrections), list[Change]()
        for row, fitting in corrections.fit(corpus, hasher, ledger):
            unused.difference_update(correction for correction, _ in fitting.applied)
            only_in = self.recordings.only_in(row, self.clip(row).audio)
            for patch in _patches_of(fitting):
                own = tuple(replace(c, only_in=only_in or c.only_in) for c in patch.corrections)
                if own == patch.corrections:
                    changed = [each for each in patch.rows if each in fitting.pieces]
                    changes.append((patch, {each: fitting.pieces[each] for each in changed}))
                else:
                    changes.append(self._fit(Patch(patch.rows, own))[0])
        self._lines = Counter(map(line_of, unused))  # Stale ones stay: they may fit again.
        self._lines.update(line_of(own) for patch, _ in changes for own in patch.corrections)
        self._stamp = Stamp.of(self._path)
        self._show(changes)

    def clip(self, row: int) -> Clip:
        """As the source has it."""
        return next(iter(self.corpus.take([row])))

    def pieces(self, row: int) -> Sequence[Piece]:
        return self._pieces[row] if row in self._pieces else [Piece(row, "", self.clip(row), None)]

    def all_pieces(self, rows: Sequence[int]) -> Iterator[tuple[Clip, Sequence[Piece]]]:
        """Of many rows, each with the clip as the source has it."""
        for row, clip in zip(rows, self.corpus.take(rows), strict=True):
            yield clip, self._pieces.get(row, [Piece(row, "", clip, None)])

    def pieces_of(self, rows: Sequence[int]) -> Iterator[Piece]:
        return (piece for _, pieces in self.all_pieces(rows) for piece in pieces)

    def is_edited(self, row: int) -> bool:
        return row in self._pieces

    def times(self, piece: Piece) -> tuple[float, float]:
        start, end = stretch_of(piece.clip)
        if end is not None:
            return start, end
        is_recut = piece.correction and (piece.tag or piece.correction.was)
        return start, self.recordings.end(
            self.recordings.last(piece.home) if is_recut else piece.home
        )

    def near(self, row: int, start: float, end: float) -> list[int]:
        """The rows of its recording that have something between those times, or had."""
        is_near = (self._starts < end - SAME) & (self._ends > start + SAME)
        found: list[int] = np.flatnonzero(is_near & self.recordings.beside(row)).tolist()
        return found

    def following(self, piece: Piece) -> Piece | None:
        start, best = self.times(piece)[0], None
        rows = np.flatnonzero(self.recordings.beside(piece.home) & (self._ends > start))
        for row in map(int, rows[self._starts[rows].argsort(kind="stable")]):
            if best and self._starts[row] > self.times(best)[0]:
                break
            later = [own for own in self.pieces(row) if self.times(own)[0] > start]
            best = min([*filter(None, [best]), *later], key=self.times, default=None)
        return best

    def counts(self, query: Query) -> Array:
        """For each row, how many of its pieces match."""
        found = self._index.matching(query)
        found &= (self._dropped if query.is_dropped else True) & (
            self._edited if query.is_edited else True
        )
        counts = found.astype(np.int32)
        for row in self._unindexed:
            counts[row] = len(self.chosen(row, self._pieces[row], query))
        return counts

    def chosen(self, row: int, pieces: Sequence[Piece], query: Query) -> Sequence[Piece]:
        """Those that match, of a row that has some."""
        if row not in self._unindexed:
            return pieces
        return [
            piece
            for piece, texts in zip(pieces, self._unindexed[row], strict=True)
            if matches(query, texts) and (piece.is_dropped or not query.is_dropped)
        ]

    def are_alone(self, *pieces: Piece) -> bool:
        """Whether they are all of one row, on which only their own corrections bear."""
        home = pieces[0].home
        if not (patch := self._patches.get(home)):
            return len(pieces) == 1
        return (
            patch.rows == (home,)
            and all(piece.home == home and piece.is_exact for piece in pieces)
            and set(patch.corrections) == {piece.correction for piece in pieces}
        )

    def plan(
        self,
        rows: Iterable[int],
        old: Sequence[Correction | None],
        new: Sequence[Correction],
        known: Mapping[int, Clip] | None = None,
    ) -> Change:
        """What would come of replacing some corrections. `known` saves reading those clips."""
        patches = dict.fromkeys(self._patches.get(row) or Patch((row,), ()) for row in rows)
        kept = [own for patch in patches for own in patch.corrections if own not in old]
        touched = tuple(sorted({row for patch in patches for row in patch.rows}))
        change, fitting = self._fit(Patch(touched, (*kept, *new)), known)
        applied = [correction for correction, _ in fitting.applied]
        for correction, reason in fitting.stale:
            if correction not in applied:
                raise VoxmillError(f"{correction.id} cannot be changed like that. {reason}")
        return change

    def plan_each(
        self, swaps: Iterable[tuple[int, Correction | None, Correction]]
    ) -> Iterator[Change]:
        """As `plan`, for many rows, each with an old and a new correction of the same span."""
        grouped = defaultdict[Patch, list[tuple[Correction | None, Correction]]](list)
        for row, old, new in swaps:
            grouped[self._patches[row]].append((old, new))
        for patch, pairs in grouped.items():
            yield self.plan(patch.rows, [old for old, _ in pairs], [new for _, new in pairs])

    def commit(self, changes: Sequence[Change]) -> list[Change]:
        """Save them, and only then show them. Returns what undoes them."""
        rows = {row for patch, _ in changes for row in patch.rows}
        before = dict.fromkeys(self._patches.get(row) or Patch((row,), ()) for row in rows)
        undoing: list[Change] = [
            (patch, {row: self._pieces[row] for row in patch.rows if row in self._pieces})
            for patch in before
        ]
        lines = self._lines.copy()
        for line in (line_of(own) for patch in before for own in patch.corrections):
            lines[line] -= 1
            if not lines[line]:
                del lines[line]
        lines.update(line_of(own) for patch, _ in changes for own in patch.corrections)
        _require_unchanged(self._path, self._stamp)
        write_lines(self._path, lines)
        self._lines, self._stamp = lines, Stamp.of(self._path)
        self._show(changes)
        return undoing

    def _fit(self, patch: Patch, known: Mapping[int, Clip] | None = None) -> tuple[Change, Fitting]:
        if not known or len(patch.rows) > 1:
            known = dict(zip(patch.rows, self.corpus.take(patch.rows), strict=True))
        fitting = Fitting(known, patch.corrections, self._terms)
        return (patch, fitting.pieces), fitting

    def _show(self, changes: Sequence[Change]) -> None:
        owners = {row: change for change in changes for row in change[0].rows}
        for row, clip in zip(owners, self.corpus.take(list(owners)), strict=True):
            patch, changed = owners[row]
            for table in (self._patches, self._pieces, self._unindexed):
                table.pop(row, None)
            if patch.corrections:
                self._patches[row] = patch
            start, end = self.recordings.starts[row], self.recordings.ends[row]
            if (pieces := changed.get(row)) is not None:
                self._pieces[row] = pieces
                if [piece.clip for piece in pieces] != [clip]:
                    self._unindexed[row] = [texts_of(piece.clip) for piece in pieces]
                    for first, last in map(self.times, pieces):
                        start, end = min(start, first), max(end, last)
            self._starts[row], self._ends[row] = start, end
            self._edited[row] = pieces is not None
            self._dropped[row] = any(piece.is_dropped for piece in pieces or ())


def _patches_of(fitting: Fitting) -> Iterable[Patch]:
    patches: dict[int, Patch] = {}
    for correction, rows in fitting.applied:
        joined = dict.fromkeys(patches[row] for row in rows if row in patches)
        patch = Patch(
            tuple(sorted({*rows, *(row for own in joined for row in own.rows)})),
            (*(each for own in joined for each in own.corrections), correction),
        )
        patches.update(dict.fromkeys(patch.rows, patch))
    return dict.fromkeys(patches.values())


def _require_unchanged(path: Path, stamp: Stamp) -> None:
    with suppress(OSError):  # If it is gone, nothing is lost by writing it again.
        now = Stamp.of(path)
        if (now.size, now.modified_ns) != (stamp.size, stamp.modified_ns):
            raise VoxmillError(
                f"Another program has changed {path}. Start the review again, to read it afresh."
            )
