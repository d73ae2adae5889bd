"""Judges a corrected clip by the voices of the clips that it takes in, however those were cut."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault, faults_within, places_within
from voxmill.reshape.corrections.stretches import MARGIN, Interval, interval, overlap, stretch_of
from voxmill.reshape.pieces import clock
from voxmill.reshape.turns import OTHER_VOICE

_SEVERAL = "several-voices"
_HEARD = {
    "not-selected": "someone speaks who is not the person in the --voice sample",
    "overlapped-speech": "two people speak at once",
    _SEVERAL: "another person takes over",
    "unsure-voice": "it is unclear who speaks",
    "unlike-speaker": "it is unclear who speaks",
}
"""What each fault of voice says of its clip, the gravest first."""
_UNCLEAR = ("unsure-voice", "unlike-speaker")
ADVICE = "In voxmill review, cut that off, or keep the clip if you hear only its speaker."
_EITHER = Fault(
    _SEVERAL,
    "It was cut from a clip with two voices, and may hold either. In voxmill review, keep it if "
    "you hear only its speaker.",
)


def is_of_voice(fault: Fault) -> bool:
    """Say whether a fault leaves a clip out for who speaks in it, or warns of a second voice."""
    if fault.code == OTHER_VOICE.code:  # A filter gives that code too.
        return fault.message == OTHER_VOICE.message
    return fault.code in _HEARD and (fault.rejects or fault.code == _SEVERAL)


def voice_fault(clip: Clip) -> Fault | None:
    return min(filter(is_of_voice, clip.faults), key=_rank, default=None)


def confirmed(clip: Clip) -> Clip:
    """Remove the faults of voice from a clip in which the user heard only its speaker."""
    return replace(clip, faults=tuple(each for each in clip.faults if not is_of_voice(each)))


def with_voice_of(clip: Clip, sources: Sequence[Clip], *, is_named: bool) -> Clip:
    """Give a new span the speaker of the clips under it, and a fault if it holds anyone else.

    `is_named` says that different names of those clips do not mean different people.
    """
    span = _span(clip)
    if not (under := [each for each in sources if overlap(span, _span(each)) > MARGIN]):
        return clip
    left_out = [(each, fault) for each in under if (fault := voice_fault(each)) and fault.rejects]
    left_out.sort(key=lambda pair: _rank(pair[1]))
    voiced = [each for each in under if not any(map(_has_no_speaker, each.faults))]
    clip = confirmed(clip)
    if not voiced:
        inherited = [_inherited(*pair, span) for pair in left_out[:1]]
        return replace(clip, faults=(*inherited, *clip.faults))
    found = [_taken_in(*pair, span) for pair in left_out]
    others = [] if is_named else [each for each in voiced if each.speaker != voiced[0].speaker]
    found += (_second_voice(each, _span(each), f"“{each.speaker}” speaks", span) for each in others)
    found += (warning for each in voiced for warning in _warnings(each, span))
    own = (fault for fault in clip.faults if not _has_no_speaker(fault))
    return replace(clip, speaker=voiced[0].speaker, faults=(*sorted(found, key=_rank)[:1], *own))


def _rank(fault: Fault) -> tuple[bool, int]:
    return not fault.rejects, list(_HEARD).index(fault.code)


def _span(clip: Clip) -> Interval:
    return interval(stretch_of(clip))


def _has_no_speaker(fault: Fault) -> bool:
    return fault.rejects and (is_of_voice(fault) or fault.code == "no-speech")


def _inherited(source: Clip, fault: Fault, span: Interval) -> Fault:
    start = _span(source)[0]
    (fault,) = faults_within(span[0] - start, span[1] - start, fault)
    return replace(_EITHER, places=fault.places) if fault.code == _SEVERAL else fault


def _taken_in(source: Clip, fault: Fault, span: Interval) -> Fault:
    """Name a clip that was left out. Speech that may well be the speaker's gives only a warning."""
    found = _second_voice(source, _span(source), _HEARD[fault.code], span)
    return replace(found, rejects=fault.code not in _UNCLEAR)


def _warnings(source: Clip, span: Interval) -> Iterator[Fault]:
    """Yield the source's warning of a second voice, unless the span leaves that voice out."""
    start, fault = _span(source)[0], voice_fault(source)
    for since, until in fault.places if fault else ():
        if overlap(span, place := (start + since, start + until)) > MARGIN:
            yield replace(
                _second_voice(source, place, "a second voice speaks", span), rejects=False
            )


def _second_voice(source: Clip, place: Interval, what: str, span: Interval) -> Fault:
    since = clock(max(place[0], span[0]), decimals=1)
    message = f"From {since} it holds {source.id}, in which {what}. {ADVICE}"
    return Fault(_SEVERAL, message, places=places_within(*span, place))
