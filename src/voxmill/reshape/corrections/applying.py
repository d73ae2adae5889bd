"""Applies a corrections file to a corpus, and warns of each line that does not fit."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.formats.corrections import Correction, read_corrections
from voxmill.formats.known_voices import KnownVoice
from voxmill.reshape.corrections.clip_edits import DROPPED, CorrectionRules
from voxmill.reshape.corrections.fitting import NO_CLIP, Fitting
from voxmill.reshape.corrections.identities import Identities
from voxmill.reshape.corrections.origins import correction_mark
from voxmill.reshape.corrections.pieces import Piece, recording_id
from voxmill.reshape.corrections.placing import GONE, UNANCHORED, Hasher, Placing
from voxmill.reshape.corrections.whole_speakers import WholeSpeakers, of_clips
from voxmill.sources.combine import reject_repeats

Recut: TypeAlias = Callable[[Clip], Iterable[Clip]]
"""Cuts up a clip of another slicing, if it is too long for this run."""


class Corrections:
    """Holds the lines of a corrections file, which the constructor reads."""

    def __init__(self, path: Path, rules: CorrectionRules, *, is_named: bool = True) -> None:
        """Read the file. Unless the user named it, it may turn out to be another corpus's."""
        self.path, self.rules, self._is_named = path, rules, is_named
        self.lines: dict[Correction, int] = {}
        """Each correction, with its line number."""
        for number, correction in read_corrections(path):
            self.lines.setdefault(correction, number)

    def speakers(
        self,
        corpus: Corpus,
        numbered: Mapping[str, KnownVoice],
        hasher: Hasher,
        earlier: Iterable[Correction] = (),
    ) -> WholeSpeakers:
        """Fit the lines about whole speakers. An undo may bring back the `earlier` lines."""
        identities = Identities(corpus, [*self.lines, *earlier], numbered, hasher)
        return WholeSpeakers(self.lines, identities, renames=not self.rules.keeps_spans)

    def apply(
        self,
        corpus: Corpus,
        speakers: WholeSpeakers,
        recut: Recut,
        hasher: Hasher,
        ledger: Ledger,
        *,
        reports_unplaced: bool,
    ) -> Iterator[Clip]:
        """Yield the corrected corpus. A part of a corpus cannot tell which lines have no clip."""
        fittings = self._fit(corpus, speakers, hasher, ledger, reports_unplaced)
        corrected = _corrected(map(speakers.named, corpus), fittings, recut)
        return reject_repeats(map(speakers.judged, corrected))

    def warn(self, ledger: Ledger, line: Correction, reason: str, *, strict: bool = True) -> None:
        advice = "Make it again in `voxmill review`, and delete this line."
        if reason == GONE:
            advice += " But if it is about other sources, give those their own --corrections."
        message = f"The correction of {line.id} does not fit. {reason} {advice}"
        ledger.warn("stale-correction", message, f"{self.path}:{self.lines[line]}", strict=strict)

    def _fit(
        self,
        corpus: Corpus,
        speakers: WholeSpeakers,
        hasher: Hasher,
        ledger: Ledger,
        reports_unplaced: bool,
    ) -> Iterator[tuple[int, Fitting]]:
        """Yield the fitting of each recording that has corrections, with its first row."""
        placing, followed = Placing(corpus, of_clips(self.lines), hasher), []
        renumbered = speakers.identities.renumbered
        for recording, clips in placing.recordings():
            lines = {renumbered(place.correction): place.line for place in recording.places}
            named = {row: speakers.named(clip) for row, clip in clips.items()}
            fitting = Fitting(named, list(lines), self.rules)
            for correction, reason in fitting.stale:
                if not (correction.drop and reason == NO_CLIP):  # As in a manifest made since.
                    self.warn(ledger, lines[correction], reason)
            followed += fitting.followed
            yield recording.rows[0], fitting
        if followed:
            ledger.note(
                "Cuts have moved since your review. These clips hold singing that you dropped, so "
                f"they are dropped: {', '.join(followed)}."
            )
        if reports_unplaced:
            self._report(corpus, placing.unplaced | speakers.stale, ledger)

    def _report(self, corpus: Corpus, unplaced: Mapping[Correction, str], ledger: Ledger) -> None:
        gone = {line for line, reason in unplaced.items() if reason in (GONE, UNANCHORED)}
        if gone:
            gone -= _with_namesakes(gone, corpus)
        if not self._is_named:
            if len(gone) == len(self.lines):
                if gone:
                    ledger.note(f"{self.path} is not applied: it is about other recordings.")
                return
            ledger.note(
                f"Your review is applied, as with --corrections {self.path}. "
                "To leave it out, give --no-corrections."
            )
        for line, reason in unplaced.items():
            # A dropped clip that has been deleted is as the user wanted it.
            self.warn(ledger, line, reason, strict=not (line.drop and line in gone))


def _with_namesakes(lines: set[Correction], corpus: Corpus) -> set[Correction]:
    """Return the lines whose recording's id is still there, so that its audio may be edited.

    A whole file that is named as a slice was exported from that recording, and is not it.
    """
    stems = {recording_id(line.id) for line in lines}
    recordings, exports = set[str](), set[str]()
    for clip_id, span in corpus.stream("id", "audio"):
        if (stem := recording_id(clip_id)) in stems:
            is_export = stem != clip_id and span and not span.duration
            (exports if is_export else recordings).add(stem)
    return {
        line
        for line in lines
        if (stem := recording_id(line.id)) in recordings
        or (stem in exports and not line.anchors[0][1])
    }


def _corrected(
    corpus: Iterable[Clip], fittings: Iterator[tuple[int, Fitting]], recut: Recut
) -> Iterator[Clip]:
    changed, due = dict[int, list[Piece]](), next(fittings, None)
    for row, clip in enumerate(corpus):
        if due and due[0] == row:
            changed |= due[1].pieces
            due = next(fittings, None)
        if row not in changed:
            yield clip
            continue
        for piece in changed.pop(row):
            if piece.is_dropped:
                yield replace(piece.clip, faults=(DROPPED,))
            elif piece.correction:
                marked = replace(piece.clip, correction=correction_mark(piece.correction))
                # A turn that was left out for its voice has not been sliced.
                is_sliced = piece.is_exact and not piece.correction.one_voice
                yield from [marked] if is_sliced else recut(marked)
            else:
                yield piece.clip
