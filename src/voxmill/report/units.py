"""Parses and formats sizes, times and counts."""

import re

from voxmill.errors import UsageError

_BYTES = {"": 1, "b": 1, "byte": 1, "bytes": 1} | {
    prefix + ending: base**power
    for power, prefix in enumerate("kmgtp", 1)
    for ending, base in (("", 1000), ("b", 1000), ("i", 1024), ("ib", 1024))
}
_SECONDS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w wk week weeks", 7 * 86400),
        ("mo month months", 30 * 86400),
        ("y yr year years", 365 * 86400),
    )
    for name in names.split()
}
_AMOUNT = re.compile(r"\s*([0-9]{1,20}\.?[0-9]*|\.[0-9]+)\s*([A-Za-z]*)\s*")


def parse_size(flag: str, text: str) -> int:
    match = _AMOUNT.fullmatch(text)
    if not match or match[2].lower() not in _BYTES:
        raise UsageError(f"{flag}: {text!r} is not a size. Write one like 500MB, 20GB or 1.5TiB.")
    return round(float(match[1]) * _BYTES[match[2].lower()])


def parse_age(flag: str, text: str) -> float:
    """Convert an age such as `12h` or `30d` to seconds."""
    match = _AMOUNT.fullmatch(text)
    if match and not match[2] and not float(match[1]):
        return 0
    # "6m" is no age: it is months to some, and to take it for minutes would empty their cache.
    if not match or match[2].lower() not in _SECONDS:
        raise UsageError(f"{flag}: {text!r} is not an age. Write one like 90min, 12h, 30d or 6mo.")
    return float(match[1]) * _SECONDS[match[2].lower()]


def show_size(size: int) -> str:
    for power, unit in ((4, "TB"), (3, "GB"), (2, "MB"), (1, "kB")):
        if size >= 1000**power:
            return f"{size / 1000**power:.1f} {unit}"
    return f"{size} B"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 3600 else f"{seconds / 3600:,.1f} h"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
