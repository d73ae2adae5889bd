"""A user's own pronunciations."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from voxmill.errors import UsageError
from voxmill.formats.pronunciations import parse_entries
from voxmill.formats.text import FileError, read_text


class Lexicon:
    """Lines of a word, white space, and its phonemes in the scheme's own symbols."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.entries = dict(entries)
        self._folded = {word.casefold(): said for word, said in reversed(self.entries.items())}

    @classmethod
    def read(cls, path: Path | None) -> Self:
        try:
            lines = read_text(path).split("\n") if path else []
        except FileError as error:
            raise UsageError(f"The lexicon {error}") from None
        lines = ["" if line.lstrip().startswith(("#", ";;;")) else line for line in lines]
        lines = [re.sub(r"\s#.*", "", line) for line in lines]
        entries: dict[str, str] = {}
        for word, phonemes in parse_entries(path or Path(), lines):
            if len(word.split()) > 1:
                raise UsageError(f"{path}: {word!r} is several words. Give each its own line.")
            entries.setdefault(_straight(word), " ".join(phonemes))
        return cls(entries)

    def get(self, word: str) -> str | None:
        """An entry in the same letter case comes first, so `US` and `us` can differ."""
        word = _straight(word)
        return self.entries.get(word) or self._folded.get(word.casefold())


def _straight(word: str) -> str:
    return word.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
