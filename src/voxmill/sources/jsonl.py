"""Reads JSON manifests: NeMo's, Hugging Face's `metadata.jsonl`, voxmill's own, and arrays."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.formats.corrections import is_corrections
from voxmill.formats.documents import decode_json
from voxmill.formats.json_records import is_document, read_records, without_nan
from voxmill.formats.subtitles.whisper import is_whisper_json
from voxmill.formats.text import read_lines
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.columns import Naming, StatedColumns
from voxmill.sources.locate import Locator
from voxmill.sources.records import Row, bad_line, clip_of, clip_of_row
from voxmill.sources.rows import Entry, Reader, peek
from voxmill.sources.table import FIX_NAMES
from voxmill.sources.unlisted import counting_unlisted

MANIFEST, CORRECTION = "clips.jsonl", "voxmill_correction"
_MANIFEST_KEYS = ("id", "audio_filepath", "text", "speaker", "language")


class JsonLines(Source):
    takes_columns = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(_manifest_in(path) or path, options)
        self._is_folder = path.is_dir()

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        if path.is_dir():
            return _manifest_in(path) is not None
        ending = path.suffix.lower()
        return ending in (".jsonl", ".ndjson") or (ending == ".json" and not is_whisper_json(path))

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        locator = Locator(self.path.parent, self.options.audio_dir)
        is_whole = is_document(self.path, self.options.encoding)
        sample, entries = peek(self._elements() if is_whole else self._lines())
        reader = Reader(self.path, sample, StatedColumns.named(self.options.columns, self.path))
        reader.require_plausible(ledger, FIX_NAMES, is_stated=True)
        if is_whole or reader.naming.mapped:
            clips: Iterator[Clip] = (_clip(entry, reader.naming, locator) for entry in entries)
        else:
            clips = self._plain_clips(reader.naming, locator)
        if self._is_folder:
            return counting_unlisted(clips, self.path.parent, ledger, [self.path])
        return clips

    def _plain_clips(self, naming: Naming, locator: Locator) -> Iterator[Clip]:
        """Decode a line that has only NeMo's keys straight into a row, which is much quicker."""
        decode, path = msgspec.json.Decoder(Row).decode, str(self.path)
        for number, line, problem in read_lines(self.path, self.options.encoding):
            if not (text := line.strip()):
                continue
            source = f"{path}:{number}"
            if problem:
                yield bad_line(source, "", problem)
                continue
            try:
                row = decode(text)
            except (msgspec.DecodeError, RecursionError):  # Other keys, or a bad line.
                yield _clip(_parsed(source, text), naming, locator)
                continue
            if not (row.text and row.text.strip()):  # NeMo's way to say that there is none.
                row.text = None
            yield clip_of_row(row, source, locator)

    def _lines(self) -> Iterator[Entry]:
        for number, line, problem in read_lines(self.path, self.options.encoding):
            if text := line.strip():
                source = f"{self.path}:{number}"
                yield Entry(source, {}, problem) if problem else _parsed(source, text)

    def _elements(self) -> Iterator[Entry]:
        for number, record in enumerate(read_records(self.path, self.options.encoding), 1):
            source = f"{self.path} (entry {number})"
            if isinstance(record, dict):
                yield _entry(source, record)
            else:
                yield Entry(source, {}, ("bad-row", "The entry is not an object. Give it keys."))


def _parsed(source: str, line: str) -> Entry:
    try:
        return _entry(source, decode_json(without_nan(line), dict[str, Any]))
    except msgspec.DecodeError as error:
        fix = "Write one object per line, with each backslash doubled."
        return Entry(source, {}, ("bad-row", f"The line is not usable: {error}. {fix}"))


def _entry(source: str, fields: dict[str, Any]) -> Entry:
    for key, value in fields.items():
        if isinstance(value, dict) and key.lower() == "audio":  # Hugging Face's form.
            fields[key] = value.get("path")
    # In voxmill's own manifest, phonemes are a result that an edit to the text would leave stale.
    if "phonemes" in fields and tuple(k for k in fields if k in _MANIFEST_KEYS) == _MANIFEST_KEYS:
        del fields["phonemes"]
    return Entry(source, fields)


def _clip(entry: Entry, naming: Naming, locator: Locator) -> Clip:
    if entry.problem:
        return bad_line(entry.source, "", entry.problem)
    record, columns = naming.fields(entry.cells), naming.others(entry.cells)
    if entry.cells.get("audio_filepath", "") is None and "id" in record:  # As the manifest has it.
        record["no_audio"] = ""
    if record.get("text") == "":
        del record["text"]
    others, mark = columns.pop("other_texts", None), columns.pop(CORRECTION, None)
    clip = clip_of(record, entry.source, locator, columns)
    if mark:
        clip = replace(clip, correction=str(mark))
    if isinstance(others, list):
        return replace(clip, texts=(*clip.texts, *map(str, others)))
    return clip


def _manifest_in(folder: Path) -> Path | None:
    if (folder / "metadata.jsonl").is_file():
        return folder / "metadata.jsonl"
    if not (folder / MANIFEST).is_file():
        return None
    # Written into a corpus's own folder, it is an output, and the corpus is still the source.
    others = (e for e in os.scandir(folder) if not e.name.startswith((".", "voxmill-", MANIFEST)))
    return None if any(not is_corrections(entry.path) for entry in others) else folder / MANIFEST
