"""Carries capitals and punctuation from one transcript of a clip over to another."""

import re
from difflib import SequenceMatcher

_STOP = re.compile(r"[.,?!;:…]")
_LAST_STOPS = re.compile(r"[.,?!;:…]*$")
_AROUND = re.compile(r"^\W+|\W+$")
_LEAST_AGREEMENT = 0.5


def is_bare(text: str) -> bool:
    """Say whether a text lacks both capitals and punctuation, in a script that has them."""
    return text.islower() and not _STOP.search(text)


def punctuated_like(bare: str, other: str) -> str:
    """Return the words of `bare`, written as `other` has them wherever the two agree."""
    ours, theirs = bare.split(), other.split()
    matcher = SequenceMatcher(None, _plain(ours), _plain(theirs), autojunk=False)
    if matcher.ratio() < _LEAST_AGREEMENT:
        return bare
    words: list[str] = []
    for change, start, end, first, stop in matcher.get_opcodes():
        words += theirs[first:stop] if change == "equal" else ours[start:end]
        if change == "replace":
            if theirs[first][:1].isupper():
                words[start - end] = _capitalised(words[start - end])
            words[-1] += _ending(theirs[stop - 1], "".join(theirs[stop : stop + 1]))
    return _capitalised(" ".join(words))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _plain(words: list[str]) -> list[str]:
    return [_AROUND.sub("", word.lower()) for word in words]


def _ending(word: str, following: str) -> str:
    """Return the punctuation after a word, but not a point that may only shorten it, as in Mr."""
    stops = "".join(_LAST_STOPS.findall(word))
    return "" if stops == "." and following and word[:1].isupper() and len(word) < 5 else stops
