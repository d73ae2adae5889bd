"""Runs Whisper's encoder, with the silence that pads a clip to 30 s merged into fewer frames.

Whisper loops if the padding is cut off, and large models work out the language in it. But its
frames differ only by position. So a run of them becomes one frame, at their mean position, which
counts in every attention as much as they all would.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from voxmill.dsp.arrays import Floats
from voxmill.models.networks.runtime import device, on_device
from voxmill.models.networks.whisper_attention import attend, memory_of
from voxmill.models.whisper import RATE

_HOP = RATE // 50
_MARGIN = 12  # Frames of padding that stay single, since they hear the clip's end.
# The lengths of runs. They are shorter at the padding's ends, where neighbours differ most.
_FIRST_RUNS, _RUN, _LAST_RUNS = [2] * 4 + [4] * 4, 8, [4, 2, 1, 1]
_ENCODED_TOGETHER = 8  # On a GPU. A CPU is fastest with one clip, which stays near its caches.


class Encoded(NamedTuple):
    frames: Tensor
    """The encoder's output, `[clips, time, width]`."""
    bias: Tensor | None = None
    """The log of how many frames each stands for, `[clips, 1, 1, time]`, for attention to add."""

    def of(self, rows: list[int]) -> "Encoded":
        return Encoded(self.frames[rows], None if self.bias is None else self.bias[rows])


class Encoder:
    def __init__(self, model: Any) -> None:
        extractor: Any = transformers.WhisperFeatureExtractor
        self._encoder, self._mel = model.model.encoder, extractor(model.config.num_mel_bins)
        self._dtype, self._window = model.dtype, model.config.max_source_positions

    def whole(self, clips: Sequence[Floats]) -> Encoded:
        """Encode every frame of each clip's window."""
        size = 1 if device().type == "cpu" else _ENCODED_TOGETHER
        groups = (clips[start : start + size] for start in range(0, len(clips), size))
        mels = (self._mels(group, self._window) for group in groups)
        return Encoded(torch.cat([self._encoder(each)[0] for each in mels]))

    def merged(self, clips: Sequence[Floats]) -> Encoded:
        """Encode each clip's own frames, and its padding in runs. This is for a CPU."""
        frames, biases = zip(*map(self._merged, clips), strict=True)
        bias = pad_sequence(list(biases), batch_first=True, padding_value=-torch.inf)
        return Encoded(pad_sequence(list(frames), batch_first=True), bias[:, None, None])

    def frames_for(self, seconds: float) -> int:
        """Count the frames in which this device encodes a clip."""
        own = self._own_frames(round(seconds * RATE))
        return own + len(_runs(self._window - own)) if device().type == "cpu" else self._window

    def _own_frames(self, samples: int) -> int:
        return min(samples // _HOP + _MARGIN, self._window - 1)

    def _merged(self, samples: Floats) -> tuple[Tensor, Tensor]:
        encoder, own = self._encoder, self._own_frames(len(samples))
        runs = torch.tensor([1] * own + _runs(self._window - own))
        mels = self._mels([samples], own + 1)
        x = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels)))).mT
        # Until positions are added, only the padding's last frame differs from the margin's.
        x = x[:, [*range(own), *[own - 1] * (len(runs) - own - 1), own]]
        positions = encoder.embed_positions.weight
        x = x + functional.embedding_bag(
            torch.arange(self._window), positions, runs.cumsum(0) - runs
        )
        bias = runs.log().to(self._dtype)
        for layer in encoder.layers:
            x = run_layer(layer, x, bias[None, None, None])
        return encoder.layer_norm(x)[0], bias

    def _mels(self, clips: Sequence[Floats], frames: int) -> Tensor:
        place = "cuda" if device().type == "cuda" else "cpu"
        mels = self._mel(
            clips, sampling_rate=RATE, max_length=frames * _HOP, return_tensors="np", device=place
        )
        return on_device(mels.input_features, self._dtype)


def run_layer(layer: Any, x: Tensor, bias: Tensor | None = None) -> Any:
    attention, normed = layer.self_attn, layer.self_attn_layer_norm(x)
    x = x + attend(attention, normed, memory_of(attention, normed), bias)
    return x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))


def _runs(frames: int) -> list[int]:
    """Divide the padding's frames into runs, and return their lengths."""
    count, rest = divmod(frames - sum(_FIRST_RUNS) - sum(_LAST_RUNS), _RUN)
    if count < 0:
        return [1] * frames
    return [*_FIRST_RUNS, *[_RUN] * count, *([rest] if rest else []), *_LAST_RUNS]
