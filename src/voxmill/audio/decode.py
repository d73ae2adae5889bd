"""From a span of a file to its samples. Lengths are counted, never taken from a header."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import soundfile

from voxmill.audio.sizes import require_whole
from voxmill.audio.sound import Sound
from voxmill.audio.span import Span
from voxmill.audio.wav import length_is_declared
from voxmill.dsp.arrays import Floats
from voxmill.errors import ClipError

MAX_SECONDS = 20 * 60
"""Of one clip, which is held in memory whole."""

_SYSTEM_ERROR = 2  # libsndfile's code for trouble with the disk rather than with the content.
_ROUNDING_SECONDS = 0.05  # How far a listed span may overshoot the end of its file.

_Reader: TypeAlias = tuple[int, Callable[[int, int], Floats]]
"""The rate, and a function from two positions to the samples between, as far as there are any."""


def decode(span: Span) -> Sound:
    """Raises `ClipError` for bad content, and `OSError` if the file cannot be read."""
    with _reader(span) as (rate, read):
        start, stop = _bounds(span, rate)
        samples = read(start, min(stop, start + int(MAX_SECONDS * rate) + 1))
    if len(samples) > MAX_SECONDS * rate:
        message = f"The audio is over {MAX_SECONDS // 60} minutes long. Cut it, with --slice."
        raise ClipError("too-long", message)
    _require_length(len(samples), rate, span)
    return _as_asked(samples, rate, span)


def decode_blocks(span: Span, seconds: int) -> Iterator[Sound]:
    """As `decode`, but with no limit on the length."""
    with _reader(span) as (rate, read):
        start, stop = _bounds(span, rate)
        position = start
        while len(samples := read(position, min(position + seconds * rate, stop))):
            yield _as_asked(samples, rate, span)
            position += len(samples)
    _require_length(position - start, rate, span)


def count_channels(path: str) -> int | None:
    """None for a file that will not decode."""
    from voxmill.audio import ffmpeg

    try:
        return ffmpeg.Stream(path, ignore_length=True).channels
    except (ffmpeg.UndecodableError, OSError):
        return None


def declared_seconds(path: str) -> float:
    """What the file says, which will do only for an estimate. 0 if it says nothing."""
    from voxmill.audio import ffmpeg

    try:
        return ffmpeg.Stream(path).declared_seconds
    except (ffmpeg.UndecodableError, OSError):
        return 0.0


def can_seek(path: str) -> bool:
    """If not, a span costs all that comes before it, and only one thread at a time may decode."""
    with Path(path).open("rb") as file:
        return _is_for_soundfile(file)


def _is_wav(magic: bytes) -> bool:
    return magic[:4] == b"RIFF" and magic[8:] == b"WAVE"


def _is_for_soundfile(file: BinaryIO) -> bool:
    """One decoder per format, chosen by content: a renamed file decodes the same."""
    file.seek(0)
    magic = file.read(12)
    return magic[:4] in (b"fLaC", b"RF64") or (_is_wav(magic) and length_is_declared(file))


def _reader(span: Span) -> AbstractContextManager[_Reader]:
    with Path(span.path).open("rb") as file:
        if not (magic := file.read(12)):
            raise _undecodable("the file is empty")
        if _is_for_soundfile(file):
            return _with_soundfile(span)
        require_whole(file)
    return _with_ffmpeg(span, _is_wav(magic))


@contextmanager
def _with_soundfile(span: Span) -> Iterator[_Reader]:
    def read(start: int, stop: int) -> Floats:
        start, stop = min(start, file.frames), min(stop, file.frames)
        file.seek(start)
        samples: Floats = file.read(stop - start, "float32", always_2d=True)
        return samples

    try:
        with soundfile.SoundFile(span.path) as file:
            yield file.samplerate, read
    except soundfile.LibsndfileError as error:
        if error.code == _SYSTEM_ERROR:
            raise OSError(str(error)) from None
        raise _undecodable(error.error_string) from None


@contextmanager
def _with_ffmpeg(span: Span, is_wav: bool) -> Iterator[_Reader]:
    from voxmill.audio import ffmpeg

    try:
        stream = ffmpeg.stream_at(span.path, span.stamp, span.start, ignore_length=is_wav)
        yield stream.rate, stream.read
        if span.duration is None:
            ffmpeg.forget_streams()  # Nothing follows, and a long file's index is large.
    except BaseException as error:
        ffmpeg.forget_streams()  # It has stopped part of the way, and would seem to end there.
        if isinstance(error, ffmpeg.SoundlessError):
            message = "It has no sound track. Export it again with its sound, or name the audio."
            raise ClipError("silent-audio", message) from None
        if isinstance(error, ffmpeg.UndecodableError):
            raise _undecodable(str(error)) from None
        raise


def _bounds(span: Span, rate: int) -> tuple[int, int]:
    start = round(span.start * rate)
    return start, 2**62 if span.duration is None else start + round(span.duration * rate)


def _require_length(count: int, rate: int, span: Span) -> None:
    seconds = count / rate
    if (span.start and not count) or seconds < (span.duration or 0) - _ROUNDING_SECONDS:
        raise ClipError(
            "truncated-audio",
            f"The clip starts at {span.start:.2f} s, and the audio ends {seconds:.2f} s later, "
            "before the clip does. Correct the clip's times, or copy the file again.",
        )
    if not count:
        raise ClipError("silent-audio", "The audio holds no samples. Export it again.")


def _as_asked(samples: Floats, rate: int, span: Span) -> Sound:
    """In the span's channel, and with its gain."""
    if not np.isfinite(samples).all():
        raise _undecodable("some samples are not numbers")
    if span.channel is not None:
        if span.channel > (last := samples.shape[1] - 1):
            message = f"It has no channel {span.channel}: the last is {last}, counting from 0."
            raise ClipError("bad-audio", message)
        samples = samples[:, [span.channel]]
    return Sound(samples if span.gain == 1 else samples * span.gain, rate)


def _undecodable(reason: str) -> ClipError:
    return ClipError(
        "bad-audio",
        f"The audio cannot be decoded ({reason.rstrip('.')}), so it is damaged, truncated or "
        "not audio. Export it again as WAV or FLAC.",
    )
