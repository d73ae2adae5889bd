"""Describes how enhuiz/vall-e reads and splits a folder of `.qnt.pt` and `.phn.txt` files."""

import random
from collections.abc import Iterable, MutableSequence
from typing import Any, TypeVar

CODES, PHONES = ".qnt.pt", ".phn.txt"
FRAME_RATE, CODEBOOKS, LARGEST_CODE = 75, 8, 1023
TEST_MARK = ".asr.txt"
MARKERS = ("<s>", "</s>")
"""The symbols that the trainer puts around the phones, and counts among them."""

_Path = TypeVar("_Path", str, tuple[str, ...])


def is_codes(path: str | None) -> bool:
    return bool(path and path[-len(CODES) :].lower() == CODES)


def split(paths: Iterable[_Path]) -> tuple[list[_Path], list[_Path]]:
    """Split one speaker's files into training and validation, exactly as the trainer does."""
    shuffled = sorted(paths)
    count = shuffle(shuffled)
    return shuffled[:count], shuffled[count:]


def shuffle(files: MutableSequence[Any]) -> int:
    """Shuffle one speaker's sorted files as the trainer does. Return how many lead for training."""
    random.Random(0).shuffle(files)
    return count_training(len(files))


def count_training(files: int) -> int:
    return round(files * 0.95)
