"""Reads text files that a user wrote, in any encoding, and says what is wrong with them."""

import codecs
import io
import os
import re
import stat
from collections.abc import Iterator
from functools import cache, partial
from typing import IO, Any, NamedTuple

import webencodings

from voxmill.errors import VoxmillError
from voxmill.storage.paths import RemotePath

MAX_BYTES = 256 * 2**20
"""The size limit of a file that is read whole."""
MAX_LIST_BYTES = 16 * 2**30
"""The size limit of a file that is read line by line."""
MAX_LINE = 2**17
ENCODING_ADVICE = (
    "Save it as UTF-8, or name the encoding of all labels with --encoding (such as cp932, gbk or "
    "cp1252)."
)

# Without O_NONBLOCK, opening a named pipe waits for a writer.
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_UNDECODED = re.compile("[\udc80-\udcff]")  # Where `surrogateescape` leaves a bad byte.
_ZEROS = "it holds zero bytes, as UTF-16 with no byte-order mark does"
_IS_UTF8 = "it is UTF-8, which --encoding would garble"

_Path = str | os.PathLike[str] | RemotePath


class FileError(VoxmillError):
    """Reports a file that cannot be used at all."""


class EncodingError(FileError):
    def __init__(self, what: object, encoding: str | None, cause: object) -> None:
        fix = ENCODING_ADVICE if encoding else "Save it as UTF-8."
        if cause == _IS_UTF8:
            fix = "Save all the labels as UTF-8, and leave --encoding out."
        name = (encoding or "utf-8").removesuffix("-sig").upper()
        super().__init__(f"{what} is not {name} text: {cause}. {fix}")


class Line(NamedTuple):
    number: int
    text: str
    """The line's text, without its line break."""
    problem: tuple[str, str] | None = None
    """The code and the message, if the text cannot be trusted."""


def read_bytes(path: _Path, limit: int = MAX_BYTES) -> bytes:
    # Four system calls for a small file, where `open` makes eight: a corpus has millions.
    try:
        if isinstance(path, RemotePath):
            return path.read_bytes()
        descriptor, size = _open(path, limit)
        try:
            content = os.read(descriptor, size + 1)
            if len(content) == size:
                return content
            return b"".join([content, *iter(lambda: os.read(descriptor, 2**24), b"")])
        finally:
            os.close(descriptor)
    except OSError as error:
        raise _unreadable(path, error) from None


def read_text(path: _Path, encoding: str | None = None, limit: int = MAX_BYTES) -> str:
    """Read a whole file. A byte-order mark wins over `encoding`, which is UTF-8 if None."""
    return text_of(read_bytes(path, limit), path, encoding)


def text_of(content: bytes, path: object, encoding: str | None = None) -> str:
    """Decode the bytes of the file `path`, or of a part of it, as `read_text` does."""
    try:
        text, used = _decode(content, encoding or "utf-8", "strict")
    except UnicodeError as error:
        raise EncodingError(path, encoding, error) from None
    if "\0" in text:
        raise EncodingError(path, encoding, _ZEROS)
    if _is_garbled(text, used):
        raise EncodingError(path, encoding, _IS_UTF8)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: _Path, encoding: str) -> Iterator[Line]:
    """Yield every line. One that is too long or badly encoded comes with its `problem`."""
    try:
        if isinstance(path, RemotePath):
            yield from lines_of(io.BufferedReader(io.BytesIO(path.read_bytes())), path, encoding)
            return
        with open(_open(path, MAX_LIST_BYTES)[0], "rb") as file:  # noqa: PTH123
            yield from lines_of(file, path, encoding)
    except OSError as error:
        raise _unreadable(path, error) from None


def keyed_lines(path: _Path, encoding: str) -> Iterator[tuple[str, Line]]:
    """Yield each line's first word and the rest of it, as Kaldi and LibriSpeech have them."""
    for line in read_lines(path, encoding):
        if words := line.text.split(maxsplit=1):
            yield words[0], line._replace(text="".join(words[1:]).strip())


def lines_of(stream: Any, name: object, encoding: str, longest: int = MAX_LINE) -> Iterator[Line]:
    """Yield the lines of a buffered binary stream. A byte-order mark wins over `encoding`."""
    try:
        _, encoding = _decode(stream.peek(4)[:4], encoding, "ignore")
        with io.TextIOWrapper(stream, encoding, "surrogateescape") as file:
            yield from _lines(file, name, encoding, longest)
    except UnicodeError as error:
        raise EncodingError(name, encoding, error) from None


def _lines(file: IO[str], name: object, encoding: str, longest: int) -> Iterator[Line]:
    for number, raw in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
        if "\0" in raw:
            raise EncodingError(name, encoding, _ZEROS)
        text, problem = raw.removesuffix("\n").removeprefix("\ufeff"), None
        if len(text) > longest:
            while raw and not raw.endswith("\n"):
                raw = file.readline(MAX_LINE)
            text = text[:200]
            problem = "bad-row", f"The line is over {longest:,} characters long. Split it."
        if not text.isascii():
            if bad := _UNDECODED.search(text):
                cause = f"line {number} has the byte {ord(bad[0]) & 0xFF:#x}"
                problem = "bad-encoding", str(EncodingError(name, encoding, cause))
                text = _UNDECODED.sub("\N{REPLACEMENT CHARACTER}", text)
            elif _is_garbled(text, encoding):
                problem = "bad-encoding", str(EncodingError(f"Line {number}", encoding, _IS_UTF8))
        yield tuple.__new__(Line, (number, text, problem))  # Line() runs Python code.


def _decode(content: bytes, encoding: str, errors: str) -> tuple[str, str]:
    """Return the text, and the name of the encoding that gave it."""
    named = _encoding(encoding)
    if named.name.startswith("utf-32"):  # The web has none, and would take its mark for UTF-16's.
        return content.decode(named.name, errors), named.name
    text, used = webencodings.decode(content, named, errors)
    return text, used.name


@cache
def _encoding(name: str) -> Any:
    """Look an encoding up by Python's name for it: the web's has latin-1 mean cp1252."""
    codec = codecs.lookup(name)
    return (
        webencodings.UTF8 if codec.name == "utf-8-sig" else webencodings.Encoding(codec.name, codec)
    )


def _is_garbled(text: str, encoding: str) -> bool:
    """Tell whether UTF-8 was decoded as `encoding`, which seldom fails by itself."""
    if encoding.startswith("utf"):
        return False
    try:
        meant = text.encode(encoding).decode()
    except UnicodeError:
        return False
    # A few bytes can be well formed by chance, but then they spell no shorter text of this script.
    return len(meant) < len(text) and not meant.encode(encoding, "ignore").isascii()


def _open(path: str | os.PathLike[str], limit: int) -> tuple[int, int]:
    """Open a plain file of at most `limit` bytes. Return its descriptor and its size."""
    status = os.fstat(descriptor := os.open(path, _READING))
    if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
        return descriptor, status.st_size
    os.close(descriptor)
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise FileError(f"{path} cannot be read: it is {kind}. Name a plain file.")
    raise FileError(
        f"{path} has {status.st_size:,} bytes; the limit is {limit >> 20:,} MB. Split it."
    )


def _unreadable(path: _Path, error: OSError) -> FileError:
    return FileError(f"{path} cannot be read: {error.strerror}.")
