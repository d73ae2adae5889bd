"""Decodes with FFmpeg's libraries: lossy formats, video, and WAV with a false length."""

import itertools
import math
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache

import av
import numpy as np

from voxmill.audio.container import UndecodableError, choose_track, decoding_errors, open_container
from voxmill.audio.mp3_parts import mp3_frames
from voxmill.audio.opening import open_recording
from voxmill.audio.sound import mixed
from voxmill.audio.span import Span
from voxmill.dsp.arrays import Floats

_HOLE_SECONDS = 0.25
_BLOCK = 2**15
_ANY_RATE = 48_000  # The rate reported for a file with no samples.


class Stream:
    """Reads a file's audio forwards only, since seeking in a lossy format is not sample-exact."""

    def __init__(
        self, span: Span, *, content: bytes | None = None, ignore_length: bool = False
    ) -> None:
        opened = ExitStack()
        self.close = weakref.finalize(self, opened.close)
        with decoding_errors():
            file = opened.enter_context(open_recording(span, content))
            container = opened.enter_context(open_container(file, ignore_length=ignore_length))
            track = container.streams.audio[choose_track(container, span.path)]
            self.declared_seconds = (container.duration or 0) / av.time_base
            is_mp3 = container.format.name == "mp3"
            frames = mp3_frames(container, file) if is_mp3 else container.decode(track)
            self._blocks = _blocks(frames)
            self.rate, first = next(self._blocks, (_ANY_RATE, np.empty((0, 1), np.float32)))
        self.channels: int = first.shape[1]
        self.earliest = 0
        """The number of the first sample that can still be read."""
        self._held: deque[Floats] = deque([first])
        self._end = len(first)

    def read(self, start: int, stop: int) -> Floats:
        """Return `[time, channels]`, shorter at the file's end. `start` is `earliest` or later.

        The samples from `start` on are kept, since the next clip may overlap this one.
        """
        self.skip_to(start)
        while self._end < stop and self._decode_block():
            pass
        pieces, position = [np.empty((0, self.channels), np.float32)], self.earliest
        for block in self._held:
            if position >= stop:
                break
            pieces.append(block[max(start - position, 0) : stop - position])
            position += len(block)
        return np.concatenate(pieces)

    def skip_to(self, position: int) -> int:
        """Drop the blocks before `position`, and return it, or the end if that comes first."""
        while True:
            while self._held and self.earliest + len(self._held[0]) <= position:
                self.earliest += len(self._held.popleft())
            if self._end >= position or not self._decode_block():
                return min(position, self._end)

    def _decode_block(self) -> bool:
        with decoding_errors():
            if (block := next(self._blocks, None)) is None:
                return False
        self._held.append(block[1])
        self._end += len(block[1])
        return True


@dataclass(frozen=True)
class Recording:
    """Names a whole recording, and how it is opened."""

    whole: Span
    ignore_length: bool
    content: bytes | None = field(compare=False)


def stream_at(recording: Recording, seconds: float) -> Stream:
    """Return a stream that has not passed `seconds`. Clips in order then share one decode."""
    if (stream := _last_stream(recording)).earliest > round(seconds * stream.rate):
        del stream  # Or its samples would be held beside the new one's.
        forget_streams()
    return _last_stream(recording)


def forget_streams() -> None:
    _last_stream.cache_clear()


@lru_cache(1)
def _last_stream(recording: Recording) -> Stream:
    return Stream(recording.whole, content=recording.content, ignore_length=recording.ignore_length)


def _blocks(frames: Iterator[av.AudioFrame]) -> Iterator[tuple[int, Floats]]:
    """Yield the samples at the first frame's rate and channels. In joined files, those change."""
    rate = channels = 0
    for (own_rate, own_channels, *_), alike in itertools.groupby(_joined_frames(frames), _form):
        rate, channels = rate or own_rate, channels or own_channels
        resampler = av.AudioResampler("flt", rate=rate)
        for frame in itertools.chain(alike, [None]):
            for block in resampler.resample(frame):
                samples = block.to_ndarray().astype(np.float32, copy=False)
                samples = samples.reshape(block.samples, -1)
                if own_channels != channels:
                    samples = np.repeat(mixed(samples)[:, None], channels, axis=1)
                yield rate, samples


def _form(frame: av.AudioFrame) -> tuple[int, int, str, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.layout.name, frame.format.name


def _joined_frames(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Join a codec's small frames. Converting each by itself costs twice what decoding does."""
    queue, due, tick = av.AudioFifo(), math.inf, 0.0
    for frame in frames:
        if (stamp := frame.pts) is not None:
            time = stamp * (tick := tick or float(frame.time_base or 0))
            if time > due + _HOLE_SECONDS:  # Some demuxers skip what they cannot parse.
                raise UndecodableError(f"nothing lies between {due:.2f} and {time:.2f} s")
            due, frame.pts = time + frame.samples / frame.sample_rate, None
        try:
            queue.write(frame)
        except ValueError:  # The rate or the channels change here.
            yield from filter(None, [queue.read()])
            (queue := av.AudioFifo()).write(frame)
        if queue.samples >= _BLOCK and (block := queue.read()):
            yield block
    if block := queue.read():
        yield block
