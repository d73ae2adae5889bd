"""Runs Whisper with transformers, and decodes it greedily.

The loop is not `generate`'s, which gives a whole batch one limit and keeps computing the clips
that have ended, so that one clip that loops would cost as much as if all did.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers.decoders import ByteLevel
from torch import Tensor

from voxmill.dsp.arrays import Array, Floats
from voxmill.models.networks.int8 import has_fast_int8, quantise
from voxmill.models.networks.runtime import device, pretrained
from voxmill.models.networks.whisper_decoder import Decoder
from voxmill.models.networks.whisper_encoder import Encoded, Encoder
from voxmill.models.networks.whisper_timing import seconds_per_clip
from voxmill.models.punctuation import is_bare, punctuated_like
from voxmill.models.whisper import RATE, WhisperFiles

# Fast English is six tokens a second. Some scripts are spelt byte by byte, three to a letter.
_EXTRA_TOKENS, _TOKENS_PER_SECOND, _BYTES_PER_SECOND = 16, 16, 64
_SPELT_IN_BYTES = "am as bn bo gu hi hy ka km kn lo ml mr my ne pa sa sd si ta te th yi"
# Below this probability and this log-probability, merging can change a language or a verdict.
_SURE_LANGUAGE, _SURE_TEXT = 0.9, -0.7
_MOST_NO_SPEECH = 0.4  # Verdicts turn at 0.6, and merging has moved it by 0.17.
_MOST_COMPRESSION = 2.4  # OpenAI's limit. A text that shrinks more repeats itself.
_INT8_WIDTH = 1280  # Of the large models. A narrower one gains little, and changes more words.


@dataclass(frozen=True)
class Request:
    samples: Floats
    """The audio: at most 30 s, at 16 kHz."""
    language: str
    """The code of a language that the model has, or empty to detect it."""

    def __len__(self) -> int:
        """Count as one place in a batch, since any clip may need a whole window."""
        return 1


class Whisper:
    """Transcribes each request into a record of its text, its language and their probabilities."""

    def __init__(
        self, files: WhisperFiles, dtype: torch.dtype, *, allows_int8: bool = True
    ) -> None:
        self._model = _load(files, dtype, allows_int8=allows_int8)
        self._encoder = Encoder(self._model)
        self._steering, self._pieces = files.generation(), files.pieces()
        self._languages = self._steering.languages
        self._end = self._steering.eos_token_id

    def __call__(self, requests: Sequence[Request]) -> list[Array | None]:
        if device().type != "cpu":
            return self._punctuated(requests, self._encoder.whole)
        records = self._punctuated(requests, self._encoder.merged)
        if rows := [row for row, each in enumerate(requests) if _is_doubtful(records[row], each)]:
            again = self._punctuated([requests[row] for row in rows], self._encoder.whole)
            for row, record in zip(rows, again, strict=True):
                records[row] = record
        return records

    def whole(self, requests: Sequence[Request]) -> list[Array | None]:
        """Transcribe each clip from its whole window of 30 s, as Whisper was trained to."""
        return self._transcribe(requests, self._encoder.whole([r.samples for r in requests]))

    def merged(self, requests: Sequence[Request]) -> list[Array | None]:
        """Transcribe each clip from a window whose padding is merged, which is far less work."""
        return self._transcribe(requests, self._encoder.merged([r.samples for r in requests]))

    def seconds_per_clip(self, seconds: float, clips: int) -> float:
        return seconds_per_clip(self._model, seconds, clips)

    def _punctuated(
        self, requests: Sequence[Request], encode: Callable[[Sequence[Floats]], Encoded]
    ) -> list[Array | None]:
        """Transcribe, and give capitals and punctuation to the texts that come without them.

        Whisper picks its style with its first token, so such a text is decoded again from a
        capital. Its words and its probabilities stay those of the first decoding.
        """
        encoded = encode([request.samples for request in requests])
        records = self._transcribe(requests, encoded)
        bare = {
            row: {name: record[name].item() for name in record.dtype.names or ()}
            for row, record in enumerate(records)
            if record is not None and record["ended"] and is_bare(str(record["text"]))
        }
        if not bare:
            return records
        again = self._transcribe(
            [requests[row] for row in bare], encoded.of([*bare]), self._not_capitals
        )
        for (row, values), other in zip(bare.items(), again, strict=True):
            if other is not None:
                values["text"] = punctuated_like(values["text"], str(other["text"]))
                records[row] = _record(**values)
        return records

    @cached_property
    def _not_capitals(self) -> list[int]:
        return [token for token in self._pieces if not self._text([token])[:1].isupper()]

    def _transcribe(
        self, requests: Sequence[Request], encoded: Encoded, not_first: Sequence[int] = ()
    ) -> list[Array | None]:
        steering, decoder = self._steering, Decoder(self._model, encoded)
        first = decoder.step([[steering.decoder_start_token_id]] * len(requests))
        no_speech = first.softmax(-1)[:, steering.no_timestamps_token_id - 1].tolist()
        languages = [
            self._language(r.language, row) for r, row in zip(requests, first, strict=True)
        ]
        prompts = [self._prompt(language) for language, _ in languages]
        room = self._model.config.max_target_positions - 1 - len(prompts[0])
        limits = [
            min(room, _most_tokens(len(request.samples) / RATE, language))
            for request, (language, _) in zip(requests, languages, strict=True)
        ]
        written, totals = self._write(decoder, prompts, limits, not_first)
        return [
            _record(
                text=self._text(tokens),
                language=languages[row][0],
                language_probability=languages[row][1],
                no_speech=no_speech[row],
                log_probability=totals[row] / len(tokens),
                ended=tokens[-1] == self._end,
                seconds=len(requests[row].samples) / RATE,
            )
            if np.isfinite(totals[row])
            else None
            for row, tokens in enumerate(written)
        ]

    def _language(self, given: str, logits: Tensor) -> tuple[str, float]:
        """Return the given language, or else the likeliest, with its probability."""
        if not self._languages:
            return "en", 1.0
        probabilities = logits[list(self._languages.values())].softmax(-1).tolist()
        by_language = dict(zip(self._languages, probabilities, strict=True))
        language = given or max(by_language, key=by_language.__getitem__)
        return language, by_language[language]

    def _prompt(self, language: str) -> list[int]:
        last = self._steering.no_timestamps_token_id
        if not self._languages:
            return [last]
        return [self._languages[language], self._steering.task_to_id["transcribe"], last]

    def _write(
        self,
        decoder: Decoder,
        prompts: list[list[int]],
        limits: Sequence[int],
        not_first: Sequence[int],
    ) -> tuple[list[list[int]], list[float]]:
        """Decode each clip's tokens. Also return the sum of their log-probabilities."""
        written: list[list[int]] = [[] for _ in prompts]
        totals, rows = [0.0] * len(prompts), list(range(len(prompts)))
        always = self._barred(self._steering.suppress_tokens)
        at_first = [*(self._steering.begin_suppress_tokens or ()), *not_first]
        barred, fed = always + self._barred(at_first), prompts
        while rows:
            # Whatever follows the end token in the vocabulary is a mark, and not text.
            logits = decoder.step(fed)[:, : self._end + 1] + barred
            scores, tokens = (best.tolist() for best in logits.log_softmax(-1).max(-1))
            going = []
            for place, row in enumerate(rows):
                written[row].append(tokens[place])
                totals[row] += scores[place]
                if tokens[place] != self._end and len(written[row]) < limits[row]:
                    going.append(place)
            if 0 < len(going) < len(rows):
                decoder.keep(going)
            rows = [rows[place] for place in going]
            barred, fed = always, [written[row][-1:] for row in rows]
        return written, totals

    def _barred(self, tokens: Sequence[int] | None) -> Tensor:
        penalties = torch.zeros(self._end + 1, device=device())
        penalties[[token for token in tokens or () if 0 <= token <= self._end]] = -torch.inf
        return penalties

    def _text(self, tokens: Sequence[int]) -> str:
        text = ByteLevel().decode([self._pieces[token] for token in tokens if token != self._end])
        return " ".join(text.split())


def _load(files: WhisperFiles, dtype: torch.dtype, *, allows_int8: bool) -> Any:
    """Load the model. The decoder stays in floats, since rounding would tie it to its batch."""
    kind, folder = transformers.WhisperForConditionalGeneration, files.paths[0].parent
    is_wide = transformers.WhisperConfig.from_pretrained(folder).d_model >= _INT8_WIDTH
    can_gain = is_wide and device().type == "cpu" and dtype == torch.float32 and has_fast_int8()
    if not (allows_int8 and can_gain):
        return pretrained(kind, folder, dtype, "model.")
    model = pretrained(kind, folder, None, "model.")  # As stored, so never all in float32.
    quantise(model.model.encoder)
    return model.to(dtype)


def _is_doubtful(record: Array | None, request: Request) -> bool:
    """Say whether a result's language, speech or text is uncertain, or it loops or has no end."""
    if record is None or (not request.language and record["language_probability"] < _SURE_LANGUAGE):
        return True
    text = str(record["text"]).encode()
    repeats = len(text) > _MOST_COMPRESSION * len(zlib.compress(text))
    is_unsure = record["log_probability"] < _SURE_TEXT or record["no_speech"] > _MOST_NO_SPEECH
    return repeats or not record["ended"] or bool(is_unsure)


def _most_tokens(seconds: float, language: str) -> int:
    rate = _BYTES_PER_SECOND if language in _SPELT_IN_BYTES.split() else _TOKENS_PER_SECOND
    return _EXTRA_TOKENS + round(seconds * rate)


def _record(**values: object) -> Array:
    fields = [(name, np.asarray(value).dtype) for name, value in values.items()]
    return np.array(tuple(values.values()), fields)
