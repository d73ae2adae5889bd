"""Clipping, at whatever level it now lies.

In a natural waveform, the higher a level, the fewer samples reach it. Clipping piles them up.
"""

import numpy as np

from voxmill.dsp.arrays import Floats

_FLAT, _NEAR = 0.997, 0.95  # Of the peak.
_FLAT_TO_NEAR = 0.6  # A sine has 0.32.
_FEWEST_FLAT, _FEWEST_SMEARED = 3, 40
_BINS, _PILE_BINS, _PILE_RATIO = 50, 5, 3.0


def clipped_share(samples: Floats) -> float:
    """Each polarity is judged alone, as an offset may have clipped only one."""
    top, bottom = samples.max(), samples.min()
    clipped = _piled_up(samples[samples > top / 2]) if top > 0 else 0
    clipped += _piled_up(-samples[samples < bottom / 2]) if bottom < 0 else 0
    return clipped / len(samples)


def _piled_up(high: Floats) -> int:
    """How many of the samples above half the peak are clipped."""
    levels = high / high.max()
    flat = int(np.count_nonzero(levels >= _FLAT))
    near = int(np.count_nonzero(levels >= _NEAR)) - flat
    if flat >= _FEWEST_FLAT and flat > _FLAT_TO_NEAR * near:
        return flat
    # Resampling or a codec makes the flat tops ripple, so the pile lies below the peak.
    counts = np.bincount((levels * _BINS).astype(np.intp), minlength=_BINS + 1)[_BINS // 2 :]
    sums = np.convolve(counts, np.ones(_PILE_BINS, np.intp), "valid")
    piles, below = sums[_PILE_BINS:], sums[:-_PILE_BINS]
    is_pile = (piles >= _FEWEST_SMEARED) & (piles > _PILE_RATIO * below)
    if counts.argmax() >= len(counts) - 2:  # A steady tone piles up too, but at its very peak.
        return 0
    return int(piles[is_pile].max(initial=0))
