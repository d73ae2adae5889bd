"""Kaldi's data folders: `wav.scp`, and any of `text`, `segments`, `utt2spk` and `utt2lang`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from voxmill.corpus.clip import Clip
from voxmill.corpus.disk_map import DiskMap
from voxmill.corpus.ledger import Ledger
from voxmill.formats.text import Line, keyed_lines
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.locate import Locator
from voxmill.sources.records import bad_line, clip_of

# The one command that only decodes. Any other may change the sound, and none is ever run.
_FLAC_PIPE = re.compile(r"flac(?:\s+-[cds]+)+\s+(\S.*?)\s*\|")
_FIELDS = {"text": "text", "utt2spk": "speaker", "utt2lang": "language"}
_Table: TypeAlias = DiskMap[str, list[tuple[Any, ...]]]
"""The lines that start with each key, as plain tuples."""


class Kaldi(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path if path.is_dir() else path.parent, options)

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        return path.name == "wav.scp" or (path / "wav.scp").is_file()

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        # Kaldi's recipes run two folders up, and their paths start there.
        locator = Locator(self.path, self.options.audio_dir, self.path.resolve().parent.parent)
        tables = {name: self._table(name) for name in _FIELDS if (self.path / name).is_file()}
        is_cut = (self.path / "segments").is_file()
        recordings = self._table("wav.scp") if is_cut else _Table()
        main, listed = self.path / ("segments" if is_cut else "wav.scp"), DiskMap[str, bool]()
        split = self.path.resolve().name
        for name, line in keyed_lines(main, self.options.encoding):
            listed[name] = True
            source = f"{main}:{line.number}"
            record = {"id": name, "split": split}
            try:
                record |= _segment(_text(line), recordings) if is_cut else _audio(_text(line))
                for file, table in tables.items():
                    if lines := table.get(name):
                        record[_FIELDS[file]] = _only(lines, file)
            except _BadEntryError as error:
                yield bad_line(source, name, error.args)
            else:
                yield clip_of(record, source, locator)
        texts = keyed_lines(self.path / "text", self.options.encoding) if "text" in tables else ()
        for name, line in texts:
            if name not in listed:
                listed[name] = True
                problem = "missing-audio", f"{main} has no line for it. Add one."
                yield bad_line(f"{self.path / 'text'}:{line.number}", name, problem)

    def _table(self, name: str) -> _Table:
        table = _Table()
        for key, line in keyed_lines(self.path / name, self.options.encoding):
            table[key] = [*table.get(key, ()), (*line,)]
        return table


class _BadEntryError(Exception):
    """Its arguments are a code and a message."""


def _text(line: Line) -> str:
    if line.problem:
        raise _BadEntryError(*line.problem)
    return line.text


def _only(stored: list[tuple[Any, ...]], file: str) -> str:
    lines = list(map(Line._make, stored))
    if len(set(map(_text, lines))) > 1:
        numbers = " and ".join(str(line.number) for line in lines)
        raise _BadEntryError("repeated-name", f"Lines {numbers} of {file} disagree. Keep one.")
    return lines[0].text


def _audio(entry: str) -> dict[str, str]:
    if pipe := _FLAC_PIPE.fullmatch(entry):
        return {"audio": pipe[1]}
    if entry.endswith("|"):
        raise _BadEntryError(
            "bad-row", "The entry is a command, and voxmill runs none. Name the audio file itself."
        )
    return {"audio": entry}


def _segment(entry: str, recordings: _Table) -> dict[str, str]:
    words = entry.split()
    if len(words) not in (3, 4):
        raise _BadEntryError("bad-row", "Write the line as: utterance recording start end")
    if words[0] not in recordings:
        raise _BadEntryError("missing-audio", f"wav.scp has no recording {words[0]!r}. Add it.")
    span = dict(zip(("start", "end", "channel"), words[1:], strict=False))
    if span["end"].startswith("-1"):  # Kaldi's way to say "to the end".
        del span["end"]
    return _audio(_only(recordings[words[0]], "wav.scp")) | span
