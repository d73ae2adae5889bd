"""Measures the quality of a clip's audio."""

from dataclasses import dataclass

import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.dsp.activity import ending_level, sounding, voice_power
from voxmill.dsp.clipping import clipped_share
from voxmill.dsp.loudness import decibels, integrated_loudness
from voxmill.dsp.spectrum import audible_noise, bandwidth, noise_floors, spectrogram
from voxmill.steps.base import Arrays, Inputs, Step

# Silence that is left next to the sound. Noise hides soft sounds, so it widens the margin.
_MARGIN_SECONDS, _CLEAR_SNR, _MARGIN_PER_DB = 0.04, 40, 0.008
_HISS_HZ = 2400


@dataclass(frozen=True)
class Quality(Step):
    """Measures level, noise, bandwidth and silences. `quality.measures` describes each scalar."""

    name = "quality"

    def audio_format(self) -> AudioFormat:
        return AudioFormat()

    def compute(self, inputs: Inputs) -> Arrays:
        samples, rate = inputs.audio.samples, inputs.audio.rate
        # Padding with zeros would hide both the noise and a cut.
        nonzero = (samples != 0).tobytes()
        start, stop = max(nonzero.find(1), 0), nonzero.rfind(1) + 1 or len(samples)
        spectra = spectrogram(samples[start:stop], rate)
        bands, step = spectra.bands, spectra.size / rate
        floors, voice = noise_floors(bands), voice_power(bands.sum(axis=1))
        noises = audible_noise(spectra, floors)
        noise, hiss = noises.sum(), noises[spectra.centres > _HISS_HZ].sum()
        snr = decibels(max(voice - noise, voice / 100)) - decibels(noise)
        first, last = sounding(bands, floors, voice, step)
        lead = stop / rate - (len(bands) - first) * step if first else start / rate
        tail = (len(samples) - stop) / rate + (len(bands) - last) * step
        margin = _MARGIN_SECONDS + _MARGIN_PER_DB * min(max(_CLEAR_SNR - snr, 0), _CLEAR_SNR)
        facts = {
            "loudness": integrated_loudness(samples, rate),
            "peak": decibels(float(max(samples.max(), -samples.min())) ** 2),
            "clipping": clipped_share(samples, rate),
            "noise": decibels(noise),
            "snr": snr,
            "hiss": decibels(hiss / noise) - snr,
            "bandwidth": bandwidth(spectra.average, rate),
            "lead": max(0.0, lead - margin),
            "tail": max(0.0, tail - margin),
            "ending": ending_level(bands, floors, voice),
        }
        return {name: np.asarray(value) for name, value in facts.items()}
