"""A user's own pronunciations."""

import re
from collections.abc import Iterator, Mapping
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
        self._lengths = sorted(set(map(len, self.entries)), reverse=True)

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

    def split(self, text: str) -> Iterator[tuple[str, str | None]]:
        """Text that has no spaces, in parts: the longest entries with their phonemes, and the rest.

        An entry never begins or ends inside a word in Latin letters, or inside a number.
        """
        start = place = 0
        while place < len(text):
            for end in (place + length for length in self._lengths):
                is_whole = end <= len(text) and not (_joins(text, place) or _joins(text, end))
                if is_whole and (said := self.get(text[place:end])):
                    yield from [(text[start:place], None)] * (start < place)
                    yield text[place:end], said
                    start = place = end
                    break
            else:
                place += 1
        yield from [(text[start:], None)] * (start < len(text))


def _joins(text: str, place: int) -> bool:
    return place > 0 and bool(re.fullmatch("[A-Za-z]{2}|[0-9]{2}", text[place - 1 : place + 1]))


def _straight(word: str) -> str:
    return word.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
