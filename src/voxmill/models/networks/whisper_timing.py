"""Estimates the time that Whisper takes for a clip, by timing a small part of the work."""

import math
from collections.abc import Callable
from functools import partial
from statistics import fmean
from time import perf_counter
from typing import Any

import torch
from torch import Tensor

from voxmill.models.networks.runtime import device
from voxmill.models.networks.whisper_decoder import Decoder
from voxmill.models.networks.whisper_encoder import Encoded, Encoder, run_layer

_TOKENS_PER_SECOND, _STEERING_STEPS = 4, 2  # English talk, in a batch that waits for its longest.
_TIMED_LAYERS, _TIMED_STEPS = 4, 3


@torch.inference_mode()
def seconds_per_clip(model: Any, seconds: float, clips: int) -> float:
    """Estimate the time for a clip of this length, if so many clips are decoded together."""
    shape = clips, Encoder(model).frames_for(seconds), model.config.d_model
    frames = torch.randn(shape, dtype=model.dtype, device=device())
    layers = model.model.encoder.layers
    _timed(partial(run_layer, layers[0], frames[:1]))  # Kernels are made on first use.
    layer = fmean(_timed(partial(run_layer, each, frames[:1])) for each in layers[-_TIMED_LAYERS:])

    start = perf_counter()
    decoder, tokens = Decoder(model, Encoded(frames)), [[0]] * clips
    _timed(partial(decoder.step, tokens))
    starting = perf_counter() - start
    step = fmean(_timed(partial(decoder.step, tokens)) for _ in range(_TIMED_STEPS))
    steps = _STEERING_STEPS + math.ceil(seconds * _TOKENS_PER_SECOND)
    return len(layers) * layer + (starting + steps * step) / clips


def _timed(work: Callable[[], Tensor]) -> float:
    start = perf_counter()
    work().sum().item()  # Reading the result waits for a GPU.
    return perf_counter() - start
