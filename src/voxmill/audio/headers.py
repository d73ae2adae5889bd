"""Checks what recordings' headers say."""

from typing import BinaryIO

from voxmill.audio.mp3 import after_id3v2
from voxmill.errors import ClipError

LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000
MOST_CHANNELS = 64
"""The most channels that a file may have if they are to be mixed."""

_HEAD = 512
_MONO_MODE = 3  # The channel mode in an MPEG frame's header.


def require_plausible(rate: int, channels: int) -> None:
    """Reject a damaged header, by which buffers and filters would be sized."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        found = f"a sample rate of {rate:,} Hz (the range is {LOWEST_RATE:,} to {HIGHEST_RATE:,})"
    elif channels > MOST_CHANNELS:
        found = f"{channels:,} channels (at most {MOST_CHANNELS} are mixed)"
    else:
        return
    message = f"Its header gives {found}, so it is probably damaged. Export it again."
    raise ClipError("bad-audio", message)


def is_mono(file: BinaryIO) -> bool:
    """Return True if a WAV, FLAC, Ogg or MP3 header says mono. False means unknown or more."""
    if (head := file.read(_HEAD)).startswith(b"ID3"):
        file.seek(after_id3v2(head))
        head = file.read(_HEAD)
    head = head.ljust(2 * _HEAD, b"\0")
    if head[:4] in (b"RIFF", b"RF64"):
        return _follows(head, b"fmt ", 6, b"\1\0")
    if head[:4] == b"OggS":
        return _follows(head, b"OpusHead", 1, b"\1") or _follows(head, b"\1vorbis", 4, b"\1")
    if head[:4] == b"fLaC":
        return not head[20] & 0b1110
    is_layer_3 = head[0] == 0xFF and head[1] & 0b1110_0110 == 0b1110_0010
    return is_layer_3 and head[3] >> 6 == _MONO_MODE


def _follows(head: bytes, mark: bytes, gap: int, value: bytes) -> bool:
    return (place := head.find(mark)) >= 0 and head.startswith(value, place + len(mark) + gap)
