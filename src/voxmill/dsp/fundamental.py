"""Isolates the fundamental of a harmonic signal."""

from functools import cache

import numpy as np

from voxmill.dsp.arrays import Floats
from voxmill.dsp.curves import hold_or_cut
from voxmill.dsp.framing import blocks, cosine_window, frames
from voxmill.dsp.pitch import fill

NUTTALL = (0.355768, -0.487396, 0.144232, -0.012604)
_RADIUS = 3.5  # In bins: nearly the whole of the window's main lobe.


def fundamental(harmonic: Floats, f0: Floats, *, rate: int, window: int, hop: int) -> Floats:
    """Band-pass `harmonic`, `[samples]`, around `f0`, which has a value in hertz for each hop."""
    padded = np.pad(harmonic, window // 2, mode="reflect")
    rows = frames(padded, window, hop)
    centres = fill(hold_or_cut(f0, max(len(f0), len(rows))))[: len(rows), None] * window / rate
    # So few bins are kept that a product with their waves is much faster than an FFT.
    enough = 1 << int(centres.max() + _RADIUS).bit_length()
    waves = _tapered_waves(window, min(enough, window // 2 + 1))
    bins = np.arange(len(waves)) // 2
    scale = np.where(bins % (window / 2), 2 / window, 1 / window).astype(np.float32)

    signal, weight = np.zeros((2, len(padded) + hop), np.float32)
    for block in blocks(len(rows), window):
        centre = centres[block]
        kept = (centre >= 1) & (bins >= centre - _RADIUS) & (bins < centre + _RADIUS)
        used = kept.any(axis=0)
        spectra = rows[block].copy() @ waves[used].T * (kept * scale)[:, used]
        _overlap_add(signal[block.start * hop :], spectra @ waves[used], hop)
    _overlap_add(weight, np.broadcast_to(waves[0] ** 2, rows.shape), hop)
    signal /= weight.clip(1e-11, np.inf, out=weight)
    return signal[window // 2 :][: len(harmonic)]


@cache
def _tapered_waves(window: int, bins: int) -> Floats:
    """Return a tapered cosine and sine for each of the first bins, `[2 * bins, window]`."""
    angle = np.outer(np.arange(bins), np.arange(window)) * (2 * np.pi / window)
    waves = np.stack([np.cos(angle), np.sin(angle)], axis=1, dtype=np.float32)
    return waves.reshape(-1, window) * cosine_window(window, *NUTTALL)


def _overlap_add(signal: Floats, rows: Floats, hop: int) -> None:
    """Add rows into `signal`, one every `hop` samples. It needs a hop to spare at its end."""
    for start in range(0, rows.shape[1], hop):
        part = rows[:, start : start + hop]
        signal[start : start + len(rows) * hop].reshape(-1, hop)[:, : part.shape[1]] += part
