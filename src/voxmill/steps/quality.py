"""How good a clip's sound is."""

from dataclasses import dataclass

import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.dsp.activity import ending_level, sounding, voice_power
from voxmill.dsp.clipping import clipped_share
from voxmill.dsp.loudness import decibels, integrated_loudness, k_weighted
from voxmill.dsp.spectrum import bandwidth, noise_floors, spectrogram
from voxmill.steps.base import Arrays, Inputs, Step

# Silence that is left next to the sound. Noise hides soft sounds, so it widens the margin.
_MARGIN_SECONDS, _CLEAR_SNR, _MARGIN_PER_DB = 0.04, 40, 0.008


@dataclass(frozen=True)
class Quality(Step):
    """Gives the scalars that `quality.faults.MEASUREMENTS` describes."""

    name = "quality"

    def audio_format(self) -> AudioFormat:
        return AudioFormat()

    def compute(self, inputs: Inputs) -> Arrays:
        samples, rate = inputs.audio.samples, inputs.audio.rate
        # Padding with zeros would hide both the noise and a cut.
        is_sound = samples != 0
        start, stop = int(is_sound.argmax()), len(samples) - int(is_sound[::-1].argmax())
        weighted = k_weighted(samples, rate)
        spectra = spectrogram(samples[start:stop], rate)
        floors, voice = noise_floors(spectra.bands), voice_power(spectra.bands.sum(axis=1))
        snr = decibels(voice - floors.sum()) - decibels(floors.sum())
        first, last = sounding(spectra.bands, floors, voice, spectra.size / rate)
        margin = _MARGIN_SECONDS + _MARGIN_PER_DB * min(max(_CLEAR_SNR - snr, 0), _CLEAR_SNR)
        end = stop if last == len(spectra.bands) else start + last * spectra.size
        facts = {
            "loudness": integrated_loudness(weighted, rate),
            "peak": decibels(float(max(samples.max(), -samples.min())) ** 2),
            "clipping": clipped_share(samples),
            "noise": decibels(floors.sum()),
            "snr": max(snr, -20.0),
            "bandwidth": bandwidth(spectra.average, rate),
            "lead": max(0.0, (start + first * spectra.size) / rate - margin),
            "tail": max(0.0, (len(samples) - end) / rate - margin),
            "ending": ending_level(weighted[start:stop], rate),
        }
        return {name: np.asarray(value) for name, value in facts.items()}
