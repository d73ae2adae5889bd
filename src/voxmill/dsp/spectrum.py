"""Computes a coarse spectrogram, and from it the noise floor and the bandwidth."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from voxmill.dsp.arrays import Floats, Ints
from voxmill.dsp.framing import band_sums, blocks, cosine_window, rfft

_FRAME_SECONDS = 0.025
_BAND_EDGES_HZ = (60, 250, 500, 800, 1200, 1700, 2400, 3400, 4800, 6800, 9600, 13600)
_QUIET_SHARE, _NOISE_SPREAD = 0.05, 3.0
_GEOMETRIC_TO_MEAN, _TONE_ALLOWANCE = 1.78, 2.0  # The first holds for the power of noise.
_BASS_POLES_HZ = (107.7, 737.9)  # A-weighting's.
_SLICE_HZ, _LOWEST_CLIFF_HZ = 125, 2500
_NEIGHBOURS = np.arange(-3, 4)
_CLIFF_DB, _CLIFF_WIDTH, _EDGE_DB, _RANGE_DB = 30.0, 0.25, 15.0, 90.0


@dataclass(frozen=True)
class Spectrogram:
    size: int
    """The number of samples in a frame. Frames do not overlap."""
    bands: Floats
    """Power as `[frames, bands]`. A row sums to the frame's mean square above the rumble."""
    diffuse: Floats
    """Power as in `bands` for noise, but much lower where the power lies in harmonics."""
    centres: Floats
    """The centre of each band, in hertz."""
    average: Floats
    """The mean magnitude of each FFT bin."""


def spectrogram(samples: Floats, rate: int) -> Spectrogram:
    """Analyse frames of about 25 ms. The last ends with the clip, so the start may be left out."""
    size = 1 << max(4, round(math.log2(_FRAME_SECONDS * rate)))
    if len(samples) < size:
        samples = np.resize(samples, size)
    rows = samples[len(samples) % size :].reshape(-1, size)
    window, edges, widths, sums = _layout(size, rate)
    (bands, logs), total = np.empty((2, len(rows), len(edges))), np.zeros(size // 2 + 1)
    for block in blocks(len(rows), size):
        magnitude = np.abs(rfft(rows[block] * window, size))
        total += magnitude.sum(axis=0)
        magnitude += 1e-12
        magnitude *= magnitude
        bands[block] = magnitude @ sums
        logs[block] = np.log(magnitude) @ sums
    diffuse = np.exp(logs / widths) * (widths * _GEOMETRIC_TO_MEAN)
    return Spectrogram(size, bands, diffuse, (edges + widths / 2) * rate / size, total / len(rows))


def audible_noise(spectra: Spectrogram, floors: Floats) -> Floats:
    """Return each band's noise power, `[bands]`, with the bass weighted down as the ear does it.

    A held note is steady too, so what lies in harmonics counts for little.
    """
    diffuse_share = np.minimum(1, _TONE_ALLOWANCE * noise_floors(spectra.diffuse) / floors)
    low, high = (1 / (1 + (pole / spectra.centres) ** 2) for pole in _BASS_POLES_HZ)
    weighted: Floats = floors * diffuse_share**2 * low * high
    return weighted


def noise_floors(bands: Floats) -> Floats:
    """Estimate each band's steady power from `[frames, bands]`. The clip needs no pause."""
    rank = int(_QUIET_SHARE * len(bands))
    quiet = np.partition(bands, rank, axis=0)[rank]
    # A low quantile lies under the noise's mean, so average the frames that are near it.
    is_noise = bands <= _NOISE_SPREAD * quiet
    floors: Floats = (bands * is_noise).sum(axis=0) / is_noise.sum(axis=0)
    return floors


def bandwidth(average: Floats, rate: int) -> float:
    """Return the hertz above which a resampler or codec cut the spectrum off, or else `rate / 2`.

    A dull voice has little treble too, but loses it gradually.
    """
    if rate / 2 <= _LOWEST_CLIFF_HZ:
        return rate / 2
    bin_hz = rate / 2 / (len(average) - 1)
    width = max(1, round(_SLICE_HZ / bin_hz))
    slices = average[: len(average) // width * width].reshape(-1, width)
    levels = 20 * np.log10(slices.sum(axis=1) / width + 1e-12)
    levels = np.maximum(levels, levels.max() - _RANGE_DB)
    # A whistle above the cliff is not bandwidth.
    levels = np.sort(levels.take(np.arange(len(levels))[:, None] + _NEIGHBOURS, mode="clip"))[:, 3]
    ceilings = np.maximum.accumulate(levels[::-1])[::-1]
    starts = np.arange(round(_LOWEST_CLIFF_HZ / (width * bin_hz)), len(levels))
    feet = np.ceil(starts * (1 + _CLIFF_WIDTH)).astype(np.intp)
    starts, feet = starts[feet < len(levels)], feet[feet < len(levels)]
    # Levels just before each start, averaged so that one harmonic is not a cliff.
    tops = np.convolve(levels, np.ones(4) / 4)[starts]
    drops = tops - ceilings[feet]
    if drops.max(initial=0) < _CLIFF_DB:
        return rate / 2
    # Upsampled audio that was then encoded has two cliffs. The lower is the true one.
    first = int(np.argmax(drops >= _CLIFF_DB))
    best = first + drops[first : first + feet[first] - starts[first]].argmax()
    return float(np.count_nonzero(ceilings > tops[best] - _EDGE_DB) * width * bin_hz)


@lru_cache(16)
def _layout(size: int, rate: int) -> tuple[Floats, Ints, Ints, Floats]:
    """Return the window, scaled to keep power, and the bands' first bins, widths and sums."""
    window = cosine_window(size, 0.5, -0.5)
    edges = np.maximum(2, np.round(np.array(_BAND_EDGES_HZ) * size / rate)).astype(np.intp)
    edges = np.unique(edges[edges < 0.45 * size]) if edges[0] < 0.45 * size else np.array([2])
    bounds = np.append(edges, bins := size // 2 + 1)
    return window / np.sqrt(np.mean(window**2) / 2), edges, np.diff(bounds), band_sums(bounds, bins)
