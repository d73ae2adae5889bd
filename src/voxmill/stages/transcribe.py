"""Has Whisper write the text of the clips that have none."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, has_no_faults, with_faults
from voxmill.corpus.table import Corpus
from voxmill.engine.runner import Outcome
from voxmill.reshape.skips import find_skips
from voxmill.reshape.transcription import prevailing_language, transcribed
from voxmill.stages.base import Context, Stage, run_stages
from voxmill.stages.load_models import SpeechModels
from voxmill.stages.time_left import with_time_left
from voxmill.steps.base import Step
from voxmill.steps.model import ModelStep
from voxmill.steps.whisper import TimeWhisper

_TITLE = "Transcribing"


class ClearBlankTexts(Stage):
    """Takes an empty label for what it usually means: the clip is not transcribed yet."""

    def run(self, clips: Iterable[Clip], context: Context) -> Iterator[Clip]:
        for clip in clips:
            if clip.faults and clip.audio and not (clip.phonemes or "".join(clip.texts).strip()):
                faults = tuple(fault for fault in clip.faults if fault.code != "empty-text")
                clip = replace(clip, texts=(), faults=faults)
            yield clip


@dataclass
class TranscribeClips(Stage):
    """Transcribes clips, and again those whose detected language their recording outvotes."""

    speech_models: SpeechModels

    def models(self, recordings: Corpus) -> list[ModelStep]:
        is_needed = any(lacks_text(clip) and not clip.cues for clip in recordings)
        return [self.speech_models.whisper] if is_needed else []

    def run(self, clips: Iterable[Clip], context: Context) -> Corpus:
        corpus = Corpus.of(clips)
        if not any(is_blank := bytes(map(lacks_text, corpus))):
            return corpus
        whisper = self.speech_models.whisper

        def steps(clip: Clip) -> Mapping[str, Step]:
            return {"text": whisper} if lacks_text(clip) else {}

        def foresee(length: float) -> float | None:
            timing, nothing = TimeWhisper.of(whisper, length), Corpus.of([Clip(id="", source="")])
            [(result, _)] = context.passes.compute(nothing, timing, "Timing Whisper")
            return float(result["seconds"]) / context.passes.model_workers if result else None

        def watch(outcomes: Iterable[Outcome]) -> Iterable[Outcome]:
            if context.is_partial:
                return outcomes
            blank = itertools.compress(corpus, is_blank)
            uncached = (clip for clip in blank if not context.passes.is_cached(whisper, clip))
            return with_time_left(outcomes, _TITLE, uncached, foresee)

        outcomes = context.passes.run(corpus, steps, _TITLE, watch)
        recordings = itertools.groupby(outcomes, lambda o: o.clip.audio and o.clip.audio.path)
        corpus = Corpus.of(clip for _, run in recordings for clip in _of_one_recording(list(run)))
        written = map(_with_text, context.passes.run(corpus, steps, "Transcribing again"))
        return Corpus.of(_with_skips(written, is_blank))


@dataclass
class TranscribeRest(Stage):
    """Runs the stages that transcribe once more, if corrections have left clips with no text."""

    stages: Sequence[Stage]

    def run(self, clips: Iterable[Clip], context: Context) -> Corpus:
        corpus = Corpus.of(clips)
        return run_stages(self.stages, corpus, context) if any(map(lacks_text, corpus)) else corpus


def lacks_text(clip: Clip) -> bool:
    return bool(clip.audio) and not (clip.texts or clip.phonemes) and has_no_faults(clip)


def _of_one_recording(outcomes: list[Outcome]) -> Iterable[Clip]:
    detected = {
        n: o.results["text"] for n, o in enumerate(outcomes) if o.results and not o.clip.language
    }
    languages = dict(zip(detected, prevailing_language([*detected.values()]), strict=True))
    for number, outcome in enumerate(outcomes):
        if number in detected and languages[number] != str(detected[number]["language"]):
            yield replace(outcome.clip, language=languages[number])
        else:
            yield _with_text(outcome)


def _with_text(outcome: Outcome) -> Clip:
    clip = with_faults(outcome.clip, *outcome.faults)
    if not (result := outcome.results.get("text")):
        return clip
    return transcribed(clip, result, clip.measured["speech_seconds"])


def _with_skips(clips: Iterable[Clip], was_blank: bytes) -> Iterator[Clip]:
    """Warn of skipped speech in the clips that `was_blank` marks, one recording at a time."""
    marked = zip(clips, was_blank, strict=True)
    for _, run in itertools.groupby(marked, lambda pair: pair[0].audio and pair[0].audio.path):
        recording = dict(enumerate(run))
        heard = {n: c for n, (c, is_new) in recording.items() if is_new and has_no_faults(c)}
        skips = dict(find_skips(heard))
        for number, (clip, _) in recording.items():
            yield with_faults(clip, skips[number]) if number in skips else clip
