"""Provides the pitch-adaptive windows that the envelope and aperiodicity share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxmill.dsp.arrays import Floats, Ints

UNVOICED_F0 = 500.0


class Windower:
    """Cuts pieces a few pitch periods long out of one signal, which is held at both ends.

    A piece extends `reach` from its centre at most, and a centre lies as far outside at most.
    """

    def __init__(self, signal: Floats, reach: int) -> None:
        self._reach = reach
        self._around = sliding_window_view(np.pad(signal, 2 * reach, mode="edge"), 2 * reach)

    def cut(self, centres: Ints, window: Floats) -> Floats:
        """Return a windowed row for each centre, `[centres, width]`, less its weighted mean."""
        half, reach = window.shape[1] // 2, self._reach
        rows: Floats = self._around[centres + reach, reach - half : reach + half + 1]
        rows -= (np.vecdot(rows, window) / window.sum(axis=1))[:, None]
        rows *= window
        return rows


def cosines(half_width: Floats) -> Floats:
    """Return rows of a cosine that falls from 1 in the middle to -1 at `half_width` and beyond."""
    reach = int(half_width.max() + 0.5)
    offsets = np.abs(np.arange(-reach, reach + 1, dtype=np.float32))
    angle = offsets * (np.pi / half_width).astype(np.float32)[:, None]
    rows: Floats = np.cos(angle.clip(0, np.pi, out=angle), out=angle)
    return rows


def hann(cosine: Floats) -> Floats:
    """Turn `cosines` into Hann windows, up to a factor."""
    return cosine + 1


def blackman(cosine: Floats) -> Floats:
    """Turn `cosines` into Blackman windows, up to a factor."""
    return (cosine + 1) * (cosine + 0.34 / 0.16)


def unit_energy(rows: Floats) -> Floats:
    scaled: Floats = rows * (np.vecdot(rows, rows) + 1e-30)[:, None] ** -0.5
    return scaled


def fold_below_f0(spectra: Floats, f0_bins: Floats) -> None:
    """Add to each bin under f0 its mirror image about f0 / 2, standing in for harmonic 0."""
    bins = np.arange(int(f0_bins.max()) + 1)
    mirror = f0_bins[:, None] - bins
    whole = np.maximum(mirror, 0).astype(np.intp)
    rows = np.arange(len(spectra))[:, None]
    left, right = spectra[rows, whole], spectra[rows, whole + 1]
    spectra[:, : len(bins)] += (left + (right - left) * (mirror - whole)) * (mirror >= 0)
