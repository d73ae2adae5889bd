"""Tracks pitch as Praat's "To Pitch (ac)" does, batched over frames.

Boersma, "Accurate short-term analysis of the fundamental frequency and the harmonics-to-noise ratio
of a sampled sound", 1993. Sizes and costs are those of Praat 6.1.38 as DiffSinger calls it.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from voxmill.dsp import sinc_peaks
from voxmill.dsp.arrays import Array, Floats, Ints
from voxmill.dsp.framing import blocks, fast_size, frames, power, rfft
from voxmill.dsp.paths import best_path

_PERIODS = 3  # Of the lowest pitch, in a window.
_CANDIDATES = 15  # With the unvoiced one.
_SILENCE, _VOICING = 0.03, 0.6
_OCTAVE_COST, _JUMP_COST, _ONSET_COST = 0.01, 0.35, 0.14
_COST_STEP = 0.01  # The seconds between frames at which jumps and onsets cost that.
_ROUGH_DEPTH, _DEPTH = 30, 70
_FRAMES_AT_ONCE = 512


def praat_pitch(samples: Floats, rate: int, hop: int, floor: float, ceiling: float) -> Array:
    """Return hertz, or 0 where unvoiced, for as many frames as lie wholly within the sound."""
    analysis, scale = _Analysis(samples, rate, floor, ceiling), _COST_STEP * rate / hop
    centres = _centres(len(samples), rate, hop, _PERIODS / floor)
    parts = np.array_split(centres, math.ceil(len(centres) / _FRAMES_AT_ONCE))
    table = np.hstack([analysis.candidates(part, scale * _ONSET_COST) for part in parts])
    hertz, strengths = table[..., np.isfinite(table[1]).any(axis=0)]
    path = best_path(strengths[0], _gains(hertz, strengths, scale))
    return np.where(path, hertz[np.arange(len(path)), path], 0)


def _centres(samples: int, rate: int, hop: int, window_seconds: float) -> Ints:
    """Return the sample after each frame's centre.

    A centre may fall on a sample, and then rounding decides. So times are in seconds, as Praat's.
    """
    tick, step, first = 1 / rate, hop / rate, 0.5 / rate
    count = math.floor((tick * samples - window_seconds) / step) + 1
    start = first - 0.5 * tick + 0.5 * (tick * samples) - 0.5 * (count * step) + 0.5 * step
    return np.floor((start + np.arange(count) * step - first) / tick + 1).astype(np.intp)


def _gains(hertz: Array, strengths: Array, scale: float) -> Iterator[Array]:
    """Yield what each frame's candidates gain, `[candidate, candidate before]`. 0 is unvoiced."""
    octaves = np.log2(hertz)
    for block in blocks(len(hertz) - 1, hertz.shape[1] ** 2):
        costs = _JUMP_COST * abs(octaves[1:][block, :, None] - octaves[block, None])
        costs[:, 0] = costs[:, :, 0] = _ONSET_COST
        costs[:, 0, 0] = 0
        yield from strengths[1:][block, :, None] - scale * costs


class _Analysis:
    """Finds the candidates of frames, each given by its centre sample."""

    def __init__(self, samples: Floats, rate: int, floor: float, ceiling: float) -> None:
        self._rate, self._ceiling = rate, min(ceiling, rate / 2)
        self._most = max(_CANDIDATES, math.floor(ceiling / floor))
        self._period = math.floor(1 / (1 / rate) / floor)  # Rounded as in Praat.
        self._half = half = math.floor(_PERIODS / floor / (1 / rate)) // 2 - 1
        self._longest = min(2 * half // _PERIODS + 2, half)
        self._lags = min(self._longest + _DEPTH, half) + 1
        window = np.hanning(2 * half + 2)[None, 1:-1]
        self._window, self._of_window = window.astype(np.float32), self._autocorrelation(window)
        mean = samples.mean(dtype=np.float64)
        peak = float(max(samples.max() - mean, mean - samples.min()))
        self._rows = frames(samples / (peak or 1), 2 * half, 1)

    def candidates(self, centres: Ints, onset_cost: float) -> Array:
        """Return hertz and strengths, `[2, frames, candidates]`. A frame's first is unvoiced."""
        hertz, strengths = table = np.ones((2, len(centres), self._most))
        strengths[:], curves = -np.inf, np.zeros((len(centres), self._lags))
        for block in blocks(len(centres), 4 * self._half):
            pieces, peaks = self._pieces(centres[block])
            unvoiced = _VOICING + np.maximum(2 - peaks * (1 + _VOICING) / _SILENCE, 0)
            strengths[block, 0] = unvoiced
            # In a fainter frame the best path is unvoiced, whatever the neighbours are.
            is_heard = (peaks > 0) & (unvoiced < 1 + 2 * onset_cost)
            curves[block][is_heard] = self._autocorrelation(pieces[is_heard]) / self._of_window
        rows, lags = self._maxima(curves)
        shapes = sinc_peaks.around(curves, rows, lags, _DEPTH)
        offsets, heights = sinc_peaks.climb(partial(sinc_peaks.value_at, shapes), len(lags))
        found = self._rate / (lags + offsets)
        table[:, rows, 1 + _ranks(rows)] = found, self._strength(heights, found)
        strengths[:, 1:][hertz[:, 1:] >= self._ceiling] = -np.inf
        return table

    def _pieces(self, centres: Ints) -> tuple[Floats, Floats]:
        """Return windowed rows without their offset, and the peak of each one's middle period."""
        middle, reach = self._half, self._period // 2 + 1
        rows = self._rows[centres - middle]
        rows -= rows[:, middle - self._period : middle + self._period].mean(axis=1, keepdims=True)
        rows *= self._window
        return rows, abs(rows[:, middle - reach : middle + reach]).max(axis=1)

    def _autocorrelation(self, rows: Array) -> Array:
        spectra = power(rfft(rows, fast_size(rows.shape[1] + self._lags)))
        # In float32, the way back would be too noisy for the broad peak of a low voice.
        lags = np.fft.irfft(spectra.astype(np.complex128))[:, : self._lags]
        relative: Array = lags / lags[:, :1].clip(min=1e-300)
        return relative

    def _maxima(self, curves: Array) -> tuple[Ints, Ints]:
        """Return the row and lag of each curve's best maxima that may lie under the ceiling."""
        before, middle, after = (curves[:, n : n + self._longest - 2] for n in (1, 2, 3))
        is_peak = (middle > _VOICING / 2) & (middle > before) & (middle >= after)
        rows, lags = np.divmod(np.flatnonzero(is_peak), is_peak.shape[1])
        lags += 2
        kept = lags + 1 > self._rate / self._ceiling
        if len(crowded := np.flatnonzero(np.bincount(rows)[rows] >= self._most)):
            kept[crowded] &= self._are_best(curves, rows[crowded], lags[crowded])
        return rows[kept], lags[kept]

    def _are_best(self, curves: Array, rows: Ints, lags: Ints) -> Array:
        """Say which maxima get a place, by a first estimate. Any over the ceiling take one too."""
        before, middle, after = (curves[rows, lags + n] for n in (-1, 0, 1))
        offsets = (after - before) / (2 * ((middle - before) + (middle - after)))
        heights = sinc_peaks.value_at(sinc_peaks.around(curves, rows, lags, _ROUGH_DEPTH), offsets)
        order = np.lexsort((-self._strength(heights, self._rate / (lags + offsets)), rows))
        is_best: Array = _ranks(rows)[np.argsort(order)] < self._most - 1
        return is_best

    def _strength(self, heights: Array, hertz: Array) -> Array:
        """Rate peaks. A height over 1 is suspect, and high voices are favoured."""
        strength: Array = np.minimum(heights, 1 / abs(heights))
        return strength - _OCTAVE_COST * np.log2(self._ceiling / hertz)


def _ranks(rows: Ints) -> Ints:
    """Number the equal values of a sorted array, from 0."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)
