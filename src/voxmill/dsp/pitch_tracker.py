"""Tracks a singer's pitch by autocorrelation, after Boersma (1993), faster than Praat does.

It is exact enough to choose notes. A trainer's pitch curves come from the trainer's own tracker.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from voxmill.dsp.arrays import Bools, Floats, Ints
from voxmill.dsp.framing import blocks, cosine_window, fast_size, frames, power, rfft

FLOOR, CEILING = 65.0, 1400.0
_PERIODS = 3  # Of the lowest pitch, in a window.
_LEVEL_SECONDS = 0.025
_CANDIDATES = 5
_HIGHEST_FLOOR = 0.999
_VOICING = 0.5  # The strength of the unvoiced candidate.
_QUIET = 40.0  # Decibels under the loud frames, from where nothing is voiced.
_SILENT = -90.0  # In dBFS.
_OCTAVE_BONUS, _JUMP_COST, _ONSET_COST = 0.015, 0.45, 0.14


class Track(NamedTuple):
    """Holds float32 curves of `[frames]`."""

    f0: Floats
    """In Hz, and 0 where unvoiced."""
    level: Floats
    """In dBFS."""
    periodicity: Floats
    """The height of the best autocorrelation peak, from 0 to 1."""


def track_pitch(samples: Floats, rate: int, hop: int) -> Track:
    """Track the pitch of `[time]` samples, in frames that are centred on every `hop`-th sample."""
    level = _level(samples, round(_LEVEL_SECONDS * rate), hop)
    size = 2 * round(_PERIODS * rate / FLOOR / 2)
    rows = frames(np.pad(samples, size // 2), size, hop)
    audible = np.flatnonzero(level > max(float(np.percentile(level, 99)) - _QUIET, _SILENT))
    hertz, heights = (np.zeros((len(audible), _CANDIDATES), np.float32) for _ in range(2))
    for block in blocks(len(audible), 2 * size):
        hertz[block], heights[block] = _peaks(rows[audible[block]], rate)
    f0, periodicity = np.zeros_like(level), np.zeros_like(level)
    f0[audible] = _best_path(hertz, heights, np.diff(audible, prepend=-2) > 1)
    periodicity[audible] = heights.max(axis=1, initial=0).clip(max=1)
    return Track(f0, level, periodicity)


def _level(samples: Floats, size: int, hop: int) -> Floats:
    rows = frames(np.pad(samples, (size // 2, size - size // 2)), size, hop)
    variance = np.einsum("ij,ij->i", rows, rows) / size - rows.mean(axis=1) ** 2
    level: Floats = 10 * np.log10(variance.clip(min=1e-10))
    return level


def _peaks(rows: Floats, rate: int) -> tuple[Floats, Floats]:
    """Return the frequency and height of each row's best peaks, both `[rows, candidates]`."""
    shortest, longest = int(rate / CEILING), int(rate / FLOOR) + 2
    window, of_window = _window(rows.shape[1], longest)
    curve = _autocorrelation((rows - rows.mean(axis=1, keepdims=True)) * window, longest)
    curve /= of_window
    # Rumble keeps the curve high at all short lags, so a peak counts from the lowest point before.
    floor = np.minimum.accumulate(curve, axis=1)[:, shortest:-1].clip(0, _HIGHEST_FLOOR)
    curve = curve[:, shortest - 1 :]
    before, middle, after = curve[:, :-2], curve[:, 1:-1], curve[:, 2:]
    bend = (before - 2 * middle + after).clip(-np.inf, -1e-9)
    shift = ((before - after) / (2 * bend)).clip(-0.5, 0.5)
    is_peak = (middle > before) & (middle >= after)
    heights = np.where(is_peak, (middle + (after - before) * shift / 4 - floor) / (1 - floor), 0)
    lags = np.arange(shortest, longest, dtype=np.float32)
    ranks = heights - _OCTAVE_BONUS * np.log2(lags)
    best = np.argpartition(-ranks, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    return rate / (lags[best] + _taken(shift, best)), _taken(heights, best)


@lru_cache(16)
def _window(size: int, longest: int) -> tuple[Floats, Floats]:
    """Return a Hann window and its autocorrelation."""
    window = cosine_window(size, 0.5, -0.5)
    return window, _autocorrelation(window[None], longest)


def _autocorrelation(rows: Floats, longest: int) -> Floats:
    """Return lags 0 to `longest` of each row, relative to lag 0."""
    size = fast_size(rows.shape[1] + longest + 1)
    lags = np.fft.irfft(power(rfft(rows, size)).astype(np.complex64))[:, : longest + 1]
    found: Floats = lags / lags[:, :1].clip(min=1e-30)
    return found


def _taken(values: Floats, columns: Ints) -> Floats:
    return np.take_along_axis(values, columns, axis=1)


def _best_path(hertz: Floats, heights: Floats, starts_afresh: Bools) -> Floats:
    """Choose a candidate or silence for each frame, by Viterbi. Return the chosen frequencies."""
    if not len(hertz):
        return np.zeros(0, np.float32)
    octaves = np.log2(hertz / FLOOR)
    strengths = np.pad(
        heights + _OCTAVE_BONUS * octaves, ((0, 0), (0, 1)), constant_values=_VOICING
    )
    costs = np.full((len(hertz), _CANDIDATES + 1, _CANDIDATES + 1), _ONSET_COST, np.float32)
    costs[1:, :-1, :-1] = _JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    costs[:, -1, -1] = 0
    costs[starts_afresh] = 0
    gains = strengths[:, :, None] - costs  # By frame, candidate, and the candidate before.
    total = np.zeros(_CANDIDATES + 1)
    totals = np.empty(gains.shape[:2])
    for frame, gain in enumerate(gains):
        totals[frame] = total
        total = np.maximum.reduce(gain + total, axis=1)
    path, chosen = [], int(total.argmax())
    for came_from in (gains + totals[:, None, :]).argmax(axis=2)[::-1].tolist():
        path.append(chosen)
        chosen = came_from[chosen]
    return _taken(np.pad(hertz, ((0, 0), (0, 1))), np.array(path[::-1])[:, None])[:, 0]
