"""IPA with stress and punctuation, from eSpeak NG, for any language that it has."""

import logging
import os
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from voxmill.text.base import Phonemizer, Spoken, is_said
from voxmill.text.lexicon import Lexicon

_VOICES = {"en": "en-us", "fr": "fr-fr", "zh": "cmn", "no": "nb"}
_WORD = re.compile(r"(\w+(?:['\N{RIGHT SINGLE QUOTATION MARK}-]\w+)*)")
_PUNCTUATION = ';:,.!?¡¿—…"«»“”(){}[]、。，！？：；'  # noqa: RUF001
_NAMING = 10  # As many phonemes as three letters share only if eSpeak is naming their script.


@cache
def _backend() -> Any:
    import espeakng_loader
    from phonemizer.backend import EspeakBackend
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    # Without this, the library ends the whole process.
    os.environ["ESPEAK_DATA_PATH"] = espeakng_loader.get_data_path()
    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    return EspeakBackend


class Espeak(Phonemizer):
    extra = "espeak"
    is_by_character = True
    packages = ("phonemizer", "espeakng-loader")

    def __init__(self, voice: str, lexicon: Lexicon) -> None:
        super().__init__(voice, lexicon)
        self._espeak = _backend()(
            voice,
            punctuation_marks=_PUNCTUATION,
            preserve_punctuation=True,
            with_stress=True,
            language_switch="remove-flags",
            logger=logging.Logger("espeak", logging.ERROR),
        )
        self._can_read = lru_cache(None)(self._tries_out)

    @classmethod
    def voice(cls, language: str) -> str | None:
        known = {name.lower(): name for name in _backend().supported_languages()}
        tags = (language, language.partition("-")[0])
        return next(filter(None, (known.get(_VOICES.get(tag, tag)) for tag in tags)), None)

    def __call__(self, text: str) -> Spoken:
        # Words and what lies between them, by turns. eSpeak reads the runs between the user's own.
        parts = _WORD.split(unicodedata.normalize("NFKC", " ".join(text.split())))
        said, dropped, run = [], [], ""
        for place, part in enumerate(parts):
            if place % 2 and (own := self.lexicon.get(part)):
                said += [self._read(run), own.replace(" ", "")]
                run = ""
            else:
                dropped += [character for character in part if not self._can_read(character)]
                run += "".join(c if self._can_read(c) else " " for c in part)
        return Spoken(" ".join("".join([*said, self._read(run)]).split()), "".join(dropped))

    def _read(self, text: str) -> str:
        """With the spaces around it kept, so that the runs join up as they were written."""
        words = text.strip()
        read = " ".join(self._espeak.phonemize([words], strip=True)) if words else ""
        return " " * text.startswith(" ") + read + " " * text.endswith(" ")

    def _tries_out(self, character: str) -> bool:
        """False where eSpeak says nothing, or says "Chinese letter"."""
        if character.isascii() or not is_said(character) or unicodedata.category(character) == "Lm":
            return True
        reading = self._read(character)
        if not reading or not character.isalpha():
            return bool(reading)
        neighbours = (self._read(chr(ord(character) ^ bit)) for bit in (2, 8, 16, 32))
        return (
            len(reading) < _NAMING or sum(n.startswith(reading[:_NAMING]) for n in neighbours) < 2
        )
