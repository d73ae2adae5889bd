"""Offers the fixes that gain the most, among those that the run's command can apply."""

import math
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import msgspec

from voxmill.corpus.advice import REVIEW
from voxmill.pipeline.verdict import harm
from voxmill.pipeline.verdict.findings import Findings
from voxmill.pipeline.verdict.fitness import FATAL, seconds_missing
from voxmill.report.codes import explain
from voxmill.report.units import counted
from voxmill.report.verdict import Amount, Fix
from voxmill.text.languages import base_language

TOO_LITTLE = "too-little-audio"
_MOST_FIXES = 3
_MOST_TO_REJECT = 0.25  # Beyond this share, the fault is in how they were all recorded.

_Ranked: TypeAlias = tuple[float, Fix]
"""A fix, after the seconds of good audio that it gains."""


def _always(_found: Findings, _code: str) -> bool:
    return True


def _needs_text(found: Findings, _code: str) -> bool:
    """Tell whether Whisper is the answer. It is not where the user's own labels went unread."""
    return "unread-labels" not in found.call.target.ledger.warnings.counts


def _needs_cuts_and_text(found: Findings, code: str) -> bool:
    longest = found.call.target.clip_seconds()[1]
    lengths = (values.get("seconds", 0) for values in _of_faulty(found, code, "measured"))
    return _needs_text(found, code) and any(seconds > longest for seconds in lengths)


def _can_be_cut(found: Findings, code: str) -> bool:
    """Tell whether the texts can be divided too. The default aligner knows only English."""
    if not found.call.target.is_speech or found.options.speech.aligner:
        return True
    return all(base_language(tag) in ("", "en") for tag in _of_faulty(found, code, "language"))


def _has_no_use_for_text(found: Findings, _code: str) -> bool:
    """Tell whether the trainer learns from audio alone, and so cuts it as it likes."""
    return not found.call.target.takes_text


def _of_faulty(found: Findings, code: str, name: str) -> Iterator[Any]:
    """Yield one field of each clip that has this code."""
    rows = found.measured.stream("faults", name)
    return (value for faults, value in rows if any(fault.code == code for fault in faults))


def _are_few(found: Findings, code: str) -> bool:
    return found.warned[code].clips <= _MOST_TO_REJECT * found.kept.clips


class Remedy(msgspec.Struct, frozen=True):
    """Describes flags, or a review, that cure some codes. `{clips}` and `{code}` are filled in."""

    name: str
    codes: Sequence[str]
    sentence: str
    flags: str = ""
    """What to add to the command. Without any, the remedy is a review."""
    suits: Callable[[Findings, str], bool] = _always
    needs_audio: bool = True
    """True if it cuts, changes or hears the audio, which stored codes stand in the way of."""


_UNTRANSCRIBED = "missing-text", "empty-text"
REMEDIES = [
    Remedy(
        "slice and transcribe",
        _UNTRANSCRIBED,
        "Have {clips} with no text cut to length, and transcribed by Whisper.",
        "--slice --transcribe",
        _needs_cuts_and_text,
    ),
    Remedy(
        "transcribe",
        _UNTRANSCRIBED,
        "Have Whisper write the text of {clips} with none.",
        "--transcribe",
        _needs_text,
    ),
    Remedy(
        "slice",
        ("too-long", "long-clip"),
        "Cut {clips} to the trainer's length.",
        "--slice",
        _can_be_cut,
    ),
    Remedy(
        "slice for the trainer",
        ("partly-dropped",),
        "Cut {clips} here, as the trainer loses sound in cutting them.",
        "--slice",
        _has_no_use_for_text,
    ),
    Remedy("level", ("quiet",), "Bring {clips} up to the usual loudness.", "--loudness -23"),
    Remedy("trim", ("long-silence",), "Trim the long silence of {clips}.", "--trim-silence"),
    Remedy(
        "dedupe",
        ("duplicate",),
        "Leave out {clips} that others repeat.",
        "--dedupe",
        needs_audio=False,
    ),
    Remedy(
        "reject",
        (*harm.OF_SOUND, *harm.OF_VOICE),
        "Leave out {clips} flagged {code}.",
        "--reject {code}",
        _are_few,
        needs_audio=False,
    ),
    Remedy(
        "review",
        (*harm.OF_TEXT, *harm.DOUBTS_OF_TEXT),
        "Listen to {clips} flagged {code}, and correct the text.",
    ),
    Remedy(
        "review labels",
        (*harm.OF_LABELS, *harm.SLIGHT_OF_LABELS),
        "Listen to {clips} flagged {code}, and correct the phones or notes.",
    ),
]
"""The first that can be used is offered. Any other fault is mended by hand, as its message says."""


def best_fixes(found: Findings) -> list[Fix]:
    if not found.kept.clips and (chosen := found.rejected.get("not-selected")):
        sentence = (
            f"Loosen the selection: it leaves out {counted(chosen.clips, 'clip')}, and keeps none."
        )
        return [Fix("not-selected", chosen.clips, chosen.seconds, sentence)]
    ranked = [*_of_clips(found), *_of_the_whole(found), *_more_audio(found)]
    return [fix for _, fix in sorted(ranked, key=itemgetter(0), reverse=True)[:_MOST_FIXES]]


def _of_clips(found: Findings) -> Iterator[_Ranked]:
    for code, amount in found.mendable().items():
        yield found.weight(amount), _fix(found, code, amount, "rejected for")
    for code, amount in found.warned.items():
        if share := harm.HARM.get(code):
            yield share * found.weight(amount), _fix(found, code, amount, "flagged")


def _of_the_whole(found: Findings) -> Iterator[_Ranked]:
    """Offer each grave warning of the whole run. Its source says where, and its message what."""
    ledger, kept = found.call.target.ledger, found.kept
    fatal = (entry for code in FATAL for entry in ledger.warnings.examples.get(code, ()))
    for entry in dict.fromkeys([*fatal, *ledger.strict_warnings]):
        gain = math.inf if entry.code in FATAL else harm.AUDIBLE * found.weight(kept)
        if kept.clips:  # Otherwise it only says that none is usable.
            place = "" if entry.source in entry.message else f"{entry.source}: "
            yield gain, Fix(entry.code, kept.clips, kept.seconds, place + entry.message)


def _more_audio(found: Findings) -> Iterator[_Ranked]:
    missing = seconds_missing(found)
    beyond_mending = missing - sum(map(found.weight, found.mendable().values()))
    if beyond_mending > 0:
        widen = ", or leave less out" if "not-selected" in found.rejected else ""
        minutes = math.ceil(missing / 60)
        amount = counted(minutes, "minute") if minutes < 120 else f"{minutes / 60:.0f} hours"
        sentence = f"Add about {amount} of recordings{widen}."
        # More of the same would not get a failed run going.
        gain = beyond_mending if found.kept.clips and not found.failure else 0
        yield gain, Fix(TOO_LITTLE, 0, round(missing, 2), sentence)


def _fix(found: Findings, code: str, amount: Amount, state: str) -> Fix:
    clips, about = counted(amount.clips, "clip"), (code, amount.clips, round(amount.seconds, 2))
    for remedy in REMEDIES:
        if code in remedy.codes and _can_use(remedy, found, code):
            flags = _new_flags(remedy, found, code)
            command = found.call.again(*flags) if flags else found.call.review()
            return Fix(*about, remedy.sentence.format(clips=clips, code=code), flags, command)
    how = "its message says" if amount.clips == 1 else "their messages say"
    return Fix(*about, f"Mend {clips} {state} {code}, as {how}. {explain(code)}".strip())


def _can_use(remedy: Remedy, found: Findings, code: str) -> bool:
    call = found.call
    return not (
        call.is_finished  # No flag changes such a folder.
        or not call.refused.isdisjoint(remedy.flags.split() or [REVIEW])
        or (remedy.flags and not _new_flags(remedy, found, code))
        or (remedy.needs_audio and found.measured.any("codes"))
    ) and remedy.suits(found, code)


def _new_flags(remedy: Remedy, found: Findings, code: str) -> list[str]:
    """Return the remedy's words, less any flag that was given already and has not helped."""
    groups = [f"--{part}".split() for part in remedy.flags.format(code=code).split("--")[1:]]
    given = {name for name, value in found.call.given.items() if value} - {"reject"}
    return [word for g in groups if g[0][2:].replace("-", "_") not in given for word in g]
