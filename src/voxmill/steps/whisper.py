"""Transcribes speech with Whisper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Array
from voxmill.errors import ClipError
from voxmill.models.whisper import LONGEST_SECONDS, RATE, WhisperFiles
from voxmill.steps.base import Arrays, Inputs, Step
from voxmill.steps.model import ModelStep, Precision, Samples, require_torch
from voxmill.text.languages import base_language, normalise_language

DEFAULT_ASR = "openai/whisper-large-v3-turbo"
_CODES = dict.fromkeys(("auto", "mul", "und"), "")
_CODES |= {"cmn": "zh", "fil": "tl", "in": "id", "iw": "he", "jw": "jv", "nb": "no"}
_SIZES = ("decoder_layers", "d_model", "max_source_positions")
_BATCH_VALUES, _BATCH_CLIPS = 125_000_000, 16  # The decoder's keys and values: 500 MB on a CPU.
_TASK_SECONDS = 30  # The audio that a slow worker gets at a time.
_ROUNDING = RATE // 1000  # A span of exactly 30 s may resample to a little more.


@dataclass(frozen=True)
class Transcribe(ModelStep):
    """Gives the clip's `text`, `language` and `seconds`, and scalars that reveal a bad text.

    Those are `language_probability`, the probability of `no_speech`, the mean `log_probability`
    of the tokens, and whether the text `ended` within the tokens that the clip's length allows.
    """

    # The key does not say which of a CPU's shortcuts were taken, so that all devices share results.
    name = "transcribe"

    audio: Step
    weights: WhisperFiles
    precision: Precision
    languages: frozenset[str] = field(compare=False)
    clips_at_once: int = field(compare=False)

    @classmethod
    def of(cls, name: str, precision: Precision) -> Self:
        require_torch("Whisper", "transformers")
        weights = WhisperFiles.of(name)
        config = weights.config("--asr", "Whisper", {"model_type": "whisper"}, *_SIZES)
        values = 2 * np.prod([config[size] for size in _SIZES])
        return cls(
            Samples(AudioFormat(RATE)),
            weights,
            precision,
            frozenset(weights.generation().languages or ["en"]),
            int(np.clip(_BATCH_VALUES // values, 1, _BATCH_CLIPS)),
        )

    def labels(self, clip: Clip) -> str:
        return whisper_language(clip.language)

    def load(self) -> object:
        return _load(self.weights, self.precision, self.clips_at_once)

    def compute_batch(self, batch: Sequence[Inputs]) -> list[Arrays | ClipError]:
        from voxmill.models.networks.whisper import Request

        requests = [Request(each.results["audio"]["samples"], each.labels) for each in batch]
        refusals = [self._refusal(len(each.samples), each.language) for each in requests]
        taken = [each for each, refusal in zip(requests, refusals, strict=True) if not refusal]
        results = map(_arrays, self.model(taken))
        return [refusal or next(results) for refusal in refusals]

    def _refusal(self, samples: int, language: str) -> ClipError | None:
        if language and language not in self.languages:
            return ClipError(
                "unsupported-language",
                f"The --asr model does not know the language {language!r}. Correct the tag, name "
                f"a model that knows it, or write the text. It has: "
                f"{' '.join(sorted(self.languages))}.",
            )
        if samples > LONGEST_SECONDS * RATE + _ROUNDING:
            return ClipError(
                "too-long",
                f"It lasts {samples / RATE:.2f} s, and Whisper hears {LONGEST_SECONDS} s at most. "
                f"Cut it with --slice, and a --max-seconds of {LONGEST_SECONDS} or less.",
            )
        return None


@dataclass(frozen=True)
class TimeWhisper(ModelStep):
    """Gives an estimate of the `seconds` that a worker needs to transcribe a clip of `length`."""

    name = "time-whisper"
    cached = False

    weights: WhisperFiles
    precision: Precision
    clips_at_once: int
    length: float

    @classmethod
    def of(cls, step: Transcribe, length: float) -> Self:
        return cls(step.weights, step.precision, step.clips_at_once, min(length, LONGEST_SECONDS))

    def load(self) -> object:
        return _load(self.weights, self.precision, self.clips_at_once)

    def compute_batch(self, batch: Sequence[Inputs]) -> list[Arrays | ClipError]:
        clips = min(self.clips_at_once, math.ceil(_TASK_SECONDS / max(self.length, 1)))
        seconds = self.model.network.seconds_per_clip(self.length, clips)
        return [{"seconds": np.array(seconds)} for _ in batch]


def whisper_language(tag: str) -> str:
    """Return Whisper's code for a language tag, without region or script. It may be empty."""
    parts = normalise_language(tag).removeprefix("all-").split("-")
    if base_language("-".join(parts)) == "yue":
        return "yue"
    return _CODES.get(parts[0], parts[0])


@cache
def _load(weights: WhisperFiles, precision: Precision, clips_at_once: int) -> object:
    """Load Whisper once in a worker, for both steps."""
    from voxmill.models.networks.runtime import Batched
    from voxmill.models.networks.whisper import Whisper

    weights.unchanged()
    return Batched(lambda dtype: Whisper(weights, dtype), precision, clips_at_once)


def _arrays(record: Array | ClipError) -> Arrays | ClipError:
    if isinstance(record, ClipError):
        return record
    return {name: record[name].copy() for name in record.dtype.names or ()}
