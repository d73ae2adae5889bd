"""Finds the recording of each correction, or the reason why it has none.

The hash finds the audio. Among copies of it, a name proves nothing alone, since files get
renumbered. So a correction goes where the marks of its `Origin` agree, and otherwise nowhere.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from msgspec.structs import replace

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip
from voxmill.corpus.table import Corpus
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections.origins import backwards, endings, file_mark, group_mark, text_mark
from voxmill.reshape.corrections.pieces import recording_id
from voxmill.reshape.corrections.stretches import milliseconds, stretch_of

Hasher: TypeAlias = Callable[[Span], bytes]
"""Hashes the content of a span's whole file."""

GONE = "Its audio is not among the sources: it was edited or removed."
UNANCHORED = "No clip without audio has its id, and it lacks `audio` and `size` to find another."
IN_DOUBT = "Its audio has or had identical copies, and nothing shows which of them it was made on."
_RETEXTED = "The clip of that id has no audio and another text, so it may be another clip."

_Copy = TypeVar("_Copy", str, int)


class Place(NamedTuple):
    line: Correction
    """The correction as the file has it."""
    correction: Correction
    """The same correction, with its clip's present id if that clip is still there."""
    row: int | None
    """The row of the first clip that it was made on. None if the recording is cut differently."""


class Recording(NamedTuple):
    rows: "array[int]"
    """The rows of the clips of one file and channel."""
    places: list[Place]


@dataclass(slots=True)
class _File:
    speaker: str
    rows: dict[int | None, "array[int]"] = field(default_factory=dict)
    """The rows by channel. A channel that replaced an out-of-phase mix counts as the mix too."""


class _Copies:
    """Holds the files that have the same content."""

    def __init__(self) -> None:
        self.files: dict[str, _File] = {}
        self.by_text = defaultdict[str, set[str]](set)
        self.by_id = defaultdict[str, set[str]](set)

    def choose(self, line: Correction) -> str | None:
        """Return the path that the line was made on, if that can be told."""
        files, origin = self.files.keys(), line.origin
        named = self._by_ending[line.only_in] if line.only_in else self.by_id[recording_id(line.id)]
        if not origin:
            named = named if len(named) < 2 else named & self.by_id[recording_id(line.id)]
            return _only(named if line.only_in or len(files) > 1 else files)
        alike = self.by_text[origin.text]
        if not (same := _only(self._by_mark[origin.file] if origin.file else ())):
            return _by_labels(files, alike, named, origin.copies, self._group, origin.is_alike)
        if same in alike:
            return same
        # A file's number alone is not enough: that of a deleted file is given out again.
        if not origin.copies:
            return same if same in named or not alike else None
        return same if same in named and (origin.is_alike or not alike) else None

    @cached_property
    def _by_mark(self) -> defaultdict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for path in self.files:
            found[(file_mark(path) or b"").hex()].append(path)
        return found

    @cached_property
    def _by_ending(self) -> defaultdict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for path in self.files:
            parts = backwards(path)[::-1]
            for start in range(len(parts)):
                found["/".join(parts[start:])].add(path)
        return found

    @cached_property
    def _group(self) -> str:
        names = endings(self.files)
        return group_mark((names[path], file.speaker) for path, file in self.files.items())


class Placing:
    """Finds each correction's recording in one pass, hashing only files of a listed size."""

    def __init__(self, corpus: Corpus, lines: Collection[Correction], hasher: Hasher) -> None:
        self.unplaced: dict[Correction, str] = {}
        """The lines with no recording, and why. Complete once `recordings` is exhausted."""
        self._corpus, self._hasher = corpus, hasher
        self._contents = {line.audio: _Copies() for line in lines if line.audio}
        self._no_audio = {line.id: array("q") for line in lines if not line.audio}
        # A variance set opens no audio for a .ds file with all curves, and an acoustic set does.
        self._labelled = {line.id: array("q") for line in lines if line.labels and not line.end}
        if lines:
            self._survey(lines)
        self._found: dict[int, tuple[array[int], list[Correction]]] = {}
        for line in lines:
            if isinstance(rows := self._rows_of(line), str):
                self.unplaced[line] = rows
            else:
                self._found.setdefault(rows[0], (rows, []))[1].append(line)

    def recordings(self) -> Iterator[tuple[Recording, dict[int, Clip]]]:
        """Yield the recordings that have corrections, in order, with their clips by row."""
        for _, (rows, lines) in sorted(self._found.items()):
            clips = dict(zip(rows, self._corpus.take(rows), strict=True))
            by_span = defaultdict[object, dict[int, Clip]](dict)
            for row, clip in clips.items():
                by_span[milliseconds(stretch_of(clip))][row] = clip
            places = []
            for line in lines:
                if not (twins := by_span.get(milliseconds(line.anchors[0]))):
                    places.append(Place(line, line, None))
                elif (chosen := _choose_clip(line, twins)) is None:
                    self.unplaced[line] = IN_DOUBT if line.audio else _RETEXTED
                else:
                    is_renamed = twins[chosen].id != line.id
                    now = replace(line, id=twins[chosen].id) if is_renamed else line
                    places.append(Place(line, now, chosen))
            yield Recording(rows, places), clips

    def _survey(self, lines: Iterable[Correction]) -> None:
        sizes, ids, texts = set(), set(), set()
        for line in lines:
            sizes.add(line.size)
            ids.add(recording_id(line.id))
            texts.add(line.origin and line.origin.text)
        path, copies = "", None
        fields = self._corpus.stream("id", "audio", "speaker", "texts", "faults")
        for row, (clip_id, span, speaker, said, faults) in enumerate(fields):
            if clip_id in self._labelled and not (span and span.duration):
                self._labelled[clip_id].append(row)
            if not span:
                if clip_id in self._no_audio:
                    self._no_audio[clip_id].append(row)
                continue
            if span.stamp.size not in sizes:
                continue
            if span.path != path:
                path, copies = span.path, self._contents.get(hash_of_file(span, self._hasher))
            if not copies:
                continue
            file = copies.files.setdefault(path, _File(speaker))
            rows = file.rows.setdefault(span.channel, array("q"))
            rows.append(row)
            if faults and any(fault.code == "out-of-phase" for fault in faults):
                file.rows.setdefault(None, rows)
            if (mark := text_mark(span.start, said).hex()) in texts:
                copies.by_text[mark].add(path)
            if (stem := recording_id(clip_id)) in ids:
                copies.by_id[stem].add(path)

    def _rows_of(self, line: Correction) -> "array[int] | str":
        named = self._labelled.get(line.id) if line.labels else None
        if not line.audio:
            return self._no_audio[line.id] or named or UNANCHORED
        if not (copies := self._contents[line.audio]).files:
            return named if named and not any(self._corpus.take(named).stream("audio")) else GONE
        if not (path := copies.choose(line)):
            return IN_DOUBT
        return copies.files[path].rows.get(line.channel) or GONE


def hash_of_file(span: Span, hasher: Hasher) -> str:
    try:
        return hasher(Span(span.path, span.stamp)).hex()
    except OSError:  # Measuring it will say so.
        return ""


def _choose_clip(line: Correction, twins: dict[int, Clip]) -> int | None:
    """Return the line's row, among the rows that list the same span of the same file."""
    origin = line.origin
    if len(twins) == 1 and not (origin and (origin.twins or not line.audio)):
        return _only(twins)
    named = {row for row, clip in twins.items() if clip.id == line.id}
    if not origin:
        return min(named, default=None)
    marks = {row: text_mark(stretch_of(clip)[0], clip.texts).hex() for row, clip in twins.items()}
    alike = {row for row, mark in marks.items() if mark == origin.text}
    if not line.audio:
        return min(alike, default=None)
    group = group_mark((clip.id, clip.speaker) for clip in twins.values())
    return _by_labels(twins.keys(), alike, named, origin.twins, group, origin.is_alike)


def _by_labels(
    copies: Set[_Copy],
    alike: Set[_Copy],
    named: Set[_Copy],
    old_group: str | None,
    group: str,
    was_alike: bool,
) -> _Copy | None:
    """Choose a copy by its source's text, and by name only if no copy can have taken that name."""
    likely = alike or copies
    if old_group is None or (alike and not was_alike):
        return _only(likely if len(likely) == 1 else named & likely)
    return _only(named & likely) if old_group == group else None


def _only(copies: Collection[_Copy]) -> _Copy | None:
    return next(iter(copies)) if len(copies) == 1 else None
