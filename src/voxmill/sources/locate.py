"""Finding the file that a list names, as its author meant it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from voxmill.corpus.clip import Fault
from voxmill.formats import vall_e
from voxmill.sources.listing import AUDIO, CODES, SHARD, loosely

# What Windows' "Copy as path" and its properties dialogue leave around a path.
_WRAPPING = " \t\"'\N{LEFT-TO-RIGHT EMBEDDING}\N{POP DIRECTIONAL FORMATTING}“”"


@dataclass(frozen=True)
class Found:
    name: str
    """The path relative to the list or to `--audio-dir`, less its extension."""
    audio: Path | None = None
    codes: str | None = None
    faults: tuple[Fault, ...] = ()


class Locator:
    def __init__(self, home: Path, audio_dir: Path | None, *also: Path) -> None:
        """A relative path starts at `audio_dir`, `home`, the working directory or `also`."""
        self._home = Path(os.path.abspath(home))  # noqa: PTH100 - resolve() would follow links
        self._audio_dir = audio_dir and Path(os.path.abspath(audio_dir))  # noqa: PTH100
        self._starts = [self._home, *[Path.cwd()] * (not Path.cwd().samefile(home)), *also]
        self._siblings = lru_cache(64)(_siblings)
        self._named: dict[str, str] = {}

    def find(self, listed: str) -> Found:
        """The audio, with the codes beside it. A listed name may lack its extension."""
        written = unwrap(listed)
        files = self._in_audio_dir(written)
        files = files or [file for start in self._starts if (file := self._file(start / written))]
        faults = []
        if not files and (files := self._namesake(written)) and "/" in written:
            message = (
                f"{written!r} is not under --audio-dir. Its one namesake, {files[0]}, was used."
            )
            faults.append(Fault("ambiguous-path", message, rejects=False))
        if not files:
            fix = "Correct the path, or name the audio's folder with --audio-dir."
            missing = Fault("missing-audio", f"There is no {written[:300]!r}. {fix}")
            return Found(_without_extension(written[:300]), faults=(missing,))
        file = files[0]
        if other := next((other for other in files[1:] if not other.samefile(file)), None):
            message = f"{written!r} could be {other} too. {file} was used; write the full path."
            faults.append(Fault("ambiguous-path", message, rejects=False))
        if not file.name.lower().endswith((CODES, vall_e.CODES, SHARD)):
            codes = file.with_suffix(CODES)
            return Found(
                self._name(file), file, str(codes) if _is_file(codes) else None, (*faults,)
            )
        if written.lower().endswith(AUDIO):
            message = f"There is no {written!r}, only its codes."
            faults.append(Fault("missing-audio", message, rejects=False))
        return Found(self._name(file), None, str(file), tuple(faults))

    def _file(self, path: Path) -> Path | None:
        if _is_file(path):
            return path
        siblings = self._siblings(path.parent)
        spellings = [path.name, *(path.name + ending for ending in (*AUDIO, CODES))]
        spellings.append(_without_extension(path.name) + CODES)
        return next(filter(None, map(siblings.get, map(loosely, spellings))), None)

    def _in_audio_dir(self, written: str) -> list[Path]:
        """The longest tail of the path that is there."""
        if not self._audio_dir:
            return []
        parts = [part for part in re.sub(r"^\w:", "", written).split("/") if part.strip(".")]
        for start in range(len(parts)):
            if file := self._file(self._audio_dir.joinpath(*parts[start:])):
                return [file]
        return []

    def _namesake(self, written: str) -> list[Path]:
        """The one file of that name under `--audio-dir`, unless the listed folder is there too."""
        *folders, name = written.split("/")
        namesakes = self._everywhere.get(loosely(_without_extension(name)), [])
        has_folder = "".join(folders[-1:]) in self._folder_names
        return namesakes if len(namesakes) == 1 and not has_folder else []

    @cached_property
    def _folder_names(self) -> set[str]:
        return {path.parent.name for paths in self._everywhere.values() for path in paths}

    @cached_property
    def _everywhere(self) -> dict[str, list[Path]]:
        by_stem: dict[str, list[Path]] = {}
        for path in self._audio_dir.rglob("*") if self._audio_dir else ():
            if path.suffix.lower() in AUDIO:
                by_stem.setdefault(loosely(path.stem), []).append(path)
        return by_stem

    def _name(self, file: Path) -> str:
        whole = os.path.abspath(file)  # noqa: PTH100
        is_moved = self._audio_dir and file.is_relative_to(self._audio_dir)
        try:
            relative = os.path.relpath(whole, self._audio_dir if is_moved else self._home)
        except ValueError:  # It is on another drive.
            relative = whole
        relative = relative.replace(os.sep, "/")
        name = _without_extension(re.sub(r"^(\.\./)+", "", relative))
        # a.wav and a.mp3 are two clips.
        return name if self._named.setdefault(name, whole) == whole else relative


def unwrap(listed: str) -> str:
    """A path as it was pasted into a list, with forward slashes."""
    return listed.strip(_WRAPPING).replace("\\", "/")


def _without_extension(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith((*AUDIO, CODES)) else name


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Path's raises on a name that is too long


def _siblings(folder: Path) -> dict[str, Path | None]:
    """A folder's files by their loose names; None where that could be either of two."""
    found: dict[str, Path | None] = {}
    try:
        for entry in os.scandir(folder):
            name = loosely(entry.name)
            if entry.is_file():
                found[name] = None if name in found else folder / entry.name
    except OSError:
        pass
    return found
