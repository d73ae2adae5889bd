"""Reads tables with a header, as spreadsheets, scripts and text editors save them."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec

from voxmill.formats.line_breaks import continues, is_key
from voxmill.formats.text import FileError, Line, read_lines

_DELIMITERS = ",;\t|"
TITLE_LINES = 20  # How far down the header may be.
CELL_LINES = 50  # Past this, a quote that has not closed never will.
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Header(msgspec.Struct, frozen=True):
    line: int
    delimiter: str
    names: list[str]
    is_quoted: bool
    padding: str
    """The character with which a spreadsheet that used another delimiter padded the lines."""

    @property
    def is_literal(self) -> bool:
        """True for Common Voice's tables, in which quotes are always part of the text."""
        return "client_id" in self.names


class Row(msgspec.Struct, frozen=True):
    line: int
    cells: dict[str, str]
    """The stripped cells, by column name. A short row lacks its last columns."""
    problem: tuple[str, str] | None = None
    """The code and the message, if the cells cannot be trusted."""
    is_wide: bool = False
    """True if it has empty cells past the last column, as it would if a cell had been split."""


def find_header(
    path: Path, encoding: str, keys: Collection[str], columns: Collection[str]
) -> Header | None:
    """Find the first line that names one of `keys` and the most `columns`, by any delimiter."""
    candidates = (
        _header(line, delimiter)
        for line in itertools.islice(read_lines(path, encoding), TITLE_LINES)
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
    """Yield the rows under the header, but for blank ones. Names match in any letter case.

    A column that is one of `prose` may hold a line break without quotes, and the delimiter too if
    it is the last.
    """
    if not (header := find_header(path, encoding, keys, columns)):
        raise FileError(
            f"{path} has no header row with a `{next(iter(keys))}` column. "
            "Start it with the names of its columns."
        )
    if repeated := [name for name in (*keys, *columns) if header.names.count(name) > 1]:
        raise FileError(f"{path}:{header.line}: there are two `{repeated[0]}` columns. Delete one.")
    lines: Iterator[Line] = itertools.islice(read_lines(path, encoding), header.line, None)
    width = len(header.names)
    if width > 1:
        lines = (_unwrapped(line, header.delimiter, header.padding) for line in lines)
    for line, cells, problem in _records(lines, header, prose):
        if header.names[-1] in prose and any(cell.strip() for cell in cells[width:]):
            cells[width - 1 :] = [header.delimiter.join(cells[width - 1 :])]
        cells = [cell.strip() for cell in cells]
        if any(cells[width:]):
            problem = problem or ("bad-row", too_many_cells(len(cells), width, header.delimiter))
        if any(cells) and not all(map(_is_named, cells, header.names)):
            named = dict(zip(header.names, cells, strict=False))
            yield Row(line, named, problem, len(cells) > width)


def too_many_cells(count: int, width: int, delimiter: str) -> str:
    return (
        f"The row has {count} cells and the header {width}. Put quotes around a "
        f"cell that holds {delimiter!r}, or write decimals with a point."
    )


def unquote(cell: str) -> str:
    """Undo a spreadsheet's quoting, if the cell is quoted from end to end."""
    match = _QUOTED.fullmatch(cell.strip())
    return match[1].replace('""', '"') if match else cell


def column_name(cell: str) -> str:
    """Spell a header's cell in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def lenient_cells(line: str, delimiter: str) -> list[str]:
    """Split a line as CSV, whatever is wrong with its quotes."""
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _header(line: Line, delimiter: str) -> Header:
    padding = line.text[-1:] if line.text.endswith(tuple({",", ";"} - {delimiter})) else ""
    text = _unwrapped(line, delimiter, padding).text
    names = list(map(column_name, lenient_cells(text, delimiter)))
    return Header(line.number, delimiter, names, '"' in text, padding)


def _unwrapped(line: Line, delimiter: str, padding: str) -> Line:
    """Undo what a spreadsheet does to a row whose delimiter it does not know."""
    text = line.text.rstrip(padding)
    if text.startswith('"') and delimiter in text:
        text = unquote(text)
    return line if text is line.text else line._replace(text=text)


def _is_named(cell: str, name: str) -> bool:
    return column_name(cell) == name


def _records(
    lines: Iterator[Line], header: Header, prose: Collection[str]
) -> Iterator[tuple[int, list[str], tuple[str, str] | None]]:
    ahead = deque(itertools.islice(lines, CELL_LINES))
    while ahead:
        number = ahead[0].number
        cells, count = _record((line.text for line in ahead), ahead[0].text, header)
        if count == 1 and len(cells) < len(header.names) and header.names[len(cells) - 1] in prose:
            cells, count = _rejoined(cells, itertools.islice(ahead, 1, None), header)
        problems = [ahead.popleft().problem for _ in range(count)]
        yield number, cells, next(filter(None, problems), None)
        ahead.extend(itertools.islice(lines, count))


def _rejoined(cells: list[str], following: Iterable[Line], header: Header) -> tuple[list[str], int]:
    """Join a row that ends in mid-text to the lines that complete it, if any do."""
    *start, text = cells
    for count, line in enumerate(following, 2):
        more, *rest = line.text.split(header.delimiter)
        if not continues(cells, [more, *rest]):
            break
        text += "\n" + more
        if len(cells) + len(rest) == len(header.names):
            return [*start, text, *rest], count
        if rest:
            break
    return cells, 1


def _record(texts: Iterable[str], first: str, header: Header) -> tuple[list[str], int]:
    """Return the cells of the record that starts with `first`, and its number of lines."""
    delimiter, width = header.delimiter, len(header.names)
    literal = first.split(delimiter)
    if '"' not in first or not any(cell.lstrip().startswith('"') for cell in literal):
        return literal, 1
    is_whole = len(literal) == width and delimiter in "\t|"
    cells, count = _quoted_record(texts, header, is_whole=is_whole)
    # Scripts write tabs and bars with no quoting: there `"Go."` is speech.
    if delimiter in "\t|" and not header.is_quoted and len(literal) == width and count < 2:
        marks = () if header.is_literal else ('""', ",")  # What makes a spreadsheet quote a cell.
        return [unquote(c) if any(mark in c for mark in marks) else c for c in literal], 1
    if count:
        return cells, count
    # The quotes are not CSV's, so they are part of the text.
    if len(literal) > width and re.search(rf'"\s+{re.escape(delimiter)}|"\s+$', first):
        return lenient_cells(first, delimiter), 1
    return list(map(unquote, literal)), 1


def _quoted_record(
    texts: Iterable[str], header: Header, *, is_whole: bool
) -> tuple[list[str], int]:
    """Read one record as strict CSV. Its number of lines is 0 if it is none.

    `is_whole` if its first line would do as a row by itself.
    """
    delimiter, width = header.delimiter, len(header.names)
    for_reader, lines = itertools.tee(texts)
    reader = csv.reader(
        (text + "\n" for text in for_reader),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    try:
        cells = next(reader)
    except csv.Error:
        return [], 0
    if reader.line_num == 1:
        return cells, 1
    # A cell may hold a line break, but one with an unclosed quote has swallowed other rows.
    first, *others = (line.split(delimiter) for line in itertools.islice(lines, reader.line_num))
    holds_a_row = any(cell.partition("\n")[2].count(delimiter) >= width - 1 for cell in cells)
    may_be_rows = [line for line in others if not continues(first, line)]
    if any(map(is_key, first)) or is_whole:
        has_swallowed = any(len(line) >= width for line in may_be_rows)
    else:
        has_swallowed = holds_a_row
    return (cells, reader.line_num) if len(cells) == width and not has_swallowed else ([], 0)
