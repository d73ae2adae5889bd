"""Tells an MP3's audio frames from the tags and padding that lie among them."""

import io
import re
import struct
from typing import BinaryIO, NamedTuple

_KILOBITS_1 = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_KILOBITS_2 = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_RATES = (44100, 48000, 32000)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # Of MPEG 1, 2 and 2.5.
_SYNC = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_RUN = 3  # Frames in a row. A picture's bytes often look like one, and hardly ever like three.
_RUN_BYTES = 1441 * _RUN
_LYRICS_BYTES = 2**20
_LAME_ENCODERS = (b"LAME", b"Lavf", b"Lavc")


class Header(NamedTuple):
    """Holds what the Xing frame, which most encoders put first, says of the frames after it."""

    size: int
    """The length of that frame itself, in bytes."""
    declared_bytes: int
    samples: int
    """The number of samples without the encoder's delay and padding, or 0 if it is not given."""


def after_id3v2(head: bytes) -> int:
    """Return the length of the ID3v2 tag that starts with these bytes, or 0 if there is none."""
    if head[:3] != b"ID3" or len(head) < 10:
        return 0
    footer = 10 * (head[3] == 4 and head[5] >> 4 & 1)
    return 10 + footer + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))


def header_at(file: BinaryIO, position: int) -> Header | None:
    frame = read_at(file, position, 256).ljust(256, b"\0")
    if frame[0] != 0xFF or not (tag := re.search(rb"Xing|Info", frame[:42])):
        return None
    flags, *counts = struct.unpack_from(">3I", frame, tag.end())
    samples = counts[0] * (1152 if frame[1] & 8 else 576) if flags & 1 else 0
    lame = tag.end() + 4 + 4 * (flags & 0b1011).bit_count() + 25 * (flags & 4)
    if samples and frame.startswith(_LAME_ENCODERS, lame):
        samples -= sum(divmod(int.from_bytes(frame[lame + 21 : lame + 24]), 2**12))
    return Header(_frame_size(frame, 0), counts[flags & 1] if flags & 2 else 0, max(samples, 0))


def skip_tags(file: BinaryIO, position: int, most_zeros: int) -> tuple[int, int]:
    """Return where the tags and zeros that start at `position` end, and the count of zeros."""
    end, count = file.seek(0, io.SEEK_END), 0
    while True:
        head = read_at(file, position, 2**12)
        zeros = min(len(head) - len(head.lstrip(b"\0")), most_zeros - count)
        size = zeros or _tag_size(file, position, head)
        if not 0 < size <= end - position:
            return position, count
        position, count = position + size, count + zeros


def has_frames_at(file: BinaryIO, position: int) -> bool:
    return _starts_run(read_at(file, position, _RUN_BYTES), 0)


def holds_frames(data: bytes) -> bool:
    return any(_starts_run(data, sync.start()) for sync in _SYNC.finditer(data))


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _tag_size(file: BinaryIO, position: int, head: bytes) -> int:
    if head.startswith(b"TAG"):  # ID3v1, and perhaps its extension.
        return 227 if head[3:4] == b"+" and head[227:230] == b"TAG" else 128
    if head.startswith(b"APETAGEX"):
        return 32 + int.from_bytes(head[12:16], "little")
    if head.startswith(b"LYRICSBEGIN"):
        last = re.search(rb"LYRICS(200|END)", read_at(file, position, _LYRICS_BYTES))
        return last.end() if last else 0
    return after_id3v2(head)


def _starts_run(data: bytes, position: int) -> bool:
    for _ in range(_RUN):
        if not (size := _frame_size(data, position)):
            return False
        position += size
    return True


def _frame_size(data: bytes, position: int) -> int:
    """Return the length of the Layer III frame that starts there, or 0 if none does."""
    if not (_SYNC.match(data, position) and position + 4 <= len(data)):
        return 0
    version, settings = data[position + 1] >> 3 & 3, data[position + 2]
    bitrate, rate, padding = settings >> 4, settings >> 2 & 3, settings >> 1 & 1
    if not 0 < bitrate < len(_KILOBITS_1) or rate >= len(_RATES):
        return 0
    bits = 1152 * _KILOBITS_1[bitrate] if version == 3 else 576 * _KILOBITS_2[bitrate]
    return 125 * bits * _RATE_DIVISORS[version] // _RATES[rate] + padding
