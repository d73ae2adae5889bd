"""Decoded audio, and the form in which a step wants it."""

import math
from dataclasses import dataclass

import numpy as np

from voxmill.dsp.arrays import Floats
from voxmill.dsp.curves import pad_or_cut


@dataclass(frozen=True)
class Sound:
    samples: Floats
    """float32: `[time, channels]` as decoded, `[time]` as a step gets it."""
    rate: int


@dataclass(frozen=True)
class AudioFormat:
    """The mean of the channels, resampled by soxr. Subclass it for a trainer that differs."""

    rate: int | None = None
    """`None` keeps the recording's own."""

    def convert(self, sound: Sound) -> Sound:
        mono = mixed(sound.samples)
        if self.rate is None or self.rate == sound.rate:
            return Sound(mono, sound.rate)
        import soxr

        resampled = soxr.resample(np.ascontiguousarray(mono), sound.rate, self.rate, "HQ")
        length = resampled_length(len(mono), sound.rate, self.rate)
        return Sound(pad_or_cut(resampled, length), self.rate)


def mixed(samples: Floats) -> Floats:
    """The mean of the channels. NumPy's own is ten times slower along so short an axis."""
    first, *others = samples.T
    mean: Floats = sum(others, first) / (1 + len(others)) if others else first
    return mean


def resampled_length(samples: int, rate: int, new_rate: int) -> int:
    """As librosa has it, down to the order of the rounding."""
    return math.ceil(samples * (new_rate / rate))
