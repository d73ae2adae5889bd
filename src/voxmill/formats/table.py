"""Tables with a header, as spreadsheets, scripts and text editors save them."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from voxmill.formats.text import FileError, Line, read_lines

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # How far down the header may be.
_CELL_LINES = 50  # Past this, a quote that has not closed never will.
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    is_quoted: bool

    @property
    def is_literal(self) -> bool:
        """Common Voice's tables are, whatever their cells look like."""
        return "client_id" in self.names


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By column name, without the spaces around them. A short row lacks its last columns."""
    problem: tuple[str, str] | None = None
    """The code and the message, if the cells cannot be trusted."""


def find_header(
    path: Path, encoding: str, keys: Collection[str], columns: Collection[str]
) -> Header | None:
    """The first line to name one of `keys` and most of `columns`, by whichever delimiter."""
    candidates = (
        Header(
            line.number,
            delimiter,
            list(map(_name, _lenient(line.text, delimiter))),
            '"' in line.text,
        )
        for line in itertools.islice(read_lines(path, encoding), _TITLE_LINES)
        for delimiter in _DELIMITERS
    )
    named = [header for header in candidates if set(keys) & set(header.names)]
    return max(named, key=lambda header: len(set(columns) & set(header.names)), default=None)


def read_table(
    path: Path,
    encoding: str,
    *,
    keys: Collection[str],
    columns: Collection[str],
    prose: Collection[str] = (),
) -> Iterator[Row]:
    """The rows under the header; blank ones are skipped. Names match in any letter case.

    A last column that is one of `prose` may hold the delimiter without quotes.
    """
    if not (header := find_header(path, encoding, keys, columns)):
        raise FileError(
            f"{path} has no header row with a `{next(iter(keys))}` column. "
            "Start it with the names of its columns."
        )
    if repeated := [name for name in (*keys, *columns) if header.names.count(name) > 1]:
        raise FileError(f"{path}:{header.line}: there are two `{repeated[0]}` columns. Delete one.")
    lines = itertools.islice(read_lines(path, encoding), header.line, None)
    width = len(header.names)
    for line, cells, problem in _records(lines, header):
        if header.names[-1] in prose and any(cell.strip() for cell in cells[width:]):
            cells[width - 1 :] = [header.delimiter.join(cells[width - 1 :])]
        cells = [cell.strip() for cell in cells]
        if any(cells[width:]):
            message = (
                f"The row has {len(cells)} cells and the header {width}. Put quotes around a "
                f"cell that holds {header.delimiter!r}, or write decimals with a point."
            )
            problem = problem or ("bad-row", message)
        if any(cells) and not all(map(_is_named, cells, header.names)):
            yield Row(line, dict(zip(header.names, cells, strict=False)), problem)


def unquote(cell: str) -> str:
    """Undo a spreadsheet's quoting, if the cell is quoted from end to end."""
    match = _QUOTED.fullmatch(cell.strip())
    return match[1].replace('""', '"') if match else cell


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def _is_named(cell: str, name: str) -> bool:
    return _name(cell) == name


def _records(
    lines: Iterator[Line], header: Header
) -> Iterator[tuple[int, list[str], tuple[str, str] | None]]:
    ahead = deque(itertools.islice(lines, _CELL_LINES))
    while ahead:
        number = ahead[0].number
        cells, count = _record((line.text for line in ahead), ahead[0].text, header)
        problems = [ahead.popleft().problem for _ in range(count)]
        yield number, cells, next(filter(None, problems), None)
        ahead.extend(itertools.islice(lines, count))


def _record(texts: Iterable[str], first: str, header: Header) -> tuple[list[str], int]:
    """The cells of the record that starts with `first`, and its number of lines."""
    delimiter, width = header.delimiter, len(header.names)
    literal = first.split(delimiter)
    if '"' not in first or not any(cell.lstrip().startswith('"') for cell in literal):
        return literal, 1
    # Scripts write tabs and bars with no quoting: there `"Go."` is speech.
    if delimiter in "\t|" and not header.is_quoted and len(literal) == width:
        marks = () if header.is_literal else ('""', ",")  # What makes a spreadsheet quote a cell.
        return [unquote(c) if any(mark in c for mark in marks) else c for c in literal], 1
    reader = csv.reader(
        (text + "\n" for text in texts), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        cells = next(reader)
    except csv.Error:
        pass
    else:
        # A cell may hold a line break, but one that holds a row's delimiters has swallowed it.
        swallowed = any(cell.partition("\n")[2].count(delimiter) >= width - 1 for cell in cells)
        if reader.line_num == 1 or (len(cells) == width and not swallowed):
            return cells, reader.line_num
    # The quotes are not CSV's, so they are part of the text.
    if len(literal) > width and re.search(rf'"\s+{re.escape(delimiter)}|"\s+$', first):
        return _lenient(first, delimiter), 1
    return list(map(unquote, literal)), 1


def _lenient(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
