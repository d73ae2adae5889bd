"""What a path says of each word: where it lies, and how well it was heard."""

import numpy as np

from voxmill.dsp.arrays import Bools, Floats, Ints
from voxmill.dsp.ctc.lattice import WILD, Frames, Labels
from voxmill.dsp.ctc.viterbi import ASTRAY, Path

_WORST_FRAMES = 20  # Of letters: about three words.
_UNHEARD = 0.7


class Fit:
    def __init__(self, frames: Frames, labels: Labels, path: Path) -> None:
        self.path = path
        rows = np.flatnonzero((path.states != ASTRAY) & (path.states % 2 == 1))
        owners, count = labels.owners[path.states[rows] // 2], len(labels)
        low, high = (np.searchsorted(owners, np.arange(count), side) for side in ("left", "right"))
        self.first: Ints = np.r_[rows, 0][low]
        """Each word's first frame, if it is on the path."""
        self.end: Ints = np.r_[0, rows + 1][high]
        self.is_placed: Bools = high > low

        is_wild = labels.tokens[path.states[rows] // 2] == WILD
        wild = np.bincount(owners[is_wild & np.isin(rows, frames.onsets)], minlength=count)
        spelt = np.bincount(owners[~is_wild], minlength=count)
        missed = np.bincount(owners, path.misses[rows], count)
        is_overfull = wild > labels.room
        self.is_heard: Bools = np.where(spelt, missed < _UNHEARD * spelt, wild > 0) & ~is_overfull
        self.is_spelt: Bools = spelt > 0

        # A wildcard is no evidence, unless it took in more than it can stand for, or nothing.
        is_wrong = is_wild & (is_overfull | ~self.is_spelt & (wild == 0))[owners]
        self._misses, self._counts = path.misses.copy(), frames.is_letter.copy()
        self._misses[rows[is_wrong]] = 1
        self._counts[rows] = ~is_wild | is_wrong & (frames.is_letter[rows] | (wild == 0)[owners])

    def score(self, start: int = 0, end: int | None = None) -> float:
        """Of some frames, from 0 to 1. Their worst stretch weighs as much as all of them."""
        misses: Floats = self._misses[start:end][self._counts[start:end]]
        if not len(misses):
            return 1.0
        size = min(_WORST_FRAMES, len(misses))
        worst = np.convolve(misses, np.ones(size), "valid").max() / size
        return float(1 - (misses.mean() + worst) / 2)

    def match(self, start: int, end: int) -> float:
        """Like `score`, but with no more weight on the worst stretch."""
        misses: Floats = self._misses[start:end][self._counts[start:end]]
        return float(1 - misses.mean()) if len(misses) else 1.0
