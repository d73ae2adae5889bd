"""Which of the flagged clips are shown, and in what order."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import ASKED_FOR
from voxmill.corpus.table import Corpus
from voxmill.report.page.tally import Flagged

MOST_CASES = 200
_OF_EACH_ASKED_FOR = 3
_REJECTED, _WARNED, _LEFT_OUT = range(3)

EVIDENCE = {
    "too-long": ("seconds", 1),
    "too-short": ("seconds", -1),
    "clipped": ("clipping", 1),
    "noisy": ("snr", -1),
    "upsampled": ("bandwidth", -1),
    "quiet": ("loudness", -1),
    "cut-off": ("ending", 1),
    "low-dnsmos": ("dnsmos", -1),
    "off-pitch": ("pitch_error", 1),
    "text-mismatch": ("text_score", -1),
}
"""The measurement behind a code, and the direction in which it gets worse."""


class Case(NamedTuple):
    clip: Clip
    flags: Flagged


def choose_cases(flagged: Iterable[Flagged], clips: Corpus) -> list[Case]:
    """Those most worth showing first: the worst of each code, then the second worst, and so on.

    So a thousand missing files cannot crowd out the one clipped recording.
    """
    groups: dict[tuple[int, str], list[Flagged]] = defaultdict(list)
    for flags in flagged:
        tier = _tier(flags)
        for entry in [flags.rejection] if flags.rejection else flags.warnings:
            groups[tier, entry.code].append(flags)
    faulty, left_out = [], []
    for (tier, code), group in sorted(groups.items()):
        if tier == _LEFT_OUT:
            left_out += group[:_OF_EACH_ASKED_FOR]
        else:
            faulty.append(_worst_of(code, group, clips))
    in_turn = (flags for turn in zip_longest(*faulty) for flags in turn if flags)
    chosen = dict(islice({own.row: own for own in (*in_turn, *left_out)}.items(), MOST_CASES))
    return list(map(Case, clips.take(list(chosen)), chosen.values()))


def worst_first(cases: Iterable[Case]) -> list[Case]:
    def order(case: Case) -> tuple[int, bool, int]:
        own = codes(case.flags)
        return _tier(case.flags), "text-mismatch" not in own, -len(own)

    return sorted(cases, key=order)


def codes(flags: Flagged) -> list[str]:
    grave = (flags.rejection.code, *flags.rejection.also) if flags.rejection else ()
    return list(dict.fromkeys([*grave, *(entry.code for entry in flags.warnings)]))


def was_asked_for(flags: Flagged) -> bool:
    entry = flags.rejection
    return entry is not None and entry.code in ASKED_FOR and ASKED_FOR.issuperset(entry.also)


def _tier(flags: Flagged) -> int:
    if not flags.rejection:
        return _WARNED
    return _LEFT_OUT if was_asked_for(flags) else _REJECTED


def _worst_of(code: str, group: list[Flagged], clips: Corpus) -> list[Flagged]:
    keys = (
        (-badness, -len(codes(flags)), place)
        for place, (flags, badness) in enumerate(
            zip(group, _badness(code, group, clips), strict=True)
        )
    )
    return [group[place] for *_, place in heapq.nsmallest(MOST_CASES, keys)]


def _badness(code: str, group: list[Flagged], clips: Corpus) -> Iterator[float]:
    if code not in EVIDENCE:
        yield from [0.0] * len(group)
        return
    name, direction = EVIDENCE[code]
    for clip in clips.take([flags.row for flags in group]):
        value = clip.measured.get(name, math.nan)
        yield -math.inf if math.isnan(value) else direction * value
