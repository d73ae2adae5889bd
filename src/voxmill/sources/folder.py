"""Folders of audio or codes at any depth, with any transcripts or subtitles beside them."""

import itertools
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.disk_map import DiskMap
from voxmill.corpus.disk_sort import sorted_on_disk
from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.formats import vall_e
from voxmill.formats.output_records import written_in
from voxmill.formats.text import EncodingError, FileError, Line, read_text
from voxmill.options import ReadOptions
from voxmill.sources.base import Source, speaker_of
from voxmill.sources.librispeech import Chapter
from voxmill.sources.listing import AUDIO, CODES, SUBTITLES, TEXTGRID
from voxmill.sources.phones import read_phones
from voxmill.sources.records import bad_line, blank_faults
from voxmill.sources.stems import TRANSCRIPTS, Files, Scan, Scanner, codes, media, recordings
from voxmill.sources.subtitles import subtitle_endings, with_cues
from voxmill.sources.textgrid import textgrid_clips

_MAX_TRANSCRIPT_BYTES = 4 * 2**20


class Folder(Source):
    """Clips come in the order of their paths. One file is read as a folder that holds only it."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._asked = ["." + ending.lower().lstrip(".") for ending in options.text_extension]
        self._scanner = Scanner(self._asked)
        self._asked_texts = [ending for ending in self._asked if not ending.endswith(SUBTITLES)]
        self._unread: list[str] = []
        self._archive = ""
        self._written = DiskMap[str, bool]()

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        if (path / "metadata.csv").is_file():  # Its texts must not be passed over in silence.
            return False
        return path.is_dir() or path.suffix.lower() in (*AUDIO, CODES, TEXTGRID, *SUBTITLES)

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        top = self.path if self.path.is_dir() else self.path.parent
        untranscribed, clip = 0, None
        for clip in self._walk(top, "", (top.resolve(),), ledger):
            untranscribed += not (clip.texts or clip.cues or clip.phonemes or clip.faults)
            yield clip
        if self._archive and not clip:
            message = "No archive is read, and so no WebDataset shard. Unpack it, and name that."
            ledger.warn("unread-archive", message, self._archive)
        if untranscribed and self._unread:
            message = (
                f"{untranscribed} clips have no text, and these files were not read: "
                f"{', '.join(self._unread[:5])}. Name a list or its folder as the source, put "
                "transcripts beside their audio, or check --text-extension."
            )
            ledger.warn("unread-labels", message, self.path)

    def _walk(
        self, folder: Path, prefix: str, trail: tuple[Path, ...], ledger: Ledger
    ) -> Iterator[Clip]:
        """`trail` holds the real paths from the top down to here, to stop a link that loops."""
        scan, chapter = self._scanner.scan(folder, ledger, self._written), Chapter(trail[-1])
        self._archive = self._archive or scan.archive
        useless = list(chapter.read(scan.stems, self.options.encoding))
        if self.path.is_dir():
            yield from useless
        else:
            scan = self._only_file(scan)
        self._unread += itertools.islice(scan.label_files(), max(0, 5 - len(self._unread)))
        entries = itertools.chain(
            ((name, "") for name in scan.subfolders),
            ((p.rpartition(os.sep)[2], stem) for stem, p in self._scanner.main_files(scan)),
        )
        speaker = speaker_of(folder) if prefix else self.speaker
        for name, stem in sorted_on_disk(entries):
            if stem:
                is_read = stem.startswith(chapter.prefixes)
                voice, split = (chapter.speaker, chapter.split) if is_read else (speaker, "")
                line_of = chapter.lines.get(stem)
                own_id = stem if line_of else prefix + stem
                files = scan.stems[stem]
                subtitles = self._subtitles(files) if scan.has_subtitles else {}
                yield from self._clips(own_id, files, subtitles, voice, split, line_of)
            elif (real := (folder / name).resolve()) not in trail:
                self._pass_over_output(folder / name, ledger)
                yield from self._walk(folder / name, f"{prefix}{name}/", (*trail, real), ledger)

    def _pass_over_output(self, folder: Path, ledger: Ledger) -> None:
        """What voxmill wrote there was made of other clips, and most likely of these very ones."""
        has_clips = False
        for _, name in written_in(folder):
            self._written[str(folder / name)] = True
            has_clips |= name.endswith((*AUDIO, CODES, vall_e.CODES))
        if has_clips:
            message = "What voxmill wrote here was not read. To read it, name it as a source."
            ledger.warn("output-skipped", message, folder)

    def _only_file(self, scan: Scan) -> Scan:
        """The named file, and those of its stem that go with it."""
        stem, named = unicodedata.normalize("NFC", self.path.stem), self.path.suffix.lower()
        if named in SUBTITLES:
            return self._only_subtitles(scan)
        if stem not in scan.stems:
            raise self._unknown()
        rivals = AUDIO if named in AUDIO else TRANSCRIPTS if named == TEXTGRID else ()
        files = {end: p for end, p in scan.stems[stem].items() if end == named or end not in rivals}
        return Scan({stem: files}, has_subtitles=scan.has_subtitles)

    def _only_subtitles(self, scan: Scan) -> Scan:
        """The named subtitles and their recording, whatever ending was asked for."""
        for stem, files in scan.stems.items():
            for ending in subtitle_endings(files, ()):
                if self.path.samefile(files[ending]):
                    self._asked, self._asked_texts = [ending], []
                    self._scanner = Scanner(self._asked)
                    kept = {end: p for end, p in files.items() if end == ending or end in AUDIO}
                    return Scan({stem: kept}, has_subtitles=True)
        raise self._unknown()

    def _unknown(self) -> UsageError:
        return UsageError(f"{self.path} is not a folder, audio, codes, subtitles or a TextGrid.")

    def _subtitles(self, files: Files) -> Files:
        if TEXTGRID in files and not self._asked:  # Its times are the more exact.
            return {}
        return {ending: files[ending] for ending in subtitle_endings(files, self._asked)}

    def _clips(
        self,
        name: str,
        files: Files,
        subtitles: Files,
        speaker: str,
        split: str,
        line_of: tuple[str, Line] | None,
    ) -> Iterator[Clip]:
        sounds, source = recordings(files), media(files)
        if not source:
            message = "It has no audio or codes beside it. Add them, or correct its name."
            yield bad_line(next(iter(files.values())), name, ("missing-audio", message))
            return
        texts, faults = self._texts(files)
        if line_of and not self._asked:
            source, line = line_of
            texts = (line.text,)
            faults = [Fault(*line.problem)] if line.problem else blank_faults(texts)
        phonemes: tuple[str, ...] = ()
        if vall_e.PHONES in files:
            phonemes, unread = read_phones(files[vall_e.PHONES], self.options.encoding)
            # A transcript will do in their place.
            faults += [replace(fault, rejects=not texts) for fault in unread]
        try:
            audio = Span.of(sounds[0]) if sounds else None
        except OSError as error:
            audio = None
            faults.append(Fault("missing-audio", f"{sounds[0]}: {error.strerror}. Replace it."))
        if audio and TEXTGRID in files and not (texts or subtitles or faults):
            for clip in textgrid_clips(files[TEXTGRID], audio.path, name, self.options):
                yield clip if clip.speaker else replace(clip, speaker=speaker)
        else:
            clip = Clip(
                id=name,
                source=source,
                speaker=speaker,
                split=split,
                audio=audio,
                codes=codes(files),
                phonemes=phonemes,
                texts=texts,
                faults=tuple(faults),
            )
            yield with_cues(clip, subtitles, self.options) if subtitles and audio else clip
        for other in sounds[1:]:
            message = f"{sounds[0]} has the same name, and is used. Rename or delete one."
            yield bad_line(other, name + Path(other).suffix, ("repeated-name", message))

    def _texts(self, files: Files) -> tuple[tuple[str, ...], list[Fault]]:
        endings = self._asked_texts if self._asked else [e for e in TRANSCRIPTS if e in files][:1]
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
        if not (texts or faults) and len(self._unread) < 5:
            self._unread += [files[ending] for ending in TRANSCRIPTS if ending in files]
            if self._asked and not subtitle_endings(files, self._asked):
                self._unread += [files[ending] for ending in subtitle_endings(files, ())]
        return tuple(texts), faults
