"""Warns of numbers that a trainer's front end would not turn into words."""

from collections.abc import Container

from voxmill.corpus.clip import Clip, Fault
from voxmill.text.numbers import DIGIT, has_digit, numbers_in

_MOST_SHOWN, _LONGEST_SHOWN = 3, 20


def digit_faults(clip: Clip, text: str, effect: str, exempt: Container[str] = "") -> list[Fault]:
    """Return a warning if the text has numbers in digits. `effect` says what becomes of them.

    The digits in `exempt` do not count, as the trainer spells them out or another fault names them.
    """
    if not has_digit(text):
        return []
    numbers = list(dict.fromkeys(numbers_in(text, clip.language)))
    if exempt:
        numbers = [n for n in numbers if any(digit not in exempt for digit in DIGIT.findall(n))]
    if not numbers:
        return []
    shown = ", ".join(repr(number[:_LONGEST_SHOWN]) for number in numbers[:_MOST_SHOWN])
    if len(numbers) > _MOST_SHOWN:
        shown += f" and {len(numbers) - _MOST_SHOWN} more"
    message = f"Its text has {shown} in digits, which {effect}. Write the words that are said."
    return [Fault("unspelled-digits", message, rejects=False)]
