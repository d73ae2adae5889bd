"""Finds the numbers that a text writes in digits, of any script."""

import re

from voxmill.text.languages import base_language

DIGIT, _ASCII_DIGIT = re.compile(r"\d"), re.compile("[0-9]")  # The second is twice as quick.
_NUMBER = re.compile(r"\d+(?:[.,:/\u066b\u066c\uff0e]\d+)*")
_PINYIN = (
    "(?:[ZCSzcs]h|[B-DF-HJ-NP-TW-Zb-df-hj-np-tw-z])?"
    "(?:[iuüv]?(?:a(?:ng|[ino])?|e(?:ng|[in])?|o(?:ng|u)?)|[iuüv](?:ng?)?|iu|ui)r?[1-5]"
)
_JYUTPING = "(?:(?:ng|[gk]w|[b-df-hj-npstwz])?(?:[aeiouy]{1,3}(?:ng|[kmnpt])?)|ng|m)[1-6]"
_STRESSED_VOWEL = "(?:A[AEHOWY]|E[HRY]|I[HY]|O[WY]|U[HW])[0-2]"  # ARPAbet's, such as AH0.
_CONTROL_TOKEN = r"<\|[^|<>]*\|>"
_MAY_BE_NOTATION = re.compile(r"[|0-6](?<=[A-Za-zü<].)")  # Far quicker to rule out than to match.


def _notation(syllable: str) -> re.Pattern[str]:
    word = rf"(?<![A-Za-z\d])(?:(?:{syllable})+|{_STRESSED_VOWEL})(?![A-Za-z\d])"
    return re.compile(f"{_CONTROL_TOKEN}|{word}")


_NOTATION, _CANTONESE_NOTATION = _notation(_PINYIN), _notation(_JYUTPING)


def has_digit(text: str) -> bool:
    return bool((_ASCII_DIGIT if text.isascii() else DIGIT).search(text))


def numbers_in(text: str, language: str) -> list[str]:
    """List a text's numbers as they are written. Digits that mark a tone or a stress are none."""
    if not _MAY_BE_NOTATION.search(text):
        return _NUMBER.findall(text)
    notation = _CANTONESE_NOTATION if base_language(language) == "yue" else _NOTATION
    return _NUMBER.findall(notation.sub(" ", text))
