"""Folders of audio or codes at any depth, with whatever transcripts lie beside them."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.formats.text import EncodingError, FileError, Line, read_text
from voxmill.options import ReadOptions
from voxmill.sources import librispeech
from voxmill.sources.base import Source, speaker_of
from voxmill.sources.listing import AUDIO, CODES, TEXTGRID
from voxmill.sources.records import bad_line, blank_faults
from voxmill.sources.textgrid import textgrid_clips

_TRANSCRIPTS = (".normalized.txt", ".lab", ".txt")
_MAX_TRANSCRIPT_BYTES = 2**20
_NOT_TRANSCRIPTS = re.compile(r"(readme|licen[cs]e|copying|notes?|.*dict.*|.*\.original)", re.I)

_Files = dict[str, str]
"""The paths of the files that share a stem, by their endings in lower case."""


class Folder(Source):
    """Clips come in the order of their paths. One file is read as a folder that holds only it."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._asked = ["." + ending.lower().lstrip(".") for ending in options.text_extension]
        endings = {*AUDIO, CODES, TEXTGRID, librispeech.TRANSCRIPT, *_TRANSCRIPTS, *self._asked}
        self._long_endings = tuple(ending for ending in endings if ending.count(".") > 1)
        self._endings = endings

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        if (path / "metadata.csv").is_file():  # Its texts must not be passed over in silence.
            return False
        return path.is_dir() or path.suffix.lower() in (*AUDIO, CODES, TEXTGRID)

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        if self.path.is_dir():
            return self._walk(self.path, "", (self.path.resolve(),), ledger)
        groups, _ = self._scan(self.path.parent, ledger)
        stem = unicodedata.normalize("NFC", self.path.stem)
        if stem not in groups:
            raise UsageError(f"{self.path} is neither a folder nor audio, codes or a TextGrid.")
        files = groups[stem]
        if self.path.suffix.lower() in AUDIO:
            files = {end: path for end, path in files.items() if end not in AUDIO}
            files[self.path.suffix.lower()] = str(self.path)
        elif self.path.suffix.lower() == TEXTGRID:
            files = {end: path for end, path in files.items() if end in (*AUDIO, TEXTGRID)}
        return self._clips(stem, files, self.speaker, "", None)

    def _walk(
        self, folder: Path, prefix: str, trail: tuple[Path, ...], ledger: Ledger
    ) -> Iterator[Clip]:
        """`trail` holds the real paths from the top down to here, to stop a link that loops."""
        groups, subfolders = self._scan(folder, ledger)
        chapters = [
            f[librispeech.TRANSCRIPT] for f in groups.values() if librispeech.TRANSCRIPT in f
        ]
        lines: dict[str, tuple[str, Line]] = {}
        for name, source, line in librispeech.chapter_lines(chapters, self.options.encoding):
            if lines.setdefault(name, (source, line))[0] != source or name not in groups:
                yield bad_line(source, name, _line_problem(name, lines[name][0], source))
        in_use = {end for files in groups.values() if _media(files) for end in files}
        entries = [(name, "") for name in subfolders]
        for stem, files in groups.items():
            if main := _media(files) or self._orphan(stem, files, in_use):
                entries.append((main.rpartition(os.sep)[2], stem))

        speaker = speaker_of(folder) if prefix else self.speaker
        for name, stem in sorted(entries):
            if stem:
                is_numbered = stem[0].isdigit() and librispeech.speaker_and_split(trail[-1], stem)
                voice, split = is_numbered or (speaker, "")
                line_of = lines.get(stem)
                own_id = stem if line_of else prefix + stem
                yield from self._clips(own_id, groups[stem], voice, split, line_of)
            elif (real := (folder / name).resolve()) not in trail:
                yield from self._walk(folder / name, f"{prefix}{name}/", (*trail, real), ledger)

    def _scan(self, folder: Path, ledger: Ledger) -> tuple[dict[str, _Files], list[str]]:
        groups: dict[str, _Files] = {}
        subfolders = []
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            name = unicodedata.normalize("NFC", entry.name)
            if not name.isprintable() and re.search("[\ud800-\udfff]", name):
                ledger.warn("bad-file-name", f"{name!a} is not UTF-8. Rename it.", folder)
            elif entry.is_dir():
                subfolders += [entry.name] * (not name.startswith((".", "__MACOSX")))
            elif not name.startswith("._"):
                stem, ending = self._split(name)
                if ending in groups.get(stem, ()):  # Such as a.wav and a.WAV.
                    stem = name
                if ending:
                    groups.setdefault(stem, {})[ending] = entry.path
        return groups, subfolders

    def _split(self, name: str) -> tuple[str, str]:
        """The stem and the ending; no ending if it is none of ours."""
        lowered = name.lower()
        ending = lowered[lowered.rfind(".") :]
        if lowered.endswith(self._long_endings):
            ending = next(filter(lowered.endswith, self._long_endings))
        stem = name[: -len(ending)]
        if ending not in self._endings or not stem:
            return name, ""
        # With extensions hidden, a transcript saved as "a.wav" becomes a.wav.txt.
        if ending in _TRANSCRIPTS and stem.lower().endswith(AUDIO):
            stem = stem.rpartition(".")[0]
        return stem, ending

    def _orphan(self, stem: str, files: _Files, in_use: set[str]) -> str | None:
        """A transcript whose audio is missing, as against a text file that is no transcript."""
        if _NOT_TRANSCRIPTS.fullmatch(stem):
            return None
        endings = (*(self._asked or _TRANSCRIPTS), TEXTGRID)
        return next(
            (files[e] for e in endings if e in files and (e != ".txt" or e in in_use)), None
        )

    def _clips(
        self,
        name: str,
        files: _Files,
        speaker: str,
        split: str,
        line_of: tuple[str, Line] | None,
    ) -> Iterator[Clip]:
        recordings = [files[end] for end in AUDIO if end in files] if files.keys() & _AUDIO else []
        codes, source = files.get(CODES), _media(files)
        if not source:
            message = "It has no audio or codes beside it. Add them, or correct its name."
            yield bad_line(next(iter(files.values())), name, ("missing-audio", message))
            return
        texts, faults = self._texts(files)
        if line_of and not self._asked:
            source, line = line_of
            texts = (line.text,)
            faults = [Fault(*line.problem)] if line.problem else blank_faults(texts)
        try:
            audio = Span.of(recordings[0]) if recordings else None
        except OSError as error:
            audio = None
            faults.append(Fault("missing-audio", f"{recordings[0]}: {error.strerror}. Replace it."))
        if audio and TEXTGRID in files and not (texts or faults):
            for clip in textgrid_clips(files[TEXTGRID], audio.path, name, self.options):
                yield clip if clip.speaker else replace(clip, speaker=speaker)
        else:
            yield Clip(
                id=name,
                source=source,
                speaker=speaker,
                split=split,
                audio=audio,
                codes=codes,
                texts=texts,
                faults=tuple(faults),
            )
        for other in recordings[1:]:
            message = f"{recordings[0]} has the same name, and is used. Rename or delete one."
            yield bad_line(other, name + Path(other).suffix, ("repeated-name", message))

    def _texts(self, files: _Files) -> tuple[tuple[str, ...], list[Fault]]:
        endings = self._asked or [ending for ending in _TRANSCRIPTS if ending in files][:1]
        texts, faults = [], []
        for ending in endings:
            if ending not in files:
                if any(other in files for other in endings):
                    faults.append(Fault("missing-text", f"It has no {ending} file. Add one."))
                continue
            try:
                texts.append(read_text(files[ending], self.options.encoding, _MAX_TRANSCRIPT_BYTES))
                faults += blank_faults((texts[-1],), files[ending])
            except EncodingError as error:
                faults.append(Fault("bad-encoding", str(error)))
            except FileError as error:
                faults.append(Fault("bad-text", str(error)))
        return tuple(texts), faults


_AUDIO = frozenset(AUDIO)


def _media(files: _Files) -> str | None:
    return files.get(CODES) or next((files[ending] for ending in AUDIO if ending in files), None)


def _line_problem(name: str, first: str, source: str) -> tuple[str, str]:
    if first != source:
        return "repeated-name", f"It repeats {first}. Delete one of them."
    return "missing-audio", f"There is no {name}.flac beside the transcript. Add it."
