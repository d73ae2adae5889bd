"""Splits a text into its written words, and finds where its sentences end."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from voxmill.patterns import compiled_on_use

# Thai, Lao, Burmese, Khmer, kana and Han, and the punctuation that goes with them.
_UNSPACED = compiled_on_use(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff01-\uff0f\uff1a-\uff1f\uff61-\uff9f\U00020000-\U0003ffff]"
)
_STOPS = ".!?\u2026\u3002\uff01\uff1f\uff0e\uff61\u0964\u0965\u061f\u06d4\u0589\u1362\u104b\u17d4"
_ENDING = compiled_on_use(rf"[{_STOPS}]\W*$")
_OPENERS = "\N{INVERTED QUESTION MARK}\N{INVERTED EXCLAMATION MARK}"
_SIGNS = "&%+=@\N{DEGREE SIGN}\N{SECTION SIGN}\N{MULTIPLICATION SIGN}\N{FULLWIDTH PERCENT SIGN}"
_INITIALS = compiled_on_use(r"\W*(?:[^\W\d]\.)+")
_TITLES = {
    "": "mr mrs ms dr prof st vs etc vol",
    "en": "messrs mt jr sr rev hon gen col capt lt sgt gov ltd inc co fig ch pp approx dept ave",
    "de": "hr fr nr bzw usw ca vgl ggf evtl str",
    "es": "sr sra srta dra ud uds pág núm",
    "fr": "mme mlle mm mgr ste",
    "it": "sig dott avv ecc",
    "nl": "dhr mevr bijv enz",
    "pt": "sr sra dra pág",
    "ru": "ул стр др проф",
}
_ABBREVIATIONS = {language: set(words.split()) for language, words in _TITLES.items()}


class Written(NamedTuple):
    text: str
    """The word with its punctuation, and any space after it that `join` would not add."""
    start: int
    """The index of the word's first character in the text."""


def is_wordlike(character: str) -> bool:
    kind = unicodedata.category(character)
    return kind[0] in "LN" or kind == "Sc" or character in _SIGNS


def is_abbreviation(word: str, language: str) -> bool:
    """Say whether a word, given without its punctuation, is a common abbreviation."""
    of_language = _ABBREVIATIONS.get(language.partition("-")[0] or "en", ())
    return word.lower() in _ABBREVIATIONS[""] or word.lower() in of_language


def split_words(text: str) -> list[Written]:
    """Split a text into words. In a script without spaces, each character is a word."""
    starts = list(_starts(text))
    spans = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    words = [" ".join(span.split()) for span in spans]
    for row, (word, after) in enumerate(pairwise(words)):
        if spans[row][-1].isspace() and not _gap(word, after):
            words[row] += " "
    return list(map(Written, words, starts))


def join(words: Iterable[str]) -> str:
    pairs = pairwise([*words, ""])
    return "".join(word + _gap(word, after) for word, after in pairs).rstrip()


def sentence_ends(text: str, words: list[Written], language: str) -> list[bool]:
    """Say for each word whether it ends a sentence. A blank line ends one too."""
    ends = [
        text.count("\n", word.start, after.start) > 1 or _stops(word.text, after.text, language)
        for word, after in pairwise(words)
    ]
    return [*ends, True] if words else []


def _stops(word: str, after: str, language: str) -> bool:
    if not (ending := _ENDING.search(word)) or ending[0].rstrip()[-1] in ",;:":
        return False
    if ending[0].rstrip() == ".":
        bare = "".join(filter(is_wordlike, word))
        if is_abbreviation(bare, language) or (_INITIALS.fullmatch(word) and bare != "I"):
            return False
    return not next(filter(is_wordlike, after)).islower() or (word.islower() and ending[0] == ".")


def _gap(word: str, after: str) -> str:
    return "" if _UNSPACED.search(word + after) else " "


def _starts(text: str) -> Iterator[int]:
    """Yield each word's start. Punctuation joins the word before, unless it opens something."""
    previous, opening, is_parted = "", None, False
    for place, character in enumerate(text):
        if character.isspace():
            is_parted = True
            if opening is not None and not (_opens(text[opening]) and text[opening - 1].isspace()):
                opening = None
        elif is_wordlike(character):
            if not previous:
                yield len(text) - len(text.lstrip())
            elif is_parted or _UNSPACED.search(previous + character):
                yield place if opening is None else opening
            previous, opening, is_parted = character, None, False
        else:
            is_parted |= bool(_UNSPACED.match(character))
            if opening is None and (text[place - 1].isspace() or _opens(character)):
                opening = place


def _opens(character: str) -> bool:
    return unicodedata.category(character) in ("Ps", "Pi") or character in _OPENERS
