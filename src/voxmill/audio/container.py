"""Opens a recording with FFmpeg's libraries, and chooses its sound track."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from voxmill.audio.tracks import may_mark_default

# Before 19, PyAV raises on a tag that is not UTF-8. From 19, it has no such argument.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


class UndecodableError(Exception):
    pass


class SoundlessError(UndecodableError):
    pass


def open_container(
    file: BinaryIO, form: str | None = None, *, ignore_length: bool = False
) -> InputContainer:
    # No protocols, so that a playlist under an audio file's name opens nothing else.
    options = {"protocol_whitelist": "none"} | ({"ignore_length": "1"} if ignore_length else {})
    container: InputContainer = av.open(file, "r", form, options=options, **_ANY_TAGS)
    return container


def choose_track(container: InputContainer, path: str) -> int:
    """Return the number of the sound track that a player would play, counting from 0."""
    tracks = container.streams.audio
    for number, track in enumerate(tracks if len(tracks) > 1 and may_mark_default(path) else ()):
        if track.disposition & Disposition.default and track.codec_context:
            return number
    if not (tracks and tracks[0].codec_context):
        raise SoundlessError
    return 0


def start_delay(container: InputContainer, track: int) -> float:
    """Return the seconds from the container's start, where a player's clock is 0, to the sound."""
    # A stream's own `start_time` counts the encoder's delay in some formats.
    with suppress(av.InvalidDataError):
        first = next(container.decode(container.streams.audio[track]), None)
        if first and first.time is not None and container.start_time is not None:
            return round(first.time - container.start_time / av.time_base, 6)
    return 0.0


@contextmanager
def decoding_errors() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise UndecodableError(error.strerror) from None
    except ValueError as error:
        raise UndecodableError(error) from None
