"""Copies stretches of a mapped array into a batch's tensors."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from voxmill.dsp.arrays import Array, Ints
from voxmill.loader import memory


@dataclass(slots=True)
class Pieces:
    """Says where a batch's sequences lie in the file, to be copied as a list or padded."""

    values: Array
    starts: Ints
    sizes: Ints
    """Like `starts`, `[items, pieces]`. An item's pieces are joined, and some may be empty."""
    scale: float | None = None
    """The factor that makes float32 of the values. Without one, they become int64."""

    def tensors(self, renumbering: Ints | None = None) -> tuple[torch.Tensor, ...]:
        """Return a tensor for each item. They are views of one array."""
        sizes = self.sizes.sum(1).tolist()
        joined, values = self._empty(sum(sizes)), self.values
        spans = zip(self.starts.ravel().tolist(), self.sizes.ravel().tolist(), strict=True)
        if pieces := [values[start : start + size] for start, size in spans if size]:
            np.concatenate(pieces, out=joined)
        joined = self._scaled(joined if renumbering is None else renumbering[joined])
        return torch.from_numpy(joined).split_with_sizes(sizes)

    def padded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the items padded with zeros, and the mask of their real values."""
        mask = mask_of(self.sizes.sum(1))
        batch = self._empty(*mask.shape)
        # NumPy slices one dimension soonest, and zeroes bytes with `memset`.
        values, flat, width = self.values.ravel(), batch.ravel(), math.prod(batch.shape[2:])
        as_bytes, step, end = flat.view(np.uint8), flat.itemsize, 0
        row = mask.shape[1] * width
        for spans in np.multiply((self.starts, self.sizes), width).transpose(1, 2, 0).tolist():
            place, end = end, end + row
            for start, size in spans:
                if size:
                    flat[place : place + size] = values[start : start + size]
                    place += size
            as_bytes[place * step : end * step].fill(0)
        return torch.from_numpy(self._scaled(batch)), mask

    def _empty(self, *shape: int) -> Array:
        return memory.empty(shape + self.values.shape[1:], np.float32 if self.scale else np.int64)

    def _scaled(self, values: Array) -> Array:
        if self.scale:
            values *= self.scale
        return values


def mask_of(sizes: Ints) -> torch.Tensor:
    """Return `[items, longest]`, which is true within each item's size."""
    longest = max(sizes.tolist())
    ramp = b"\1" * longest + bytes(longest)
    windows = np.ndarray((longest + 1, longest), bool, ramp, strides=(1, 1))
    return torch.from_numpy(windows[longest - sizes])
