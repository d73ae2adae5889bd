"""What the search for duplicates knows of a clip."""

from dataclasses import dataclass

import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.dsp import likeness
from voxmill.hashing import digest
from voxmill.steps.base import Arrays, Inputs, Step

RECORD = np.dtype([("samples", ">u4"), ("digest", "V16"), ("bits", "u1", likeness.PRINT_BYTES)])
"""Big-endian, so that records sorted as bytes are sorted by length."""


@dataclass(frozen=True)
class Fingerprint(Step):
    """The bytes of one `record`. It is equal for identical audio; its bits are close for a copy."""

    name = "fingerprint"

    def audio_format(self) -> AudioFormat:
        return AudioFormat(likeness.PRINT_RATE)

    def compute(self, inputs: Inputs) -> Arrays:
        samples = inputs.audio.samples
        fields = len(samples), digest(samples.tobytes()), likeness.fingerprint(samples)
        return {"record": np.array([fields], RECORD).view(np.uint8)}


@dataclass(frozen=True)
class Sketch(Step):
    """The `wave` that confirms a copy. It is taken only of clips with close fingerprints."""

    name = "sketch"

    def audio_format(self) -> AudioFormat:
        return AudioFormat(likeness.SKETCH_RATE)

    def compute(self, inputs: Inputs) -> Arrays:
        return {"wave": likeness.sketch(inputs.audio.samples)}
