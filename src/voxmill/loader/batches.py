"""Decides which clips make up each step's batch, on each rank."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import ConcatDataset, Subset

from voxmill.dsp.arrays import Ints
from voxmill.errors import UsageError
from voxmill.loader import splitmix
from voxmill.loader.batched import Item
from voxmill.loader.combined import Combined, require_dataset
from voxmill.loader.dataset import Dataset, Key
from voxmill.loader.reading import Groups
from voxmill.loader.selection import frames_in

_BUCKET_WIDTH = 1.05  # Clips within 5% of each other's length count as equally long.
_AT_ONCE = 32  # Batches whose tickets are drawn together, since NumPy's calls are the cost.


class _Plan(NamedTuple):
    epoch: int
    clips: Ints
    spans: Ints
    """The start and end in `clips` of each of this rank's batches, `[batches, 2]`."""


class BatchSampler(torch.utils.data.Sampler[list[Key]]):
    """Groups a dataset's clips into batches, and gives each rank its share of them.

    The batches follow from the seed and the epoch alone, so the ranks need not communicate.

    A speaker's share of an epoch is proportional to its number of clips to the power
    `1 / temperature`: 1 gives each clip once, and `math.inf` gives each speaker equally many.
    """

    def __init__(
        self,
        dataset: Dataset | Subset[Item] | ConcatDataset[Item],
        *,
        batch_size: int | None = None,
        batch_frames: int | None = None,
        batch_seconds: float | None = None,
        temperature: float = 1.0,
        shuffle: bool = True,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            if world_size is None:
                world_size = torch.distributed.get_world_size()
            if rank is None:
                rank = torch.distributed.get_rank() if world_size > 1 else 0
        elif rank is None and world_size not in (None, 1):
            raise UsageError("With a world_size and no process group, give each its rank.")
        self.dataset, self._rank = dataset, rank or 0
        self._ranks = 1 if world_size is None else world_size
        self._clips: Dataset | Combined
        if isinstance(dataset, Subset | ConcatDataset):
            self._clips = Combined(dataset)
        else:
            require_dataset(dataset)
            self._clips = dataset
        if batch_seconds is not None:
            most = int(frames_in(batch_seconds, self._clips.frame_rate, "batch_seconds"))
            batch_frames = most if batch_frames is None else min(most, batch_frames)
        self._size, self._budget = batch_size, batch_frames
        self._temperature, self._shuffle, self._seed = temperature, shuffle, seed
        self._frames = self._clips.frames()
        self._check()
        self.identity = self._clips.identity | {
            "batch_size": batch_size,
            "batch_frames": batch_frames,
            "temperature": str(float(temperature)),  # JSON has no infinity.
            "shuffle": shuffle,
            "seed": seed,
            "world_size": self._ranks,
        }
        self._epoch = self._step = 0
        self._planned: _Plan | None = None

    def _check(self) -> None:
        sizes = [size for size in (self._size, self._budget) if size is not None]
        if not sizes or min(sizes) < 1:
            raise UsageError(
                "Give batch_size, batch_frames or both, each at least 1. batch_seconds can "
                "stand for batch_frames."
            )
        if not self._temperature > 0 or (self._temperature != 1 and not self._shuffle):
            raise UsageError("The temperature must be above 0, and 1 if shuffle is off.")
        if not 0 <= self._rank < self._ranks:
            raise UsageError(f"The rank is {self._rank}, and must be from 0 to under world_size.")
        if len(self._frames) < self._ranks:
            raise UsageError(f"{len(self._frames)} clips are too few for {self._ranks} ranks.")
        if self._budget and (longest := self._frames.max()) > self._budget:
            name = self.dataset[int(self._frames.argmax())]["id"]
            raise UsageError(
                f"{name} has {longest} frames, over batch_frames={self._budget}. Raise that, or "
                "give the dataset a max_frames."
            )

    @property
    def phone_ids(self) -> dict[str, int]:
        """Map each phone to its id in the batches. Later datasets add to the first one's."""
        return self._clips.phone_ids

    @property
    def speaker_ids(self) -> dict[str, int]:
        return self._clips.speaker_ids

    def set_epoch(self, epoch: int, step: int = 0) -> None:
        """Choose the epoch to iterate over, and skip its first `step` batches."""
        self._epoch, self._step = epoch, step

    def __len__(self) -> int:
        """Return the number of batches that each rank gets in the whole epoch."""
        return len(self._plan().spans)

    def __iter__(self) -> Iterator[list[Key]]:
        epoch, clips, spans = self._plan()
        seed = splitmix.seed_of("tickets", self._seed, epoch if self._shuffle else 0)
        for first in range(self._step, len(spans), _AT_ONCE):
            ahead = [np.arange(*span) for span in spans[first : first + _AT_ONCE].tolist()]
            places = np.concatenate(ahead)
            keys = zip(clips[places].tolist(), splitmix.draws(seed, places).tolist(), strict=True)
            for batch in ahead:
                yield list(itertools.islice(keys, len(batch)))

    def _plan(self) -> _Plan:
        if not self._planned or self._planned.epoch != self._epoch:
            clips, cuts = self._cut(self._draw())
            spans = _for_equal_ranks(cuts, self._ranks)
            spans = spans[self._permutation(len(spans), "batches")]
            whole = len(spans) - len(spans) % self._ranks
            self._planned = _Plan(self._epoch, clips, spans[self._rank : whole : self._ranks])
        return self._planned

    def _permutation(self, size: int, purpose: str) -> Ints:
        if not self._shuffle:
            return np.arange(size)
        return splitmix.permutation(size, purpose, self._seed, self._epoch)

    def _draw(self) -> Ints:
        """Draw the epoch's clips. A clip repeats only after all of its speaker's have come."""
        count = len(self._frames)
        order = self._permutation(count, "clips")
        if self._temperature == 1:
            return order
        groups = Groups(order, self._clips.speakers())
        present = groups.sizes > 0
        sizes, starts = groups.sizes[present], groups.starts[present]
        shares = np.cumsum((sizes / sizes.max()) ** (1 / self._temperature))
        # One random offset rounds every share up or down, without bias.
        offset = splitmix.draws(splitmix.seed_of("shares", self._seed), np.array([self._epoch]))
        ends = (shares / shares[-1] * count + offset / splitmix.LIMIT).astype(np.int64)
        quotas = np.diff(np.minimum(ends, count), prepend=0)
        turns = np.arange(count) - np.repeat(np.cumsum(quotas) - quotas, quotas)
        drawn: Ints = groups.rows[np.repeat(starts, quotas) + turns % np.repeat(sizes, quotas)]
        return drawn.take(self._permutation(count, "drawn"))

    def _cut(self, clips: Ints) -> tuple[Ints, list[int]]:
        """Return the clips in the order of their batches, and the bounds of the batches."""
        most = self._size or len(clips)
        if not self._budget:
            return clips, [*range(0, len(clips), most), len(clips)]
        buckets = (np.log(self._frames[clips]) / np.log(_BUCKET_WIDTH)).astype(np.int16)
        clips = clips[np.argsort(-buckets, kind="stable")]
        longest_from = np.maximum.accumulate(self._frames[clips][::-1])[::-1]
        cuts = [0]
        while cuts[-1] < len(clips):
            cuts.append(cuts[-1] + min(most, self._budget // int(longest_from[cuts[-1]])))
        return clips, [*cuts[:-1], len(clips)]


def _for_equal_ranks(cuts: list[int], ranks: int) -> Ints:
    """Halve the largest batches until the ranks can have equally many, so that no clip is lost."""
    if short := -(len(cuts) - 1) % ranks:
        largest = heapq.nsmallest(short, ((a - b, a) for a, b in itertools.pairwise(cuts)))
        added: list[int] = []
        while len(added) < short and largest[0][0] < -1:
            size, start = -largest[0][0], largest[0][1]
            added.append(start + size // 2)
            heapq.heapreplace(largest, (-(size // 2), start))
            heapq.heappush(largest, (size // 2 - size, added[-1]))
        cuts = sorted(cuts + added)
    return np.stack([cuts[:-1], cuts[1:]], axis=1)
