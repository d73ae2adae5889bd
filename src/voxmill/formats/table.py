"""Tables with a header, as spreadsheets and text editors save them."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from voxmill.formats.text import FileError, read_text

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # How far down the header may be.
_CELL_LINES = 50  # Past this, a quote that has not closed never will.


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By column name, without the spaces around them."""
    problem: str | None = None
    """Why the cells cannot be trusted, and the fix."""


def read_table(path: Path, encoding: str, *, key: str, columns: Collection[str]) -> Iterator[Row]:
    """The rows under the first line that names the `key` column; blank ones are skipped.

    The delimiter is the one that makes that line a header, and names match in any letter case.
    """
    lines = [line + "\n" for line in read_text(path, encoding).split("\n")]
    position, delimiter, header = _find_header(path, lines, key, columns)
    while position < len(lines):
        cells, used, problem = _parse_record(lines, position, delimiter, len(header))
        if any(cells) and [_column_name(cell) for cell in cells] != header:
            if any(cells[len(header) :]):
                problem = (
                    f"The row has {len(cells)} cells and the header {len(header)}. Put quotes "
                    f"around a cell that holds {delimiter!r}, or write decimals with a point."
                )
            yield Row(position + 1, dict(zip(header, cells, strict=False)), problem)
        position += used


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def _find_header(
    path: Path, lines: list[str], key: str, columns: Collection[str]
) -> tuple[int, str, list[str]]:
    candidates = [
        (number, delimiter, [_column_name(cell) for cell in _split(line, delimiter)])
        for number, line in enumerate(lines[:_TITLE_LINES], 1)
        for delimiter in _DELIMITERS
    ]
    named = [candidate for candidate in candidates if key in candidate[2]]
    if not named:
        raise FileError(
            f"{path} has no header row with a `{key}` column. "
            f"Start it with the names of its columns: {','.join([key, *columns])}"
        )
    number, delimiter, header = max(named, key=lambda found: len(set(found[2]) & set(columns)))
    if repeated := [name for name in (key, *columns) if header.count(name) > 1]:
        raise FileError(f"{path}:{number}: there are two `{repeated[0]}` columns. Delete one.")
    return number, delimiter, header


def _parse_record(
    lines: list[str], position: int, delimiter: str, width: int
) -> tuple[list[str], int, str | None]:
    """The cells of the record that starts at `position`, its count of lines, and any problem."""
    following = lines[position : position + _CELL_LINES]
    if len(following[0]) > csv.field_size_limit():
        problem = f"The line is over {csv.field_size_limit():,} characters long. Split the clip."
        return _split(following[0], delimiter)[:1], 1, problem
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        cells = []
    # A cell may hold a line break, but one that also holds a row's delimiters has swallowed it.
    swallowed = any(cell.partition("\n")[2].count(delimiter) >= width - 1 > 0 for cell in cells)
    if reader.line_num > 1 and (swallowed or len(cells) != width):
        return (
            _split(following[0], delimiter),
            1,
            'A quote (") is never closed. Close or delete it.',
        )
    return [cell.strip() for cell in cells], reader.line_num, None


def _split(line: str, delimiter: str) -> list[str]:
    start = line[: csv.field_size_limit()]
    cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]
