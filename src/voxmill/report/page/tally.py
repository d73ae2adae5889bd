"""Totals the clips in one pass, and matches them with the report's entries."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec

from voxmill.corpus.entries import Entries
from voxmill.corpus.table import Corpus
from voxmill.quality.measures import evidence
from voxmill.report.account import Report
from voxmill.report.matching import Unclaimed
from voxmill.report.page.outcomes import OUTCOMES, Outcome, outcome_of
from voxmill.report.page.worst import Worst
from voxmill.report.verdict import Amount


@dataclass
class Share:
    """Holds what became of some clips, such as a speaker's."""

    amounts: dict[Outcome, Amount] = field(default_factory=lambda: {o: Amount() for o in OUTCOMES})
    flags: Counter[str] = field(default_factory=Counter)
    """The number of clips under each code, as they count in `Tally.reasons`."""

    @property
    def kept(self) -> Amount:
        return total([self.amounts["clean"], self.amounts["warned"]])

    @property
    def whole(self) -> Amount:
        return total(self.amounts.values())


@dataclass
class Tally:
    speakers: defaultdict[str, Share] = field(default_factory=lambda: defaultdict(Share))
    reasons: defaultdict[tuple[Outcome, str], Amount] = field(
        default_factory=lambda: defaultdict(Amount)
    )
    """A rejected clip counts under its first code only, and a kept clip under each of its codes."""
    several: Counter[Outcome] = field(default_factory=Counter)
    """The number of clips with more than one code."""
    untimed: int = 0
    """The number of clips of unknown length."""
    is_lost: bytearray = field(default_factory=bytearray)
    """One byte for each row: 1 if the clip was rejected."""
    worst: Worst = field(default_factory=Worst)
    references: dict[str, int] = field(default_factory=dict)
    """The row of each speaker's reference clip, or else of the clip to hear it by."""
    unmatched: Entries = field(default_factory=Entries)
    """The entries that belong to no clip."""


def _row_type(codes: Iterable[str]) -> Any:
    """Return a struct of the few fields that the tally reads. The decoder skips the others."""
    known = evidence()
    names = {"seconds", *(known[code][0] for code in codes if code in known)}
    values = [(name, float, math.nan) for name in names]
    measured = msgspec.defstruct("Measured", values, frozen=True, gc=False)
    labels: list[Any] = [("id", str), ("source", str), ("speaker", str, "")]
    return msgspec.defstruct("Row", [*labels, ("measured", measured, measured())], gc=False)


def total(amounts: Iterable[Amount]) -> Amount:
    listed = list(amounts)
    return Amount(sum(part.clips for part in listed), sum(part.seconds for part in listed))


def take_tally(report: Report, clips: Corpus) -> Tally:
    tally = Tally(is_lost=bytearray(len(clips)))
    rejections, warnings = Unclaimed(report.rejected), Unclaimed(report.warnings)
    has_rejections, has_warnings = bool(report.rejected), bool(report.warnings)
    heard = report.summary.get("voices", {}).get("speakers", ())
    suggested = {speaker["name"]: speaker["hear"]["id"] for speaker in heard}
    suggested |= report.summary.get("reference_clips") or {}
    for row, clip in enumerate(
        clips.rows(_row_type([*report.rejected.counts, *report.warnings.counts]))
    ):
        seconds, key = clip.measured.seconds, (clip.id, clip.source)
        if not 0 <= seconds < math.inf:
            seconds = 0.0
            tally.untimed += 1
        # A source that is given twice has two clips to a key, and each takes one rejection.
        lost = rejections.claim(key, 1) if has_rejections else ()
        warned = warnings.claim(key) if has_warnings else ()
        share = tally.speakers[clip.speaker]
        outcome: Outcome = "clean"
        if lost or warned:
            codes = [lost[0][1], *lost[0][4]] if lost else []
            for fields in warned:
                if fields[1] not in codes:
                    codes.append(fields[1])
            outcome = outcome_of(codes[0], is_rejected=bool(lost))
            counted = codes[:1] if lost else codes
            for code in counted:
                tally.reasons[outcome, code].add(seconds)
                share.flags[code] += 1
            if len(codes) > 1:
                tally.several[outcome] += 1
            tally.is_lost[row] = bool(lost)
            tally.worst.consider((row, lost, warned), outcome, counted, len(codes), clip.measured)
        share.amounts[outcome].add(seconds)
        if suggested and not lost and suggested.get(clip.speaker) == clip.id:
            tally.references[clip.speaker] = row
    tally.unmatched = Entries(chain(rejections.rest(), warnings.rest()))
    return tally
