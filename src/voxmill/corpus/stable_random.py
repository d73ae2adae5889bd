"""Derives random choices from names, so that adding a clip changes no other clip's choices."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from voxmill.dsp.arrays import Array
from voxmill.hashing import digest


def uniform(*names: object) -> float:
    """Return a number strictly between 0 and 1, always the same for the same `names`."""
    return (int.from_bytes(digest(*names)[:6]) + 0.5) / 2**48


def uniforms(salt: object, names: Iterable[object]) -> Array:
    """Return `uniform(salt, name)` for each name."""
    starts = np.fromiter(map(digest, repeat(salt), names), "S8").view(">u8")
    found: Array = ((starts >> 16) + 0.5) / 2**48
    return found


def draw(names: Sequence[object], count: int, salt: object) -> Iterator[tuple[int, float]]:
    """Draw `count` times with replacement: an index into `names`, and a uniform number.

    Each name has its own Poisson process, and the names of the earliest events are drawn.
    That is a uniform draw, yet adding a name takes at most a few draws from the others.
    """

    def wait(index: int, event: int) -> float:
        return -math.log(uniform(salt, names[index], event, "wait"))

    events = [(wait(index, 0), index, 0) for index in range(len(names))]
    heapq.heapify(events)
    for _ in range(count if names else 0):
        time, index, event = events[0]
        heapq.heapreplace(events, (time + wait(index, event + 1), index, event + 1))
        yield index, uniform(salt, names[index], event)
