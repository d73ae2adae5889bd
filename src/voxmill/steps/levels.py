"""Measures levels per frame. They are unsmoothed, so a new smoothing recomputes nothing."""

import math
from dataclasses import dataclass
from typing import Literal

from voxmill.audio.sound import AudioFormat
from voxmill.dsp.arrays import Floats
from voxmill.dsp.curves import hold_or_cut, pad_or_cut, rms
from voxmill.dsp.fundamental import fundamental
from voxmill.dsp.world import separation
from voxmill.steps import pyworld
from voxmill.steps.base import Arrays, Inputs, Step
from voxmill.steps.model import Samples

Engine = Literal["voxmill", "pyworld"]


@dataclass(frozen=True)
class Energy(Step):
    """Gives the audio's `rms`, `[frames]`, as linear amplitude. `hop` and `window` are samples."""

    name = "energy"

    rate: int
    hop: int
    window: int

    def audio_format(self) -> AudioFormat:
        return AudioFormat(self.rate)

    def compute(self, inputs: Inputs) -> Arrays:
        return {"rms": rms(inputs.audio.samples, self.window, self.hop)}


@dataclass(frozen=True)
class Separation(Step):
    """Splits audio with WORLD. Gives the RMS of `harmonic`, `fundamental`, `noise`: `[frames]`."""

    name = "separation"
    version = 4

    pitch: Step
    pitch_frames: int | None
    """The number of pitch frames to use, or None for all. The last one used is held."""
    engine: Engine
    rate: int
    hop: int
    window: int
    fft_size: int

    def audio_format(self) -> AudioFormat:
        return AudioFormat(self.rate)

    def environment(self) -> str | None:
        return pyworld.version("--engine pyworld") if self.engine == "pyworld" else None

    def compute(self, inputs: Inputs) -> Arrays:
        samples = inputs.audio.samples
        frames = math.ceil(len(samples) / self.hop)
        f0 = pad_or_cut(inputs.results["pitch"]["f0"], self.pitch_frames or frames + 1)
        separate = pyworld.separate if self.engine == "pyworld" else separation.separate
        harmonic, noise = separate(
            samples, hold_or_cut(f0, frames), rate=self.rate, hop=self.hop, size=self.fft_size
        )
        return _levels(harmonic, noise, f0, self.rate, self.window, self.hop)


@dataclass(frozen=True)
class VrSeparation(Step):
    """Gives the levels of `Separation`, from the `harmonic` part that a network has extracted."""

    name = "vr-separation"

    pitch: Step
    pitch_frames: int | None
    audio: Samples
    harmonic: Step
    rate: int
    hop: int
    window: int

    def compute(self, inputs: Inputs) -> Arrays:
        samples = inputs.results["audio"]["samples"]
        harmonic = inputs.results["harmonic"]["harmonic"]
        frames = self.pitch_frames or math.ceil(len(samples) / self.hop) + 1
        f0 = pad_or_cut(inputs.results["pitch"]["f0"], frames)
        return _levels(harmonic, samples - harmonic, f0, self.rate, self.window, self.hop)


def _levels(
    harmonic: Floats, noise: Floats, f0: Floats, rate: int, window: int, hop: int
) -> Arrays:
    base = fundamental(harmonic, f0, rate=rate, window=window, hop=hop)
    parts = {"harmonic": harmonic, "fundamental": base, "noise": noise}
    return {name: rms(part, window, hop) for name, part in parts.items()}
