"""Stored codes are read twice, to be judged and to be written, and may change in between."""

from collections.abc import Mapping

import numpy as np

from voxmill.corpus.clip import Clip, Fault
from voxmill.steps.base import Arrays


def changed_codes(clip: Clip, results: Mapping[str, Arrays]) -> list[Fault]:
    """A writer trusts what was measured: it has chosen its rows and its integer type by that."""
    measured = clip.measured
    if not (clip.codes and "largest" in measured and "codes" in results):
        return []
    codes = results["codes"]["codes"]
    found = *codes.shape, int(np.bitwise_or.reduce(codes, axis=None))
    if found == (measured["codebooks"], measured["frames"], measured["largest"]):
        return []
    message = f"{clip.codes} changed during the run. Let whatever writes it finish, and run again."
    return [Fault("bad-codes", message)]
