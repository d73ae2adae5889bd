"""Estimates the spectral envelope, by CheapTrick (Morise 2015)."""

import numpy as np

from voxmill.dsp.arrays import Floats
from voxmill.dsp.framing import blocks, power, rfft
from voxmill.dsp.world.smoothing import boxes, convolve
from voxmill.dsp.world.spectra import (
    UNVOICED_F0,
    Windower,
    cosines,
    fold_below_f0,
    hann,
    unit_energy,
)

_TAIL = 6  # Bins by which a lifter's kernel outlasts the three harmonics that it spans.
_RECOVERY = -0.15  # The paper's q1: undoes the blur that smoothing leaves at the harmonics.


def spectral_envelope(signal: Floats, f0: Floats, *, rate: int, hop: int, size: int) -> Floats:
    """Return the envelope's power, `[frames, size // 2 + 1]`. `f0` has hertz for each hop."""
    lowest = 3 * rate / (size - 3)  # Three periods must fit the transform.
    f0 = np.where(f0 > lowest, f0, UNVOICED_F0)
    windower = Windower(signal, size)
    envelope = np.empty((len(f0), size // 2 + 1), np.float32)
    by_pitch = np.argsort(f0, kind="stable")  # Windows within a block then have like lengths.
    for block in blocks(len(f0), size):
        rows = by_pitch[block]
        period = rate / f0[rows]
        pieces = windower.cut(rows * hop, unit_energy(hann(cosines(1.5 * period))) * size)
        spectra, spacing = power(rfft(pieces, size)), size / period
        fold_below_f0(spectra, spacing)
        np.add(convolve(spectra, boxes(spacing * 2 / 3)), 2e-16, out=spectra)
        levels = convolve(np.log(spectra, out=spectra), _lifters(spacing))
        envelope[rows] = np.exp(levels, out=spectra)
    return envelope


def _lifters(spacing: Floats) -> Floats:
    """Return kernels that remove from log spectra the ripple of harmonics `spacing` bins apart."""
    reach = int(1.5 * spacing.max()) + _TAIL
    turns = np.arange(1, reach + 1) / (2 * reach + 1)
    angle = (np.pi * spacing[:, None] * turns).astype(np.float32)
    sine = np.sin(angle)
    gains = sine / angle * (1 - 4 * _RECOVERY * sine * sine)
    waves = np.cos(np.outer(2 * np.pi * turns, np.arange(-reach, reach + 1)).astype(np.float32))
    kernels: Floats = (1 + 2 * gains @ waves) / (2 * reach + 1)
    return kernels
