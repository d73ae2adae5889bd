"""Integrated loudness, as ITU-R BS.1770 defines it."""

import math
from functools import lru_cache

import numpy as np

from voxmill.dsp.arrays import Floats, Spectra
from voxmill.dsp.framing import blocks, frames, rfft

FLOOR_DB = -120.0
"""Stands for digital silence, so that every level is finite."""

_OFFSET_DB, _ABSOLUTE_GATE_DB, _RELATIVE_GATE = -0.691, -70.0, 0.1
_HOP_SECONDS, _HOPS_PER_BLOCK = 0.1, 4
_RINGING_SECONDS = 0.04  # The filter's response has fallen by 80 dB.
_SHELF_HZ, _SHELF_Q, _SHELF_DB, _SHELF_SLOPE = 1681.97445, 0.70717524, 3.99984385, 0.49966677
_HIGH_PASS_HZ, _HIGH_PASS_Q, _HIGH_PASS_GAIN = 38.13547088, 0.50032704, 1.00499487


def decibels(power: float | np.floating) -> float:
    return 10 * math.log10(max(float(power), 10 ** (FLOOR_DB / 10)))


def k_weighted(samples: Floats, rate: int) -> Floats:
    """The standard's two filters, by overlap-save, as NumPy has no recursive filter."""
    overlap = math.ceil(_RINGING_SECONDS * rate)
    size = 1 << (4 * overlap).bit_length()
    hop = size - overlap
    count = math.ceil(len(samples) / hop)
    padded = np.zeros(overlap + count * hop, np.float32)
    padded[overlap : overlap + len(samples)] = samples
    rows, result = frames(padded, size, hop), np.empty((count, hop), np.float32)
    for block in blocks(count, size):
        result[block] = np.fft.irfft(rfft(rows[block], size) * _response(size, rate))[:, overlap:]
    return result.ravel()[: len(samples)]


def integrated_loudness(weighted: Floats, rate: int) -> float:
    """LUFS. A clip shorter than a block is one block, and one below the gate is not gated."""
    hop = max(1, round(_HOP_SECONDS * rate))
    if len(weighted) < hop * _HOPS_PER_BLOCK:
        powers = np.mean(weighted**2, dtype=np.float64, keepdims=True)
    else:
        rows = frames(weighted, hop, hop)
        hops = np.vecdot(rows, rows).astype(np.float64)
        powers = np.convolve(hops, np.ones(_HOPS_PER_BLOCK), "valid") / (hop * _HOPS_PER_BLOCK)
    if (is_audible := powers > 10 ** ((_ABSOLUTE_GATE_DB - _OFFSET_DB) / 10)).any():
        powers = powers[is_audible]
    powers = powers[powers >= _RELATIVE_GATE * powers.mean()]
    return decibels(powers.mean() * 10 ** (_OFFSET_DB / 10))


@lru_cache(16)
def _response(size: int, rate: int) -> Spectra:
    """The analogue filters whose bilinear transforms at 48 kHz are the standard's, times `size`."""
    warped = np.tan(np.pi * np.minimum(np.fft.rfftfreq(size, 1 / rate), 23_999) / 48_000)
    s = 1j * warped / math.tan(math.pi * _SHELF_HZ / 48_000)
    gain = 10 ** (_SHELF_DB / 20)
    shelf = (gain * s**2 + gain**_SHELF_SLOPE * s / _SHELF_Q + 1) / (s**2 + s / _SHELF_Q + 1)
    s = 1j * warped / math.tan(math.pi * _HIGH_PASS_HZ / 48_000)
    high_pass = _HIGH_PASS_GAIN * s**2 / (s**2 + s / _HIGH_PASS_Q + 1)
    response: Spectra = (size * shelf * high_pass).astype(np.complex64)
    return response
