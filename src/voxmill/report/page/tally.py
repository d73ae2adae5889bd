"""The one pass over all the clips, which matches them with the report's entries."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from voxmill.corpus.ledger import Entry
from voxmill.corpus.table import Corpus
from voxmill.report.account import Report


class Amount(msgspec.Struct, gc=False):
    clips: int = 0
    seconds: float = 0.0

    def add(self, seconds: float) -> None:
        self.clips += 1
        self.seconds += seconds


class Flagged(msgspec.Struct, gc=False):
    """A clip that has entries."""

    row: int
    rejection: Entry | None
    warnings: tuple[Entry, ...]


@dataclass
class Tally:
    kept: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(Amount))
    lost: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(Amount))
    """Both by speaker."""
    reasons: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(Amount))
    """By the first code of each rejection, so that they add up to what was lost."""
    warned: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(Amount))
    """Kept clips, by each code that they have."""
    untimed: int = 0
    """How many clips have no measured length."""
    flagged: dict[int, Flagged] = field(default_factory=dict)
    """By row."""
    references: dict[str, int] = field(default_factory=dict)
    """The row of each speaker's suggested clip."""
    unmatched: list[Entry] = field(default_factory=list)
    """The entries that belong to no clip."""


class _Length(msgspec.Struct, frozen=True, gc=False):
    seconds: float = math.nan


class _Row(msgspec.Struct, gc=False):
    """As little of a clip as will do: the decoder skips the rest."""

    id: str
    source: str
    speaker: str = ""
    measured: _Length = _Length()


def total(amounts: Iterable[Amount]) -> Amount:
    listed = list(amounts)
    return Amount(sum(own.clips for own in listed), sum(own.seconds for own in listed))


def take_tally(report: Report, clips: Corpus) -> Tally:
    tally = Tally()
    rejections, warnings = _by_clip(report.rejected), _by_clip(report.warnings)
    suggested = report.summary.get("reference_clips") or {}
    notable = {*suggested.values(), *(name for name, _ in (*rejections, *warnings))}
    for row, clip in enumerate(clips.rows(_Row)):
        seconds, by_speaker = clip.measured.seconds, tally.kept
        if not 0 <= seconds < math.inf:
            seconds = 0.0
            tally.untimed += 1
        if clip.id in notable:
            key = clip.id, clip.source
            # A source that is given twice has two clips to a key, and each takes one rejection.
            rejection = waiting.pop() if (waiting := rejections.get(key)) else None
            own = tuple(warnings.pop(key, ()))
            if rejection or own:
                tally.flagged[row] = Flagged(row, rejection, own)
            if rejection:
                by_speaker = tally.lost
                tally.reasons[rejection.code].add(seconds)
            else:
                for code in dict.fromkeys(entry.code for entry in own):
                    tally.warned[code].add(seconds)
                if suggested.get(clip.speaker) == clip.id:
                    tally.references[clip.speaker] = row
        by_speaker[clip.speaker].add(seconds)
    for entries in rejections.values():
        for entry in entries:
            tally.reasons[entry.code].add(0)
            tally.unmatched.append(entry)
    tally.unmatched += (entry for entries in warnings.values() for entry in entries)
    return tally


def _by_clip(entries: Iterable[Entry]) -> dict[tuple[str, str], list[Entry]]:
    grouped: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        grouped.setdefault((entry.id, entry.source), []).append(entry)
    return grouped
