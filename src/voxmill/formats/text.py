"""Reading a text file that a user wrote."""

from pathlib import Path

from voxmill.errors import VoxmillError

MAX_BYTES = 256 * 2**20


class FileError(VoxmillError):
    """A file that cannot be used at all."""


def read_text(path: Path, encoding: str | None = None) -> str:
    """Without an `encoding`, the file is of a format that must be UTF-8."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise FileError(f"{path} has {size >> 20} MB; the limit is {MAX_BYTES >> 20} MB.")
        text = path.read_text(encoding or "utf-8-sig")
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding, error) from None
    if "\0" in text:
        raise _wrong_encoding(path, encoding, "it holds zero bytes, as UTF-16 does")
    return text.removeprefix("\ufeff")


def _wrong_encoding(path: Path, encoding: str | None, cause: object) -> FileError:
    fix = "Save it as UTF-8"
    if encoding:
        fix += ", or name its encoding with --encoding (such as cp932, gbk, cp1252 or utf-16)"
    name = (encoding or "utf-8").removesuffix("-sig").upper()
    return FileError(f"{path} is not {name} text: {cause}. {fix}.")
