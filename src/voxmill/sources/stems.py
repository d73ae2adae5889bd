"""One folder's files, grouped by stem: a recording, its codes, its transcripts and its phones."""

import os
import re
import unicodedata
from collections.abc import Container, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from voxmill.corpus.disk_map import DiskMap
from voxmill.corpus.disk_sort import sorted_on_disk
from voxmill.corpus.ledger import Ledger
from voxmill.formats import vall_e
from voxmill.formats.corrections import is_corrections
from voxmill.sources.librispeech import TRANSCRIPT
from voxmill.sources.listing import AUDIO, CODES, SUBTITLES, TEXTGRID, loosely
from voxmill.sources.subtitles import language_of, subtitle_endings

TRANSCRIPTS = (".normalized.txt", ".lab", ".txt")
Files: TypeAlias = dict[str, str]
"""The paths of the files that share a stem, by their endings in lower case."""

_NOT_TRANSCRIPTS = re.compile(r"(readme|licen[cs]e|copying|notes?|dictionary)\b", re.IGNORECASE)
_LISTS = (".csv", ".tsv", ".list", ".jsonl", ".scp")
_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".zip", ".7z", ".rar")
_MOST_IN_MEMORY, _MOST_LISTS = 200_000, 100  # Files of one folder.
_AUDIO = frozenset(AUDIO)
_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass
class Scan:
    stems: MutableMapping[str, Files] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    """The paths of files that may be sources in their own right."""
    archive: str = ""
    """The path of one, if there are any."""
    has_subtitles: bool = False

    def label_files(self) -> Iterator[str]:
        """Those that may hold texts and have no audio beside them."""
        yield from self.lists
        for stem, files in self.stems.items():
            if ".txt" in files and not (media(files) or _NOT_TRANSCRIPTS.match(stem)):
                yield files[".txt"]


class Scanner:
    def __init__(self, transcripts: Sequence[str]) -> None:
        """`transcripts` are the endings that the user asked for, if any."""
        self._asked = transcripts
        self._labels = (*(transcripts or TRANSCRIPTS), TEXTGRID, vall_e.PHONES)
        self._endings = {*AUDIO, CODES, vall_e.CODES, TRANSCRIPT, *TRANSCRIPTS, *self._labels}
        self._endings.update(SUBTITLES)
        compound = (ending for ending in self._endings if ending.count(".") > 1)
        self._compound = tuple(sorted(compound, key=len, reverse=True))

    def scan(self, folder: Path, ledger: Ledger, skipped: Container[str]) -> Scan:
        found, start = Scan(), os.path.join(folder, "")  # noqa: PTH118 - as scandir spells paths
        with os.scandir(folder) as entries:
            listed = sorted_on_disk((entry.name, entry.is_dir()) for entry in entries)
            for number, (name, is_folder) in enumerate(listed):
                if number == _MOST_IN_MEMORY:
                    found.stems, so_far = DiskMap(), found.stems
                    found.stems.update(so_far)
                if not name.isascii() and _UNDECODED.search(name):
                    ledger.warn("bad-file-name", f"{name!a} is not UTF-8. Rename it.", folder)
                elif is_folder:
                    found.subfolders += [name] * (not name.startswith((".", "__MACOSX")))
                elif not (name.startswith("._") or start + name in skipped):
                    self._add(found, name, start + name)
        if found.has_subtitles:
            _adopt_subtitles(found.stems)
        return found

    def _add(self, found: Scan, name: str, path: str) -> None:
        stem, ending = self._split(unicodedata.normalize("NFC", name))
        if ending:
            files = found.stems.get(stem) or {}
            if ending in files:  # Such as a.wav and a.WAV.
                stem, files = name, found.stems.get(name) or {}
            files[ending] = path
            found.stems[stem] = files
            if ending[-4:] in SUBTITLES:
                found.has_subtitles = True
        elif name.lower().endswith(_LISTS) and len(found.lists) < _MOST_LISTS:
            found.lists += [] if is_corrections(path) else [path]
        elif name.lower().endswith(_ARCHIVES):
            found.archive = found.archive or path

    def main_files(self, scan: Scan) -> Iterator[tuple[str, str]]:
        """The stems that are clips, each with the file that speaks for it.

        A transcript whose audio is missing is one, but not every text file is a transcript.
        """
        has_txt = has_others = False
        for stem, files in scan.stems.items():
            if main := media(files):
                has_txt = has_txt or ".txt" in files
                yield stem, main
            else:
                has_others = True
        endings = [ending for ending in self._labels if has_txt or ending != ".txt"]
        for stem, files in scan.stems.items() if has_others else ():
            if media(files):
                continue
            # Such as a.original.txt.
            is_other_version = media(scan.stems.get(stem.rpartition(".")[0], {}))
            labels = [files[ending] for ending in endings if ending in files]
            if labels and not (is_other_version or _NOT_TRANSCRIPTS.match(stem)):
                yield stem, labels[0]
            elif subtitles := subtitle_endings(files, self._asked):
                yield stem, files[subtitles[0]]

    def _split(self, name: str) -> tuple[str, str]:
        """The stem and the ending; no ending if it is none of ours."""
        lowered = name.lower()
        ending = lowered[lowered.rfind(".") :]
        if lowered.endswith(self._compound):
            ending = next(filter(lowered.endswith, self._compound))
        stem = name[: -len(ending)]
        if ending not in self._endings or not stem:
            return name, ""
        # With extensions hidden, a transcript saved as "a.wav" becomes a.wav.txt.
        if "." in stem and ending in TRANSCRIPTS and stem.lower().endswith(AUDIO):
            stem = stem.rpartition(".")[0]
        return stem, ending


def _adopt_subtitles(stems: MutableMapping[str, Files]) -> None:
    """Move talk.en.srt, talk.mp4.srt and Talk.srt to the stem of their recording, talk."""
    owners = DiskMap[str, list[str]]()
    for stem, files in stems.items():
        if recordings(files):
            owners[loosely(stem)] = [*owners.get(loosely(stem), ()), stem]

    def owner(name: str) -> str | None:
        for spelling in (name, name.rpartition(".")[0] if name.lower().endswith(AUDIO) else name):
            alike: list[str] = owners.get(loosely(spelling), [])
            if spelling in alike or len(alike) == 1:
                return spelling if spelling in alike else alike[0]
        return None

    for stem, files in stems.items():
        if recordings(files) or not (endings := subtitle_endings(files, ())):
            continue
        base, dot, tag = stem.rpartition(".")
        if found := owner(stem):
            dot = tag = ""
        elif language_of(tag):
            found = owner(base)
        for ending in endings:
            if found and (tagged := dot + tag.lower() + ending) not in stems[found]:
                stems[found] |= {tagged: files.pop(ending)}
                stems[stem] = files


def recordings(files: Files) -> list[str]:
    """The best first."""
    return [] if _AUDIO.isdisjoint(files) else [files[end] for end in AUDIO if end in files]


def codes(files: Files) -> str | None:
    return files.get(CODES) or files.get(vall_e.CODES)


def media(files: Files) -> str | None:
    return codes(files) or next(iter(recordings(files)), None)
