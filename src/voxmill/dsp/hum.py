"""Finds mains hum: steady tones at the multiples of 50 or 60 Hz."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from voxmill.dsp.arrays import Array, Floats
from voxmill.dsp.decimation import decimate
from voxmill.dsp.framing import cosine_window, frames, in_lanes, rfft

_LEAST_RATE = 1000  # It holds seven harmonics, and their surroundings.
_HARMONICS = np.arange(1, 8)
_MAINS_HZ = np.add.outer([50, 60], np.linspace(-0.3, 0.3, 13)).ravel()
_BINS_PER_HZ = 2
_BINS = np.rint(np.outer(_MAINS_HZ, _HARMONICS) * _BINS_PER_HZ).astype(np.intp)
_AWAY = np.arange(3 * _BINS_PER_HZ, 10 * _BINS_PER_HZ + 1)
_SURROUNDINGS = _BINS[..., None] + np.r_[-_AWAY, _AWAY]
_USED_BINS = _SURROUNDINGS.max() + 1
_HOPS_PER_SECOND, _LEAST_WINDOWS, _MOST_WINDOWS = 8, 4, 64

_LEAST_MEAN_DB, _BEST_OF = 13.0, 3  # How far the best harmonics stand over their surroundings.
_LEAST_TONE_DB = 12.0
_MOST_OF_VOICE = 0.06  # Tones with more of the clip's power may be the voice itself.
_INSTANTS_PER_SECOND, _QUIET_SHARE, _LEAST_IN_QUIET = 16, 0.05, 0.5
_A_POLES_HZ, _A_GAIN = (20.6, 20.6, 107.7, 737.9), 1.585


class Tones(NamedTuple):
    hertz: float
    """The frequency of the mains."""
    power: float
    """The A-weighted mean square of its harmonics."""


def find_hum(samples: Floats, rate: int) -> Tones | None:
    """Return the hum that lasts through most of a clip, if it has any."""
    least_seconds = 1 + (_LEAST_WINDOWS - 1) / _HOPS_PER_SECOND
    if len(samples) < least_seconds * rate:
        return None
    factor = _factor(rate)
    bass, second = decimate(samples, factor), round(rate / factor)
    steady = _steady_spectrum(bass, second)
    surroundings = np.sort(steady[_SURROUNDINGS])[..., len(_AWAY)]
    heights = 10 * np.log10(steady[_BINS] / surroundings)
    scores = np.sort(heights)[:, -_BEST_OF:].mean(axis=1)
    if scores[best := scores.argmax()] < _LEAST_MEAN_DB:
        return None
    harmonics = _HARMONICS[is_tone := heights[best] >= _LEAST_TONE_DB]
    powers = steady[_BINS[best, is_tone]]
    # No voice is as low as the mains, but one at 100 Hz has every second harmonic of 50 Hz.
    could_be_voice = np.gcd.reduce(harmonics) > 1
    if could_be_voice and not _is_background(float(powers.sum()), bass, second, samples):
        return None
    hertz = float(_MAINS_HZ[best])
    return Tones(hertz, float(powers @ _a_weights(harmonics * hertz)))


def _factor(rate: int) -> int:
    """Choose how far to decimate. A divisor of the rate gives a size that transforms quickly."""
    most = rate // _LEAST_RATE
    return next((each for each in range(most, most // 2, -1) if rate % each == 0), most)


def _steady_spectrum(bass: Floats, second: int) -> Floats:
    """Return each frequency's lower quartile of power over windows of a second, `[bins]`."""
    hop = max(second // _HOPS_PER_SECOND, (len(bass) - second) // _MOST_WINDOWS)
    pieces = frames(bass, second, hop)
    rows = np.zeros((in_lanes(len(pieces)), _BINS_PER_HZ * second), np.float32)
    np.multiply(pieces, _window(second), out=rows[: len(pieces), :second])
    by_bin = np.abs(rfft(rows, rows.shape[1])).T[:_USED_BINS, : len(pieces)].copy()
    by_bin.sort()
    steady: Floats = by_bin[:, len(pieces) // 4] ** 2 + 1e-20
    return steady


@lru_cache(16)
def _window(size: int) -> Floats:
    """Return a Hann window, scaled so that a tone's bin holds its root mean square."""
    window: Floats = cosine_window(size, 1, -1) * np.float32(np.sqrt(2) * _BINS_PER_HZ)
    return window


def _is_background(power: float, bass: Floats, second: int, samples: Floats) -> bool:
    """Say whether tones of this power lie well under the voice, and go on in its pauses."""
    instant = round(second / _INSTANTS_PER_SECOND)
    instants = frames(bass, instant, instant).var(axis=1)
    goes_on = np.quantile(instants, _QUIET_SHARE) >= _LEAST_IN_QUIET * power
    return bool(goes_on and power <= _MOST_OF_VOICE * samples.var())


def _a_weights(hertz: Array) -> Array:
    """Return the ear's sensitivity as a factor of power, for frequencies under 1 kHz."""
    weights: Array = _A_GAIN / np.prod([1 + (pole / hertz) ** 2 for pole in _A_POLES_HZ], axis=0)
    return weights
