"""Reads and writes the corrections file: a version line, then a line of JSON for each clip."""

import math
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeAlias

import msgspec
import xxhash

from voxmill.formats.documents import decode_json
from voxmill.formats.known_voices import KnownVoice
from voxmill.formats.members import Member
from voxmill.formats.splices import Seconds, Splices
from voxmill.formats.text import FileError, read_bytes, read_text

VERSION = 3
"""The version of a file that has one of `_NEWEST_KEYS`. Any other is written as 2."""
_KEY = "voxmill_corrections"
_HEADER, _NEWEST_HEADER = (f'{{"{_KEY}": {version}}}' for version in (2, VERSION))
# No text can match these, since its quotes are escaped.
_NEWEST_KEYS = b'"labels": {', b'"members": [', b'"voice": {', b'"one_voice": "'

Stretch: TypeAlias = tuple[Seconds, Seconds | None]
"""A start and an end in a file, in seconds. `None` is the end of the file."""


class Origin(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    """Holds short hashes that tell the corrected clip from byte-identical copies of any name."""

    text: str
    """The hash of the source's text."""
    file: str | None = None
    """The hash of the file's number and time, unless a copy had the same."""
    copies: str | None = None
    """The hash of the names and speakers of the files with this content, if there were several."""
    twins: str | None = None
    """The same kind of hash, of the clips that listed this span of this file."""
    is_alike: bool = False
    """True if any of those clips had the same text."""


class Correction(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    """Describes one clip as the user wants it. What it omits stays as the source has it."""

    id: str
    """The clip's id. It is matched only if there is no audio, or two clips share a span."""
    part: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-z]*\Z")] = ""
    """A label that tells apart the clips that one clip was split into."""
    drop: bool = False
    text: str | None = None
    speaker: str | None = None
    language: str | None = None
    start: Seconds = 0.0
    end: Seconds | None = None
    was: tuple[Stretch, ...] = ()
    """The clips that it replaces, where it was moved, split or merged."""
    had_text: str | None = None
    """The text that a moved clip had, used if the recording is sliced differently."""
    labels: Splices | None = None
    """The changes to its timed phonemes and notes, which have a line to themselves."""
    channel: Annotated[int, msgspec.Meta(ge=0)] | None = None
    audio: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")] | None = None
    """The hash of the whole file."""
    size: int | None = None
    only_in: str | None = None
    """The end of the file's path, where the corpus has copies of it."""
    origin: Origin | None = None
    sliced: tuple[Seconds, Seconds] | None = None
    """The least and the most seconds of its recording's slices, where no trainer chose them."""
    voice: KnownVoice | None = None
    """The voice that `speaker` means, if that is a number which `--speakers` gave."""
    one_voice: str | None = None
    """Set if the user heard only its speaker: to the `--voice` sample's hash, or to `speakers`."""
    members: tuple[Member, ...] | None = None
    """Set if the line is about no one clip, but names or drops these speakers as a whole."""

    def __post_init__(self) -> None:
        for start, end in ((self.start, self.end), *self.was):
            if end is not None and end <= start:
                raise ValueError(f"it ends at {end:g} s, and starts at {start:g} s")
        if self.sliced and not 1 <= self.sliced[1] >= self.sliced[0] + 0.5:
            raise ValueError("`sliced` is no range of lengths")
        if self.labels and (self.drop or self.was or self.text or self.speaker or self.language):
            raise ValueError("`labels` need a line of their own")
        if self.members is not None and (self.audio or self.labels or self.text or self.language):
            raise ValueError("a line with `members` takes only `speaker` and `drop`")
        if (self.audio is None) != (self.size is None):
            raise ValueError("`audio` and `size` go together")
        if not self.audio and (self.start or self.end or self.was):
            raise ValueError("times need `audio` and `size`")

    @property
    def stop(self) -> float:
        return math.inf if self.end is None else self.end

    @property
    def anchors(self) -> tuple[Stretch, ...]:
        """The spans of the clips that it was made on."""
        return self.was or ((self.start, self.end),)


def read_corrections(path: Path) -> list[tuple[int, Correction]]:
    """Return the file's corrections, each with its line number."""
    if not path.exists():
        raise FileError(f"--corrections: there is no {path}. `voxmill review` makes it.")
    text = read_text(path)
    lines = ((n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
    if first := next(lines, None):
        _require_header(path, first[1])
    decode, found = msgspec.json.Decoder(Correction).decode, []
    for number, line in lines:
        try:
            found.append((number, decode(line)))
        except (msgspec.DecodeError, RecursionError) as error:
            cause = str(error).replace("$.", "")
            raise FileError(
                f"{path}:{number} is not a correction: {cause}. Mend the line, or delete it."
            ) from None
    return found


def is_corrections(path: str | Path) -> bool:
    """Tell whether a file is a corrections file, so that sources can skip it."""
    with suppress(OSError):
        if Path(path).is_file():  # To open a pipe would wait for ever.
            with Path(path).open("rb") as file:
                return _KEY.encode() in file.read(128).replace(b"\0", b"")
    return False


def hash_of(path: Path) -> bytes:
    """Hash the file, as `write_lines` does what it writes."""
    return xxhash.xxh3_128_digest(read_bytes(path))


def line_of(correction: Correction) -> bytes:
    return msgspec.json.format(msgspec.json.encode(correction), indent=0) + b"\n"


def write_lines(path: Path, lines: Iterable[bytes]) -> bytes:
    """Replace the file at once, so that it is always whole, and return its hash."""
    body = b"".join(sorted(lines))
    header = _NEWEST_HEADER if any(key in body for key in _NEWEST_KEYS) else _HEADER
    content = f"{header}\n".encode() + body
    final = path.resolve()
    staged = final.with_name(f".{final.name}.part")
    try:
        with staged.open("wb") as file:
            with suppress(OSError):  # A file that its owner has made private stays so.
                shutil.copymode(final, staged)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(final)
    except OSError as error:
        with suppress(OSError):
            staged.unlink()
        raise FileError(f"{path} cannot be written: {error.strerror}. Nothing changed.") from None
    with suppress(OSError):  # Windows cannot open a folder, and does not need to.
        folder = os.open(final.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return xxhash.xxh3_128_digest(content)


def _require_header(path: Path, line: str) -> None:
    version = None
    with suppress(msgspec.DecodeError):
        version = decode_json(line, dict[str, int]).get(_KEY)
    if version is None or version < 1:
        raise FileError(f"{path} is not a corrections file: its first line is not {_HEADER}.")
    if version > VERSION:
        raise FileError(
            f"{path} is of version {version}, and this voxmill reads {VERSION}. Upgrade voxmill."
        )
