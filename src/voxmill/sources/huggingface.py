"""Hugging Face's Parquet files, with the audio inside them or named by its path."""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from voxmill.cache.unpacked import unpack
from voxmill.corpus.clip import Clip
from voxmill.corpus.disk_map import DiskMap
from voxmill.corpus.grouping import are_repeated
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.split import named_split, split_in_names
from voxmill.errors import UsageError
from voxmill.formats.huggingface import AudioTable
from voxmill.formats.names import portable_name
from voxmill.formats.output_records import owners
from voxmill.formats.text import FileError
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.listing import AUDIO, CODES, loosely
from voxmill.sources.locate import Locator, unwrap
from voxmill.sources.records import ALIASES, bad_line, canonical, clip_of

_COLUMNS = {alias for aliases in ALIASES.values() for alias in aliases}
_TIMES = ("start", "end")
_MAGIC = {b"RIFF": ".wav", b"fLaC": ".flac", b"OggS": ".ogg"}


class HuggingFace(Source):
    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        if not path.is_dir():
            return path.suffix.lower() == ".parquet"
        for file in _walk(path):
            if file.lower().endswith((*AUDIO, CODES)):
                # Among recordings, only a dataset's own tables count, and not an earlier export.
                near = [*path.glob("metadata.parquet"), *path.glob("data/*.parquet")]
                near += [own for own in path.glob("*.parquet") if split_in_names(own.name)]
                return any(map(_may_have_audio, near)) and not owners(path)
        return any(map(_may_have_audio, _tables(path)))

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        if not (files := _tables(self.path)):
            raise UsageError(f"{self.path} holds no .parquet file.")
        self._home = self.path if self.path.is_dir() else self.path.parent
        # Numbers and file names often start again in each split, or stand for a sentence.
        repeats = are_repeated(name for file in files for name in _own_names(file))
        done = 0
        for file in files:
            count = sum(1 for _ in _own_names(file))
            try:
                yield from self._read(file, iter(repeats[done : done + count]), ledger)
            except FileError as error:
                if len(files) == 1:
                    raise
                yield bad_line(str(file), file.name, ("bad-row", str(error)))
            done += count

    def _read(self, file: Path, repeats: Iterator[bool], ledger: Ledger) -> Iterator[Clip]:
        if not (table := AudioTable(file, ALIASES["audio"])).audio:
            raise FileError(
                f"{file} has no column of audio, only {', '.join(table.names[:20])}. "
                "Name that column `audio`."
            )
        relative = file.relative_to(self._home)
        split = split_in_names(*reversed(relative.parts))
        if not (split or self.path.is_dir()):  # As in the Hub's own `train/0000.parquet`.
            split = named_split(file.absolute().parent.name)
        held: Iterator[Path | None] = itertools.repeat(None)
        if table.holds_audio:
            held = unpack(self.cache, file, lambda: _named_sounds(table))
        listed = Locator(self._home, self.options.audio_dir, file.parent, file.parent.parent)
        has_times, unpacked = False, Locator(self._home, None)
        rows = zip(table.labels(_COLUMNS), held, repeats, strict=False)
        for number, (row, sound, is_repeated) in enumerate(rows, 1):
            record = canonical(row | {"path": row["audio"]} if row["audio"] else row)
            record["split"] = record.get("split") or split
            is_named = _has_id(row) or not is_repeated
            place = f"{relative.as_posix().rpartition('.')[0]}/{number}"
            name, source = (is_named and _own_name(row)) or place, f"{file}:{number}"
            if not (sound or record.get("audio")):
                yield bad_line(source, name, ("missing-audio", "The row has no audio. Add it."))
                continue
            if sound:
                has_times |= any(map(record.get, _TIMES))
                record = {k: v for k, v in record.items() if k not in (*_TIMES, "channel")}
                record |= {"audio": str(sound), "id": name}
            elif not is_named:
                record.pop("id", None)
            yield clip_of(record, source, unpacked if sound else listed)
        if has_times:
            message = (
                "The rows hold their audio, so their start and end were taken for its place in "
                "some longer recording. All of each row's audio is used."
            )
            ledger.warn("times-ignored", message, file)


def _has_id(row: dict[str, object]) -> bool:
    return any(isinstance(row[key], str) for key in row if key.lower() in ALIASES["id"])


def _own_name(row: dict[str, object]) -> str:
    record = canonical(row)
    return record.get("id") or _file_name(str(row["audio"] or record.get("audio", "")))[0]


def _own_names(file: Path) -> Iterator[str]:
    with suppress(FileError):  # It is reported when the file's turn comes.
        yield from map(_own_name, AudioTable(file, ALIASES["audio"]).labels(_COLUMNS))


def _file_name(path: str) -> tuple[str, str]:
    """The stem, and the extension if it is one of audio."""
    name = unwrap(path).rpartition("/")[2]
    stem, dot, extension = name.rpartition(".")
    return (stem, dot + extension) if name.lower().endswith(AUDIO) else (name, "")


def _named_sounds(table: AudioTable) -> Iterator[tuple[str, bytes]]:
    """Under their own names where those will do, since some trainers' files take after them."""
    taken = DiskMap[str, bool]()
    for number, (path, content) in enumerate(table.sounds(), 1):
        stem, extension = _file_name(path)
        stem = portable_name(f"{stem or 'row'}-{number}", stem, loosely(stem) in taken)
        taken[loosely(stem)] = True
        yield stem + (extension or _MAGIC.get(content[:4], ".mp3")), content


def _may_have_audio(file: Path) -> bool:
    """A damaged file may, and reading it says what is wrong."""
    with suppress(FileError):
        return bool(AudioTable(file, ALIASES["audio"]).audio)
    return True


def _tables(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(Path(file) for file in _walk(path) if file.lower().endswith(".parquet"))


def _walk(folder: Path | str) -> Iterator[str]:
    """Lazily: a folder of a million recordings is known for one at its first."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith((".", "voxmill-")):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path)
            else:
                yield entry.path
