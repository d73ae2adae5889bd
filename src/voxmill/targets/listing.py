"""An owner's record of its files: a JSON object, whose list of names comes last and in lines.

Any JSON parser reads it whole. This one takes a line at a time, as there can be millions of names.
"""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from voxmill.errors import VoxmillError
from voxmill.formats.names import is_portable

_FORMAT = 1
_NAMES_A_LINE = 1000
_OPENING, _CLOSING = b',"files":[\n', b"]}\n"


class Listing(msgspec.Struct):
    """All but the names of the files that an owner has written, or was about to."""

    report: str
    """The stem of its report's name."""
    editable: dict[str, set[str]] = {}
    """The hashes that each such file has if the user has left it alone."""


class _Stored(Listing, kw_only=True):
    version: int
    files: list[str] = []


def read_listing(path: Path, take: Callable[[list[str]], None]) -> Listing:
    """`take` gets the names, some at a time."""
    try:
        with path.open("rb") as file:
            start = file.readline()
            is_in_lines = start.endswith(_OPENING)
            whole = start + (_CLOSING if is_in_lines else file.read())
            stored = msgspec.json.decode(whole, type=_Stored)
            if stored.version != _FORMAT:
                raise _bad(path, "comes from a newer voxmill")
            _require_inside(path, [stored.report, *stored.editable])
            for names in _lines(path, file) if is_in_lines else [stored.files]:
                _require_inside(path, names)
                take(names)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _bad(path, f"is damaged ({error})") from None
    return Listing(stored.report, stored.editable)


def write_listing(path: Path, listing: Listing, names: Iterable[str]) -> None:
    start = {"version": _FORMAT} | msgspec.structs.asdict(listing)
    unfinished, rest, comma = path.with_suffix(".part"), iter(names), b""
    try:
        with unfinished.open("wb") as file:
            file.write(msgspec.json.encode(start, order="deterministic")[:-1] + _OPENING)
            while some := list(itertools.islice(rest, _NAMES_A_LINE)):
                file.write(comma + msgspec.json.encode(some)[1:-1] + b"\n")
                comma = b","
            file.write(_CLOSING)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _lines(path: Path, lines: Iterable[bytes]) -> Iterator[list[str]]:
    for line in lines:
        if line.strip() == _CLOSING.strip():
            return
        yield msgspec.json.decode(b"[%b]" % line.lstrip(b","), type=list[str])
    raise _bad(path, "is damaged (it is cut short)")


def _require_inside(path: Path, names: list[str]) -> None:
    if not all(map(is_portable, names)):
        raise _bad(path, "names a file outside the folder")


def _bad(path: Path, problem: str) -> VoxmillError:
    return VoxmillError(f"{path} {problem}. Delete it, and run with --force.")
