"""Reads and checks the codec tokens that come with a source."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import xxhash

from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Array
from voxmill.formats.codes import largest_code, read_codes
from voxmill.formats.fish_speech.writing import encode_rows
from voxmill.steps.base import Arrays, Inputs, SharedScalars, Step


@dataclass(frozen=True)
class StoredCodes(Step):
    """Gives the clip's stored `codes`: integers, `[codebooks, frames]`."""

    name = "codes"
    cached = False

    def labels(self, clip: Clip) -> tuple[str | None, int | None]:
        return clip.codes, clip.codes_offset

    def compute(self, inputs: Inputs) -> Arrays:
        return {"codes": read_codes(*inputs.labels)}


@dataclass(frozen=True)
class CheckCodes(StoredCodes):
    """Validates stored codes, and gives the scalars `codebooks`, `frames` and `largest`.

    No code is over `largest`, though none need reach it. Copies have the same `checksum`.
    """

    def compute(self, inputs: Inputs) -> Arrays:
        codes = read_codes(*inputs.labels)
        facts = code_facts(len(codes), codes.shape[1], largest_code(inputs.labels[0], codes))
        return {**facts, "checksum": np.asarray(_checksum(codes))}


@dataclass(frozen=True)
class EncodedCodes(StoredCodes):
    """Gives stored codes as the `rows` of a fish-speech sentence, with the scalars of a check."""

    def compute(self, inputs: Inputs) -> Arrays:
        codes = read_codes(*inputs.labels)
        facts = code_facts(len(codes), codes.shape[1], largest_code(inputs.labels[0], codes))
        return with_rows(facts, encode_rows(codes))


def with_rows(facts: Arrays, rows: bytes) -> Arrays:
    return {"rows": np.frombuffer(rows, np.uint8), **facts}


def _checksum(codes: Array) -> int:
    """Hash the values into what a float can hold. Codes that never change, as of silence, get 0."""
    content = np.ascontiguousarray(codes, np.int64)  # Most files hold just that.
    first_row = content[0].tobytes()
    return 0 if first_row[8:] == first_row[:-8] else xxhash.xxh3_64_intdigest(content.data) >> 11


@lru_cache(8192)
def code_facts(codebooks: int, frames: int, largest: int) -> Arrays:
    """Return the scalars of a check. Clips with the same ones share the result."""
    return SharedScalars(codebooks=codebooks, frames=frames, largest=largest)
