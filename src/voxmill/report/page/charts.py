"""Lays out bars and histograms. Places and sizes are shares of a drawing, from 0 to 1."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

_BINS, _TICKS = 32, 7
_OUTLIERS = 0.005

_Kind = TypeVar("_Kind", bound=str)


class Piece(NamedTuple):
    """Holds one part of a stacked bar. `kind` is the class that colours it."""

    kind: str
    start: float
    size: float


class Column(NamedTuple):
    left: float
    values: str
    """The values that it counts, in words."""
    kept: int
    rejected: int


class Histogram(msgspec.Struct, frozen=True):
    columns: list[Column]
    """Those that are not empty."""
    width: float
    """A column's."""
    tallest: int
    ticks: list[tuple[float, str]]


def stacked(parts: Mapping[_Kind, float], whole: float) -> list[Piece]:
    pieces, start = [], 0.0
    for kind, value in parts.items():
        if value > 0:
            pieces.append(Piece(kind, start, value / whole))
            start += value / whole
    return pieces


def histogram(
    kept: Sequence[float], rejected: Sequence[float], name: Callable[[float], str] | None = None
) -> Histogram:
    """Count both kinds of clips' values in the same columns. `name` labels whole-number values."""
    values = np.array([*kept, *rejected])
    # One wild value would leave a single bar, so the end bars take in what lies beyond them.
    ordered, beyond = np.sort(values), int(_OUTLIERS * len(values))
    low, high = float(ordered[beyond]), float(ordered[-1 - beyond])
    if name:
        low, high = low - 2, high + 2
    elif high - low < 0.01 * max(abs(high), 1):
        low, high = low - 0.5 if low < 0 else max(0, low - 0.5), high + 0.5
    width = math.ceil((high - low) / (2 * _BINS)) if name else _round_up((high - low) / _BINS)
    first = math.floor(low / width)
    count = math.floor(high / width) - first + 1
    bins = np.clip(np.floor(values / width) - first, 0, count - 1).astype(int)
    below, above = (np.bincount(part, minlength=count) for part in np.split(bins, [len(kept)]))
    label, columns, ticks = name or "{:g}".format, [], []
    for index in np.flatnonzero(below + above).tolist():
        start = (first + index) * width
        span = label(start) if name else f"{label(start)} to {label(start + width)}"
        columns.append(Column(index / count, span, int(below[index]), int(above[index])))
    step = 6 * math.ceil(count * width / 36) if name else _round_up(count * width / _TICKS)
    for index in range(math.ceil(first * width / step), int((first + count) * width // step) + 1):
        if (place := (index * step / width - first + (0.5 if name else 0)) / count) <= 1:
            ticks.append((place, label(index * step)))
    return Histogram(columns, 1 / count, int((below + above).max()), ticks)


def _round_up(step: float) -> float:
    """Round a step up to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(step))
    return next((times * power for times in (1, 2, 5) if times * power >= step), 10 * power)
