"""Runs linear layers in 8-bit integers, which an x86 processor multiplies far faster than floats.

Each frame and each output channel has its own scale. A few inputs of a transformer are far larger
than the rest, and would leave them few levels. So inputs and weights are first rotated alike, which
spreads such a value over its neighbours and leaves the product as it was.
"""

import math
from functools import cache

import torch
from torch import Tensor, nn

_ROTATED_TOGETHER = 32
_LARGEST_INPUT, _ZERO = 127, 128
# Without VNNI, two products are added in 16 bits, which 2 * 255 * 64 just fits. The same limit on
# every processor gives the same results on each.
_LARGEST_WEIGHT = 64


def has_fast_int8() -> bool:
    """Say whether oneDNN has integer kernels for this processor. Its fallback is very slow."""
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]


def quantise(network: nn.Module) -> None:
    """Replace a network's linear layers, one at a time so that memory does not grow."""
    for name in [name for name, _ in network.named_children()]:
        child = network.get_submodule(name)
        if isinstance(child, nn.Linear) and child.in_features % _ROTATED_TOGETHER == 0:
            setattr(network, name, Int8Linear(child))
        else:
            quantise(child)


class Int8Linear(nn.Module):
    """Stands in for a linear layer, and takes and gives float32."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        levels, scales = _scaled(linear.weight.detach().float(), _LARGEST_WEIGHT)
        packed = torch.ops.onednn.qlinear_prepack(levels.round_().to(torch.int8), None)
        self._weights = packed, scales.flatten(), torch.zeros(len(scales), dtype=torch.long)
        self._bias = torch.zeros(()) if linear.bias is None else linear.bias.detach().float()

    def forward(self, x: Tensor) -> Tensor:
        levels, scales = _scaled(x.flatten(0, -2), _LARGEST_INPUT)
        levels = levels.add_(_ZERO + 0.5).to(torch.uint8)  # The cast rounds down.
        y = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, *self._weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, y, scales, out=y).view(*x.shape[:-1], -1)


def _scaled(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Rotate each row, and scale it to reach `largest`. Also return what it was divided by."""
    rows = (rows.reshape(-1, _ROTATED_TOGETHER) @ _rotation()).view(rows.shape)
    peaks = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    scales = peaks.clamp_min(1e-30) / largest
    return rows.mul_(1 / scales), scales


@cache
def _rotation() -> Tensor:
    """Return a Hadamard matrix. Its rows' signs are mixed, or a shared offset would pile up."""
    matrix = torch.ones(1, 1)
    while len(matrix) < _ROTATED_TOGETHER:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    signs = torch.randint(2, (len(matrix), 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
    return signs * matrix / math.sqrt(len(matrix))
