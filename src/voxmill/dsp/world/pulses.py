"""Places the synthesiser's pulses, and makes the noise that follows each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voxmill.dsp.arrays import Bools, Floats, Ints
from voxmill.dsp.framing import blocks
from voxmill.dsp.world.noise import world_noise
from voxmill.dsp.world.spectra import UNVOICED_F0

TAPS = np.arange(-7, 9)
"""The samples around a pulse, over which a windowed sinc spreads it."""
_RING_PERIODS = 2.5


@dataclass(frozen=True)
class Pulses:
    sample: Ints
    """The sample just before each pulse."""
    delay: Floats
    """The fraction of a sample from there to the pulse."""
    voiced: Bools
    period: Ints
    """Samples until the next pulse; 0 for the last."""
    ring: Floats
    """Samples for which the pulse's filter stays audible."""
    at_edge: Bools
    """Whether voicing starts or stops within a frame."""
    noise: Floats
    """Zero-mean noise for every period, end to end, from `sample[0]` on."""


def place_pulses(f0: Floats, *, rate: int, hop: int, size: int) -> Pulses:
    """Place one pulse per cycle of `f0` (hertz, one per hop), or at 500 Hz where unvoiced."""
    f0 = np.where(f0 < rate // size + 1, 0, f0)
    found = list(zip(*_crossings(f0, rate, hop), strict=True))
    sample, delay, voiced = (np.concatenate(column) for column in found)
    period = np.diff(sample, append=sample[-1:])
    noise = world_noise(int(period.sum()))
    if len(sample) > 1:
        means = np.add.reduceat(noise, sample[:-1] - sample[0]) / period[:-1]
        noise -= np.repeat(means.astype(np.float32), period[:-1])
    edges = np.convolve(np.diff(f0 > 0, append=False), np.ones(3))[1:-1] > 0
    frame = sample // hop
    return Pulses(sample, delay, voiced, period, _ringing(f0, rate)[frame], edges[frame], noise)


def _ringing(f0: Floats, rate: int) -> Floats:
    """Return each frame's audible tail in samples."""
    periods = rate / np.where(f0, f0, UNVOICED_F0)
    ring: Floats = _RING_PERIODS * np.maximum(periods, np.append(periods[1:], 0))
    return ring


def _crossings(f0: Floats, rate: int, hop: int) -> list[tuple[Ints, Floats, Bools]]:
    found, phase_before, voiced_before = [], 0.0, False
    for start, hz, is_voiced in _by_sample(f0, rate, hop):
        voiced = np.append(voiced_before, is_voiced)
        turn = 2 * np.pi * hz / rate
        phase = np.cumsum(np.append(phase_before, turn))
        cycles = 2 * np.pi * np.arange(phase[0] // (2 * np.pi), phase[-1] / (2 * np.pi) + 1)
        cycles = cycles[(cycles > phase[0]) & (cycles <= phase[-1])]
        before = np.searchsorted(phase, cycles) - 1
        delay = (cycles - phase[before]) / turn[before]
        found.append((start + before - 1, delay, voiced[before]))
        phase_before, voiced_before = phase[-1], voiced[-1]
    return found


def _by_sample(f0: Floats, rate: int, hop: int) -> Iterator[tuple[int, Floats, Bools]]:
    """Yield blocks of samples, each as its start, the pulses' rate in hertz, and the voicing."""
    tracks = np.stack([f0, f0 > 0])
    tracks = np.column_stack([tracks, 2 * tracks[:, -1] - tracks[:, max(len(f0) - 2, 0)]])
    slopes = np.diff(tracks)
    lines = np.column_stack([np.where(f0, f0, UNVOICED_F0), slopes[0]])
    ramp = np.stack([np.ones(hop), np.arange(hop) / hop])
    # Halfway between a voiced and an unvoiced frame, rounding decides, and the phase of all
    # later pulses follows from it. So time is kept in seconds there, and rounded as in WORLD.
    frame_times = np.arange(len(f0) + 1)[:, None] * (hop / rate * 1000 / 1000)
    for block in blocks(len(f0), 4 * hop):
        hz, voiced = lines[block] @ ramp, np.repeat(f0[block, None] > 0, hop, axis=1)
        rows = np.flatnonzero(slopes[1, block])
        edges = block.start + rows
        times = (edges[:, None] * hop + np.arange(hop)) / rate
        progress = (times - frame_times[edges]) / (frame_times[edges + 1] - frame_times[edges])
        gliding, voicing = tracks[:, edges, None] + progress * slopes[:, edges, None]
        voiced[rows] = voicing > 0.5
        hz[rows] = np.where(voiced[rows], gliding, UNVOICED_F0)
        yield block.start * hop, hz.clip(0, np.inf).ravel(), voiced.ravel()
