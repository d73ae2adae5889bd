"""From a span of a file to its samples. Lengths are counted, never taken from a header."""

from pathlib import Path

import numpy as np
import soundfile

from voxmill.audio.sizes import require_whole
from voxmill.audio.sound import Sound
from voxmill.audio.span import Span
from voxmill.audio.wav import length_is_declared
from voxmill.errors import ClipError

MAX_SECONDS = 20 * 60
"""Of one clip, which is held in memory whole."""

_SYSTEM_ERROR = 2  # libsndfile's code for trouble with the disk rather than with the content.
_ROUNDING_SECONDS = 0.05  # How far a listed span may overshoot the end of its file.


def decode(span: Span) -> Sound:
    """Raises `ClipError` for bad content, and `OSError` if the file cannot be read."""
    with Path(span.path).open("rb") as file:
        # One decoder per format, chosen by content: a renamed file decodes the same.
        magic = file.read(12)
        is_wav = magic[:4] == b"RIFF" and magic[8:] == b"WAVE"
        is_plain = magic[:4] in (b"fLaC", b"RF64") or (is_wav and length_is_declared(file))
        if not magic:
            raise _undecodable("the file is empty")
        if not is_plain:
            require_whole(file)
    sound = _checked(_with_soundfile(span) if is_plain else _with_ffmpeg(span, is_wav), span)
    return sound if span.gain == 1 else Sound(sound.samples * span.gain, sound.rate)


def count_channels(path: str) -> int | None:
    """None for a file that will not decode."""
    from voxmill.audio import ffmpeg

    try:
        return ffmpeg.Stream(path, ignore_length=True).channels
    except (ffmpeg.UndecodableError, OSError):
        return None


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


def _with_ffmpeg(span: Span, is_wav: bool) -> Sound:
    from voxmill.audio import ffmpeg

    try:
        stream = ffmpeg.stream_at(span.path, span.stamp, span.start, ignore_length=is_wav)
        start, stop = _bounds(span, stream.rate)
        samples = stream.read(start, min(stop, start + int(MAX_SECONDS * stream.rate) + 1))
    except BaseException as error:
        ffmpeg.forget_streams()  # It has stopped part of the way, and would seem to end there.
        if isinstance(error, ffmpeg.UndecodableError):
            raise _undecodable(str(error)) from None
        raise
    _refuse_long(len(samples), stream.rate)
    return Sound(samples, stream.rate)


def _bounds(span: Span, rate: int) -> tuple[int, int]:
    start = round(span.start * rate)
    return start, 2**62 if span.duration is None else start + round(span.duration * rate)


def _checked(sound: Sound, span: Span) -> Sound:
    count, channels = sound.samples.shape
    seconds = count / sound.rate
    if (span.start and not count) or seconds < (span.duration or 0) - _ROUNDING_SECONDS:
        raise ClipError(
            "truncated-audio",
            f"The clip starts at {span.start:.2f} s, and the audio ends {seconds:.2f} s later, "
            "before the clip does. Correct the clip's times, or copy the file again.",
        )
    if not count:
        raise ClipError("silent-audio", "The audio holds no samples. Export it again.")
    if not np.isfinite(sound.samples).all():
        raise _undecodable("some samples are not numbers")
    if span.channel is None:
        return sound
    if span.channel >= channels:
        message = f"It has no channel {span.channel}: the last is {channels - 1}, counting from 0."
        raise ClipError("bad-audio", message)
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
