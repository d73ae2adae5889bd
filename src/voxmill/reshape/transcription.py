"""What to make of a recogniser's text: keep it, doubt it, or reject the clip."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault
from voxmill.quality.scripts import syllables_by_script
from voxmill.quality.transcripts import find_loop, tokens_of
from voxmill.steps.base import Arrays

_SOUND_TAG = re.compile(r"\[[^]]*]|\([^)]*\)|\*[^*]*\*|【[^】]*】|\uff08[^\uff09]*\uff09|[♩-♬🎵🎶]")
_NO_SPEECH, _UNSURE = 0.6, -1.0
_SPARE_SYLLABLES, _MOST_SYLLABLES_PER_SECOND = 4, 14
_SURE_OF_LANGUAGE, _SECONDS_TO_BE_SURE = 0.9, 3.0
_FIX = "If it is speech, write its text, or try a larger --asr model."


def transcribed(clip: Clip, result: Arrays, speech_seconds: float) -> Clip:
    """`speech_seconds` is how much of the clip a voice detector took for speech."""
    text = str(result["text"])
    fault = _fault(text, result, speech_seconds)
    return replace(
        clip,
        texts=(text,),
        language=clip.language or str(result["language"]),
        faults=(*clip.faults, fault) if fault else clip.faults,
    )


def prevailing_language(results: Sequence[Arrays]) -> list[str]:
    """The language for each clip of one recording: its own if that is sure, or the commonest."""
    votes: dict[str, float] = defaultdict(float)
    for result in results:
        votes[str(result["language"])] += float(result["language_probability"] * result["seconds"])
    commonest = max(sorted(votes), key=votes.__getitem__, default="")
    return [str(result["language"]) if _is_sure(result) else commonest for result in results]


def _is_sure(result: Arrays) -> bool:
    is_long = float(result["seconds"]) >= _SECONDS_TO_BE_SURE
    return is_long and float(result["language_probability"]) >= _SURE_OF_LANGUAGE


def _fault(text: str, result: Arrays, speech_seconds: float) -> Fault | None:
    shown = repr(text if len(text) <= 60 else text[:57] + "...")
    if loop := find_loop(tokens_of(text)):
        return Fault("asr-loop", f"Whisper wrote {loop[0][:40]!r} {loop[1]} times in a row. {_FIX}")
    if not result["ended"]:
        return Fault("asr-loop", f"Whisper's text {shown} does not come to an end. {_FIX}")
    if not tokens_of(text):
        return Fault("empty-text", f"Whisper heard no words. {_FIX}")
    if sign := _sign_of_invention(text, result, speech_seconds):
        return Fault("asr-invented", f"Whisper wrote {shown}, {sign}. {_FIX}")
    if (score := float(result["log_probability"])) < _UNSURE:
        message = f"Whisper is unsure of {shown} (log-probability {score:.1f}). Check the text."
        return Fault("asr-unsure", message, rejects=False)
    return None


def _sign_of_invention(text: str, result: Arrays, speech_seconds: float) -> str | None:
    if not tokens_of(_SOUND_TAG.sub(" ", text)):
        return "which describes a sound"
    syllables = sum(syllables_by_script(text).values())
    if syllables > _SPARE_SYLLABLES + _MOST_SYLLABLES_PER_SECOND * speech_seconds:
        return f"which is too much for {speech_seconds:.1f} s of speech"
    if float(result["no_speech"]) > _NO_SPEECH and float(result["log_probability"]) < _UNSURE:
        return "but it doubts that anyone speaks"
    return None
