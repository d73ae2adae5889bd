"""The `gpt-sovits` schemes: mend the text, read it in its language, and keep to the table."""

import pkgutil
from collections.abc import Callable
from importlib import metadata
from typing import ClassVar, NamedTuple

from voxmill.extras import require
from voxmill.text.base import Phonemizer, Spoken
from voxmill.text.english_words import PACKAGES
from voxmill.text.lexicon import Lexicon
from voxmill.text.sovits.mend import mend
from voxmill.text.sovits.symbols import UNKNOWN, Version, symbols


class _Language(NamedTuple):
    name: str
    extra: str
    packages: tuple[str, ...]
    reader: str


_LANGUAGES = {
    "en": _Language("English", "gpt-sovits", (*PACKAGES, "wordsegment"), "en:English"),
    "ja": _Language("Japanese", "ja", ("pyopenjtalk-plus",), "ja:Japanese"),
    "zh": _Language("Mandarin", "zh", ("pypinyin", "rjieba", "opencc"), "zh:Mandarin"),
}


class Sovits(Phonemizer):
    version: ClassVar[Version] = "v2"
    extra = "gpt-sovits"
    packages = tuple(package for language in _LANGUAGES.values() for package in language.packages)

    def __init__(self, voice: str, lexicon: Lexicon) -> None:
        super().__init__(voice, lexicon)
        self.require(voice)
        self._voice = voice
        reader = pkgutil.resolve_name(f"{__package__}.{_LANGUAGES[voice].reader}")
        self._read: Callable[[str], Spoken] = reader(lexicon, self.version)

    @classmethod
    def versions(cls) -> list[str]:
        """Blank for a missing package, which is an error only once its language occurs."""
        return [_installed(package) for package in cls.packages]

    @classmethod
    def require(cls, voice: str) -> None:
        name, extra, packages, _ = _LANGUAGES[voice]
        for package in packages:
            require(package, extra=extra, purpose=f"The gpt-sovits scheme for {name}")

    @classmethod
    def voice(cls, language: str) -> str | None:
        base = language.partition("-")[0]
        return base if base in _LANGUAGES and not language.startswith("zh-yue") else None

    def __call__(self, text: str) -> Spoken:
        spoken, table = self._read(mend(text, self._voice).text), symbols(self.version)
        phones = [phone if phone in table else UNKNOWN for phone in spoken.phonemes.split()]
        return spoken._replace(phonemes=" ".join(phones), dropped=spoken.dropped.replace(" ", ""))


class SovitsV1(Sovits):
    version = "v1"


def _installed(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""
