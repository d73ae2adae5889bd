"""Writes a checked corpus of any layout as one JSON Lines file."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any

import msgspec

from voxmill.audio.opening import open_recording
from voxmill.audio.span import Span
from voxmill.cache.copies import root
from voxmill.corpus.clip import Clip, Fault, has_no_faults
from voxmill.corpus.disk_map import DiskMap
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.other_columns import other_columns
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError
from voxmill.hashing import digest
from voxmill.output.folder import OutputFolder
from voxmill.sources.jsonl import CORRECTION, MANIFEST
from voxmill.steps.base import Arrays, Step
from voxmill.steps.codes import CheckCodes
from voxmill.steps.phonemes import Phonemize
from voxmill.targets.base import Item, Request, Target
from voxmill.targets.transcribed import with_phonemes

_CHECK: Mapping[str, Step] = {"codes": CheckCodes()}
_LISTED_TOLERANCE = 0.1  # Seconds. Decoders disagree by a frame or two on a lossy file.


@dataclass(frozen=True)
class ManifestOptions:
    scheme: Annotated[str | None, "Add phonemes, by a scheme of `voxmill phonemize`.", "NAME"] = (
        None
    )
    lexicon: Annotated[Path | None, "Your own pronunciations of words.", "FILE"] = None


class Manifest(Target):
    """Any corpus in, clips.jsonl in NeMo's convention out. Clips need no text."""

    options_type = ManifestOptions
    example_arguments = "talk.mp4 --out clips --slice --transcribe"
    can_write_in_source = True
    cannot_take = MappingProxyType({"--loudness": "a manifest points at the audio as it is"})

    def __init__(self, request: Request, options: ManifestOptions, ledger: Ledger) -> None:
        super().__init__(request, options, ledger)
        if options.lexicon and not options.scheme:
            raise UsageError("--lexicon needs a --scheme.")
        self._phonemize = Phonemize.of(options.scheme, options.lexicon) if options.scheme else None

    def measures(self, clip: Clip) -> Mapping[str, Step]:
        # Beside audio, a .npy may as well be somebody's features.
        steps = _CHECK if clip.codes and not clip.audio else super().measures(clip)
        if self._phonemize and clip.texts and has_no_faults(clip):
            return {**steps, "phonemes": self._phonemize}
        return steps

    def with_results(self, clip: Clip, results: Mapping[str, Arrays]) -> Clip:
        clip = super().with_results(clip, results)
        if self._phonemize and (spoken := results.get("phonemes")):
            return with_phonemes(clip, spoken, self._phonemize.scheme)
        return clip

    def rules(self, clip: Clip) -> Iterator[Fault]:
        listed, seconds = clip.listed_seconds, clip.measured.get("seconds")
        if listed is not None and seconds and abs(listed - seconds) > _LISTED_TOLERANCE:
            message = (
                f"It is listed as {listed:g} s, and lasts {seconds:.2f} s. All of it is used; "
                "for a part of a file, give an offset too."
            )
            yield Fault("length-differs", message, rejects=False)

    def arrange(self, corpus: Corpus) -> Corpus:
        kinds = Counter(span and span.channel is None for span in corpus.stream("audio"))
        if kinds[False]:
            self.ledger.note(
                f"NeMo does not read `channel`, which {kinds[False]:,} of the clips need. To train "
                "with it, write their audio out with `prepare lhotse`."
            )
        if kinds[None]:
            self.ledger.note(f"NeMo stops at a clip with no audio, and there are {kinds[None]:,}.")
        return corpus

    def write(self, items: Iterator[Item], folder: OutputFolder) -> Mapping[str, Any]:
        seconds, speakers = 0.0, set()
        unpacked, copied = f"{root(self.request.cache)}{os.sep}", DiskMap[str, str]()
        with folder.stage(MANIFEST).open("wb") as file:
            for clip, _ in items:
                entry = _entry(clip)
                if (span := clip.audio) and (span.stamp.member or span.path.startswith(unpacked)):
                    entry["audio_filepath"] = _copy_out(span, folder, copied)
                if self._phonemize and clip.texts:
                    entry["phonemes"] = " ".join(clip.phonemes)
                file.write(msgspec.json.encode(entry) + b"\n")
                seconds += clip.measured.get("seconds", 0)
                speakers.add(clip.speaker)
        return {"seconds": round(seconds, 2), "speakers": len(speakers)}

    def next_steps(self) -> list[str]:
        path = self.request.out.resolve() / MANIFEST
        return [f"To train with NeMo, set the manifest_filepath of its dataset to {path}"]


def _copy_out(span: Span, folder: OutputFolder, copied: DiskMap[str, str]) -> str:
    """Copy audio out of a tar, or the cache that a manifest must outlive. Return its new path."""
    if (path := span.path) not in copied:
        with open_recording(span) as file:
            content = file.read()
        span.require_unchanged()
        name = f"voxmill-audio/{digest(content).hex()}{Path(path).suffix.lower()}"
        if name not in copied:  # Two rows can hold the same file.
            folder.write(name, content)
        copied[path] = copied[name] = str(folder.path.resolve() / name)
    return copied[path]


def _entry(clip: Clip) -> dict[str, object]:
    span = clip.audio
    entry: dict[str, object] = {"id": clip.id, "audio_filepath": span and span.path}
    if span:
        entry["offset"] = round(span.start, 7)
        entry["duration"] = round(clip.measured["seconds"], 7)
    entry["text"], entry["speaker"], entry["language"] = clip.text, clip.speaker, clip.language
    if span and span.channel is not None:
        entry["channel"] = span.channel
    if clip.split:
        entry["split"] = clip.split
    if len(clip.texts) > 1:
        entry["other_texts"] = clip.texts[1:]
    if clip.correction:
        entry[CORRECTION] = clip.correction
    if clip.codes:
        entry["codes_filepath"] = str(Path(clip.codes).absolute())
    if clip.codes_offset is not None:
        entry["codes_offset"] = clip.codes_offset
    if clip.columns or clip.pronunciation:
        entry |= {key: value for key, value in other_columns(clip).items() if key not in entry}
    return entry
