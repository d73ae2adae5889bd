"""Lines with bars, or else tabs, between their fields."""

import itertools
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from voxmill.formats.table import unquote
from voxmill.formats.text import read_lines

_SAMPLE = 200  # Lines that decide the layout.


def split_fields(line: str) -> list[str]:
    # A spreadsheet takes such a line for one cell, and quotes all of it if it holds a comma.
    line = unquote(line).strip(" ") if "|" in line else line.replace("\t", "|")
    fields = line.strip().split("|")
    is_all_quoted = all(unquote(field) != field for field in fields)
    return list(map(unquote, fields)) if is_all_quoted else fields


def read_sample(path: Path, encoding: str) -> list[list[str]]:
    lines = itertools.islice(read_lines(path, encoding), _SAMPLE)
    return [trimmed(fields) for line in lines if len(fields := split_fields(line.text)) > 1]


def trimmed(fields: list[str]) -> list[str]:
    """Without what a bar at the end of the line adds."""
    return fields[:-1] if len(fields) > 2 and not fields[-1].strip() else fields


def usual_width(sample: list[list[str]]) -> int:
    """A text given twice is no accident, so it outweighs a line that may be short by mistake."""
    twice = [3 for fields in sample if len(fields) == 3 and are_alike(*fields[1:])]
    widths = Counter(sorted([*map(len, sample), *twice]))
    return max(widths, key=widths.__getitem__, default=0)


def are_alike(text: str, other: str) -> bool:
    return SequenceMatcher(None, text[:300], other[:300]).ratio() > 0.8


def is_padded(path: Path, encoding: str) -> bool:
    """A spreadsheet splits such lines at their commas, and saves them all with equally many."""
    sample = itertools.islice(read_lines(path, encoding), _SAMPLE)
    lines = [line.text for line in sample if line.text]
    is_even = len({line.count(",") for line in lines}) == 1
    return is_even and any(line.endswith((",,", ".,", "?,", "!,")) for line in lines)
