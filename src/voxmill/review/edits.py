"""Works out a clip's next correction from its present one and the reviewer's edit."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections.clip_edits import OF_TEXT
from voxmill.reshape.corrections.pieces import Piece
from voxmill.text.languages import normalise_language

_LONGEST = 20_000
_UNWRITABLE = re.compile("[\0-\x08\x0e-\x1b\ud800-\udfff]")
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"  # Chinese and Japanese.
_BREAK = re.compile(rf"(?<= )|(?<=[{_UNSPACED}])(?=\w)")
_JOINT = re.compile(f"[{_UNSPACED}]{{2}}")


def relabel(
    old: Correction, clip: Clip, text: str | None, speaker: str | None, language: str | None
) -> Correction:
    """Return the correction with new labels. Saving a doubtful text unchanged confirms it."""
    new = old
    if text is not None:
        text = _tidy(text, "text", "Write what is said, or drop the clip.")
        if _needs_confirming(clip) or (text,) != clip.texts[:1]:
            new = replace(new, text=text, had_text=None)
    if speaker is not None and speaker != clip.speaker:
        new = replace(new, speaker=tidy_name(speaker))
    if language is not None and language != clip.language:
        tag = normalise_language(_tidy(language, "language", "Give a tag such as en."))
        new = replace(new, language=tag)
    return new


def tidy_name(speaker: str) -> str:
    return _tidy(speaker, "speaker", "Give a name.")


def move(old: Correction, clip: Clip, start: float, end: float | None) -> Correction:
    if (start, end) == (old.start, old.end):
        return old
    if old.was == ((start, end),) and not old.part:
        return replace(old, start=start, end=end, was=(), had_text=None)
    is_trusted = old.text is None and clip.texts and not _is_doubted(clip)
    had_text = clip.texts[0] if is_trusted else None
    return replace(old, start=start, end=end, was=old.anchors, had_text=had_text)


def divide(clip: Clip, share: float, place: int | None) -> Sequence[str | None]:
    """Split a clip's text before character `place`, or else at the word nearest to `share`."""
    if not (text := clip.text):
        return None, None
    if place is None:
        breaks = [found.start() for found in _BREAK.finditer(text)] or [0, len(text)]
        place = min(breaks, key=lambda start: abs(start - share * len(text)))
    elif not 0 <= place <= len(text):
        raise VoxmillError(f"The text has {len(text)} characters, so it has no place {place}.")
    return text[:place].strip(), text[place:].strip()


def split(old: Correction, at: float, texts: Sequence[str | None]) -> list[Correction]:
    whole = replace(old, was=old.anchors, had_text=None)
    return [
        replace(whole, part=f"{old.part}1", text=texts[0], end=at),
        replace(whole, part=f"{old.part}2", text=texts[1], start=at),
    ]


def merge(first: Correction, second: Correction, one: Piece, other: Piece) -> Correction:
    before, after = (piece.clip.text for piece in (one, other))
    text = (before + ("" if _JOINT.match(before[-1:] + after[:1]) else " ") + after).strip()
    stem, was = first.part[:-1], tuple(dict.fromkeys([*first.anchors, *second.anchors]))
    are_halves = one.home == other.home and (first.part, second.part) == (f"{stem}1", f"{stem}2")
    part, end = stem if are_halves else first.part, max(first, second, key=lambda c: c.stop).end
    if was == ((first.start, end),) and not part:
        was = ()
    return replace(first, part=part, text=text or None, had_text=None, end=end, was=was)


def pruned(correction: Correction, source: Clip) -> Correction:
    """Remove from a correction the labels that equal the source's."""
    is_whole = not (correction.was or correction.part)
    if is_whole and (correction.text,) == source.texts[:1] and not _needs_confirming(source):
        correction = replace(correction, text=None)
    if correction.speaker == source.speaker and len(correction.was) < 2:
        correction = replace(correction, speaker=None)
    if correction.language == source.language:
        correction = replace(correction, language=None)
    return correction


def changes_something(line: Correction) -> bool:
    given = line.drop, line.was, line.speaker, line.language, line.one_voice
    return any(given) or line.text is not None


def _needs_confirming(clip: Clip) -> bool:
    return clip.is_transcribed or _is_doubted(clip)


def _is_doubted(clip: Clip) -> bool:
    return any(fault.code in OF_TEXT for fault in clip.faults)


def _tidy(value: str, name: str, fix: str) -> str:
    if not (value := " ".join(value.split())):
        raise VoxmillError(f"The {name} is empty. {fix}")
    if len(value) > _LONGEST:
        raise VoxmillError(f"The {name} has {len(value):,} characters; the limit is {_LONGEST:,}.")
    if bad := _UNWRITABLE.search(value):
        raise VoxmillError(f"The {name} holds {bad[0]!a}, which is no character. Remove it.")
    return value
