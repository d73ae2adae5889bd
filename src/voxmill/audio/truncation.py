"""Detects truncated compressed files, whose decoders would stop early with no error."""

import io
import re
import struct
from typing import BinaryIO

from voxmill.audio.mp3 import after_id3v2, header_at
from voxmill.errors import ClipError

_OGG_PAGE = 2**16 + 300  # The longest there can be.


def require_whole(file: BinaryIO) -> None:
    """Raise if the file is shorter than it declares. Not every MP3 or Matroska file says."""
    size = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 256)
    if head[:4] == b"OggS":
        declared = _ogg_end(file, size)
    elif head[4:8] == b"ftyp":
        declared = _mp4_end(file, size)
    elif head[:4] == b"\x1a\x45\xdf\xa3":
        declared = _matroska_end(head)
    else:
        declared = _mp3_end(file, head)
    if declared > size:
        raise cut_short(size, declared)


def cut_short(present: int, declared: int) -> ClipError:
    return ClipError(
        "truncated-audio",
        f"The audio is cut short: it has {present:,} bytes of at least {declared:,}. "
        "Copy or export it again.",
    )


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count).ljust(count, b"\0")


def _ogg_end(file: BinaryIO, size: int) -> int:
    """Return the byte at which the last page ends. Phones leave out the end-of-stream flag."""
    start = max(0, size - _OGG_PAGE)
    page = start + max(0, _read(file, start, size - start).rfind(b"OggS\0"))
    header = _read(file, page, 27 + 255)
    return page + 27 + header[26] + sum(header[27 : 27 + header[26]])


def _mp4_end(file: BinaryIO, size: int) -> int:
    position = 0
    while position + 8 <= size:
        length, kind, long_length = struct.unpack(">I4sQ", _read(file, position, 16))
        length = long_length if length == 1 else length
        if length < 8 or not kind.isalnum():  # It runs to the end, or is a trailer and no box.
            break
        position += length
    return position


def _matroska_end(head: bytes) -> int:
    if not (segment := re.search(rb"\x18\x53\x80\x67([^\0].{7})", head, re.DOTALL)):
        return 0
    width = 9 - segment[1][0].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(segment[1][:width]) & unknown
    return 0 if length == unknown else segment.start(1) + width + length


def _mp3_end(file: BinaryIO, head: bytes) -> int:
    header = header_at(file, after_id3v2(head))
    # Some encoders count the tags in, so the bytes before the first frame are not added.
    return header.declared_bytes if header else 0
