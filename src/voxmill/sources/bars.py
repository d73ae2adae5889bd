"""Lists with bars between the fields, and no header."""

import itertools
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import ClassVar

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.formats.table import unquote
from voxmill.formats.text import read_lines
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.listing import NOT_LISTS
from voxmill.sources.locate import Locator
from voxmill.sources.records import bad_line, clip_of

_SAMPLE = 200  # Lines that decide the layout.
_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3}([-_]\w+)*)?\s*")
_SPEAKER = re.compile(r"\s*[\w.-]{0,32}\s*", re.ASCII)


class _Bars(Source):
    shape: ClassVar[str]

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path / "metadata.csv" if path.is_dir() else path, options)
        self._usual = _usual_width(_sample(self.path, options))

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        file = path / "metadata.csv" if path.is_dir() else path
        is_list = file.is_file() and file.suffix.lower() not in NOT_LISTS
        return is_list and _layout(file, _sample(file, options)) is cls

    @abstractmethod
    def _record(self, fields: list[str]) -> dict[str, str] | None:
        """None if there are too few fields, or no telling where the text starts."""

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        home = self.path.parent
        folders = [home / name for name in ("wavs", "wav") if (home / name).is_dir()]
        locator = Locator(home, self.options.audio_dir, *folders)
        for line in read_lines(self.path, self.options.encoding):
            if not line.text.strip(" \t|,;\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"):
                continue
            source, fields = f"{self.path}:{line.number}", _fields(line.text)
            if not line.problem and (record := self._record(fields)):
                yield clip_of(record, source, locator)
            else:
                message = f"The line has {len(fields)} fields. Write it as {self.shape}"
                yield bad_line(source, fields[0], line.problem or ("bad-row", message))


class BarList(_Bars):
    """GPT-SoVITS's, Bert-VITS2's and fish-speech's."""

    shape = "path|speaker|language|text"

    def _record(self, fields: list[str]) -> dict[str, str] | None:
        if len(fields) < 4:
            return None
        audio, speaker, language, *text = fields
        return {"audio": audio, "speaker": speaker, "language": language, "text": "|".join(text)}


class LjSpeech(_Bars):
    """The text, and perhaps the same with numbers spelled out, which is then the one to use."""

    shape = "id|text|normalized text, with as many bars in either text"

    def _record(self, fields: list[str]) -> dict[str, str] | None:
        name, *texts = fields
        if self._usual > 2 and len(texts) > 1:
            half, is_odd = divmod(len(texts), 2)
            if is_odd:
                return None
            texts = texts[half:] if "".join(texts[half:]).strip() else texts[:half]
        return _named(name) | {"text": "|".join(texts)} if texts else None


class Piper(_Bars):
    """Piper's for several speakers. That for one is LJSpeech's."""

    shape = "id|speaker|text"

    def _record(self, fields: list[str]) -> dict[str, str] | None:
        if self._usual <= 2 and len(fields) >= 2:
            fields = [fields[0], "", *fields[1:]]
        if len(fields) < 3:
            return None
        return _named(fields[0]) | {"speaker": fields[1], "text": "|".join(fields[2:])}


def _named(name: str) -> dict[str, str]:
    """The first field is an id, unless it is a path."""
    is_path = re.search(r"[/\\\"]|\.(wav|flac|mp3)\s*$", name, re.IGNORECASE)
    return {"audio": name} if is_path else {"audio": name, "id": name}


def _fields(line: str) -> list[str]:
    # A spreadsheet takes such a line for one cell, and quotes all of it if it holds a comma.
    return unquote(line).strip().split("|")


def _sample(path: Path, options: ReadOptions) -> list[list[str]]:
    lines = itertools.islice(read_lines(path, options.encoding), _SAMPLE)
    return [_fields(line.text) for line in lines if "|" in line.text]


def _usual_width(sample: list[list[str]]) -> int:
    widths = Counter(sorted(map(len, sample)))
    return max(widths, key=widths.__getitem__, default=0)


def _layout(path: Path, sample: list[list[str]]) -> type[_Bars] | None:
    lists = sum(len(fields) >= 4 and bool(_LANGUAGE.fullmatch(fields[2])) for fields in sample)
    if path.suffix.lower() == ".list" or 2 * lists >= len(sample) > 0:
        return BarList
    width = _usual_width(sample)
    if width != 3:
        return LjSpeech if width == 2 else None
    rows = [(fields[1], fields[2]) for fields in sample if len(fields) == 3]
    if 2 * sum(not b.strip() or SequenceMatcher(None, a, b).ratio() > 0.8 for a, b in rows) > len(
        rows
    ):
        return LjSpeech
    seconds = {second for second, _ in rows}
    if 2 * len(seconds) <= len(rows):
        return Piper
    if 2 * sum(a.split()[:1] == b.split()[:1] for a, b in rows) >= len(rows):
        return LjSpeech
    return Piper if all(map(_SPEAKER.fullmatch, seconds)) else None
