"""What enhuiz/vall-e makes of a folder of `.qnt.pt` and `.phn.txt` files."""

import random
from collections.abc import Iterable
from typing import TypeVar

CODES, PHONES = ".qnt.pt", ".phn.txt"
TEST_MARK = ".asr.txt"
MARKERS = ("<s>", "</s>")
"""The trainer puts them around the phones, and counts them."""

_Path = TypeVar("_Path", str, tuple[str, ...])


def is_codes(path: str | None) -> bool:
    return bool(path and path.lower().endswith(CODES))


def split(paths: Iterable[_Path]) -> tuple[list[_Path], list[_Path]]:
    """The trainer's own split of one speaker's files, into training and validation."""
    shuffled = sorted(paths)
    random.Random(0).shuffle(shuffled)
    count = round(len(shuffled) * 0.95)
    return shuffled[:count], shuffled[count:]
