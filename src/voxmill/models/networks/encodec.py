"""EnCodec's encoder, by transformers, with padding that changes no clip's codes."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from voxmill.dsp.arrays import Array, Floats
from voxmill.models.networks.runtime import on_device, pretrained

_KILOBITS = 6.0
_FEWEST_FRAMES = 10  # In a shorter clip, the reflection at its start could reach the padding.


class Encodec:
    """24 kHz samples in; `[8, frames]` codes out."""

    def __init__(self, folder: Path, dtype: torch.dtype) -> None:
        model = pretrained(
            transformers.EncodecModel,
            folder,
            dtype,
            "encoder.",
            "quantizer.layers.0.codebook.embed",
        )
        self._layers, self._quantizer = model.encoder.layers, model.quantizer.float()
        self._hop, self._dtype = int(model.config.hop_length), dtype

    def __call__(self, clips: Sequence[Floats]) -> list[Array | None]:
        lengths = [len(samples) for samples in clips]
        if len(clips) > 1 and min(lengths) < _FEWEST_FRAMES * self._hop:
            return [self([samples])[0] for samples in clips]
        x = on_device(clips[0], self._dtype)[None, None] if len(clips) == 1 else self._pad(clips)
        for layer in self._layers:
            # Every layer is causal, so only a stride's last step can see past a clip's end.
            if (stride := layer.conv.stride[0] if hasattr(layer, "conv") else 1) > 1:
                if len(clips) > 1:
                    _reflect_ends(x, lengths, stride)
                lengths = [-(-length // stride) for length in lengths]
            x = layer(x)
        codes = self._quantizer.encode(x.float(), _KILOBITS).to("cpu", torch.int16).numpy()
        is_finite = x.isfinite().all(1).cpu()
        return [
            codes[:, row, :length].copy() if is_finite[row, :length].all() else None
            for row, length in enumerate(lengths)
        ]

    def _pad(self, clips: Sequence[Floats]) -> Tensor:
        size = -(-max(map(len, clips)) // self._hop) * self._hop
        rows = [functional.pad(on_device(s, self._dtype), (0, size - len(s))) for s in clips]
        return torch.stack(rows)[:, None]


def _reflect_ends(x: Tensor, lengths: Sequence[int], stride: int) -> None:
    """Fill each clip's last step as the model would if the clip were alone."""
    for row, length in enumerate(lengths):
        if extra := -length % stride:
            x[row, :, length : length + extra] = x[row, :, length - 1 - extra : length - 1].flip(1)
