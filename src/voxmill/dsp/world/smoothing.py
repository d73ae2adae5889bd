"""Smooths spectra along frequency, each with a kernel that suits its pitch."""

from functools import lru_cache

import numpy as np

from voxmill.dsp.arrays import Floats, Ints

_CHUNK = 16  # Bins that one row of a matrix product gives.


def boxes(widths: Floats, reach: int | None = None) -> Floats:
    """Return kernels that average over fractional numbers of bins, `[widths, 2 * reach + 1]`."""
    reach = reach or int(widths.max() / 2 + 0.5)
    covered = (widths[:, None] / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1))).clip(0, 1)
    kernels: Floats = (covered / covered.sum(axis=1, keepdims=True)).astype(np.float32)
    return kernels


def convolve(spectra: Floats, kernels: Floats) -> Floats:
    """Convolve each row with its own symmetric kernel, of odd length. The ends are mirrored.

    As a product with a banded matrix, this is several times faster than running sums or an FFT,
    and loses no weak bin beside a strong one.
    """
    count, bins = spectra.shape
    reach = kernels.shape[1] // 2
    span = _CHUNK + 2 * reach
    padded = np.zeros((count, span + _CHUNK - 1), np.float32)
    padded[:, _CHUNK - 1 : span] = kernels
    bands = _view(padded, (count, 1, span, _CHUNK), (padded.shape[1], 0, -1, 1), span - 1).copy()
    # BLAS takes no overlapping rows, so chunks that overlap go in different turns.
    turns = -(-span // _CHUNK)
    stride = turns * _CHUNK
    chunks = -(-bins // stride)
    mirrored = _mirrored(spectra, reach, width := chunks * stride + 2 * reach)
    rows = _view(mirrored, (count, turns, chunks, span), (width, _CHUNK, stride, 1))
    smoothed = np.empty((count, chunks, turns, _CHUNK), np.float32)
    np.matmul(rows, bands, out=smoothed.swapaxes(1, 2))
    return smoothed.reshape(count, -1)[:, :bins]


def _mirrored(spectra: Floats, reach: int, width: int) -> Floats:
    """Extend each row by `reach` mirrored bins at both ends, and then by zeros to `width`."""
    end, (before, after) = reach + spectra.shape[1], _ends(spectra.shape[1], reach)
    rows = np.empty((len(spectra), width), np.float32)
    rows[:, :reach], rows[:, reach:end] = spectra[:, before], spectra
    rows[:, end : end + reach], rows[:, end + reach :] = spectra[:, after], 0
    return rows


@lru_cache(256)
def _ends(bins: int, reach: int) -> tuple[Ints, Ints]:
    numbers = np.pad(np.arange(bins), reach, "reflect")
    return numbers[:reach].copy(), numbers[reach + bins :].copy()


def _view(whole: Floats, shape: tuple[int, ...], steps: tuple[int, ...], first: int = 0) -> Floats:
    """View a contiguous array by `steps` of values. Unlike `as_strided`, this checks bounds."""
    size = whole.itemsize
    return np.ndarray(shape, whole.dtype, whole, first * size, [step * size for step in steps])
