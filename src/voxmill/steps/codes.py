"""Codec tokens that come with the source."""

from dataclasses import dataclass

import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.formats.codes import read_codes, require_unsigned
from voxmill.steps.base import Arrays, Inputs, Step


@dataclass(frozen=True)
class StoredCodes(Step):
    """The clip's `codes`."""

    name = "codes"
    cached = False

    def labels(self, clip: Clip) -> str | None:
        return clip.codes

    def compute(self, inputs: Inputs) -> Arrays:
        return {"codes": read_codes(inputs.labels)}


@dataclass(frozen=True)
class CheckCodes(StoredCodes):
    """Checks the values too, and gives the numbers of `codebooks` and `frames`."""

    def compute(self, inputs: Inputs) -> Arrays:
        codes = read_codes(inputs.labels)
        require_unsigned(inputs.labels, codes)
        return {"codebooks": np.asarray(len(codes)), "frames": np.asarray(codes.shape[1])}
