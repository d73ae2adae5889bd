"""Gives one clip other labels or another span, and removes the faults that this fixes."""

import math
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault, faults_within, with_faults
from voxmill.formats.corrections import Correction, hash_of
from voxmill.reshape.corrections.timed_labels import PhonemesOf
from voxmill.reshape.pieces import Lengths
from voxmill.text.languages import normalise_language

DROPPED = Fault("dropped", "You dropped it. To keep it, restore it in `voxmill review`.")
SCRAP = Fault("dropped", "Your corrections left only this scrap of a clip, under half a second.")
TEXT_CUT = Fault(
    "text-cut",
    "A correction took the rest of this clip, so its text no longer fits. "
    "Write its text in `voxmill review`, or use --transcribe.",
)
_EMPTY = Fault("empty-text", "Its corrected text is empty. Write what is said, or drop it.")

_OF_LANGUAGE = frozenset({"unsupported-language", "wrong-script", "words-deleted", "no-phonemes"})
_OF_LANGUAGE |= {"unspelled-digits"}
_OF_FIT = frozenset({"odd-rate", "phoneme-rate", "text-mismatch", "asr-skipped"})
OF_TEXT = _OF_FIT | {
    *("missing-text", "empty-text", "bad-text", "bad-encoding", "extra-fields", "markup-removed"),
    *("asr-loop", "asr-invented", "asr-unsure", "looped-text", "text-unverified", "text-mended"),
    *("no-speech", "not-speech", "speech-not-written", "text-cut", "several-subtitles"),
    *("bad-subtitles", "wrong-script", "words-deleted", "no-phonemes", "dropped-characters"),
    *("placeholder", "mixed-languages", "unspelled-digits"),
}
_OF_SPAN = _OF_FIT - {"text-mismatch"} | {
    *("forced-cut", "cut-off", "long-silence", "too-short", "too-long", "length-differs"),
    *("overlapping-cues", "cue-past-end", "bad-codes", "codebook-mismatch", "partly-dropped"),
    "several-voices",
}


@dataclass(frozen=True)
class CorrectionRules:
    """Says which corrections the run allows."""

    keeps_spans: bool = False
    """True if the trainer takes timed labels, so that no clip can be moved or given a text."""
    transcribes: bool = False
    """True if a clip that is left with no text will be transcribed."""
    lengths: Lengths | None = None
    """The lengths that `--slice` requires of clips."""
    tells_voices: bool = False
    """True if each clip should hold one voice."""
    phonemes_of: PhonemesOf | None = None
    """Gives a clip's vowels, if the trainer takes timed labels."""
    sample: Path | None = None
    """The recording that `--voice` names."""

    @cached_property
    def voice_mark(self) -> str:
        """Return what `one_voice` must be, so that it keeps no clip for another person's sample."""
        return hash_of(self.sample).hex() if self.sample else "speakers"

    def confirms_voice(self, line: Correction) -> bool:
        return line.one_voice is not None and line.one_voice == self.voice_mark


def relabelled(clip: Clip, correction: Correction) -> Clip:
    if correction.text is not None:
        text = " ".join(correction.text.split())
        said = clip.pronunciation if clip.texts[:1] == (text,) else ""
        clip = replace(without_text(clip), pronunciation=said)
        clip = replace(clip, texts=(text,)) if text else with_faults(clip, _EMPTY)
    if speaker := " ".join((correction.speaker or "").split()):
        clip = replace(
            clip,
            speaker=speaker,
            faults=_without(clip, {"lone-speaker", "unlike-speaker", "unsure-voice"}),
        )
    if language := normalise_language(correction.language or ""):
        clip = replace(clip, language=language, faults=_without(clip, _OF_LANGUAGE))
    return clip


def without_text(clip: Clip) -> Clip:
    """Remove a clip's text, and the phonemes and pronunciation that belong to it."""
    faults = _without(clip, OF_TEXT)
    clip = replace(clip, texts=(), as_written="", is_transcribed=False, faults=faults)
    return replace(clip, pronunciation="", phonemes=(), word_sizes=())


def moved(clip: Clip, start: float, end: float | None) -> Clip:
    """Give a clip another span, without the old span's stored codes and pronunciation."""
    assert clip.audio
    duration = None if end is None else round(end - start, 6)
    later = start - clip.audio.start
    return replace(
        clip,
        audio=replace(clip.audio, start=start, duration=duration),
        listed_seconds=None,
        pronunciation="",
        codes=None,
        codes_offset=None,
        measured={},
        faults=faults_within(later, later + (duration or math.inf), *_without(clip, _OF_SPAN)),
    )


def is_timed(clip: Clip) -> bool:
    return bool(clip.phoneme_seconds or clip.notes or clip.curves)


def _without(clip: Clip, codes: Container[str]) -> tuple[Fault, ...]:
    return tuple(fault for fault in clip.faults if fault.code not in codes)
