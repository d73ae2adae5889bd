"""Prepares the card of one clip: a flagged one, or a suggested reference."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from voxmill.corpus.clip import Clip
from voxmill.quality.measures import evidence, gauges
from voxmill.report.page.outcomes import Outcome, outcome_of
from voxmill.report.page.player import Player, player
from voxmill.report.page.worst import Case
from voxmill.steps.base import Arrays

_MOST_OF_A_CODE, _OF_A_REFERENCE = 3, ("seconds", "loudness", "snr")


class Reason(NamedTuple):
    code: str
    outcome: Outcome
    messages: list[str]
    more: int
    """The number of further messages with this code."""


class Fact(NamedTuple):
    label: str
    value: str
    is_faulty: bool


class Card(msgspec.Struct, frozen=True):
    clip: Clip
    outcome: Outcome
    text: str
    reasons: list[Reason]
    facts: list[Fact]
    player: Player | None
    related: "Card | None"


def card(case: Case, previews: Mapping[tuple[int, str], Arrays], own: Sequence[str] = ()) -> Card:
    clip, preview = case.clip, previews.get(case.key)
    return Card(
        clip,
        case.outcome,
        clip.as_written or (clip.texts[0] if clip.texts else " ".join(clip.phonemes)),
        list(_reasons(case)),
        list(_facts(case, own)),
        player(clip, preview) if preview else None,
        case.related and card(case.related, previews, own),
    )


def _reasons(case: Case) -> Iterator[Reason]:
    for code in case.codes:
        faults = [fault for fault in case.clip.faults if fault.code == code]
        messages = [fault.message for fault in faults[:_MOST_OF_A_CODE]]
        outcome = outcome_of(code, is_rejected=faults[0].rejects)
        yield Reason(code, outcome, messages, len(faults) - len(messages))


def _facts(case: Case, own: Sequence[str]) -> Iterator[Fact]:
    faulty = {name for code, (name, _) in evidence().items() if code in case.codes}
    for name, gauge in gauges(own).items():
        number = case.clip.measured.get(name, math.nan)
        if (
            gauge.label
            and math.isfinite(number)
            and (case.codes or name in (*_OF_A_REFERENCE, *own))
        ):
            yield Fact(gauge.label, gauge.show(number), name in faulty)
