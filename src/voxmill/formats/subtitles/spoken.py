"""From a cue's lines to the words that are said."""

import html
import re
from typing import NamedTuple

from voxmill.formats.subtitles.blocks import visible

_READING = re.compile(r"<r[tp]\b[^<>]*>.*?(?:</r[tp]>|(?=</ruby>)|$)", re.IGNORECASE | re.DOTALL)
_BREAK = re.compile(r"<br ?/?>|\\[Nn]", re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?(?:\s([^<>]*))?>", re.IGNORECASE)
_STYLE = re.compile(
    r"</? ?(?:[biuscv]|em|strong|font|span|lang|ruby|r[btp]|p|div)(?:[\s.][^<>]*)?/?>"
    r"|<\d[\d:.,]*>|\{\\[^{}]*\}|\{/?[biu]\}|\{[ycfs]:[^{}]*\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{1,10};")  # html.unescape alone finds one in "this&nothing".

_NOTES = "\u2669-\u266c\U0001f3b5\U0001f3b6"
_BRACKETS = ("[]", "()", "{}", "\uff08\uff09", "\uff3b\uff3d", "\u3010\u3011", "\u3014\u3015")
_ASIDE = re.compile(
    "(?:"
    + "|".join(r"\{0}[^\{0}\{1}]*\{1}".format(*pair) for pair in _BRACKETS)
    + r"|</?[^\W\d][^<>]*>|(?<![\w*])\*[^*\n]+\*(?![\w*]))[:\uff1a]?"
    # Words between notes are sung, and so are those after a note that opens a line.
    + rf"|[{_NOTES}]+[^{_NOTES}]*(?<!\n)[{_NOTES}]+|^(?:- ?)?[{_NOTES}][^{_NOTES}]*|[{_NOTES}]",
    re.MULTILINE,
)
# A label in capitals names who speaks next, unless the words are in capitals too.
_NAME = re.compile(r"(?:^|(?<=[.!?]\n))[A-Z][A-Z.'_-]+(?: [A-Z\d#.]+){0,2} ?:\s(?=[^:]*[a-z])")

_DASH = r"[-\u2010-\u2015\uff0d]"
_OPENER = re.compile(rf">>+|(?!-\d){_DASH}+")
_AFTER_SENTENCE = r"(?<=[.!?\u2026\u3002\uff01\uff1f\"\u201d])"
# Only after a first dash is every other one a new speaker: a sentence may wrap before its own.
_NEXT_DASH = re.compile(rf"\n ?{_DASH}|{_AFTER_SENTENCE} ?-(?!-)|>>+")
_LONE_DASH = re.compile(rf"{_AFTER_SENTENCE} ?\n ?(?!-\d){_DASH}|>>+")

_UNSPACED = "[\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
_UNSPACED_BREAK = re.compile(rf"(?<={_UNSPACED}) ?\n ?| ?\n ?(?={_UNSPACED})")
_WORD = re.compile(r"[^\W_]")


class Spoken(NamedTuple):
    text: str
    speaker: str
    voices: int
    """How many people speak."""
    removed: list[str]
    """Descriptions of sounds, lyrics and labels."""


def unstyled(text: str) -> str:
    """As a player would show it."""
    text = _STYLE.sub("", _BREAK.sub("\n", _READING.sub("", text))).replace("\\h", " ")
    return _tidy(visible(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text)))


def spoken(lines: list[str]) -> Spoken:
    parts = ["", *_VOICE.split("\n".join(lines))]
    said: list[str] = []
    removed: list[str] = []
    names: dict[str, None] = {}
    changes = 0
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        if turns := _turns(unstyled(part), removed):
            said += turns
            changes += len(turns) - 1
            if name:
                names[unstyled(name)] = None
    text = _UNSPACED_BREAK.sub("", "\n".join(said)).replace("\n", " ")
    voices = max(len(names), changes + 1) if said else 0
    return Spoken(text, next(iter(names)) if len(names) == 1 else "", voices, removed)


def _turns(text: str, removed: list[str]) -> list[str]:
    """What each speaker says. What nobody does is added to `removed`."""

    def remove(match: re.Match[str]) -> str:
        removed.append(" ".join(match[0].split()))
        return "\0"

    for _ in range(2):  # One may lie within another.
        text = _ASIDE.sub(remove, text)
    text = _tidy(_close_gaps(text))
    opener = _OPENER.match(text)
    turns = _NEXT_DASH.split(text[opener.end() :]) if opener else _LONE_DASH.split(text)
    unnamed = [part for turn in turns for part in _NAME.sub(remove, _tidy(turn)).split("\0")]
    return [_tidy(turn) for turn in unnamed if _WORD.search(turn)]


def _close_gaps(text: str) -> str:
    """Where something was removed, leave a space only between words that need one."""
    if "\0" not in text:
        return text
    text = re.sub("[ \0]*\0 ?", "\0", text)
    return re.sub(rf"\0(?=[,.!?;]|{_UNSPACED})|(?<={_UNSPACED})\0", "", text).replace("\0", " ")


def _tidy(text: str) -> str:
    return "\n".join(" ".join(words) for line in text.split("\n") if (words := line.split()))
