"""Where a clip's sound starts and stops, and how abruptly."""

import numpy as np

from voxmill.dsp.arrays import Floats
from voxmill.dsp.framing import frames
from voxmill.dsp.loudness import decibels

_VOICE_RANGE = (
    10**-2.0
)  # Frames this far under the loud ones still count towards the voice's level.
_SURE_UNDER_VOICE, _SURE_OVER_NOISE = 10**-3.5, 10**1.0
_FAINT_UNDER_VOICE, _FAINT_OVER_NOISE = 10**-5.5, 10**0.9
_GAP_SECONDS = 0.2  # The closure of a final "t" or "k" is silent for up to this long.
_ENDING_SECONDS = 0.02


def voice_power(powers: Floats) -> float:
    """The mean power of the frames that are not pauses."""
    rank = int(0.98 * (len(powers) - 1))
    loud = max(np.partition(powers, rank)[rank], powers.max() * _VOICE_RANGE)
    return float(powers[powers >= loud * _VOICE_RANGE].mean())


def sounding(bands: Floats, floors: Floats, voice: float, step: float) -> tuple[int, int]:
    """The first frame of sound, and the one after the last. In doubt, a frame is sound.

    What is clearly sound is extended over whatever faint sound lies near it. That is judged band
    by band, so that a weak "f" shows above a rumble that is louder than it.
    """
    is_sure = bands.sum(axis=1) > max(voice * _SURE_UNDER_VOICE, floors.sum() * _SURE_OVER_NOISE)
    sure = np.flatnonzero(is_sure)
    if not len(sure):
        return 0, len(bands)
    # A floor that is near the voice may be the voice itself, as in one held note.
    limits = np.clip(floors * _FAINT_OVER_NOISE, voice * _FAINT_UNDER_VOICE, voice / 10)
    faint = np.flatnonzero(is_sure | (bands > limits).any(axis=1))
    breaks = np.flatnonzero(np.diff(faint) > _GAP_SECONDS / step + 1)
    starts, ends = faint[np.r_[0, breaks + 1]], faint[np.r_[breaks, -1]]
    return int(starts[starts <= sure[0]][-1]), int(ends[ends >= sure[-1]][0]) + 1


def ending_level(weighted: Floats, rate: int) -> float:
    """Decibels of the last instant against the voice, less what the background accounts for."""
    size = min(len(weighted), max(1, round(_ENDING_SECONDS * rate)))
    rows = frames(weighted[len(weighted) % size :], size, size)
    powers = np.vecdot(rows, rows) / size
    rank = len(powers) // 20
    background = np.partition(powers, rank)[rank]
    return decibels((powers[-1] - 2 * background) / max(voice_power(powers), 1e-20))
