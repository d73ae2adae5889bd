"""Reads DiffSinger's raw dataset: `transcriptions.csv`, `wavs/` and perhaps `ds/`."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.errors import ClipError, UsageError
from voxmill.formats.diffsinger import labels
from voxmill.formats.diffsinger.ds import Segments, has_edits
from voxmill.formats.diffsinger.edits import HASHES, clashes, edits
from voxmill.formats.table import Row, find_header, read_table
from voxmill.options import ReadOptions
from voxmill.sources.base import Source, require_exists
from voxmill.sources.columns import FIELD_OF
from voxmill.sources.delimited import Delimited
from voxmill.sources.listing import Listing
from voxmill.sources.table import Table
from voxmill.sources.unlisted import counting_unlisted

TABLE = "transcriptions.csv"
CLIPS = "clips.csv"
"""Where each clip lies in its recording, in a folder that voxmill wrote."""


def _words(_column: str, cell: str) -> tuple[str, ...]:
    return tuple(cell.split())


# For each column, the field of the clip that it fills, and how.
COLUMNS: dict[str, tuple[str, Callable[[str, str], tuple[Any, ...]]]] = {
    "ph_seq": ("phonemes", _words),
    "ph_dur": ("phoneme_seconds", labels.numbers),
    "ph_num": ("word_sizes", labels.counts),
    "note_seq": ("notes", labels.notes),
    "note_dur": ("note_seconds", labels.numbers),
    "note_glide": ("glides", _words),
}
_CURVE_FIELDS = {"f0": "f0_seq"} | {name: name for name in labels.CURVES}


class Needs(msgspec.Struct, frozen=True):
    """Lists the columns and curves to read. A bad value in any other column is ignored."""

    required: Collection[str] = ("ph_seq", "ph_dur")
    optional: Collection[str] = tuple(COLUMNS)
    curves: Collection[str] = ()
    """The curves to read. If any, `.ds` files override the table, and may replace the audio."""
    edits: bool = True
    """Take from a `.ds` file that voxmill wrote only what was edited, but that in any case."""


class DiffSingerRaw(Source):
    def __init__(self, path: Path, options: ReadOptions, needs: Needs | None = None) -> None:
        super().__init__(raw_folder(path), options)
        self._needs = needs or Needs()
        self._table = self.path / TABLE
        self._audio = Listing(self.path / "wavs", (".wav", ".flac"))
        places = ["ds"] if self._needs.curves else []
        if self._needs.edits and (self.path / CLIPS).is_file():
            places = ["ds", "wavs"]  # SlurCutter edits the file beside the audio.
        self._segments = {p: Segments(Listing(self.path / p, (".ds",))) for p in places}

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        """Tell DiffSinger's table from a speech corpus's, which has texts or paths instead."""
        table = path if path.name == TABLE else path / TABLE
        if not table.is_file():
            return False
        header = find_header(table, options.encoding, [*COLUMNS, "name"], [*COLUMNS, *FIELD_OF])
        if header and not COLUMNS.keys().isdisjoint(header.names):
            return True
        if header and not options.columns:
            return {"path", "text"}.isdisjoint(map(FIELD_OF.get, header.names))
        return not any(speech.recognises(path, options) for speech in (Table, Delimited))

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        # Audio with no row has a warning of its own, and the target finds the dictionaries.
        known = [self._table, self.path / CLIPS, *self._audio.values()]
        for place in {"ds", *self._segments}:
            known += self.path.glob(f"{place}/**/*.ds")
        known += [file for file in self.path.glob("*.txt") if "dict" in file.name.lower()]
        return counting_unlisted(self._listed(ledger), self.path, ledger, known, warns=False)

    def _listed(self, ledger: Ledger) -> Iterator[Clip]:
        lines: dict[str | Path, int] = {}
        unlisted = dict.fromkeys(self._audio.values())
        for row in self._rows():
            name = row.cells.get("name", "")
            if audio := self._audio.get(name):
                unlisted.pop(audio, None)
            yield self._clip(name, row, first_line=lines.setdefault(audio or name, row.line))
        if unlisted:
            ledger.reading.ignored.update(path.suffix.lower() for path in unlisted)
            names = ", ".join(path.name for path in list(unlisted)[:10])
            more = ", ..." if len(unlisted) > 10 else ""
            message = f"{len(unlisted)} audio files have no row, and are left out: {names}{more}"
            ledger.warn("unlisted-audio", message, self._table)
        if self._needs.edits and (self.path / CLIPS).is_file():
            self._warn_of_unused_edits(ledger)

    def _warn_of_unused_edits(self, ledger: Ledger) -> None:
        for segments in self._segments.values():
            for file in filter(has_edits, segments.unused()):
                message = (
                    f"{file.name} has been edited, but {TABLE} has no row of that name, so the "
                    "edit is not used. Make it again in the clip that holds this singing, and "
                    "delete the file."
                )
                ledger.warn("unlisted-edit", message, file)

    def filled_columns(self) -> set[str]:
        """Return the columns that hold a label for any clip. A glide of `none` is no label."""
        filled = set()
        for row in self._rows():
            cells = self._cells(row, [])
            filled |= {name for name in COLUMNS if set(cells.get(name, "").split()) - {"none"}}
        return filled

    def _rows(self) -> Iterator[Row]:
        return read_table(self._table, self.options.encoding, keys=["name"], columns=COLUMNS)

    def _cells(self, row: Row, faults: list[Fault]) -> dict[str, str]:
        cells = row.cells
        for place, segments in self._segments.items():
            try:
                segment = segments.find(row.cells.get("name", ""))
            except ClipError as error:
                faults.append(Fault.of(error))
                continue
            if self._needs.edits and HASHES in segment:
                faults.extend(_edited_twice(column, place) for column in clashes(cells, segment))
                cells = cells | edits(segment)
            elif self._needs.curves and place == "ds":
                cells = cells | segment
        return cells

    def _clip(self, name: str, row: Row, first_line: int) -> Clip:
        source = f"{self._table}:{row.line}"
        if row.problem or not name:
            problem = row.problem or ("bad-row", "The row has no name. Name its audio file.")
            return Clip(id=name, source=source, faults=(Fault(*problem),))
        faults = []
        if first_line != row.line:
            message = f"Line {first_line} is for {name!r} too. Rename or delete one of them."
            faults.append(Fault("repeated-name", message))
        fields = self._parse(self._cells(row, faults), faults)
        faults.extend(_count_faults(fields))
        is_labelled_fully = self._needs.curves and fields["curves"].keys() >= {*self._needs.curves}
        audio = None if is_labelled_fully else self._find_audio(name, faults)
        return Clip(
            id=name,
            source=source,
            speaker=self.options.speaker or self.speaker,
            language=self.options.language or "",
            audio=audio,
            faults=tuple(faults),
            **fields,
        )

    def _parse(self, cells: dict[str, str], faults: list[Fault]) -> dict[str, Any]:
        """Return the clip's fields. One that cannot be parsed is left out, and adds to `faults`."""
        needs = self._needs
        fields: dict[str, Any] = {"curves": {}}
        if empty := [column for column in needs.required if not cells.get(column)]:
            message = f"There is no {' and no '.join(empty)}. Fill it in, or delete the row."
            faults.append(Fault("missing-label", message))
        for name in dict.fromkeys([*needs.required, *needs.optional, *needs.curves]):
            try:
                if name in COLUMNS and (cell := cells.get(name)):
                    field, parse = COLUMNS[name]
                    fields[field] = parse(name, cell)
                elif name in _CURVE_FIELDS and (cell := cells.get(_CURVE_FIELDS[name])):
                    timestep = cells.get(f"{name}_timestep", "")
                    fields["curves"][name] = labels.curve(name, cell, timestep)
            except ClipError as error:
                faults.append(Fault.of(error))
        return fields

    def _find_audio(self, name: str, faults: list[Fault]) -> Span | None:
        try:
            return Span.of(self._audio[name])
        except (KeyError, OSError):
            fix = "Add it, or correct the name."
            if self._needs.curves:
                fix = f"Add it, or give {', '.join(self._needs.curves)} in a .ds file."
            if name.isdigit():
                fix += " A spreadsheet drops the zeros in front of a number."
            wanted = self.path / "wavs" / f"{name}.wav"
            faults.append(Fault("missing-audio", f"There is no {wanted} (or .flac). {fix}"))
            return None


def raw_folder(path: Path) -> Path:
    """Return the dataset's folder, given that folder or its table."""
    folder = require_exists(path.parent if path.name == TABLE else path)
    if not (folder / TABLE).is_file():
        raise UsageError(f"{folder} has no {TABLE}. Name the folder that holds it and wavs/.")
    return folder


def _edited_twice(column: str, place: str) -> Fault:
    message = (
        f"Its {column}, or what goes with it, was edited in two files, and the .ds file in "
        f"{place}/ is used. Make all the changes there, or delete that file."
    )
    return Fault("edited-twice", message, rejects=False)


def _count_faults(fields: dict[str, Any]) -> Iterator[Fault]:
    found = {column: len(fields[f]) for column, (f, _) in COLUMNS.items() if f in fields}
    if "word_sizes" in fields:
        found["ph_num"] = sum(fields["word_sizes"])
    for column, count in found.items():
        main = "ph_seq" if column.startswith("ph_") else "note_seq"
        if found.get(main, count) != count:
            has = f"adds up to {count}" if column == "ph_num" else f"has {count} values"
            message = f"{main} has {found[main]} values but {column} {has}. Make them agree."
            yield Fault("count-mismatch", message)
