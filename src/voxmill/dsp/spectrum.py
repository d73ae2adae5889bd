"""A coarse spectrogram, and the noise floor and bandwidth that it shows."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from voxmill.dsp.arrays import Floats, Ints
from voxmill.dsp.framing import blocks, cosine_window, frames, rfft

_FRAME_SECONDS = 0.025
_BAND_EDGES_HZ = (60, 250, 500, 800, 1200, 1700, 2400, 3400, 4800, 6800, 9600, 13600)
_QUIET_SHARE, _NOISE_SPREAD = 0.05, 3.0
_SLICE_HZ, _LOWEST_CLIFF_HZ = 125, 2500
_CLIFF_DB, _CLIFF_WIDTH, _EDGE_DB, _RANGE_DB = 22.0, 0.2, 15.0, 90.0


@dataclass(frozen=True)
class Spectrogram:
    size: int
    """Samples in a frame. Frames do not overlap."""
    bands: Floats
    """Power as `[frames, bands]`. A row sums to the frame's mean square above the rumble."""
    average: Floats
    """The mean magnitude of each FFT bin."""


def spectrogram(samples: Floats, rate: int) -> Spectrogram:
    size = 1 << max(4, round(math.log2(_FRAME_SECONDS * rate)))
    rows = frames(samples if len(samples) >= size else np.resize(samples, size), size, size)
    window, edges = _layout(size, rate)
    bands, total = np.empty((len(rows), len(edges))), np.zeros(size // 2 + 1)
    for block in blocks(len(rows), size):
        magnitude = np.abs(rfft(rows[block] * window, size))
        total += magnitude.sum(axis=0)
        magnitude *= magnitude
        bands[block] = np.add.reduceat(magnitude, edges, axis=1)
    return Spectrogram(size, bands, total / len(rows))


def noise_floors(bands: Floats) -> Floats:
    """The steady power in each band. The bands need not be quiet at once, so no pause is needed."""
    rank = int(_QUIET_SHARE * len(bands))
    quiet = np.partition(bands, rank, axis=0)[rank]
    # A low quantile lies under the noise's mean, so average the frames that are near it.
    is_noise = bands <= _NOISE_SPREAD * quiet
    floors: Floats = (bands * is_noise).sum(axis=0) / is_noise.sum(axis=0)
    return floors


def bandwidth(average: Floats, rate: int) -> float:
    """Hertz at which the spectrum falls off a cliff, as a resampler or a codec leaves it.

    A dull voice has little treble too, but loses it gradually.
    """
    bin_hz = rate / 2 / (len(average) - 1)
    width = max(1, round(_SLICE_HZ / bin_hz))
    levels = 20 * np.log10(frames(average, width, width).mean(axis=1) + 1e-12)
    levels = np.maximum(levels, levels.max() - _RANGE_DB)
    ceilings = np.maximum.accumulate(levels[::-1])[::-1]
    starts = np.arange(round(_LOWEST_CLIFF_HZ / (width * bin_hz)), len(levels))
    feet = np.ceil(starts * (1 + _CLIFF_WIDTH)).astype(np.intp)
    starts, feet = starts[feet < len(levels)], feet[feet < len(levels)]
    # Levels just before each start, averaged so that one harmonic is not a cliff.
    tops = np.convolve(levels, np.ones(4) / 4)[starts]
    drops = tops - ceilings[feet]
    if drops.max(initial=0) < _CLIFF_DB:
        return rate / 2
    best = drops.argmax()
    return float(np.count_nonzero(ceilings > tops[best] - _EDGE_DB) * width * bin_hz)


@lru_cache(16)
def _layout(size: int, rate: int) -> tuple[Floats, Ints]:
    """The window, scaled to keep power, and each band's first bin."""
    window = cosine_window(size, 0.5, -0.5)
    edges = np.maximum(2, np.round(np.array(_BAND_EDGES_HZ) * size / rate)).astype(np.intp)
    return window / np.sqrt(np.mean(window**2) / 2), np.unique(edges[edges < 0.45 * size])
