"""Runs HuBERT base, with the clips of a batch laid end to end.

Padding cannot be made exact in transformers' class, whose first layer normalises over it. Here
nothing is padded: each linear layer is one product for the batch, and attention is per clip.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from voxmill.dsp.arrays import Array, Floats
from voxmill.errors import SetupError
from voxmill.models.networks import winograd
from voxmill.models.networks.convolution import as_matrix, convolve
from voxmill.models.networks.positions import Positions
from voxmill.models.networks.runtime import device, finite, on_device
from voxmill.models.networks.weights import read_weights

# Frames that go through the convolutions together. Each is 128 kB wide at the first one.
_CPU_BLOCK, _GPU_BLOCK = 250, 3000
# Rows that stay in a core's cache for the GELU: of the first convolution, and of a wide layer.
_CACHED_ROWS, _CACHED_WIDE_ROWS = 256, 32


class Hubert:
    """Turns each clip's 16 kHz samples into the output of layer `layers`, `[frames, width]`."""

    def __init__(self, weights: Path, config: Path, layers: int, dtype: torch.dtype) -> None:
        settings = json.loads(config.read_bytes())
        self._layers, self._dtype = layers, dtype
        self._heads: int = settings["num_attention_heads"]
        self._epsilon: float = settings["layer_norm_eps"]
        self._shapes = list(zip(settings["conv_kernel"], settings["conv_stride"], strict=True))
        self._on_cpu = device().type == "cpu"
        self._memory: dict[str, Tensor] = {}
        stored = read_weights(weights, "hubert.")
        try:
            self._prepare(stored)
        except KeyError as name:
            raise SetupError(f"{weights} lacks {name}, so it is not a whole HuBERT.") from None

    def _prepare(self, stored: dict[str, Tensor]) -> None:
        def pair(name: str) -> tuple[Tensor, Tensor]:
            return placed(stored[f"{name}.weight"]), placed(stored[f"{name}.bias"])

        def placed(tensor: Tensor) -> Tensor:
            return tensor.to(device(), self._dtype)

        front = "feature_extractor.conv_layers"
        first = (
            stored[f"{front}.0.{n}"]
            for n in ("conv.weight", "layer_norm.weight", "layer_norm.bias")
        )
        self._first = [tensor.squeeze().double() for tensor in first]
        kernels = (stored[f"{front}.{n}.conv.weight"] for n in range(1, len(self._shapes)))
        self._kernels = [placed(as_matrix(kernel)) for kernel in kernels]
        self._quicker = {
            number: winograd.Winograd(matrix, self._scratch)
            for number, matrix in enumerate(self._kernels)
            if self._shapes[number + 1] == winograd.SHAPE
            and self._on_cpu
            and self._dtype == torch.float32
        }
        parts = ["weight_g", "weight_v", "bias"]
        self._positions = Positions(*(stored[f"encoder.pos_conv_embed.conv.{p}"] for p in parts))
        names = [
            "feature_projection.layer_norm",
            "feature_projection.projection",
            "encoder.layer_norm",
        ]
        parts = [f"attention.{letters}_proj" for letters in ("q", "k", "v", "out")]
        parts += ["feed_forward.intermediate_dense", "feed_forward.output_dense"]
        parts += ["layer_norm", "final_layer_norm"]
        names += [f"encoder.layers.{n}.{part}" for n in range(self._layers) for part in parts]
        for layer in (f"encoder.layers.{n}.attention" for n in range(self._layers)):
            # Attention's weights sum to one, so the values' bias passes through it unchanged.
            weight, bias = (stored[f"{layer}.out_proj.{part}"] for part in ("weight", "bias"))
            passed = weight.float() @ stored[f"{layer}.v_proj.bias"].float()
            stored[f"{layer}.out_proj.bias"] = bias + passed
        self._pairs = {name: pair(name) for name in names}

    def __call__(self, clips: Sequence[Floats]) -> list[Array | None]:
        heard = [self._convolve_clip(samples) for samples in clips]
        sizes = [len(frames) for frames in heard]
        x = self._norm("feature_projection.layer_norm", torch.cat(heard))
        x = self._linear("feature_projection.projection", x, "projected")
        positions = torch.cat([self._positions(clip) for clip in torch.split(x, sizes)])
        x = self._norm("encoder.layer_norm", _gelu_(positions).add_(x))
        for number in range(self._layers):
            x = self._layer(f"encoder.layers.{number}", x, sizes)
        return [finite(frames) for frames in torch.split(x, sizes)]

    def _convolve_clip(self, samples: Floats) -> Tensor:
        """Run the convolutions, a block at a time, so that a long clip takes no more memory."""
        (taps, stride), *later = self._shapes
        windows = on_device(samples).unfold(0, taps, stride)
        kernel = self._normalised_first_layer(windows)
        reach, hop = 1, 1  # Of one frame, in those windows.
        for size, step in later:
            reach, hop = reach + (size - 1) * hop, hop * step
        frames = (len(windows) - reach) // hop + 1
        count = math.ceil(frames / (_CPU_BLOCK if self._on_cpu else _GPU_BLOCK))
        block, blocks = math.ceil(frames / count) * hop, []
        for start in range(0, frames * hop, block):
            x = self._first_layer(windows[start : start + block + reach - hop], kernel)
            for number in range(len(later)):
                x = _gelu_(self._convolve(number, x))
            blocks.append(x.clone())
        return torch.cat(blocks)

    def _first_layer(self, windows: Tensor, kernel: Tensor) -> Tensor:
        with_ones = functional.pad(windows, (0, 1), value=1)  # They add the bias.
        x = self._scratch("first", len(windows), kernel.shape[1], torch.float32)
        rows = _CACHED_ROWS if self._on_cpu else len(x)
        for part, out in zip(torch.split(with_ones, rows), torch.split(x, rows), strict=True):
            _gelu_(torch.mm(part, kernel, out=out))
        return x.to(self._dtype)

    def _convolve(self, number: int, x: Tensor) -> Tensor:
        matrix, (taps, stride) = self._kernels[number], self._shapes[number + 1]
        count = (len(x) - taps) // stride + 1
        out = self._scratch(f"convolved {number}", count, matrix.shape[1])
        if quicker := self._quicker.get(number):
            return quicker(x, out)
        return convolve(x, matrix, stride, out)

    def _normalised_first_layer(self, windows: Tensor) -> Tensor:
        """Fold the normalisation into the first layer, whose statistics follow from its input's.

        The result is `[taps + 1, channels]`, and its last row is the bias.
        """
        kernel, gain, bias = self._first
        wide = (windows.cpu() if windows.is_mps else windows).double()  # Metal has no doubles.
        mean, covariance = wide.mean(0).cpu(), wide.T.cov(correction=0).cpu()
        scale = gain / (((kernel @ covariance) * kernel).sum(1) + 1e-5).sqrt()
        scaled = kernel.T * scale
        return torch.vstack([scaled, bias - mean @ scaled]).float().to(device())

    def _layer(self, name: str, x: Tensor, sizes: list[int]) -> Tensor:
        def by_clip(letter: str) -> Sequence[Tensor]:
            # The keys' bias shifts all of a query's scores alike, and the values' is in out_proj.
            project = self._linear if letter == "q" else self._product
            projected = project(f"{name}.attention.{letter}_proj", x, letter)
            heads = projected.view(1, len(x), self._heads, -1).transpose(1, 2)
            return torch.split(heads, sizes, 2)

        attended = map(functional.scaled_dot_product_attention, *map(by_clip, "qkv"))
        joined = torch.cat([clip[0].transpose(0, 1) for clip in attended]).flatten(1)
        x = self._norm(f"{name}.layer_norm", self._add_(x, f"{name}.attention.out_proj", joined))
        wide = self._product(widening := f"{name}.feed_forward.intermediate_dense", x, "wide")
        for part in torch.split(wide, _CACHED_WIDE_ROWS if self._on_cpu else len(wide)):
            _gelu_(part.add_(self._pairs[widening][1]))
        x = self._add_(x, f"{name}.feed_forward.output_dense", wide)
        return self._norm(f"{name}.final_layer_norm", x)

    def _linear(self, name: str, x: Tensor, use: str) -> Tensor:
        return self._product(name, x, use).add_(self._pairs[name][1])

    def _product(self, name: str, x: Tensor, use: str) -> Tensor:
        """Apply a linear layer without its bias, which in `addmm` costs 5%."""
        weight, _ = self._pairs[name]
        return torch.mm(x, weight.T, out=self._scratch(use, len(x), len(weight)))

    def _add_(self, total: Tensor, name: str, x: Tensor) -> Tensor:
        weight, bias = self._pairs[name]
        return total.add_(bias).addmm_(x, weight.T)

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[1:], *self._pairs[name], self._epsilon)

    def _scratch(
        self, use: str, rows: int, columns: int, dtype: torch.dtype | None = None
    ) -> Tensor:
        """Return a reused buffer, `[rows, columns]`. On a CPU, fresh pages cost 7% of the time."""
        size = rows * columns
        if use not in self._memory or len(self._memory[use]) < size:
            self._memory[use] = torch.empty(size, dtype=dtype or self._dtype, device=device())
        return self._memory[use][:size].view(rows, columns)


def _gelu_(x: Tensor) -> Tensor:
    result: Tensor = torch.ops.aten.gelu_(x)
    return result
