"""Runs a network on a device, in batches that fit and in a precision that works."""

import os
from collections.abc import Callable, Sequence, Sized
from contextlib import nullcontext
from functools import cache
from typing import Any, Generic, TypeAlias, TypeVar

import torch

from voxmill.dsp.arrays import Array
from voxmill.errors import ClipError, SetupError
from voxmill.models.device import Placement, chosen, is_out_of_memory
from voxmill.models.networks import cuda_memory

_Item = TypeVar("_Item", bound=Sized)
Network: TypeAlias = Callable[[Sequence[_Item]], Sequence[Array | None]]
"""A function that gives each item of a batch its result as if alone, or None if not finite."""

_GPU_BATCHES = 10  # A GPU's batch is at most this many times a CPU's, which stays near its caches.


@cache
def device() -> torch.device:
    # oneDNN keeps kernels for 1,024 shapes, 1.5 GB of them, and nearly every clip has new shapes.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
    kind, _, number = chosen().partition(":")
    has_cuda, has_mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    if kind == "auto":
        kind = "cuda" if has_cuda or number != "0" else "mps" if has_mps else "cpu"
    if (kind == "cuda" and not has_cuda) or (kind == "mps" and not has_mps):
        raise SetupError(
            f"There is no {kind} device that torch {torch.__version__} can use. Install a build "
            "for yours from https://pytorch.org, or use --device cpu."
        )
    if kind != "cuda":
        return torch.device(kind)
    if int(number) >= (count := torch.cuda.device_count()):
        raise SetupError(f"--device-id {number}: the CUDA devices are 0 to {count - 1}.")
    # Or float32 convolutions would keep only ten bits, and tokens would differ from a CPU's.
    torch.backends.cudnn.allow_tf32 = False
    torch.cuda.set_device(int(number))
    return torch.device(kind, int(number))


class Batched(Generic[_Item]):
    """Runs any number of items through a network, in batches that fit the device's memory."""

    def __init__(
        self, build: Callable[[torch.dtype], Network[_Item]], precision: str, room: int
    ) -> None:
        """Build the network. `room` limits a CPU's batch: its items times the longest's length."""
        self._build = cache(build)
        self._dtype: torch.dtype = getattr(torch, precision)
        self._room = room if device().type == "cpu" else room * _GPU_BATCHES
        self._gauge = cuda_memory.Gauge(room) if device().type == "cuda" else None
        if self._gauge:
            cuda_memory.limit_to_free()
        self._build(self._dtype)

    @property
    def network(self) -> Network[_Item]:
        return self._build(self._dtype)

    @property
    def placement(self) -> Placement:
        card = torch.cuda.get_device_name(device()) if device().type == "cuda" else ""
        return Placement(str(device()), card, str(torch.__version__), bool(torch.version.cuda))

    def __call__(self, items: Sequence[_Item]) -> list[Array | ClipError]:
        results = self._run(items, self._dtype)
        failed = [row for row, result in results.items() if result is None]
        if failed and self._dtype != torch.float32:
            again = self._run([items[row] for row in failed], torch.float32)
            results |= {row: again[place] for place, row in enumerate(failed)}
        message = "The model gave values that are not numbers. Check the clip and the weights."
        return [
            ClipError("model-failed", message) if result is None else result
            for _, result in sorted(results.items())
        ]

    def _run(self, items: Sequence[_Item], dtype: torch.dtype) -> dict[int, Array | None]:
        waiting = sorted(range(len(items)), key=lambda row: -len(items[row]))
        results: dict[int, Array | None] = {}
        while waiting:
            longest = max(1, len(items[waiting[0]]))
            room = min(self._room, self._gauge.room()) if self._gauge else self._room
            rows, network = waiting[: max(1, room // longest)], self._build(dtype)
            measuring = self._gauge.measuring(len(rows) * longest) if self._gauge else nullcontext()
            try:
                with torch.inference_mode(), measuring:
                    batch = network([items[row] for row in rows])
            except (RuntimeError, MemoryError) as error:
                if len(rows) == 1 or not is_out_of_memory(error):
                    raise
                self._room = len(rows) // 2 * longest
                continue
            results.update(zip(rows, batch, strict=True))
            del waiting[: len(rows)]
        return results


def on_device(array: Array, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.tensor(array, dtype=dtype, device=device())


def finite(tensor: torch.Tensor) -> Array | None:
    """Return a tensor as an array, or None if it is not finite. bfloat16 becomes float32."""
    kept = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return kept.contiguous().cpu().numpy() if kept.isfinite().all() else None


def pretrained(
    kind: Any, folder: object, dtype: torch.dtype | None, *needed: str, **settings: Any
) -> Any:
    """Load a transformers model. Raise if a `needed` weight is absent, as it would be random."""
    model, loading = kind.from_pretrained(folder, output_loading_info=True, **settings)
    if missing := sorted(name for name in loading["missing_keys"] if name.startswith(needed)):
        raise SetupError(f"The weights in {folder} lack {missing[0]}. Download them again.")
    return model.to(device(), dtype).eval()
