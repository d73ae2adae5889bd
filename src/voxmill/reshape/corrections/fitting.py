"""Fits corrections to the clips of one recording, which may have been sliced again since."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, has_no_faults, with_faults
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections import remaining_faults
from voxmill.reshape.corrections.clip_edits import (
    SCRAP,
    TEXT_CUT,
    CorrectionRules,
    is_timed,
    moved,
    relabelled,
    without_text,
)
from voxmill.reshape.corrections.matches import Match
from voxmill.reshape.corrections.origins import correction_mark
from voxmill.reshape.corrections.pieces import Piece, sliced_id, spread, with_unique_names
from voxmill.reshape.corrections.singing import sings_within
from voxmill.reshape.corrections.stretches import (
    MARGIN,
    Interval,
    Intervals,
    Timeline,
    claims_of,
    interval,
    milliseconds,
    stretch_of,
    subtract,
)
from voxmill.reshape.corrections.timed_labels import StaleError, with_splices
from voxmill.reshape.corrections.voices import confirmed, with_voice_of

_ROUNDING = 0.001  # A manifest has lengths in whole samples.
_SCRAP = 0.5  # What is left of the pauses on both sides of a cut.
NO_CLIP = "No clip covers its span now."
_TIMED = "The clip has timed labels, which it would break."


class Fitting:
    """Fits corrections, in its constructor, to the clips of one file and channel, by row."""

    def __init__(
        self, clips: Mapping[int, Clip], corrections: Sequence[Correction], rules: CorrectionRules
    ) -> None:
        self.pieces: dict[int, list[Piece]] = {}
        """The pieces of each row that changes. A row that was merged into another has none."""
        self.applied: list[tuple[Correction, list[int]]] = []
        """Each applied correction, with the rows that it affects."""
        self.stale: list[tuple[Correction, str]] = []
        self.followed: list[str] = []
        """The ids of the clips that are dropped in place of a clip whose cuts have moved."""
        self._clips, self._rules, self._timeline = dict(clips), rules, Timeline(clips)
        self._matches: list[Match] = []
        self._by_time: Intervals[int] = Intervals()
        self._unmoved: dict[int, int] = {}
        """Both index `_matches`. This one is by row, for exact corrections that move nothing."""
        self._by_row: defaultdict[int, list[Match]] = defaultdict(list)
        self._by_span: defaultdict[object, list[int]] = defaultdict(list)
        for row, clip in clips.items():
            key = milliseconds(stretch_of(clip))
            self._by_span[key].append(row)
            self._by_span[key, clip.id].append(row)
        labelled = sorted((line for line in corrections if line.labels), key=lambda c: c.start)
        edited = [row for line in labelled for row in self._splice(line)]
        found = [(line, self._exact(line)) for line in corrections if not line.labels]
        wide, moved_drops = [], []
        for correction, rows in sorted(found, key=lambda pair: (not pair[1], bool(pair[0].was))):
            if not rows and self._drops_singing(correction):
                moved_drops.append(correction)
            elif not (rows or _needs_own_clip(correction) or rules.confirms_voice(correction)):
                wide.append(correction)
            elif reason := self._accept(correction, rows):
                self.stale.append((correction, reason))
        self._cut()
        for correction in moved_drops:
            self._follow(correction)
        for correction in sorted(wide, key=lambda line: line.start - line.stop):
            if reason := self._spread(correction):
                self.stale.append((correction, reason))
        for row in edited:
            self.pieces.setdefault(row, [Piece(row, "", self._clips[row], None)])

    def _splice(self, line: Correction) -> list[int]:
        """Give a line's labels to the clips in its span, and return their rows."""
        assert line.labels
        span, phonemes_of = (line.start, line.stop), self._rules.phonemes_of
        rows = self._exact(line) or self._timeline.under([span])
        try:
            if not phonemes_of:
                raise StaleError("It is for DiffSinger, and this trainer takes no timed labels.")
            clips = with_splices([self._clips[row] for row in rows], line.labels, span, phonemes_of)
        except StaleError as error:
            self.stale.append((line, str(error)))
            return []
        changed = {
            row: new for row, new in zip(rows, clips, strict=True) if new != self._clips[row]
        }
        self._clips |= changed
        self.applied.append((line, rows))
        return list(changed)

    def _exact(self, correction: Correction) -> list[int]:
        """Return the rows that a correction was made on, or none if any of them is gone."""
        keys, find = map(milliseconds, correction.anchors), self._by_span.get
        found = [find((key, correction.id)) or find(key) for key in keys]
        return [rows[0] for rows in found if rows] if all(found) else []

    def _drops_singing(self, correction: Correction) -> bool:
        if not correction.drop or correction.was:
            return False
        return any(map(self._is_fixed, self._timeline.under([(correction.start, correction.stop)])))

    def _follow(self, drop: Correction) -> None:
        """Drop whole the clips that hold a dropped clip's singing, as they cannot be trimmed."""
        span = drop.start, drop.stop
        near = {row: self._clips[row] for row in self._timeline.under([span])}
        rows = [row for row, clip in near.items() if sings_within(clip, span)]
        for row in rows:
            if row not in self.pieces:
                self.pieces[row] = [Piece(row, "", near[row], drop)]
                self.followed.append(near[row].id)
        # A rejected song has no labels to go by, and none of it is kept.
        if rows := rows or [row for row, clip in near.items() if not has_no_faults(clip)]:
            self.applied.append((drop, rows))
        else:
            self.stale.append((drop, "No clip has labelled singing in its span."))

    def _accept(self, correction: Correction, rows: list[int]) -> str | None:
        """Accept a correction for these rows, or return the reason why it does not fit."""
        is_exact = bool(rows)
        claims = claims_of(correction, is_exact=is_exact)
        if not (rows := rows or self._timeline.under(map(interval, correction.anchors))):
            return NO_CLIP
        near = sorted({*rows, *self._timeline.under(claims)}) if claims else rows
        is_plain_drop = correction.drop and is_exact and not correction.was
        if not is_plain_drop and any(self._is_fixed(row) for row in near):
            return _TIMED
        has_words = any(_has_words(self._clips[row]) for row in rows)
        if has_words and not (self._rules.transcribes or _has_text(correction, is_exact)):
            return "The clips are cut differently, and it has no text of its own."
        match = Match(correction, rows, is_exact, claims, near)
        if other := self._conflict(match):
            return f"It overlaps the correction of {other.id}."
        self._by_time.add((correction.start, correction.stop), len(self._matches))
        if is_exact and not correction.was:
            self._unmoved |= dict.fromkeys(rows, len(self._matches))
        self._matches.append(match)
        context = [other for row in rows if correction.was for other in self._overlapped(row)]
        self.applied.append((correction, [*near, *context]))
        for row in near:
            self._by_row[row].append(match)
        return None

    def _is_fixed(self, row: int) -> bool:
        return self._rules.keeps_spans or is_timed(self._clips[row])

    def _conflict(self, new: Match) -> Correction | None:
        places = {self._unmoved[row] for row in new.rows if row in self._unmoved}
        places.update(self._by_time.overlapping((new.correction.start, new.correction.stop)))
        others = (self._matches[place] for place in sorted(places))
        return next((old.correction for old in others if new.clashes_with(old)), None)

    def _cut(self) -> None:
        """Give each correction its clip, and trim the clips that it overlaps."""
        for row, matches in self._by_row.items():
            is_replaced = any(match.is_exact and row in match.rows for match in matches)
            if matches:
                claims = [claim for match in matches for claim in match.claims]
                self.pieces[row] = [] if is_replaced else list(self._remainders(row, claims))
        for match in self._matches:
            piece = self._piece(match)
            if self._rules.confirms_voice(match.correction):
                piece = piece._replace(clip=confirmed(piece.clip))
            self.pieces[match.rows[0]].append(piece)
        for pieces in self.pieces.values():
            if len(pieces) > 1:
                pieces.sort(key=lambda piece: stretch_of(piece.clip)[0])
                pieces[:] = with_unique_names(pieces)

    def _piece(self, match: Match) -> Piece:
        correction, clip, tag = match.correction, self._clips[match.rows[0]], ""
        if not match.is_exact:
            tag = str(milliseconds(correction.anchors[0])[0])
        if done := self._already_corrected(match):
            part = f"p{correction.part}" if correction.part else ""
            return Piece(match.rows[0], tag + part, done, correction)
        if not match.is_exact:
            is_alone = len(match.rows) == len(self._by_row[match.rows[0]]) == 1
            if not is_alone or any(piece.is_rest for piece in self.pieces[match.rows[0]]):
                clip = replace(clip, id=sliced_id(clip, correction.anchors[0]))
        if correction.was or not match.is_exact:
            clip = moved(clip, correction.start, correction.end)
            clip = self._with_voice(clip, match.near, is_named=bool(correction.speaker))
        if match.is_exact and correction.was:
            clip = self._with_old_faults(clip, match.rows, has_new_text=correction.text is not None)
        if not _is_one_clip(correction, match.is_exact):
            if correction.had_text:
                texts, is_unread = (correction.had_text,), clip.is_transcribed
                clip = replace(without_text(clip), texts=texts, is_transcribed=is_unread)
            elif _has_words(clip):
                clip = without_text(clip)
        if correction.part:
            clip = replace(clip, id=f"{clip.id}_part{correction.part}")
            tag += f"p{correction.part}"
        return Piece(match.rows[0], tag, relabelled(clip, correction), correction)

    def _already_corrected(self, match: Match) -> Clip | None:
        """Return the clip that a manifest lists as this correction's result. It may be edited."""
        line = match.correction
        for clip in map(self._clips.__getitem__, match.near):
            if clip.correction and clip.correction == correction_mark(line):
                start, end = stretch_of(clip)
                ends = (end, line.end) if end and line.end else (0, 0)
                if max(abs(start - line.start), abs(ends[0] - ends[1])) < _ROUNDING:
                    return clip
        return None

    def _with_voice(self, clip: Clip, rows: list[int], *, is_named: bool = False) -> Clip:
        if not self._rules.tells_voices:
            return clip
        sources = [self._clips[row] for row in rows]
        # All that --voice keeps is one person's, whatever the source calls them.
        return with_voice_of(clip, sources, is_named=is_named or bool(self._rules.sample))

    def _with_old_faults(self, clip: Clip, rows: list[int], *, has_new_text: bool = False) -> Clip:
        sources = [self._clips[row] for row in rows]
        faults = [*remaining_faults.of_length(clip, sources, self._rules.lengths)]
        if not has_new_text:
            others = [self._timeline.bounds(other) for other in self._overlapped(rows[0])]
            faults += remaining_faults.of_cue(clip, sources[0], others)
        return with_faults(clip, *faults)

    def _overlapped(self, row: int) -> list[int]:
        """List the rows that this row's subtitle overlaps, if that subtitle is rejected."""
        if not remaining_faults.has_bad_cue(self._clips[row]):
            return []
        return [
            other for other in self._timeline.under([self._timeline.bounds(row)]) if other != row
        ]

    def _remainders(self, row: int, claims: list[Interval]) -> Iterator[Piece]:
        clip, (start, end) = self._clips[row], self._timeline.bounds(row)
        left, transcribes = subtract((start, end), claims), self._rules.transcribes
        for first, last in left:
            # A file's declared length is only an estimate, so its end stays "the end".
            rest = moved(clip, first, stretch_of(clip)[1] if last == end else last)
            rest = self._with_voice(rest, [row])
            if first - start <= MARGIN and end - last <= MARGIN and len(left) == 1:
                yield Piece(row, "", self._with_old_faults(rest, [row]), None)
            elif last - first > MARGIN:
                rest = replace(rest, id=sliced_id(clip, (first, last)))
                if last - first < _SCRAP:
                    rest = with_faults(without_text(rest), SCRAP)
                elif _has_words(clip):
                    rest = without_text(rest)
                    rest = rest if transcribes else with_faults(rest, TEXT_CUT)
                yield Piece(row, str(milliseconds((first, last))[0]), rest, None, is_rest=True)

    def _spread(self, correction: Correction) -> str | None:
        """Set the speaker or language of each clip in a correction's span, or say why not."""
        rows = self._timeline.under([(correction.start, correction.stop)])
        if any(map(self._is_fixed, rows)):
            return _TIMED
        taken, across = [], []
        for row in rows:
            pieces = self.pieces.get(row, [Piece(row, "", self._clips[row], None)])
            after, straddling = spread(correction, pieces, self._timeline.bounds(row)[1])
            across += straddling
            if after:
                self.pieces[row] = after
                taken.append(row)
        if taken:
            self.applied.append((correction, taken))
        if across:
            return f"{across[0]} is now only partly within its span, and was left as it is."
        return None if taken else NO_CLIP


def plainly_dropped(row: int, clip: Clip, line: Correction) -> Piece | None:
    """Return what `Fitting` makes of a lone clip and line, if the line only drops that very clip.

    To drop a filter's matches fits thousands of these, and `Fitting` takes five times as long.
    """
    is_exact = milliseconds((line.start, line.end)) == milliseconds(stretch_of(clip))
    is_plain = line.drop and is_exact and not (line.was or line.part or line.one_voice)
    return Piece(row, "", relabelled(clip, line), line) if is_plain else None


def _needs_own_clip(correction: Correction) -> bool:
    return bool(correction.drop or correction.was) or correction.text is not None


def _has_words(clip: Clip) -> bool:
    return bool(clip.texts or clip.phonemes)


def _is_one_clip(correction: Correction, is_exact: bool) -> bool:
    """Say whether a correction covers just one source clip, whose text so still applies."""
    return is_exact and len(correction.was) < 2 and not correction.part


def _has_text(correction: Correction, is_exact: bool) -> bool:
    is_given = correction.text is not None or bool(correction.had_text)
    return is_given or correction.drop or _is_one_clip(correction, is_exact)
