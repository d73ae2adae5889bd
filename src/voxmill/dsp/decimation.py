"""Lowers a sample rate by a large whole factor, in less time than soxr takes to design a filter."""

from functools import lru_cache

import numpy as np

from voxmill.dsp.arrays import Floats

_REACH, _KAISER_BETA = 24, 9.5  # Flat to 0.43 of the new rate, and 90 dB down from 0.57 of it.
_GROUP = 16  # Outputs that one row of the input stands for. It divides twice the reach.
_SPANNED = 2 * _REACH // _GROUP + 1


def decimate(samples: Floats, factor: int) -> Floats:
    """Filter `[time]` and keep every `factor`-th sample, assuming silence beyond both ends."""
    taps, count = _taps(factor), -(-len(samples) // factor)
    groups = -(-count // _GROUP)
    rows = np.zeros((groups + _SPANNED - 1, len(taps)), np.float32)
    rows.ravel()[_REACH * factor :][: len(samples)] = samples
    parts = (rows @ taps).reshape(len(rows), _SPANNED, _GROUP)
    result: Floats = np.add.reduce([parts[n : n + groups, n] for n in range(_SPANNED)])
    return result.ravel()[:count]


@lru_cache(16)
def _taps(factor: int) -> Floats:
    """Return the weights, `[inputs, groups * outputs]`, of a row in each group that it reaches."""
    times = np.arange(-_REACH * factor, _REACH * factor + 1) / factor
    sinc = (np.sinc(times) * np.kaiser(len(times), _KAISER_BETA))[:-1] / factor
    shifted = [np.pad(sinc, (n * factor, (_GROUP - n) * factor)) for n in range(_GROUP)]
    taps = np.array(shifted, np.float32).reshape(_GROUP, _SPANNED, -1)
    return np.ascontiguousarray(taps.T).reshape(_GROUP * factor, -1)
