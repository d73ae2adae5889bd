"""Implements the dataset class of `vall_e/data.py` on a packed dataset."""

import operator
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from voxmill.dsp.arrays import Ints
from voxmill.loader.batched import BatchedDataset, Item
from voxmill.loader.reading import Groups, Reader
from voxmill.loader.selection import interleaved

_DRAWS = 63, 63, 63  # The bits of an item's three random numbers.


class VALLEDatset(BatchedDataset):
    """Serves clips with prompts, drawn by Python's `random`. The name is spelt as the trainer's."""

    def __init__(
        self,
        reader: Reader,
        rows: Ints,
        speaker_names: Sequence[str],
        symmaps: tuple[dict[str, int], dict[str, int]],
        dropped: dict[str, list[Path]],
    ) -> None:
        self.phone_symmap, self.spkr_symmap = symmaps
        self.dropped = dropped
        self.training = False
        self._reader, self._rows, self._speaker_names = reader, rows, speaker_names
        self._head: int | None = None
        groups = Groups(rows, reader.speakers)
        spans = zip(groups.starts.tolist(), groups.sizes.tolist(), strict=True)
        self._by_speaker, self._speakers = groups.rows, [span for span in spans if span[1]]
        phones = reader.packed.symbols.phones
        self._renumbering = np.array([0, *(self.phone_symmap.get(phone, 0) for phone in phones)])

    @property
    def paths(self) -> list[Path]:
        return self._paths(self._rows)

    @property
    def paths_by_spkr_name(self) -> dict[str, list[Path]]:
        """Map each speaker to the files that their prompts are drawn from."""
        pool = self._reader.pool
        spans = zip(self._speaker_names, pool.starts, pool.sizes, strict=False)
        return {name: self._paths(pool.rows[i : i + size]) for name, i, size in spans if size}

    def head_(self, n: int | None) -> None:
        self._head = n

    def training_(self, value: bool) -> None:
        self.training = value

    def interleaved_reorder_(self, fn: Callable[[Path], Any]) -> None:
        keys = list(map(fn, self.paths))
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        self._rows = self._rows[interleaved(np.array([numbers[key] for key in keys], np.int64))]

    def __len__(self) -> int:
        return min(len(self._rows), self._head or len(self._rows))

    def _read_one(self, key: int) -> Item:
        row, reader = self._rows[: self._head or None].item(operator.index(key)), self._reader
        ticket, first, second = map(random.getrandbits, _DRAWS)
        if self.training:
            row = self._any_clip(first, second)
        codes = reader.codes_of(row)
        return _item(
            Path(reader.packed.id_of(row)),
            self._speaker_names[reader.speakers.item(row)],
            torch.from_numpy(self._renumbering.take(reader.phones_of(row))),
            torch.from_numpy(reader.prompt_of(row, ticket)),
            torch.from_numpy(codes),
            torch.from_numpy(codes[:, 0]),
        )

    def _read(self, keys: Sequence[int]) -> list[Item]:
        rows, reader = self._rows[: len(self)][list(keys)], self._reader
        drawn = [*map(random.getrandbits, _DRAWS * len(rows))]
        tickets = np.array(drawn[::3])
        if self.training:
            rows = np.array([*map(self._any_clip, drawn[1::3], drawn[2::3])])
        names = [self._speaker_names[number] for number in reader.speakers[rows].tolist()]
        texts = reader.phones(rows).tensors(self._renumbering)
        prompts, codes = reader.prompts(rows, tickets).tensors(), reader.codes(rows).tensors()
        firsts = (each.select(1, 0) for each in codes)
        return list(map(_item, self._paths(rows), names, texts, prompts, codes, firsts))

    def _any_clip(self, first: int, second: int) -> int:
        """Turn two draws into any speaker, and then any clip of theirs, whatever the index."""
        start, size = self._speakers[first % len(self._speakers)]
        return self._by_speaker.item(start + second % size)

    def _paths(self, rows: Ints) -> list[Path]:
        return list(map(Path, self._reader.packed.ids(rows)))


def _item(
    path: Path, speaker: str, text: Tensor, proms: Tensor, resps: Tensor, resp: Tensor
) -> Item:
    return {
        "path": path,
        "spkr_name": speaker,
        "text": text,
        "proms": proms,
        "resps": resps,
        "resp": resp,
    }
