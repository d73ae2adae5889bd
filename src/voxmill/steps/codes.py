"""Codec tokens that come with the source."""

from dataclasses import dataclass

import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.formats.codes import largest_code, read_codes
from voxmill.steps.base import Arrays, Inputs, Step


@dataclass(frozen=True)
class StoredCodes(Step):
    """The clip's `codes`."""

    name = "codes"
    cached = False

    def labels(self, clip: Clip) -> tuple[str | None, int | None]:
        return clip.codes, clip.codes_offset

    def compute(self, inputs: Inputs) -> Arrays:
        return {"codes": read_codes(*inputs.labels)}


@dataclass(frozen=True)
class CheckCodes(StoredCodes):
    """Checks the values too, and counts `codebooks` and `frames`. None is over `largest`."""

    def compute(self, inputs: Inputs) -> Arrays:
        codes = read_codes(*inputs.labels)
        return code_facts(len(codes), codes.shape[1], largest_code(inputs.labels[0], codes))


def code_facts(codebooks: int, frames: int, largest: int) -> Arrays:
    return {
        "codebooks": np.asarray(codebooks),
        "frames": np.asarray(frames),
        "largest": np.asarray(largest),
    }
