"""Decodes a span of a file into samples. Lengths are counted, never taken from a header."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from operator import attrgetter
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from voxmill.audio.headers import require_plausible
from voxmill.audio.opening import open_recording
from voxmill.audio.sndfile import open_sound
from voxmill.audio.sound import MAX_SECONDS, Sound
from voxmill.audio.span import Span
from voxmill.audio.truncation import require_whole
from voxmill.audio.wav import length_is_declared
from voxmill.dsp.arrays import Floats
from voxmill.errors import ClipError

_SYSTEM_ERROR = 2  # libsndfile's code for trouble with the disk rather than with the content.
_ROUNDING_SECONDS = 0.05  # How far a listed span may overshoot the end of its file.

_UNCOUNTED_SAMPLES = 2**24  # No more are held, over all channels, until the length is known.
_NO_END = 2**62


class _Reader(NamedTuple):
    rate: int
    channels: int
    read: Callable[[int, int], Floats]
    """A function that returns the samples between two positions, fewer at the file's end."""
    reach: Callable[[int], int]
    """A function that limits a position to the audio's end, without holding samples."""


def decode(span: Span, content: bytes | None = None) -> Sound:
    """Decode a span to float32 `[time, channels]`, at the file's sample rate.

    `content` is the recording's bytes, if they were read ahead. Raise `ClipError` for bad content,
    and `OSError` if the file cannot be read.
    """
    with _reader(span, content) as reader:
        start, stop = _bounds(span, reader)
        stop = min(stop, start + int(MAX_SECONDS * reader.rate) + 1)
        early = min(stop, start + _UNCOUNTED_SAMPLES // reader.channels)
        if span.duration is not None and span.duration <= MAX_SECONDS:
            early = stop
        samples = reader.read(start, early)
        if start + len(samples) == early < stop:
            del samples
            end = reader.reach(stop)
            _require_clip(end - start, reader, span)
            samples = reader.read(start, end)
        _require_clip(len(samples), reader, span)
    return _apply_channel_and_gain(samples, reader.rate, span)


def decode_blocks(span: Span, seconds: int, content: bytes | None = None) -> Iterator[Sound]:
    """Decode a span of any length, `seconds` at a time. Raise as `decode` does."""
    with _reader(span, content) as reader:
        start, stop = _bounds(span, reader)
        position, size = start, seconds * reader.rate
        while len(samples := reader.read(position, min(position + size, stop))):
            yield _apply_channel_and_gain(samples, reader.rate, span)
            position += len(samples)
        _require_length(position - start, reader, span)


def count_channels(span: Span) -> int | None:
    """Return the file's number of channels, or None if it cannot be decoded."""
    from voxmill.audio import container, ffmpeg

    try:
        return ffmpeg.Stream(span, ignore_length=True).channels
    except (container.UndecodableError, OSError):
        return None


def declared_seconds(span: Span) -> float:
    """Return the length that the file declares, which is only an estimate, or else 0."""
    from voxmill.audio import container, ffmpeg

    try:
        return ffmpeg.Stream(span).declared_seconds
    except (container.UndecodableError, OSError):
        return 0.0


def can_seek(span: Span) -> bool:
    """Tell whether the file can seek. If not, one thread must decode it from its start."""
    with open_recording(span) as file:
        return _is_for_soundfile(file)


def _is_wav(magic: bytes) -> bool:
    return magic[:4] == b"RIFF" and magic[8:] == b"WAVE"


def _is_for_soundfile(file: BinaryIO) -> bool:
    """Tell whether libsndfile decodes the file. Its content decides, and not its name."""
    file.seek(0)
    magic = file.read(12)
    return magic[:4] in (b"fLaC", b"RF64") or (_is_wav(magic) and length_is_declared(file))


def _reader(span: Span, content: bytes | None) -> AbstractContextManager[_Reader]:
    with open_recording(span, content) as file:
        if not (magic := file.read(12)):
            raise _undecodable("the file is empty")
        if _is_for_soundfile(file):
            return _with_soundfile(span, content)
        require_whole(file)
    return _with_ffmpeg(span, content, _is_wav(magic))


@contextmanager
def _with_soundfile(span: Span, content: bytes | None) -> Iterator[_Reader]:
    def read(start: int, stop: int) -> Floats:
        start, stop = min(start, file.frames), min(stop, file.frames)
        file.seek(start)
        is_short = file.subtype == "PCM_16"  # NumPy converts it in half of libsndfile's time.
        stored = file.read(stop - start, "int16" if is_short else "float32", always_2d=True)
        samples: Floats = stored * np.float32(2**-15) if is_short else stored
        return samples

    def reach(position: int) -> int:
        position = min(position, file.frames)
        read(max(position - 1, 0), position)  # It fails if the header has promised too much.
        return position

    try:
        with open_sound(span, content) as file:
            yield _Reader(file.samplerate, file.channels, read, reach)
    except soundfile.LibsndfileError as error:
        if error.code == _SYSTEM_ERROR:
            raise OSError(str(error)) from None
        raise _undecodable(error.error_string) from None


@contextmanager
def _with_ffmpeg(span: Span, content: bytes | None, is_wav: bool) -> Iterator[_Reader]:
    from voxmill.audio import container, ffmpeg

    recording = ffmpeg.Recording(Span(span.path, span.stamp), is_wav, content)

    def stream_at(seconds: float) -> ffmpeg.Stream:
        return ffmpeg.stream_at(recording, seconds)

    def read(start: int, stop: int) -> Floats:
        return stream_at(start / rate).read(start, stop)

    def reach(position: int) -> int:
        return stream_at(position / rate).skip_to(position)

    try:
        rate, channels = attrgetter("rate", "channels")(stream_at(span.start))
        yield _Reader(rate, channels, read, reach)
        if span.duration is None:
            ffmpeg.forget_streams()  # Nothing follows, and a long file's index is large.
    except ClipError:
        raise  # The stream is intact, and the next clip may go on from here.
    except BaseException as error:
        ffmpeg.forget_streams()  # It has stopped part of the way, and would seem to end there.
        if isinstance(error, container.SoundlessError):
            message = "It has no sound track. Export it again with its sound, or name the audio."
            raise ClipError("silent-audio", message) from None
        if isinstance(error, container.UndecodableError):
            raise _undecodable(str(error)) from None
        raise


def _bounds(span: Span, reader: _Reader) -> tuple[int, int]:
    require_plausible(reader.rate, reader.channels if span.channel is None else 1)
    start = round(span.start * reader.rate)
    return start, _NO_END if span.duration is None else start + round(span.duration * reader.rate)


def _require_clip(count: int, reader: _Reader, span: Span) -> None:
    if count > MAX_SECONDS * reader.rate:
        message = f"The audio is over {MAX_SECONDS // 60} minutes long. Cut it, with --slice."
        raise ClipError("too-long", message)
    _require_length(count, reader, span)


def _require_length(count: int, reader: _Reader, span: Span) -> None:
    rate = reader.rate
    if (span.start and not count) or count / rate < (span.duration or 0) - _ROUNDING_SECONDS:
        length = reader.reach(round(span.start * rate) + count) / rate
        raise ClipError("truncated-audio", _past_the_end(span, length))
    if not count:
        raise ClipError("silent-audio", "The audio holds no samples. Export it again.")


def _past_the_end(span: Span, length: float) -> str:
    end = span.start + (span.duration or 0)
    times = f"runs from {span.start:.2f} to {end:.2f}" if span.duration else f"starts at {end:.2f}"
    found = f"The clip {times} s, and the audio ends at {length:.2f} s."
    if end / 1000 - _ROUNDING_SECONDS <= length < end / 50:
        return f"{found} Times are in seconds: if these are milliseconds, divide them by 1000."
    return f"{found} Correct the clip's times, which are in seconds, or copy the file again."


def _apply_channel_and_gain(samples: Floats, rate: int, span: Span) -> Sound:
    """Select the span's channel and apply its gain. Raise if a sample is not finite."""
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
