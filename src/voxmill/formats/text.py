"""Reading a text file that a user wrote."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TextIO

from voxmill.errors import VoxmillError

MAX_BYTES = 256 * 2**20
"""Of a file that is read whole."""
MAX_LIST_BYTES = 16 * 2**30
"""Of one that is read line by line."""
MAX_LINE = 2**17

_SMALL = 2**16
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_UNDECODED = re.compile("[\udc80-\udcff]")  # Where `surrogateescape` leaves a bad byte.

_Path = str | os.PathLike[str]


class FileError(VoxmillError):
    """A file that cannot be used at all."""


class EncodingError(FileError):
    def __init__(self, what: object, encoding: str | None, cause: object) -> None:
        fix = "Save it as UTF-8"
        if encoding:
            fix += ", or name the encoding of all labels with --encoding (such as gbk or cp1252)"
        name = (encoding or "utf-8").removesuffix("-sig").upper()
        super().__init__(f"{what} is not {name} text: {cause}. {fix}.")


class Line(NamedTuple):
    number: int
    text: str
    """Without its line break."""
    problem: tuple[str, str] | None = None
    """The code and the message, if the text cannot be trusted."""


def read_bytes(path: _Path, limit: int = MAX_BYTES) -> bytes:
    # Three system calls for a small file, where `open` makes eight: a corpus has millions.
    try:
        descriptor = os.open(path, _READING)
        try:
            content = os.read(descriptor, _SMALL)
            if len(content) < _SMALL:
                return content
            _refuse_large(path, descriptor, limit)
            return b"".join([content, *iter(lambda: os.read(descriptor, 2**24), b"")])
        finally:
            os.close(descriptor)
    except OSError as error:
        raise _unreadable(path, error) from None


def read_text(path: _Path, encoding: str | None = None, limit: int = MAX_BYTES) -> str:
    """Without an `encoding`, the file is of a format that must be UTF-8."""
    try:
        text = read_bytes(path, limit).decode(encoding or "utf-8-sig")
    except UnicodeError as error:
        raise EncodingError(path, encoding, error) from None
    _refuse_zeros(path, text, encoding)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: _Path, encoding: str) -> Iterator[Line]:
    """Every line, so that one which is too long or badly encoded costs no other."""
    with _opened(path, encoding) as file:
        yield from lines_of(file, path, encoding)


def keyed_lines(path: _Path, encoding: str) -> Iterator[tuple[str, Line]]:
    """Each line's first word and the rest of it, as Kaldi and LibriSpeech have them."""
    for line in read_lines(path, encoding):
        if words := line.text.split(maxsplit=1):
            yield words[0], line._replace(text="".join(words[1:]).strip())


def lines_of(file: TextIO, name: object, encoding: str, longest: int = MAX_LINE) -> Iterator[Line]:
    """`file` must have been opened with `errors="surrogateescape"`."""
    try:
        for number, raw in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
            if "\0" in raw:
                _refuse_zeros(name, raw, encoding)
            text, problem = raw.removesuffix("\n").removeprefix("\ufeff"), None
            if len(text) > longest:
                while raw and not raw.endswith("\n"):
                    raw = file.readline(MAX_LINE)
                text = text[:200]
                problem = "bad-row", f"The line is over {longest:,} characters long. Split it."
            if not text.isascii() and (bad := _UNDECODED.search(text)):
                cause = f"line {number} has the byte {ord(bad[0]) & 0xFF:#x}"
                problem = "bad-encoding", str(EncodingError(name, encoding, cause))
                text = _UNDECODED.sub("\N{REPLACEMENT CHARACTER}", text)
            yield Line(number, text, problem)
    except UnicodeError as error:
        raise EncodingError(name, encoding, error) from None


@contextmanager
def _opened(path: _Path, encoding: str) -> Iterator[TextIO]:
    try:
        with open(path, encoding=encoding, errors="surrogateescape") as file:  # noqa: PTH123
            _refuse_large(path, file.fileno(), MAX_LIST_BYTES)
            yield file
    except OSError as error:
        raise _unreadable(path, error) from None


def _refuse_large(path: _Path, descriptor: int, limit: int) -> None:
    if (size := os.fstat(descriptor).st_size) > limit:
        raise FileError(f"{path} has {size:,} bytes; the limit is {limit >> 20:,} MB. Split it.")


def _refuse_zeros(name: object, text: str, encoding: str | None) -> None:
    if "\0" in text:
        raise EncodingError(name, encoding, "it holds zero bytes, as UTF-16 does")


def _unreadable(path: _Path, error: OSError) -> FileError:
    return FileError(f"{path} cannot be read: {error.strerror}.")
