"""From a span of a file to its samples. Lengths are counted, never taken from a header."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from voxmill.audio.sound import Sound
from voxmill.audio.span import Span
from voxmill.audio.wav import length_is_declared
from voxmill.dsp.arrays import Floats
from voxmill.errors import ClipError

MAX_SECONDS = 20 * 60
"""Of one clip, which is held in memory whole."""

_SYSTEM_ERROR = 2  # libsndfile's code for trouble with the disk rather than with the content.


def decode(span: Span) -> Sound:
    """Raises `ClipError` for bad content, and `OSError` if the file cannot be read."""
    with Path(span.path).open("rb") as file:
        # One decoder per format, chosen by content: a renamed file decodes the same.
        magic = file.read(12)
        is_wav = magic[:4] == b"RIFF" and magic[8:] == b"WAVE"
        if magic[:4] in (b"fLaC", b"RF64") or (is_wav and length_is_declared(file)):
            sound = _with_soundfile(span)
        else:
            sound = _with_ffmpeg(span, file, {"ignore_length": "1"} if is_wav else {})
    return _checked(sound, span)


def _with_soundfile(span: Span) -> Sound:
    try:
        with soundfile.SoundFile(span.path) as file:
            start, stop = _bounds(span, file.samplerate)
            start, stop = min(start, file.frames), min(stop, file.frames)
            _refuse_long(stop - start, file.samplerate)
            file.seek(start)
            return Sound(file.read(stop - start, "float32", always_2d=True), file.samplerate)
    except soundfile.LibsndfileError as error:
        if error.code == _SYSTEM_ERROR:
            raise OSError(str(error)) from None
        raise _undecodable(error.error_string) from None


def _with_ffmpeg(span: Span, file: BinaryIO, options: dict[str, str]) -> Sound:
    import av

    if not span.stamp.size:
        raise _undecodable("the file is empty")
    file.seek(0)
    try:
        # No protocols, so that a playlist under an audio file's name opens nothing else.
        with av.open(file, "r", options=options | {"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise _undecodable("it has no sound track")
            stream = container.streams.audio[0]
            rate, channels = stream.codec_context.sample_rate, stream.codec_context.channels
            resampler = av.AudioResampler("flt", stream.codec_context.layout, rate)
            blocks = (
                converted.to_ndarray().astype(np.float32, copy=False).reshape(-1, channels)
                for frame in itertools.chain(container.decode(stream), [None])
                for converted in resampler.resample(frame)
            )
            empty = np.empty((0, channels), np.float32)
            return Sound(np.concatenate([empty, *_within(span, rate, blocks)]), rate)
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise _undecodable(str(error.strerror)) from None


def _within(span: Span, rate: int, blocks: Iterator[Floats]) -> Iterator[Floats]:
    """The part of a stream that lies in `span`. Seeking in a lossy format is not exact."""
    start, stop = _bounds(span, rate)
    position = 0
    for block in blocks:
        if position + len(block) > start:
            yield block[max(start - position, 0) : stop - position]
        position += len(block)
        _refuse_long(min(position, stop) - start, rate)
        if position >= stop:
            return


def _bounds(span: Span, rate: int) -> tuple[int, int]:
    start = round(span.start * rate)
    return start, 2**62 if span.duration is None else start + round(span.duration * rate)


def _checked(sound: Sound, span: Span) -> Sound:
    count, channels = sound.samples.shape
    if not count:
        raise ClipError("silent-audio", "The audio holds no samples. Export it again.")
    if span.duration is not None and count < round(span.duration * sound.rate) - 1:
        raise ClipError(
            "truncated-audio",
            f"The audio ends {count / sound.rate:.2f} s into a clip of {span.duration:.2f} s. "
            "Correct the clip's times, or copy the file again.",
        )
    if not np.isfinite(sound.samples).all():
        raise _undecodable("some samples are not numbers")
    if span.channel is None:
        return sound
    if span.channel >= channels:
        raise _undecodable(f"it has no channel {span.channel}")
    return Sound(sound.samples[:, [span.channel]], sound.rate)


def _refuse_long(samples: int, rate: int) -> None:
    if samples > MAX_SECONDS * rate:
        raise ClipError(
            "too-long", f"The audio is over {MAX_SECONDS // 60} minutes long. Cut it into clips."
        )


def _undecodable(reason: str) -> ClipError:
    return ClipError(
        "bad-audio",
        f"The audio cannot be decoded ({reason.rstrip('.')}), so it is damaged, truncated or "
        "not audio. Export it again as WAV or FLAC.",
    )
