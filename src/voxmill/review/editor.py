"""Applies a reviewer's edits to the clips. Each is in the file before its call returns."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Self

import numpy as np
from msgspec.structs import replace

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Entry
from voxmill.dsp.arrays import Array
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.report.units import counted
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import SAME, stretch_of
from voxmill.reshape.corrections.tiers import Tiers
from voxmill.review import bulk, edits, speaker_edits, voice_edits
from voxmill.review.bounds import require_free, require_inside, require_restorable, within_file
from voxmill.review.draft import Draft
from voxmill.review.history import Step
from voxmill.review.label_edits import LabelEdit, edited, name_of
from voxmill.review.label_lines import swaps_for
from voxmill.review.languages import require_language
from voxmill.review.merging import differences, require_agreement, require_mergeable
from voxmill.review.revisions import Revisions, Swap
from voxmill.review.rows import (
    Row,
    Unplaced,
    page_of,
    piece_of,
    row_of,
    rows_at,
    timed_labels,
    unplaced_of,
)
from voxmill.review.search import parse
from voxmill.review.speakers import Speaker, sample_of, speakers_of
from voxmill.review.store import Direction

_MOST_RETURNED = 200


class Editor:
    """Finds and edits clips, from any thread. An unknown key raises `KeyError`."""

    def __init__(
        self,
        draft: Draft,
        revisions: Revisions,
        order: Array,
        stale: Sequence[Entry],
        release: Callable[[], None],
        phonemes: Callable[[str], Sequence[str]] = lambda _language: (),
    ) -> None:
        self.stale = stale
        """The warnings for the corrections that fitted no clip at the start."""
        self.phonemes = phonemes
        """Lists the labels that the trainer takes in a language. Speech has none."""
        self.timeout: float | None = None
        """The most seconds that a change waits for its clips to be measured again."""
        self.changes, self.last_change = 0, ""
        """The number of saved changes, undos included, and the name of the last."""
        self._draft, self._revisions, self._order, self._release = draft, revisions, order, release
        self._lock, self._is_open = threading.Lock(), True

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
        """Count the rows that match, and return a page of them, worst first."""
        with self._reading() as draft:
            return page_of(draft, self._order, parse(query), offset, limit)

    def row(self, key: str) -> Row:
        with self._reading() as draft:
            return row_of(draft, piece_of(draft, key))

    def rows_at(self, key: str) -> list[Row]:
        with self._reading() as draft:
            return rows_at(draft, key)

    def unplaced(self) -> list[Unplaced]:
        with self._lock:
            return [unplaced_of(*pair) for pair in self._revisions.stale().items()]

    def span(self, key: str) -> Span:
        """Return the clip's audio span. Raise `KeyError` if it has none."""
        with self._lock:
            if span := piece_of(self._draft, key).clip.audio:
                return span
        raise KeyError(key)

    def clip(self, key: str) -> Clip:
        with self._lock:
            return piece_of(self._draft, key).clip

    def edit_labels(self, key: str, edit: LabelEdit) -> list[Row]:
        """Change a phoneme or a note, or a boundary between two."""
        with self._changing() as draft:
            clip = (piece := piece_of(draft, key)).clip
            if not (known := self.phonemes(clip.language)):
                raise VoxmillError("To edit timed labels, review with --target diffsinger.")
            if (new := edited(old := Tiers.of(clip), edit, known)) != old:
                plan, step = self._revisions.plan(swaps_for(draft, piece, new))
                self._revisions.commit(plan, step, name := f"the {name_of(edit)} of {clip.id}")
                self._count(name)
            return rows_at(draft, key)

    def relabel(
        self,
        key: str,
        *,
        text: str | None = None,
        speaker: str | None = None,
        language: str | None = None,
    ) -> list[Row]:
        """Give the clip new labels. To give its present speaker again confirms its voice."""
        given = {"text": text, "speaker": speaker, "language": language}
        names = " and ".join(name for name, value in given.items() if value is not None)
        with self._changing() as draft:
            piece = piece_of(draft, key)
            if speaker and speaker != piece.clip.speaker:
                speaker = draft.speakers.meant_by(edits.tidy_name(speaker))
            new = edits.relabel(draft.correction_of(piece), piece.clip, text, speaker, language)
            if speaker == piece.clip.speaker:
                new = voice_edits.confirm(draft, new, piece.clip)
            if language:
                require_language(language, draft.corpus.stream("language"))
            return self._replace(names, [piece], [new])

    def move(self, key: str, start: float, end: float, agreed: str | None = None) -> list[Row]:
        """Give the clip another span. `agreed` is the `Question` last raised."""
        with self._changing() as draft:
            piece = self._timed_piece(key)
            start, end = within_file(draft, piece, start, end)
            old = draft.times(piece)
            require_free(draft, piece, (start, min(end, old[0])), (max(start, old[1]), end))
            is_same = abs(end - old[1]) < SAME  # The end of the file stays the end of the file.
            start = old[0] if abs(start - old[0]) < SAME else start
            stop = stretch_of(piece.clip)[1] if is_same else end
            new = edits.move(draft.correction_of(piece), piece.clip, start, stop)
            new = voice_edits.after_move(draft, new, piece, (start, end))
            return self._replace("boundary", [piece], [new], agreed)

    def split(self, key: str, at: float, text_at: int | None = None) -> list[Row]:
        """Split the clip, and its text before character `text_at`, or else in proportion."""
        with self._changing() as draft:
            piece = self._timed_piece(key)
            start, end = draft.times(piece)
            require_inside(at, start, end)
            texts = edits.divide(piece.clip, (at - start) / (end - start), text_at)
            halves = edits.split(draft.correction_of(piece), round(at, 6), texts)
            return self._replace("split", [piece], halves)

    def merge(self, key: str, agreed: str | None = None) -> list[Row]:
        """Merge with the next clip of the recording. `agreed` is the `Question` last raised."""
        with self._changing() as draft:
            piece = self._timed_piece(key)
            if not (other := draft.following(piece)):
                raise VoxmillError(f"{piece.clip.id} is the last clip of its recording.")
            require_mergeable(piece, other)
            first, second = draft.correction_of(piece), draft.correction_of(other)
            new = voice_edits.after_merge(edits.merge(first, second, piece, other), piece, other)
            return self._replace("merge", [piece, other], [new], agreed)

    def drop(self, key: str, dropped: bool) -> list[Row]:
        with self._changing() as draft:
            piece = piece_of(draft, key)
            if piece.clip.speaker in draft.speakers.dropped and not dropped:
                raise VoxmillError(
                    f"Its speaker, “{piece.clip.speaker}”, is dropped. Restore the speaker, or "
                    "give this clip another."
                )
            if piece.is_dropped and not dropped:
                require_restorable(draft, piece)
            new = replace(draft.correction_of(piece), drop=dropped)
            return self._replace("drop" if dropped else "return", [piece], [new])

    def count_matching(self, query: str, *, dropped: bool) -> int:
        """Count the matches that `drop_matching` would change."""
        wanted = parse(query)
        with self._reading() as draft:
            gone = int(draft.counts(wanted._replace(is_dropped=True)).sum())
            return int(np.sum(draft.counts(wanted))) - gone if dropped else gone

    def drop_matching(self, query: str, dropped: bool = True) -> int:
        """Drop or restore all the matches that can be, as one change, and return their number."""
        with self._changing() as draft:
            swaps = list((bulk.drops if dropped else bulk.restores)(draft, parse(query)))
            if count := len(swaps):
                name = f"{'drop' if dropped else 'return'} of {counted(count, 'clip')}"
                self._revisions.commit(*self._revisions.plan(swaps), f"the {name}")
                self._count(f"the {name}")
            return count

    def speakers(self) -> list[Speaker]:
        with self._reading() as draft:
            return speakers_of(draft)

    def sample(self, speaker: str, number: int) -> Row:
        """Return a clip by which to hear a speaker. The next number gives another."""
        with self._reading() as draft:
            return row_of(draft, sample_of(draft, speaker, self._order, number))

    def rename_speaker(self, name: str, new: str, agreed: str | None = None) -> None:
        """Rename a speaker, or merge it into another. `agreed` is the `Question` last raised."""
        with self._changing() as draft:
            lines, new = self._revisions.placed(), edits.tidy_name(new)
            self._change_speakers(speaker_edits.renaming(draft, lines, name, new, agreed))

    def drop_speaker(self, name: str, dropped: bool) -> None:
        with self._changing() as draft:
            self._change_speakers(speaker_edits.dropping(draft, name, dropped))

    def undo(self) -> list[Row]:
        """Take back the last change, and return the first few rows that this alters."""
        return self._undo_or_redo("undo")

    def redo(self) -> list[Row]:
        return self._undo_or_redo("redo")

    @contextmanager
    def _reading(self) -> Iterator[Draft]:
        with self._lock:
            self._draft.take_verdicts()
            yield self._draft

    @contextmanager
    def _changing(self) -> Iterator[Draft]:
        with self._reading() as draft:
            if not self._is_open:
                raise VoxmillError("The review has ended. Start it again.")
            yield draft

    def _timed_piece(self, key: str) -> Piece:
        piece = piece_of(self._draft, key)
        if not piece.clip.audio or math.isinf(self._draft.times(piece)[1]):
            raise VoxmillError(f"{piece.clip.id} has no audio that can be read, so it has no span.")
        return piece

    def _replace(
        self, what: str, old: Sequence[Piece], new: Sequence[Correction], agreed: str | None = None
    ) -> list[Row]:
        draft, first = self._draft, old[0]
        if len(new) == 1 and draft.are_alone(*old):
            new = [edits.pruned(new[0], draft.clip(first.home))]
        new = [draft.speakers.identities.with_voice(line) for line in new]
        if len(old) == 1 and list(new) == [draft.correction_of(first)]:
            return [row_of(draft, first)]
        needed = [line for line in new if edits.changes_something(line)]
        plan, step = self._revisions.plan([Swap(old, needed)])
        if what in ("merge", "boundary"):  # Only these can take in other speech.
            planned = (p for each in plan.pieces.values() for p in each if p.correction in needed)
            concerns = differences(*old) if len(old) == 2 else []
            require_agreement([*concerns, *voice_edits.intrusions(old, planned)], agreed)
        others = {_state(piece) for piece in draft.pieces_of(plan.rows) if piece not in old}
        self._revisions.commit(plan, step, name := f"the {what} of {first.clip.id}")
        self._count(name)
        after = list(draft.pieces_of(plan.rows))
        made = [piece for piece in after if piece.correction in needed]
        return [row_of(draft, p) for p in made or (p for p in after if _state(p) not in others)]

    def _change_speakers(self, step: Step) -> None:
        if step.name:
            self._revisions.commit_speakers(step)
            self._count(step.name)

    def _undo_or_redo(self, direction: Direction) -> list[Row]:
        with self._changing() as draft:
            plan, step = self._revisions.next_step(direction)
            before = set(map(_state, draft.pieces_of(plan.rows)))
            self._revisions.undo_or_redo(plan, step, direction)
            self._count(f"the {direction} of {step.name}")
            altered = (
                (piece, source)
                for source, pieces in draft.all_pieces(plan.rows)
                for piece in pieces
                if _state(piece) not in before
            )
            first = sorted(islice(altered, _MOST_RETURNED), key=lambda pair: draft.times(pair[0]))
            return [row_of(draft, *pair) for pair in first]

    def _count(self, name: str) -> None:
        self.changes, self.last_change = self.changes + 1, name
        self._draft.take_verdicts(self.timeout)


def _state(piece: Piece) -> object:
    """Return the parts of a piece that a change can alter. Its faults follow from them."""
    clip = piece.clip
    labels = clip.speaker, clip.language, timed_labels(clip)
    return piece.home, piece.tag, piece.correction, clip.audio, labels
