"""Pronunciation dictionaries: lines of a word, a tab, and its phonemes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from voxmill.errors import UsageError
from voxmill.formats.text import FileError, read_text


@dataclass(frozen=True)
class Dictionary:
    entries: tuple[tuple[str, tuple[str, ...]], ...]
    original: bytes | None = None
    """The file's own bytes, if the trainer can read them as they are."""

    @property
    def phonemes(self) -> set[str]:
        return {phoneme for _, phonemes in self.entries for phoneme in phonemes}

    def to_bytes(self) -> bytes:
        lines = (f"{word}\t{' '.join(phonemes)}\n" for word, phonemes in self.entries)
        return self.original or "".join(lines).encode()


def read_dictionary(path: Path) -> Dictionary:
    try:
        lines = read_text(path).removesuffix("\n").split("\n")
    except FileError as error:
        raise UsageError(f"The dictionary {error}") from None
    entries, bare = [], []
    for number, line in enumerate(map(str.strip, lines), 1):
        word, *rest = line.split("\t" if "\t" in line else None) or [""]
        if phonemes := tuple(" ".join(rest).split()):
            entries.append((word.strip(), phonemes))
        elif word:
            bare.append(f"{path}:{number}: {word[:40]!r} has no phonemes.")
    if bare or not entries:
        problems = " ".join(bare[:10]) or f"{path} is empty."
        raise UsageError(f"{problems} A dictionary line is a word, a tab, and its phonemes.")
    original = path.read_bytes()
    is_clean = all(line.strip().count("\t") == 1 for line in lines)
    has_mark = original.startswith("\ufeff".encode())
    return Dictionary(tuple(entries), original if is_clean and not has_mark else None)


def merge(dictionaries: Iterable[Dictionary]) -> Dictionary:
    """Every distinct entry. A word that they pronounce differently is there twice."""
    first, *others = dictionaries
    entries = dict.fromkeys(entry for each in (first, *others) for entry in each.entries)
    return first if entries.keys() == set(first.entries) else Dictionary(tuple(entries))
