"""Detects clipping, even after the gain has been lowered.

In a natural waveform, the higher a level, the fewer samples reach it. Clipping piles them up.
"""

import numpy as np

from voxmill.dsp.arrays import Floats, Ints

_FLAT, _NEAR = 0.997, 0.95  # Of the peak.
_FLAT_TO_NEAR = 0.6  # A sine has 0.32.
_FEWEST_FLAT, _FEWEST_SMEARED = 3, 40
_BINS, _PILE_BINS, _PILE_RATIO = 50, 3, 2.6
_PEAK_PILE_RATIO = 4.0  # A steady tone has a ratio of about 2.4, at its very peak.
_RATIOS = np.repeat([_PILE_RATIO, _PEAK_PILE_RATIO], [_BINS // 2 - 2 * _PILE_BINS, 2])
_LONGEST_TOP_SECONDS = 0.01
_GAP_SECONDS = 0.3
_STRAY = 0.05  # Of the worst stretch's samples. A pile also holds some that were not clipped.
_NONE = np.zeros(0, np.intp)


def clipped_share(samples: Floats, rate: int) -> float:
    """Return the share of samples that are clipped, from 0 to 1, judging each polarity alone."""
    return len(_clipped(samples, rate)) / len(samples)


def clipped_stretches(samples: Floats, rate: int) -> list[tuple[float, float]]:
    """Return the start and end of each stretch that is clipped, in seconds, the worst first."""
    if not len(clipped := np.sort(_clipped(samples, rate))):
        return []
    groups = np.split(clipped, np.flatnonzero(np.diff(clipped) > _GAP_SECONDS * rate) + 1)
    groups.sort(key=len, reverse=True)
    least = _STRAY * len(groups[0])
    return [(int(g[0]) / rate, int(g[-1] + 1) / rate) for g in groups if len(g) >= least]


def _clipped(samples: Floats, rate: int) -> Ints:
    peaks = max(float(samples.max()), 0), min(float(samples.min()), 0)
    return np.concatenate([_NONE, *(_clipped_at(peak, samples, rate) for peak in peaks if peak)])


def _clipped_at(peak: float, samples: Floats, rate: int) -> Ints:
    """Return the indices of the samples that are clipped at one polarity's peak."""
    high = np.flatnonzero(samples > peak / 2 if peak > 0 else samples < peak / 2)
    levels = samples[high] / peak
    flat = high[levels >= _FLAT]
    near = int(np.count_nonzero(levels >= _NEAR)) - len(flat)
    if len(flat) >= _FEWEST_FLAT and len(flat) > _FLAT_TO_NEAR * near:
        # A tone in step with the sample rate repeats its peak, but does not hold it.
        return flat if (np.diff(flat) == 1).any() else _NONE
    # Resampling or a codec makes the flat tops ripple, so the pile is wider, and below the peak.
    # A slow thump lingers at its top too, but for longer than any period of a voice.
    runs = np.diff(np.flatnonzero(np.concatenate([[True], np.diff(high) > 1, [True]])))
    is_brief = np.repeat(runs < _LONGEST_TOP_SECONDS * rate, runs)
    bins = (levels[is_brief] * _BINS).astype(np.intp)
    counts = np.bincount(bins, minlength=_BINS + 1)[_BINS // 2 :]
    sums = np.convolve(counts, np.ones(_PILE_BINS, np.intp), "valid")
    piles, below = sums[_PILE_BINS:], sums[:-_PILE_BINS]
    is_pile = (piles >= _FEWEST_SMEARED) & (piles > _RATIOS * below) & (below > 0)
    if not is_pile.any():
        return _NONE
    first = _BINS // 2 + _PILE_BINS + int((piles * is_pile).argmax())
    piled: Ints = high[is_brief][(bins >= first) & (bins < first + _PILE_BINS)]
    return piled
