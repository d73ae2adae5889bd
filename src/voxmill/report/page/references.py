"""Chooses the speakers whose reference clips the page plays."""

import heapq

import msgspec
from msgspec.structs import replace

from voxmill.corpus.table import Corpus
from voxmill.report.account import Report
from voxmill.report.page.tally import Tally
from voxmill.report.page.worst import Case

_MOST_REFERENCES, _MOST_VOICES = 6, 12


class References(msgspec.Struct, frozen=True):
    cases: list[Case]
    """A clip of each of the speakers with the most speech."""
    speakers: int
    """The number of speakers who have such a clip."""
    seconds: dict[str, float]
    """The kept time of the speakers that are shown, if their voices were checked."""


def references(report: Report, tally: Tally, clips: Corpus) -> References:
    is_checked = "voices" in report.summary
    seconds = {name: tally.speakers[name].kept.seconds for name in tally.references}
    most = _MOST_VOICES if is_checked else _MOST_REFERENCES
    names = heapq.nlargest(most, seconds, seconds.__getitem__)
    rows = [tally.references[name] for name in names]
    cases = [
        Case(row, replace(clip, faults=()), "clean")
        for row, clip in zip(rows, clips.take(rows), strict=True)
    ]
    return References(cases, len(seconds), {name: seconds[name] for name in names if is_checked})
