"""From a list of items to a batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence


def padded(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Tensors padded with zeros, each with a `_mask` that is true on real values."""
    batch: dict[str, Any] = {}
    for name, column in _columns(items).items():
        if isinstance(column[0], torch.Tensor):
            batch[name] = pad_sequence(column, batch_first=True)
            sizes = torch.tensor([tensor.shape[0] for tensor in column])
            batch[f"{name}_mask"] = torch.arange(batch[name].shape[1]) < sizes[:, None]
        else:
            batch[name] = torch.tensor(column) if isinstance(column[0], int) else column
    return batch


def as_lists(items: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """A plain list under each key."""
    batch = _columns(items)
    if torch.utils.data.get_worker_info():
        batch |= {n: _Joined(c) for n, c in batch.items() if isinstance(c[0], torch.Tensor)}
    return batch


def _columns(items: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {name: [item[name] for item in items] for name in items[0]}


class _Joined(list[torch.Tensor]):
    """Leaves a worker as one tensor. Each one sent costs a file descriptor and a round trip."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _apart, (torch.cat(self), [tensor.shape[0] for tensor in self])


def _apart(joined: torch.Tensor, sizes: list[int]) -> list[torch.Tensor]:
    return list(joined.split_with_sizes(sizes))
