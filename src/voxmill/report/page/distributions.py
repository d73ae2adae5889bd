"""Counts how measurements, notes and phonemes are distributed in a sample of the clips."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

import msgspec

from voxmill.corpus.table import Corpus
from voxmill.quality.measures import gauges
from voxmill.report.page.charts import Histogram, Piece, histogram, stacked
from voxmill.report.page.wording import midi_number, note_name

_SAMPLE, _COMMONEST, _RAREST = 2000, 96, 24
_GOLDEN = (math.sqrt(5) - 1) / 2


class Figure(NamedTuple):
    title: str
    note: str
    histogram: Histogram


class Distributions(msgspec.Struct, frozen=True):
    sampled: int
    figures: list[Figure]
    phonemes: list[tuple[str, int, list[Piece]]]
    """The commonest and the rarest in the kept clips, each with its count and its bar."""
    symbols: int
    """The number of different phonemes."""


@dataclass
class _Group:
    """Holds what is charted of the kept clips, or of the lost ones."""

    measured: list[dict[str, float]] = field(default_factory=list)
    notes: list[float | None] = field(default_factory=list)

    def values(self, name: str) -> list[float]:
        found = map(dict.get, self.measured, repeat(name), repeat(math.nan))
        return list(filter(math.isfinite, found))


def distributions(
    clips: Corpus, is_lost: Sequence[int], own: Sequence[str] = (), *, in_words: bool
) -> Distributions | None:
    """Return None if there is nothing to draw. `in_words` says that `phonemes` holds words."""
    rows = _sample(len(clips))
    kept, lost, counts = _Group(), _Group(), Counter[str]()
    sample = clips.take(rows).stream("measured", "notes", "phonemes")
    for row, (measured, notes, symbols) in zip(rows, sample, strict=True):
        group = lost if is_lost[row] else kept
        group.measured.append(measured)
        group.notes += notes
        if group is kept:
            counts.update("".join(symbols) if in_words else symbols)
    ranked = counts.most_common()
    del ranked[_COMMONEST:-_RAREST]
    phonemes = [(name, count, stacked({"clean": count}, ranked[0][1])) for name, count in ranked]
    figures = list(_figures(kept, lost, own))
    return Distributions(len(rows), figures, phonemes, len(counts)) if figures or counts else None


def _sample(count: int) -> Sequence[int]:
    if count <= _SAMPLE:
        return range(count)
    # One from each stretch. A fixed stride could hit the same one of alternating speakers.
    bounds = [index * count // _SAMPLE for index in range(_SAMPLE + 1)]
    return [
        bounds[index] + int(index * _GOLDEN % 1 * (bounds[index + 1] - bounds[index]))
        for index in range(_SAMPLE)
    ]


def _figures(kept: _Group, lost: _Group, own: Sequence[str]) -> Iterator[Figure]:
    for name, gauge in gauges(own).items():
        if not (gauge.label and gauge.is_charted):
            continue
        values = [group.values(name) for group in (kept, lost)]
        if name == "pitch":
            values = [[hertz for hertz in group if hertz > 0] for group in values]
        if any(values):
            note = f"median {gauge.show(statistics.median(values[0] + values[1]))}"
            if name == "pitch":
                steps = [[round(midi_number(hertz)) for hertz in group] for group in values]
                yield Figure(gauge.label, note, histogram(steps[0], steps[1], note_name))
            else:
                scaled = [[value * gauge.scale for value in group] for group in values]
                yield Figure(gauge.label, note, histogram(scaled[0], scaled[1]))
    notes = [
        [round(note) for note in group.notes if note and math.isfinite(note)]
        for group in (kept, lost)
    ]
    if every := notes[0] + notes[1]:
        extent = f"{note_name(min(every))} to {note_name(max(every))}"
        yield Figure("Labelled notes", extent, histogram(notes[0], notes[1], note_name))
