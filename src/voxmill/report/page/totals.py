"""Sums up what became of the clips: in all, by reason and by speaker."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec

from voxmill.report.page.charts import Piece, stacked
from voxmill.report.page.outcomes import OUTCOMES, WORST_FIRST, Outcome
from voxmill.report.page.tally import Share, Tally, total
from voxmill.report.verdict import Amount
from voxmill.report.voices import UNKNOWN

_OPEN_SPEAKERS, _MOST_SPEAKERS = 10, 200


class Overview(msgspec.Struct, frozen=True):
    share: Share
    bar: list[Piece]
    untimed: int
    speakers: int
    kept_speakers: int


class Reasons(NamedTuple):
    """Holds the codes of the clips with one outcome."""

    outcome: Outcome
    rows: list[tuple[str, Amount, list[Piece]]]
    total: Amount
    several: int
    """The number of clips with more than one code."""


class Speakers(NamedTuple):
    """Holds the speakers' rows, the greatest loss first."""

    first: list[tuple[str, Share, list[Piece]]]
    further: list[tuple[str, Share, list[Piece]]]
    """The rows that are folded away."""
    more: int
    """The number of speakers after the `first`."""
    more_share: Share
    unlisted_share: Share
    """The sum of those who are not even among the `further`."""


def overview(tally: Tally) -> Overview:
    share = _summed(tally.speakers.values())
    bar = stacked({name: each.clips for name, each in share.amounts.items()}, share.whole.clips)
    kept = {name for name, each in tally.speakers.items() if each.kept.clips}
    named = kept | (tally.speakers.keys() - {UNKNOWN, ""})
    return Overview(share, bar, tally.untimed, len(named) if any(named) else 0, len(kept))


def by_reason(tally: Tally, totals: Share) -> Iterator[Reasons]:
    ranked = sorted(tally.reasons.items(), key=lambda item: (-item[1].clips, item[0]))
    for outcome in WORST_FIRST:
        # The bars go by clips, because the length of a missing or damaged file is unknown.
        rows = [
            (code, amount, stacked({outcome: amount.clips}, ranked[0][1].clips))
            for (kind, code), amount in ranked
            if kind == outcome
        ]
        if rows:
            yield Reasons(outcome, rows, totals.amounts[outcome], tally.several[outcome])


def by_speaker(tally: Tally, totals: Share) -> Speakers | None:
    if not any(tally.speakers):
        return None
    is_timed = totals.kept.seconds or not tally.untimed

    def size(amount: Amount) -> float:
        return amount.seconds if is_timed else amount.clips

    def order(row: tuple[str, Share]) -> tuple[float, ...]:
        lost = row[1].amounts["lost"]
        return size(lost), lost.clips, size(row[1].whole)

    ranked = sorted(tally.speakers.items(), key=order, reverse=True)
    largest = max(size(share.whole) for _, share in ranked[:_MOST_SPEAKERS])
    rows = [
        (name, share, stacked({key: size(each) for key, each in share.amounts.items()}, largest))
        for name, share in ranked[:_MOST_SPEAKERS]
    ]
    more, unlisted = (
        [share for _, share in ranked[count:]] for count in (_OPEN_SPEAKERS, _MOST_SPEAKERS)
    )
    first, further = rows[:_OPEN_SPEAKERS], rows[_OPEN_SPEAKERS:]
    return Speakers(first, further, len(more), _summed(more), _summed(unlisted))


def _summed(shares: Collection[Share]) -> Share:
    summed = Share({name: total(share.amounts[name] for share in shares) for name in OUTCOMES})
    for share in shares:
        summed.flags.update(share.flags)
    return summed
