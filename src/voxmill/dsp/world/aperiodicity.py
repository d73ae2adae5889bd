"""Estimates the share of noise in each band, by D4C (Morise 2016)."""

from functools import cache

import numpy as np

from voxmill.dsp.arrays import Bools, Floats, Ints
from voxmill.dsp.framing import cosine_window, groups, power, rfft
from voxmill.dsp.fundamental import NUTTALL
from voxmill.dsp.world.smoothing import boxes, convolve
from voxmill.dsp.world.spectra import (
    Windower,
    blackman,
    cosines,
    fold_below_f0,
    hann,
    unit_energy,
)

_BAND_HZ = 3000
_LOWEST_F0 = 47.0
# WORLD sizes every transform for a 47 Hz voice. A higher voice is served as well by a shorter
# one, as long as this many bins lie between its harmonics.
_BINS_PER_HARMONIC = 12
_EIGHTHS = (3, 4, 6, 8)  # The transforms' sizes, in eighths of WORLD's.


def noise_share(signal: Floats, f0: Floats, *, rate: int, hop: int, size: int) -> Floats:
    """Return the share of power that is noise (aperiodicity squared), `[frames, size // 2 + 1]`."""
    analysis = _Analysis(signal, rate)
    corners = [*(np.arange(analysis.bands + 1) * _BAND_HZ), rate / 2]
    decibels = np.zeros((len(f0), len(corners)), np.float32)

    voiced = np.flatnonzero(f0)
    f0 = np.maximum(f0, _LOWEST_F0)
    voiced = voiced[np.argsort(f0[voiced], kind="stable")]
    sizes = analysis.full_size * np.array(_EIGHTHS) // 8
    lengths = sizes[np.searchsorted(sizes[:-1], _BINS_PER_HARMONIC * rate / f0[voiced])]
    for length, group in groups(lengths):
        rows = voiced[group]
        rows = rows[analysis.sounds_voiced(rows * hop, f0[rows], length)]
        if len(rows):
            decibels[rows, 0] = -60
            decibels[rows, 1:-1] = analysis.band_noise(rows * hop, f0[rows], length)

    hz = np.fft.rfftfreq(size, 1 / rate)
    spread = np.stack([np.interp(hz, corners, corner) for corner in np.eye(len(corners))])
    share: Floats = decibels @ (spread * np.log(10) / 10).astype(np.float32)
    return np.exp(share, out=share)


def _power_of_two_above(value: float) -> int:
    return int(2 ** (1 + int(np.log2(value + 1))))


@cache
def _voicing_bands(rate: int, size: int) -> Floats:
    """Return weights, `[bins, 2]`, that sum a power spectrum from 100 Hz to 4 and to 7.9 kHz.

    They give the sums over WORLD's finer bins, for any piece that fills at most half of `size`.
    """
    grid = _power_of_two_above(3 * rate / 40)
    under = np.arange(grid // 2 + 1) <= np.ceil(np.array([[100], [4000], [7900]]) * grid / rate)
    lags = np.fft.irfft(under[1:] & ~under[0])[:, np.arange(-size // 2, size // 2)]
    weights = np.fft.rfft(np.fft.ifftshift(lags, axes=1)).real
    weights[:, [0, -1]] /= 2  # Every other bin stands for its mirror image too.
    return weights.T.astype(np.float32)


class _Analysis:
    """Measures blocks of voiced frames, each given by its centre sample and its f0."""

    def __init__(self, signal: Floats, rate: int) -> None:
        self.rate = rate
        self.bands = int(min(15000, rate / 2 - _BAND_HZ) / _BAND_HZ)
        self.full_size = _power_of_two_above(4 * rate / _LOWEST_F0)
        self._windower = Windower(signal, self.full_size)

    def sounds_voiced(self, centres: Ints, f0: Floats, size: int) -> Bools:
        """Apply D4C's voicing test: 85% of the power from 100 Hz to 7.9 kHz lies under 4 kHz."""
        pieces = self._windower.cut(centres, blackman(cosines(1.5 * self.rate / f0)))
        size = size // 2 if size < self.full_size else size  # Twice the window is enough.
        low, wide = (power(rfft(pieces, size)) @ _voicing_bands(self.rate, size)).T
        voiced: Bools = low > 0.85 * wide
        return voiced

    def band_noise(self, centres: Ints, f0: Floats, size: int) -> Floats:
        """Return noise relative to total power, in decibels, as `[frames, bands]`.

        The group delay of a periodic band is a pure ripple, so its transform has one peak;
        whatever lies outside the strongest lags is noise.
        """
        delay = self._group_delay(centres, self.rate / f0, size)
        full_half = int(_BAND_HZ * self.full_size / self.rate)
        half = full_half * size // self.full_size
        middles = np.arange(1, self.bands + 1) * _BAND_HZ * size // self.rate
        taper = cosine_window(2 * half, *NUTTALL)
        # Half of WORLD's lags are enough: a band fills less than a third of this transform.
        bands = np.zeros((len(f0), self.bands, size // 2), np.float32)
        for band, start in enumerate(middles - half):
            np.multiply(delay[:, start : start + 2 * half], taper, out=bands[:, band, : 2 * half])
        lags = power(rfft(bands.reshape(-1, size // 2), size // 2))
        peak = (round(8 * self.full_size / (2 * full_half + 1)) + 1) / 2
        rest = lags.shape[1] - int(peak) - 1
        total = lags.sum(axis=1)
        lags.partition(rest, axis=1)
        noise = lags[:, :rest].sum(axis=1) + lags[:, rest] * (1 - peak % 1)
        share = ((noise + 1e-30) / (total + 1e-30)).reshape(len(f0), self.bands)
        decibels: Floats = np.minimum(10 * np.log10(share) + (f0[:, None] - 100) / 50, 0)
        return decibels

    def _group_delay(self, centres: Ints, period: Floats, size: int) -> Floats:
        """Return the ripple that harmonics leave in the group delay, up to a factor per row."""
        spacing = size / period
        cosine = cosines(2 * period)
        window = blackman(cosine)
        reach = window.shape[1] // 2
        time = np.arange(-reach, reach + 1, dtype=np.float32)
        time = time + np.floor(2 * period + 1.5).astype(np.float32)[:, None]
        sides = []
        for side in (-0.25, 0.25):  # Half a period apart, their dependence on time cancels.
            shifted = centres + np.floor(side * period + 0.501).astype(np.intp)
            pieces = unit_energy(self._windower.cut(shifted, window))
            plain, timed = rfft(pieces, size), rfft(pieces * time, size)
            sides.append(np.multiply(np.conj(plain, out=plain), timed, out=plain))
        centroid = sides[0].real + sides[1].real
        spectra = power(rfft(unit_energy(self._windower.cut(centres, hann(cosine))), size))
        fold_below_f0(centroid, spacing)
        fold_below_f0(spectra, spacing)
        wide = boxes(spacing)
        centroid /= np.add(convolve(spectra, wide), 1e-22, out=spectra)
        narrow = boxes(spacing / 2, reach=int(0.75 * spacing.max()) + 2)
        return convolve(centroid, narrow - convolve(narrow, wide))
