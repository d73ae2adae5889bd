"""Measures integrated loudness, as ITU-R BS.1770 defines it."""

import math
from functools import lru_cache

import numpy as np

from voxmill.dsp.arrays import Floats, Spectra
from voxmill.dsp.framing import blocks, in_lanes, rfft

FLOOR_DB = -120.0
"""The level given to digital silence, so that every level is finite."""

_OFFSET_DB, _ABSOLUTE_GATE_DB, _RELATIVE_GATE = -0.691, -70.0, 0.1
_HOP_SECONDS, _HOPS_PER_BLOCK = 0.1, 4
_RINGING_SECONDS = 0.04  # The filter's response has fallen by 80 dB.
_SHELF_HZ, _SHELF_Q, _SHELF_DB, _SHELF_SLOPE = 1681.97445, 0.70717524, 3.99984385, 0.49966677
_HIGH_PASS_HZ, _HIGH_PASS_Q, _HIGH_PASS_GAIN = 38.13547088, 0.50032704, 1.00499487


def decibels(power: float | np.floating) -> float:
    return 10 * math.log10(max(float(power), 10 ** (FLOOR_DB / 10)))


def integrated_loudness(samples: Floats, rate: int) -> float:
    """Return LUFS. A clip under 400 ms is one block, and one below the gate is not gated."""
    hop = max(1, round(_HOP_SECONDS * rate))
    energies = _weighted_energies(samples, rate, hop)
    if len(samples) < hop * _HOPS_PER_BLOCK:
        powers = energies.sum(keepdims=True) / len(samples)
    else:
        sums = np.convolve(energies[: len(samples) // hop], np.ones(_HOPS_PER_BLOCK), "valid")
        powers = sums / (hop * _HOPS_PER_BLOCK)
    if (is_audible := powers > 10 ** ((_ABSOLUTE_GATE_DB - _OFFSET_DB) / 10)).any():
        powers = powers[is_audible]
    powers = powers[powers >= _RELATIVE_GATE * powers.mean()]
    return decibels(powers.mean() * 10 ** (_OFFSET_DB / 10))


def _weighted_energies(samples: Floats, rate: int, hop: int) -> Floats:
    """Return each hop's K-weighted energy, by overlap-save, as NumPy has no recursive filter."""
    overlap = math.ceil(_RINGING_SECONDS * rate)
    size = 1 << (2 * hop + overlap).bit_length()
    stride = (size - overlap) // hop * hop
    count = in_lanes(math.ceil(len(samples) / stride))
    energies = np.empty((count, stride // hop))
    for block in blocks(count, size):
        rows = np.zeros((block.stop - block.start, size), np.float32)
        for number, row in enumerate(rows, block.start):
            start = number * stride - overlap
            piece = samples[max(start, 0) : start + overlap + stride]
            row[max(-start, 0) :][: len(piece)] = piece
        spectra = rfft(rows, size)
        spectra *= _response(size, rate)
        hops = np.fft.irfft(spectra, out=rows)[:, overlap : overlap + stride]
        hops = hops.reshape(len(rows), -1, hop)
        energies[block] = np.vecdot(hops, hops)
    return energies.ravel()


@lru_cache(16)
def _response(size: int, rate: int) -> Spectra:
    """Return the frequency response of the standard's filters at any rate, times `size`."""
    warped = np.tan(np.pi * np.minimum(np.fft.rfftfreq(size, 1 / rate), 23_999) / 48_000)
    s = 1j * warped / math.tan(math.pi * _SHELF_HZ / 48_000)
    gain = 10 ** (_SHELF_DB / 20)
    shelf = (gain * s**2 + gain**_SHELF_SLOPE * s / _SHELF_Q + 1) / (s**2 + s / _SHELF_Q + 1)
    s = 1j * warped / math.tan(math.pi * _HIGH_PASS_HZ / 48_000)
    high_pass = _HIGH_PASS_GAIN * s**2 / (s**2 + s / _HIGH_PASS_Q + 1)
    response: Spectra = (size * shelf * high_pass).astype(np.complex64)
    return response
