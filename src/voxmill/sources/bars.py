"""The three kinds of list that have no header, and how to tell them apart."""

import itertools
import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from voxmill.corpus.clip import Clip, Fault, with_faults
from voxmill.corpus.ledger import Ledger
from voxmill.formats import bars
from voxmill.formats.output_records import owners
from voxmill.formats.text import read_lines
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.listing import NOT_LISTS
from voxmill.sources.locate import Locator
from voxmill.sources.records import bad_line, clip_of

_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3}([-_]\w+)*)?\s*")
_SPEAKER = re.compile(r"\s*[\w.-]{0,32}\s*", re.ASCII)


class _Bars(Source):
    shape: ClassVar[str]

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path / "metadata.csv" if path.is_dir() else path, options)
        self._sample = bars.read_sample(self.path, options.encoding)
        self._usual = bars.usual_width(self._sample)

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        file = path / "metadata.csv" if path.is_dir() else path
        is_list = file.is_file() and file.suffix.lower() not in NOT_LISTS
        return is_list and _layout(file, bars.read_sample(file, options.encoding)) is cls

    @abstractmethod
    def _record(self, fields: list[str]) -> dict[str, str] | None:
        """None if there are too few fields, or no telling where the text starts."""

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        home = self.path.parent
        folders = [home / name for name in ("wavs", "wav") if (home / name).is_dir()]
        locator = Locator(home, self.options.audio_dir, *folders)
        padding = "," * bars.is_padded(self.path, self.options.encoding)
        for line in read_lines(self.path, self.options.encoding):
            if not line.text.strip(" \t|,;\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"):
                continue
            source, fields = (
                f"{self.path}:{line.number}",
                bars.split_fields(line.text.rstrip(padding)),
            )
            if not line.problem and (record := self._record(fields)):
                clip = clip_of(record, source, locator)
                if record["text"].count("|") >= 3:
                    message = "Its text holds several bars. Delete any further columns or lines."
                    warning = Fault("extra-fields", message, rejects=False)
                    clip = with_faults(clip, warning)
                yield clip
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
        name, *texts = bars.trimmed(fields)
        if self._usual > 2 and len(texts) > 1:
            half, is_odd = divmod(len(texts), 2)
            if is_odd:
                return None
            texts = texts[half:]
        return _named(name) | {"text": "|".join(texts)} if texts else None


class Piper(_Bars):
    """Piper's for several speakers. That for one is LJSpeech's."""

    shape = "id|speaker|text"

    def _record(self, fields: list[str]) -> dict[str, str] | None:
        fields = bars.trimmed(fields) if len(fields) > self._usual else fields
        if len(fields) == 2 and all(len(other) == 2 for other in self._sample):
            fields = [fields[0], "", fields[1]]
        if len(fields) < 3:
            return None
        return _named(fields[0]) | {"speaker": fields[1], "text": "|".join(fields[2:])}


def _named(name: str) -> dict[str, str]:
    """The first field is an id, unless it is a path."""
    is_path = re.search(r"[/\\\"]|\.(wav|flac|mp3)\s*$", name, re.IGNORECASE)
    return {"audio": name} if is_path else {"audio": name, "id": name}


def _layout(path: Path, sample: list[list[str]]) -> type[_Bars] | None:
    if path.name.startswith("metadata") and "piper" in owners(path.parent):
        return Piper if bars.usual_width(sample) > 2 else LjSpeech
    lists = sum(len(fields) >= 4 and bool(_LANGUAGE.fullmatch(fields[2])) for fields in sample)
    if path.suffix.lower() == ".list" or 2 * lists >= len(sample) > 0:
        return BarList
    width = bars.usual_width(sample)
    if width != 3:
        return LjSpeech if width == 2 else None
    rows = [(fields[1], fields[2]) for fields in sample if len(fields) == 3]
    if 2 * sum(itertools.starmap(bars.are_alike, rows)) > len(rows):
        return LjSpeech
    if all(third.strip().isdigit() for _, third in rows):  # A speaker's number, not a text.
        return None
    seconds = {second for second, _ in rows}
    if 2 * len(seconds) <= len(rows):
        return Piper
    if 2 * sum(a.split()[:1] == b.split()[:1] for a, b in rows) >= len(rows):
        return LjSpeech
    return Piper if all(map(_SPEAKER.fullmatch, seconds)) else None
