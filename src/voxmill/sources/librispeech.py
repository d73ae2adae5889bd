"""LibriSpeech's conventions: `<subset>/<speaker>/<chapter>/`, with a transcript per chapter."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from voxmill.corpus.split import named_split
from voxmill.formats.text import Line, read_lines

TRANSCRIPT = ".trans.txt"


def chapter_lines(files: Iterable[str], encoding: str) -> Iterator[tuple[str, str, Line]]:
    """Each utterance's id, where its line is, and the line with only its text."""
    for file in files:
        for line in read_lines(file, encoding):
            if words := line.text.split(maxsplit=1):
                yield words[0], f"{file}:{line.number}", line._replace(text="".join(words[1:]))


def speaker_and_split(folder: Path, stem: str) -> tuple[str, str] | None:
    """For a file of LibriSpeech or LibriTTS, which is named after the two folders above it."""
    speaker, chapter = folder.parent.name, folder.name
    if not stem.startswith((f"{speaker}-{chapter}-", f"{speaker}_{chapter}_")):
        return None
    return speaker, named_split(folder.parent.parent.name)
