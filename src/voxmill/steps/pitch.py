"""Measures pitch, or takes it from the labels.

Each step gives `f0` (Hz, float32 `[frames]`, 0 where unvoiced) and the numbers of its
`first_voiced` and `last_voiced` frames (infinite where there is none).
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.corpus.clip import Clip, Curve
from voxmill.dsp.arrays import Bools, Floats
from voxmill.dsp.curves import hold_or_cut, pad_or_cut, regrid
from voxmill.dsp.pitch import fill, regrid_f0
from voxmill.dsp.praat_pitch import praat_pitch
from voxmill.steps import pyworld
from voxmill.steps.base import Arrays, Inputs, Step

_TRACK_STEP = 0.01


@dataclass(frozen=True)
class Pitch(Step):
    """Tracks `f0` with Praat's autocorrelation or WORLD's Harvest, as DiffSinger calls them."""

    name = "pitch"

    method: Literal["parselmouth", "harvest"]
    rate: int
    hop: int
    floor: float
    ceiling: float

    def audio_format(self) -> AudioFormat:
        return AudioFormat(self.rate)

    def environment(self) -> str | None:
        return pyworld.version("Harvest pitch") if self.method == "harvest" else None

    def compute(self, inputs: Inputs) -> Arrays:
        track = self._harvest if self.method == "harvest" else self._praat
        return _result(track(inputs.audio.samples))

    def _praat(self, samples: Floats) -> Floats:
        # Praat centres its frames on the sound. This padding puts frame 0 at time 0.
        lead = math.ceil(1.5 / self.floor * self.rate)
        padded = np.pad(samples, (lead, lead + 1 + -len(samples) % self.hop))
        return praat_pitch(padded, self.rate, self.hop, self.floor, self.ceiling)

    def _harvest(self, samples: Floats) -> Floats:
        f0, _ = pyworld.library().harvest(
            samples.astype(np.float64),
            self.rate,
            f0_floor=self.floor,
            f0_ceil=self.ceiling,
            frame_period=1000 * self.hop / self.rate,
        )
        return np.asarray(f0)


@dataclass(frozen=True)
class GivenPitch(Step):
    """Resamples the clip's labelled `f0` curve to `frames` values, `step` seconds apart."""

    name = "given-pitch"

    step: float
    frames: int

    def labels(self, clip: Clip) -> Curve:
        return clip.curves["f0"]

    def compute(self, inputs: Inputs) -> Arrays:
        given: Curve = inputs.labels
        return _result(regrid_f0(given.values, given.step, self.step, self.frames))


@dataclass(frozen=True)
class TrackedPitch(Step):
    """Resamples RMVPE's `track` to frames that are `step` seconds apart, as DiffSinger does.

    It also gives `filled`, the pitch with its gaps bridged while still on the finer grid.
    """

    name = "rmvpe-pitch"

    track: Step
    step: float

    def compute(self, inputs: Inputs) -> Arrays:
        f0 = inputs.results["track"]["f0"]
        frames = math.ceil(len(f0) * _TRACK_STEP / self.step) + 2  # Past the end of the audio.
        filled = regrid(fill(f0) if f0.any() else f0, _TRACK_STEP, self.step, frames)
        is_unvoiced = regrid((f0 == 0).astype(np.float32), _TRACK_STEP, self.step, frames) > 0.5
        return _result(filled * ~is_unvoiced) | {"filled": filled}


def fitted(pitch: Arrays, frames: int) -> tuple[Floats, Bools]:
    """Return a result's pitch in Hz with gaps filled, and its unvoiced mask, both `[frames]`."""
    if "filled" in pitch:
        return hold_or_cut(pitch["filled"], frames), hold_or_cut(pitch["f0"], frames) == 0
    f0 = pad_or_cut(pitch["f0"], frames)
    return fill(f0) if f0.any() else f0, f0 == 0


def _result(f0: Floats) -> Arrays:
    voiced = np.flatnonzero(f0).astype(np.float64)
    return {
        "f0": f0.astype(np.float32),
        "first_voiced": np.asarray(voiced.min(initial=np.inf)),
        "last_voiced": np.asarray(voiced.max(initial=-np.inf)),
    }
