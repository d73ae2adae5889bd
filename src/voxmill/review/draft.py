"""Holds the corpus as the corrections leave it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.corpus.grouping import numbered
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections.clip_edits import CorrectionRules
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import SAME, stretch_of
from voxmill.reshape.corrections.whole_speakers import WholeSpeakers
from voxmill.reshape.turns import OTHER_VOICE
from voxmill.review import edits
from voxmill.review.patches import Patch, Plan
from voxmill.review.recordings import Recordings
from voxmill.review.search import Index, Query, matches, texts_of
from voxmill.review.verdicts import Verdicts, presumed


class Draft:
    """Holds the corrected corpus. Only corrected rows are kept as Python objects."""

    def __init__(
        self,
        unjudged: Corpus,
        corpus: Corpus,
        recordings: Recordings,
        rules: CorrectionRules,
        verdicts: Verdicts,
        speakers: WholeSpeakers,
    ) -> None:
        """Fit corrections to `unjudged`, as a run does. `corpus` has the measurements too."""
        self.corpus, self.recordings, self.verdicts = corpus, recordings, verdicts
        self.first_speakers = numbered(corpus.stream("speaker"))
        """The speakers' names before any correction, and each row's index among them."""
        self._set_speakers(speakers)
        self.is_other_voice = np.fromiter((OTHER_VOICE in f for f in corpus.stream("faults")), bool)
        """Marks what `--voice` left out, which has its speaker's name but is someone else."""
        self.stale: dict[Correction, str] = {}
        """The lines that have not fitted, with the reason. Some may have left the file since."""
        self._unjudged, self.rules, self._index = unjudged, rules, Index(corpus)
        self._patches: dict[int, Patch] = {}
        self._pieces: dict[int, Sequence[Piece]] = {}
        self._unindexed: dict[int, list[tuple[str, str]]] = {}
        self._dropped, self._edited = np.zeros((2, len(corpus)), bool)
        self._starts, self._ends = recordings.starts.copy(), recordings.ends.copy()

    def clip(self, row: int) -> Clip:
        """Return a row's clip as the source has it, but for a new name of its whole speaker."""
        return next(self._take(self.corpus, [row]))

    def pieces(self, row: int) -> Sequence[Piece]:
        return self._pieces[row] if row in self._pieces else [Piece(row, "", self.clip(row), None)]

    def all_pieces(self, rows: Sequence[int]) -> Iterator[tuple[Clip, Sequence[Piece]]]:
        """Yield each row's clip as the source has it, with the row's pieces."""
        for row, clip in zip(rows, self._take(self.corpus, rows), strict=True):
            yield clip, self._pieces.get(row, [Piece(row, "", clip, None)])

    def pieces_of(self, rows: Sequence[int]) -> Iterator[Piece]:
        return (piece for _, pieces in self.all_pieces(rows) for piece in pieces)

    def patch(self, row: int) -> Patch:
        """Return the corrections that affect a row, and all the rows that those affect."""
        return self._patches.get(row) or Patch((row,), ())

    def is_edited(self, row: int) -> bool:
        return row in self._pieces

    def is_dropped(self, piece: Piece) -> bool:
        """Say whether a piece is dropped, by itself or with its speaker."""
        return piece.is_dropped or piece.clip.speaker in self.speakers.dropped

    def plain_rows(self) -> tuple[Array, Array]:
        """Mark the rows whose clip is as it was, and those of them that were not dropped singly."""
        is_plain = np.ones(len(self.corpus), bool)
        is_plain[list(self._unindexed)] = False
        return is_plain, is_plain & ~self._dropped

    def altered_pieces(self) -> Iterator[Piece]:
        """Yield the pieces of the rows that are not plain."""
        return (piece for row in self._unindexed for piece in self._pieces[row])

    def rows_of_speaker(self, name: str) -> Array:
        found = self._of_speakers({name})
        for row in self._unindexed:
            found[row] = any(piece.clip.speaker == name for piece in self._pieces[row])
        return found

    def renamed_rows(self, speakers: WholeSpeakers) -> list[int]:
        """List the corrected rows whose speaker would get another name."""
        names, numbers = self.first_speakers
        differs = [speakers.name(old) != now for old, now in zip(names, self._names, strict=True)]
        rows: list[int] = np.flatnonzero(np.array(differs)[numbers] & self._edited).tolist()
        return rows

    def times(self, piece: Piece) -> tuple[float, float]:
        start, end = stretch_of(piece.clip)
        if end is not None:
            return start, end
        is_recut = piece.correction and (piece.tag or piece.correction.was)
        row = self.recordings.last(piece.home) if is_recut else piece.home
        return start, self.recordings.end(row)

    def near(self, row: int, start: float, end: float) -> list[int]:
        """List the rows of a row's recording that have, or had, audio between two times."""
        rows = self.recordings.beside(row)
        is_near = (self._starts[rows] < end - SAME) & (self._ends[rows] > start + SAME)
        found: list[int] = rows[is_near].tolist()
        return found

    def following(self, piece: Piece) -> Piece | None:
        start, best = self.times(piece)[0], None
        rows = self.recordings.beside(piece.home)
        rows = rows[self._ends[rows] > start]
        for row in map(int, rows[self._starts[rows].argsort(kind="stable")]):
            if best and self._starts[row] > self.times(best)[0]:
                break
            later = [each for each in self.pieces(row) if self.times(each)[0] > start]
            best = min([*filter(None, [best]), *later], key=self.times, default=None)
        return best

    def counts(self, query: Query) -> Array:
        """Count for each row how many of its pieces match."""
        found = self._index.matching(query, self._names, self.first_speakers[1])
        if query.is_dropped:
            found &= self._dropped | self._of_speakers(self.speakers.dropped)
        found &= self._edited if query.is_edited else True
        counts = found.astype(np.int32)
        for row in self._unindexed:
            counts[row] = len(self.chosen(row, self._pieces[row], query))
        return counts

    def chosen(self, row: int, pieces: Sequence[Piece], query: Query) -> Sequence[Piece]:
        """Return the pieces that match the query, of a row that is known to have some."""
        if row not in self._unindexed:
            return pieces
        return [
            piece
            for piece, texts in zip(pieces, self._unindexed[row], strict=True)
            if matches(query, texts) and (self.is_dropped(piece) or not query.is_dropped)
        ]

    def are_alone(self, *pieces: Piece) -> bool:
        """Say whether the pieces share one row, which only their own corrections affect."""
        home = pieces[0].home
        if not (patch := self._patches.get(home)):
            return len(pieces) == 1
        are_exact = all(piece.home == home and piece.is_exact for piece in pieces)
        return are_exact and set(patch.corrections) == {piece.correction for piece in pieces}

    def correction_of(self, piece: Piece, source: Clip | None = None) -> Correction:
        """Return a piece's correction, or one that leaves it as it is. `source` saves a read."""
        if piece.correction:
            return piece.correction
        source = source or self.clip(piece.home)
        blank = self.recordings.blank(piece.home, piece.clip if piece.is_rest else source)
        anchored = self.recordings.anchored(blank, piece.home, source)
        return edits.move(anchored, piece.clip, *stretch_of(piece.clip))

    def plan(
        self,
        rows: Iterable[int],
        old: Collection[Correction | None],
        new: Iterable[tuple[int, Correction]],
        speakers: WholeSpeakers | None = None,
    ) -> Plan:
        """Plan the replacement of the `old` corrections. Each `new` one comes with its row."""
        touched = defaultdict[int, dict[int, None]](dict)
        lines = defaultdict[int, list[Correction]](list)
        for row in rows:
            if row not in (seen := touched[recording := self.recordings.number(row)]):
                patch = self.patch(row)
                seen.update(dict.fromkeys(patch.rows))
                lines[recording] += (line for line in patch.corrections if line not in old)
        for row, line in new:
            lines[self.recordings.number(row)].append(line)
        groups = {recording: sorted(seen) for recording, seen in touched.items()}
        plan = Plan(speakers or self.speakers)
        taken = self._unjudged.take([row for group in groups.values() for row in group])
        clips = map(plan.speakers.named, taken)
        for recording, group in groups.items():
            plan.fit(dict(zip(group, clips, strict=False)), lines[recording], self.rules)
        return plan

    def show(self, plan: Plan) -> None:
        """Apply a plan to the draft, and have the clips that it changes measured again."""
        if plan.speakers is not self.speakers:
            self._set_speakers(plan.speakers)
        for row in plan.rows:
            for table in (self._patches, self._pieces, self._unindexed):
                table.pop(row, None)
            self.verdicts.withdraw(row)
        for patch in plan.patches:
            self._patches.update(dict.fromkeys(patch.rows, patch))
            for line in patch.corrections:
                self.stale.pop(line, None)
        self.stale.update(plan.stale)
        self._starts[plan.rows] = self.recordings.starts[plan.rows]
        self._ends[plan.rows] = self.recordings.ends[plan.rows]
        self._edited[plan.rows] = self._dropped[plan.rows] = False
        rows, changed, sources = list(plan.pieces), {}, {}
        for row, unjudged, source in zip(
            rows, self._take(self._unjudged, rows), self._take(self.corpus, rows), strict=True
        ):
            pieces = plan.pieces[row]
            self._edited[row], self._dropped[row] = True, any(p.is_dropped for p in pieces)
            if [piece.clip for piece in pieces] == [unjudged]:
                self._pieces[row] = [pieces[0]._replace(clip=source)]
                continue
            changed[row], sources[row] = pieces, source
            self._set(row, [each._replace(clip=presumed(each.clip, source)) for each in pieces])
            for start, end in map(self.times, pieces):
                self._starts[row] = min(self._starts[row], start)
                self._ends[row] = max(self._ends[row], end)
        self.verdicts.ask(changed, sources)

    def take_verdicts(self, timeout: float | None = 0) -> None:
        """Take in new measurements, waiting up to `timeout` seconds for those under way."""
        for row, found in self.verdicts.collect(timeout):
            judged = []
            for piece in self._pieces[row]:
                faults = found.get((row, piece.tag), piece.clip.faults)
                judged.append(piece._replace(clip=replace(piece.clip, faults=faults)))
            self._set(row, judged)

    def _set(self, row: int, pieces: Sequence[Piece]) -> None:
        self._pieces[row] = pieces
        self._unindexed[row] = [texts_of(piece.clip) for piece in pieces]

    def _set_speakers(self, speakers: WholeSpeakers) -> None:
        self.speakers, self._names = speakers, list(map(speakers.name, self.first_speakers[0]))

    def _take(self, corpus: Corpus, rows: Sequence[int]) -> Iterator[Clip]:
        return map(self.speakers.named, corpus.take(rows))

    def _of_speakers(self, names: Collection[str]) -> Array:
        """Mark the rows that have one of these speakers, unless their own correction says not."""
        found: Array = np.array([name in names for name in self._names])[self.first_speakers[1]]
        return found
