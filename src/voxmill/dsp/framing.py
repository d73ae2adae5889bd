"""Cuts a signal into rows, transforms them, and adds rows back into a signal."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from voxmill.dsp.arrays import Floats, Ints, Spectra

# Enough rows to hide NumPy's call overhead, few enough to stay in the CPU's cache.
_BLOCK_VALUES = 2**17


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Yield slices over `rows` rows of `width` values, in blocks that fit the CPU's cache."""
    step = max(1, _BLOCK_VALUES // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def groups(widths: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield blocks of rows of equal width, each as that width and the rows' ascending indices."""
    for width in sorted(set(widths.tolist())):
        rows = np.flatnonzero(widths == width)
        yield from ((width, rows[block]) for block in blocks(len(rows), width))


def frames(signal: Floats, size: int, hop: int) -> Floats:
    """Return a read-only view, `[frames, size]`, of every whole frame. Sizes are in samples."""
    if len(signal) < size:
        return np.empty((0, size), signal.dtype)
    shape, (step,) = ((len(signal) - size) // hop + 1, size), signal.strides
    return as_strided(signal, shape, (hop * step, step), writeable=False)


def fast_size(least: int) -> int:
    """Return a length of at least `least`, and not much more, that transforms quickly."""
    return min(base << ((least - 1) // base).bit_length() for base in (2, 6, 10, 90))


def in_lanes(rows: int) -> int:
    """Round up a number of rows to transform. NumPy does four at once, in about the time of one."""
    return rows + -rows % 4


def rfft(rows: Floats, size: int) -> Spectra:
    """Return the rows' spectra, `[rows, size // 2 + 1]`, zero-padded and **divided by `size`**.

    NumPy takes its float32 SIMD path, five times faster, only when it scales and need not pad.
    """
    if rows.shape[1] < size:
        padded = np.zeros((len(rows), size), rows.dtype)
        padded[:, : rows.shape[1]] = rows
        rows = padded
    return np.fft.rfft(rows, norm="forward")


def power(spectra: Spectra) -> Floats:
    magnitude: Floats = np.abs(spectra)
    magnitude *= magnitude
    return magnitude


def band_sums(edges: Ints, bins: int) -> Floats:
    """Return the matrix, `[bins, bands]`, that adds up the bins between each two `edges`."""
    number = np.arange(bins)[:, None]
    sums: Floats = ((edges[:-1] <= number) & (number < edges[1:])).astype(np.float32)
    return sums


def cosine_window(size: int, *weights: float) -> Floats:
    """Return the periodic window `sum(weights[k] * cos(k t))`, of `size` samples."""
    angle = np.arange(size) * (2 * np.pi / size)
    window: Floats = np.cos(np.outer(angle, np.arange(len(weights)))) @ weights
    return window.astype(np.float32)
