"""Chooses the pulses for which the synthesiser designs a filter.

WORLD designs a filter for every pulse. Here filters are designed at *knots*, and a pulse is shared
between the two knots around it. Knots lie about one to a frame where the envelope is steady, closer
where it moves, and on every pulse where it jumps, which there equals WORLD.
"""

from typing import NamedTuple

import numpy as np

from voxmill.dsp.arrays import Floats, Ints
from voxmill.dsp.framing import blocks
from voxmill.dsp.world.pulses import TAPS, Pulses


class Knots(NamedTuple):
    pulses: Ints
    place: Floats
    """Each pulse's place among the knots: 2.25 is just past knot 2."""
    kept: Floats
    """The share of each pulse's power that is left by blending two filters."""


class Tolerance(NamedTuple):
    colour: float
    """The share of a pulse's power that blending two knots may lose."""
    level: float
    """How far the level may move from knot to knot, in nepers."""


def choose_knots(
    envelope: Floats, levels: Floats, pulses: Pulses, hop: int, tolerance: Tolerance
) -> Knots:
    """Lay knots for `envelope`, `[frames, bins]`, whose mean power is `levels`, `[frames]`."""
    times = pulses.sample / hop
    travel = _travel(envelope, levels, times)
    swell = np.diff(np.log(np.interp(times, np.arange(len(levels)), levels))) / 2
    steps = np.hypot(np.diff(travel) / np.sqrt(tolerance.colour), swell / tolerance.level)
    steps = np.maximum(steps, _least_steps(pulses, envelope.shape[1] - 1))
    due = np.append(0, np.cumsum(steps))
    # A jump may begin just before a pulse, which is then too loud to blend with those before it.
    # So the periods on either side of a jump count as jumps too.
    jumps = (np.convolve(steps >= 1, np.ones(3))[1:-1] > 0) | np.diff(pulses.voiced)
    is_knot = np.append(True, jumps | (np.diff(np.floor(due)) > 0)) | np.append(jumps, True)
    knots = np.flatnonzero(is_knot)
    place = np.interp(due, due[knots], np.arange(len(knots)))
    before, part = place.astype(np.intp), place % 1
    gap = np.diff(travel[knots], append=travel[-1])[before]
    return Knots(knots, place, 1 - 4 * part * (1 - part) * gap**2)


def _travel(envelope: Floats, levels: Floats, times: Floats) -> Floats:
    """Return how far the filter's colour has moved by each fractional frame number."""
    distance = np.zeros(len(envelope))
    for block in blocks(len(envelope) - 1, envelope.shape[1]):
        gain = np.sqrt(envelope[block.start : block.stop + 1])
        size = np.sqrt(np.vecdot(gain, gain), dtype=np.float64)
        likeness = np.vecdot(gain[:-1], gain[1:]) / (size[:-1] * size[1:])
        distance[block] = np.sqrt(np.maximum(1 - likeness, 0))
    frame, part = times.astype(np.intp), times % 1
    # Between two frames, the louder one has more say in the envelope's shape.
    earlier, later = levels[frame] * (1 - part), levels.take(frame + 1, mode="clip") * part
    travel: Floats = np.cumsum(distance)[frame] - distance[frame] * earlier / (earlier + later)
    return travel


def _least_steps(pulses: Pulses, half_row: int) -> Floats:
    """Return how much of the way between knots each period must be, for a steady envelope.

    A knot's pulses must fit half a row. For a high voice their ringing is made to fit too, so
    that its rows are half as long.
    """
    period, ring = pulses.period[:-1], pulses.ring[:-1]
    fitting = (half_row + TAPS[0] - ring) // period + 1.9  # Periods from knot to next but one.
    steps: Floats = 2 / np.where(2 * ring <= half_row, fitting, np.inf).clip(max=half_row / period)
    return steps
