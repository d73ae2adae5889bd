"""Finding a file by the name that a label gives it."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

AUDIO = (
    *(".wav", ".flac", ".aiff", ".aif", ".opus", ".ogg", ".oga", ".m4a", ".mp3", ".aac", ".wma"),
    *(".mp4", ".mkv", ".mka", ".webm", ".mov", ".avi", ".m4v", ".m4b"),
)
"""Of two files with one stem, the earlier of these is used."""
CODES = ".npy"
SHARD = ".protos"
TEXTGRID = ".textgrid"
SUBTITLES = (".srt", ".vtt")
NOT_LISTS = (*AUDIO, CODES, TEXTGRID, *SUBTITLES)


class Listing(Mapping[str, Path]):
    """The files under a folder that have one of `extensions`, by relative path without it.

    A name matches as it would on Windows or macOS, wherever that leaves only one file.
    """

    def __init__(self, folder: Path, extensions: Sequence[str]) -> None:
        self._extensions = extensions
        found = [
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in extensions and not path.name.startswith("._")
        ]
        found.sort(key=lambda path: (extensions.index(path.suffix.lower()), path))
        self._exact: dict[str, Path] = {}
        for path in found:
            self._exact.setdefault(path.relative_to(folder).with_suffix("").as_posix(), path)
        self._loose: dict[str, list[Path]] = {}
        for name, path in self._exact.items():
            self._loose.setdefault(loosely(name), []).append(path)

    def __getitem__(self, name: str) -> Path:
        stem, dot, extension = name.rpartition(".")
        for spelling in (name, stem) if dot + extension.lower() in self._extensions else (name,):
            if spelling in self._exact:
                return self._exact[spelling]
            if len(paths := self._loose.get(loosely(spelling), [])) == 1:
                return paths[0]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._exact)

    def __len__(self) -> int:
        return len(self._exact)


def loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
