"""Pronunciation dictionaries: lines of a word, a tab, and its phonemes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from voxmill.errors import UsageError
from voxmill.formats.table import unquote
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
    delimiter = _delimiter([line for line in lines if line.strip()])
    rows = {
        number: cells
        for number, line in enumerate(lines, 1)
        if (cells := [unquote(cell).strip() for cell in line.split(delimiter) if cell.strip()])
    }
    known = {phoneme for cells in rows.values() if len(cells) == 2 for phoneme in cells[1].split()}
    entries, problems = [], []
    for number, cells in rows.items():
        word, *rest = cells if len(cells) > 1 else cells[0].split() or [""]
        phonemes = tuple(" ".join(rest).split())
        # A line of another shape may be a title or have a column too many, unless it fits in.
        if phonemes and (len(cells) == 2 or delimiter is None or known.issuperset(phonemes)):
            entries.append((word, phonemes))
        else:
            problems.append(f"{path}:{number}: {lines[number - 1][:40]!r} is not an entry.")
    if problems or not entries:
        found = " ".join(problems[:5]) or f"{path} is empty."
        raise UsageError(f"{found} A dictionary line is a word, a tab, and its phonemes.")
    original = path.read_bytes()
    is_clean = all(line.strip().count("\t") == 1 and '"' not in line for line in lines)
    has_mark = original.startswith("\ufeff".encode())
    return Dictionary(tuple(entries), original if is_clean and not has_mark else None)


def _delimiter(lines: list[str]) -> str | None:
    """What follows the word: a tab, a spreadsheet's comma or semicolon, or (None) spaces."""
    if any("\t" in line.strip() for line in lines):
        return "\t"
    return next((mark for mark in ",;" if all(line.count(mark) == 1 for line in lines)), None)


def merge(dictionaries: Iterable[Dictionary]) -> Dictionary:
    """Every distinct entry. A word that they pronounce differently is there twice."""
    first, *others = dictionaries
    entries = dict.fromkeys(entry for each in (first, *others) for entry in each.entries)
    return first if entries.keys() == set(first.entries) else Dictionary(tuple(entries))
