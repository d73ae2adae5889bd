"""From a list of items to a batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch


def padded(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Tensors padded with zeros, each with a `_mask` that is true on real values."""
    batch: dict[str, Any] = {}
    for name, column in _columns(items).items():
        if isinstance(column[0], torch.Tensor):
            batch[name], batch[f"{name}_mask"] = _pad(column)
        else:
            batch[name] = torch.tensor(column) if isinstance(column[0], int) else column
    return batch


def as_lists(items: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """A plain list under each key."""
    batch = _columns(items)
    if torch.utils.data.get_worker_info():
        batch |= {n: _Joined(c) for n, c in batch.items() if isinstance(c[0], torch.Tensor)}
    return batch


def _pad(column: Sequence[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """Writing each value once. A batch is megabytes, and `pad_sequence` zeroes it all first."""
    rows = [tensor.numpy() for tensor in column]
    sizes = np.array([len(row) for row in rows])
    values = np.empty((len(rows), sizes.max(), *rows[0].shape[1:]), rows[0].dtype)
    for place, row in zip(values, rows, strict=True):
        place[: len(row)], place[len(row) :] = row, 0
    return torch.from_numpy(values), torch.from_numpy(np.arange(sizes.max()) < sizes[:, None])


def _columns(items: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {name: [item[name] for item in items] for name in items[0]}


class _Joined(list[torch.Tensor]):
    """Leaves a worker as one tensor. Each one sent costs a file descriptor and a round trip."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _apart, (torch.cat(self), [tensor.shape[0] for tensor in self])


def _apart(joined: torch.Tensor, sizes: list[int]) -> list[torch.Tensor]:
    return list(joined.split_with_sizes(sizes))
