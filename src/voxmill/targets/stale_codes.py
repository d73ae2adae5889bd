"""Finds stored codes that are not as long as the audio beside them, and so are of other audio."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from voxmill.audio.length import counted_seconds, estimated_seconds
from voxmill.corpus.clip import Clip, has_no_faults
from voxmill.corpus.table import Corpus
from voxmill.errors import ClipError
from voxmill.formats.codes import read_codes

FrameRate: TypeAlias = Callable[[Clip, int], float | None]
"""Gives the frames a second of a clip's codes from their number of codebooks, or None."""

# Decoders disagree on a lossy file's padding, and codecs on how to round the last frame.
_SLACK_SECONDS, _SLACK_FRAMES = 0.1, 2
_COMMON_RATES = (75, 50, 44100 / 2048, 44100 / 1024, 44100 / 512, 25, 12.5, 150)
_LOWEST_RATE = 6
_ESTIMATE_ERROR = 0.03
_SAMPLED_CLIPS = 256


class _Lengths(NamedTuple):
    codebooks: int
    frames: int
    seconds: float


class _Rate(NamedTuple):
    frames_a_second: float
    error: float = 0.0
    """The relative error of a rate that was estimated."""

    def fits(self, frames: int, seconds: float) -> bool:
        slack = _SLACK_SECONDS + _SLACK_FRAMES / self.frames_a_second + self.error * seconds
        return abs(frames / self.frames_a_second - seconds) <= slack


def find_stale_codes(clips: Iterable[Clip], frame_rate: FrameRate) -> Iterator[tuple[Clip, str]]:
    """Yield each clip with a sentence on how its codes and audio differ in length, if they do.

    The frame rate of an unknown codec is inferred from the clips. Damaged codes are left to the
    step that checks them, and audio that cannot be decoded proves nothing.
    """
    remaining = iter(clips)
    inferred: dict[int, _Rate] | None = None
    while (clip := next(remaining, None)) is not None:
        if not (clip.audio and (lengths := _lengths(clip))):
            yield clip, ""
        elif known := frame_rate(clip, lengths.codebooks):
            yield clip, _mismatch(clip, lengths, _Rate(known))
        else:
            if inferred is None:
                rest = Corpus.of(chain([clip], remaining))
                inferred, remaining = _infer_rates(rest), iter(rest.take(range(1, len(rest))))
            rate = inferred.get(lengths.codebooks)
            yield clip, _mismatch(clip, lengths, rate) if rate else ""


def _lengths(clip: Clip) -> _Lengths | None:
    if not (clip.codes and clip.audio and has_no_faults(clip)):
        return None
    try:
        codebooks, frames = read_codes(clip.codes, clip.codes_offset).shape
    except ClipError:
        return None
    seconds = estimated_seconds(clip.audio) or counted_seconds(clip.audio)
    return _Lengths(codebooks, frames, seconds) if seconds else None


def _mismatch(clip: Clip, lengths: _Lengths, rate: _Rate) -> str:
    frames = lengths.frames
    if not clip.audio or rate.fits(frames, lengths.seconds):
        return ""
    seconds = counted_seconds(clip.audio)  # The header may be what is wrong.
    if not seconds or rate.fits(frames, seconds):
        return ""
    return (
        f"The audio lasts {seconds:.2f} s, and {clip.codes} {frames / rate.frames_a_second:.2f} s "
        f"({frames} frames at {rate.frames_a_second:.3g} a second), so the codes are of other "
        "audio or another codec."
    )


def _infer_rates(corpus: Corpus) -> dict[int, _Rate]:
    """Return the likeliest frame rate for each number of codebooks in a sample of the clips."""
    spread = corpus.take(range(0, len(corpus), len(corpus) // _SAMPLED_CLIPS + 1))
    samples: defaultdict[int, list[_Lengths]] = defaultdict(list)
    for lengths in filter(None, map(_lengths, spread)):
        samples[lengths.codebooks].append(lengths)
    return {codebooks: _likeliest_rate(sample) for codebooks, sample in samples.items()}


def _likeliest_rate(sample: Sequence[_Lengths]) -> _Rate:
    """Choose the common rate that most clips fit, unless more of them agree on another."""

    def support(rate: _Rate) -> int:
        return sum(rate.fits(each.frames, each.seconds) for each in sample)

    common = max(map(_Rate, _COMMON_RATES), key=support)
    median = _Rate(
        statistics.median(each.frames / each.seconds for each in sample), _ESTIMATE_ERROR
    )
    # One clip agrees with itself whatever its codes are.
    has_majority = support(median) > max(len(sample) / 2, 1)
    is_plausible = has_majority and median.frames_a_second >= _LOWEST_RATE
    return median if is_plausible and support(common) <= len(sample) / 2 else common
