"""Text to phonemes, by any scheme."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from voxmill.corpus.clip import Clip, Fault
from voxmill.errors import ClipError
from voxmill.hashing import digest
from voxmill.steps.base import Arrays, Inputs, Step
from voxmill.text.base import SCHEMES, Phonemizer
from voxmill.text.lexicon import Lexicon


@dataclass(frozen=True)
class Phonemize(Step):
    """The `phonemes` of a clip's main text, in its language, and the characters `dropped`.

    The GPT-SoVITS schemes add the normalized `text`, and `word2ph`: the number of phones for each
    of its characters in Mandarin, and empty otherwise.
    """

    name = "phonemes"
    batch_size = 128

    scheme: str
    lexicon_hash: bytes
    lexicon: Path | None = field(compare=False)

    @classmethod
    def of(cls, scheme: str, lexicon: Path | None = None) -> Self:
        """Raises now if the scheme is not installed or the lexicon is unusable."""
        step = cls(scheme, _hash(Lexicon.read(lexicon)), lexicon)
        step.environment()
        return step

    def require(self, language: str) -> None:
        """Raises if the scheme knows the language, and its packages for it are not installed."""
        scheme = SCHEMES.load(self.scheme)
        if voice := scheme.voice(language):
            scheme.require(voice)

    def labels(self, clip: Clip) -> tuple[str, str]:
        return clip.texts[0], clip.language

    def environment(self) -> list[str]:
        return SCHEMES.load(self.scheme).versions()

    def compute(self, inputs: Inputs) -> Arrays:
        text, language = inputs.labels
        if (phonemizer := _phonemizer(self, language)) is None:
            raise ClipError("unsupported-language", self.lacks(language))
        spoken = phonemizer(text)
        dropped = "".join(dict.fromkeys(spoken.dropped))
        result = {"phonemes": np.asarray(spoken.phonemes), "dropped": np.asarray(dropped)}
        if spoken.text is not None:
            result["text"] = np.asarray(spoken.text)
            result["word2ph"] = np.asarray(spoken.word2ph, np.int32)
        return result

    def lacks(self, language: str) -> str:
        if not language:
            return f"The {self.scheme} scheme needs a language. Name it with --language."
        fix = "Correct the tag" + ", or try espeak where there is a --scheme" * (
            self.scheme != "espeak"
        )
        return f"The {self.scheme} scheme does not know the language {language!r}. {fix}."


def phoneme_faults(scheme: str, text: str, result: Arrays) -> Sequence[Fault]:
    """What a user should hear of before training on these phonemes."""
    faults = []
    if dropped := str(result["dropped"]):
        message = f"The {scheme} scheme drops {dropped!r}. Write it out, or use --lexicon."
        faults.append(Fault("dropped-characters", message, rejects=False))
    if scheme == "gruut" and text.isupper() and " " in text.strip():
        message = "gruut spells out words in capitals, letter by letter. Use lower case."
        faults.append(Fault("spelled-out", message, rejects=False))
    if not str(result["phonemes"]).strip():
        faults.append(Fault("no-phonemes", f"{text[:60]!r} gives no phonemes. Write it in words."))
    return faults


@cache
def _phonemizer(step: Phonemize, language: str) -> Phonemizer | None:
    voice = SCHEMES.load(step.scheme).voice(language)
    return None if voice is None else _loaded(step, voice)


@cache
def _loaded(step: Phonemize, voice: str) -> Phonemizer:
    lexicon = Lexicon.read(step.lexicon)
    if _hash(lexicon) != step.lexicon_hash:
        raise OSError(f"{step.lexicon} changed during the run")
    return SCHEMES.load(step.scheme)(voice, lexicon)


def _hash(lexicon: Lexicon) -> bytes:
    return digest(list(lexicon.entries.items()))
