"""Makes what the report's page plays and draws of a clip."""

import io
from dataclasses import dataclass

import numpy as np

from voxmill.audio.sound import AudioFormat, Sound
from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Array, Floats
from voxmill.dsp.clipping import clipped_stretches
from voxmill.dsp.pitch_tracker import track_pitch
from voxmill.steps.base import Arrays, Inputs, Step
from voxmill.steps.excerpts import choose_excerpts

CLIPPED = "clipped"
"""The code whose places this step finds, since `Quality` keeps only their share."""
PITCH_STEP = 0.01
_RATE, _BIT_RATE = 24_000, 32_000
_LOWER_RATES = 16_000, 22_050  # MP3 has them too, so such speech is not resampled.
_FASTEST = "9"  # Of LAME's search. The bit rate bounds the quality far more.
_PEAKS, _MOST_CLIPPED = 120, 20


@dataclass(frozen=True)
class Preview(Step):
    """Encodes the excerpts in which the clip's faults are heard.

    It gives the clip's `seconds`, the `peaks` of its waveform from 0 to 1, and as `[n, 2]` seconds
    the `clipped` places and the `excerpts`. Excerpt `n` has the bytes of `mp3_n`, and `f0_n` in Hz
    if the clip has notes.
    """

    name = "preview"
    version = 2

    def audio_format(self) -> AudioFormat:
        return AudioFormat()  # Resampling would blur the clipping.

    def labels(self, clip: Clip) -> object:
        return [(fault.code == CLIPPED, fault.places) for fault in clip.faults], bool(clip.notes)

    def compute(self, inputs: Inputs) -> Arrays:
        (faults, has_notes), samples, rate = inputs.labels, inputs.audio.samples, inputs.audio.rate
        seconds, clipped = len(samples) / rate, []
        if any(is_clipping for is_clipping, _ in faults):
            clipped = clipped_stretches(samples, rate)[:_MOST_CLIPPED]
        places = [clipped if is_clipping else known for is_clipping, known in faults]
        excerpts = choose_excerpts(places, seconds)
        starts = np.arange(_PEAKS) * len(samples) // _PEAKS
        peaks = np.maximum.reduceat(np.abs(samples), starts)
        arrays = {
            "seconds": np.asarray(seconds),
            "peaks": peaks / (peaks.max() or 1),
            "clipped": np.reshape(clipped, (-1, 2)),
            "excerpts": np.array(excerpts),
        }
        heard_rate = rate if rate in _LOWER_RATES and not has_notes else _RATE
        for number, (start, end) in enumerate(excerpts):
            # The level stays, since it may be the fault, unless it is beyond full scale.
            part = samples[round(start * rate) : round(end * rate), None] / max(1, peaks.max())
            heard = AudioFormat(heard_rate).convert(Sound(part, rate)).samples
            arrays[f"mp3_{number}"] = _encode(heard, heard_rate)
            if has_notes:
                arrays[f"f0_{number}"] = track_pitch(heard, _RATE, round(PITCH_STEP * _RATE)).f0
        return arrays


def _encode(samples: Floats, rate: int) -> Array:
    import av

    frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
    frame.sample_rate = rate
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate, {"compression_level": _FASTEST})
        assert isinstance(stream, av.AudioStream)
        stream.layout, stream.bit_rate = "mono", _BIT_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return np.frombuffer(file.getvalue(), np.uint8)
