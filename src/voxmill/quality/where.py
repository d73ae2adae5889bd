"""`--where`: a condition on a clip's measurements, which SQLite evaluates."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from voxmill.corpus.clip import Fault
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError
from voxmill.quality.faults import MEASUREMENTS

_LABELS = ("id", "speaker", "language", "split", "text")
_NUMBERS = (*MEASUREMENTS, "frames")
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)


def require_valid(condition: str, *, has_dnsmos: bool) -> None:
    list(failing(Corpus.of([]), condition))
    # SQLite takes a quoted name that it does not know for a string, and compares that.
    for name in re.findall(r'"(\w+)"\s*[<>=!]', re.sub(r"'.*?'", "", condition)):
        list(failing(Corpus.of([]), name))
    if "dnsmos" in _named(condition) and not has_dnsmos:
        raise UsageError("--where names dnsmos, which is measured only with --dnsmos.")


def failing(corpus: Corpus, condition: str) -> Iterator[tuple[int, Fault]]:
    """In order, the rows for which it does not hold, or that lack a measurement to decide it."""
    names = _named(condition)
    columns = ", ".join(["rowid - 1", *names])
    query = f"SELECT {columns} FROM clips WHERE (\n{condition}\n) IS NOT TRUE ORDER BY 1"
    with _table(corpus) as database:
        try:
            for row, *values in database.execute(query):
                found = ", ".join(f"{n} is {_shown(v)}" for n, v in zip(names, values, strict=True))
                yield (
                    row,
                    Fault("not-selected", f"--where does not hold{': ' * bool(found)}{found}."),
                )
        except (sqlite3.Error, ValueError) as error:
            raise UsageError(
                f"--where: {error}. Write it like \"snr > 30 and speaker = 'amy'\", with any of "
                f"{', '.join((*_LABELS, *_NUMBERS))}."
            ) from None


@contextmanager
def _table(corpus: Corpus) -> Iterator[sqlite3.Connection]:
    database = sqlite3.connect("")  # A temporary file, once it outgrows memory.
    try:
        columns = [*(f"{name} TEXT" for name in _LABELS), *(f"{name} REAL" for name in _NUMBERS)]
        database.execute(f"CREATE TABLE clips ({', '.join(columns)})")
        rows = (
            (
                c.id,
                c.speaker,
                c.language,
                c.split,
                c.as_written or "".join(c.texts[:1]),
                *map(c.measured.get, _NUMBERS),
            )
            for c in corpus
        )
        database.executemany(f"INSERT INTO clips VALUES ({', '.join('?' * len(columns))})", rows)
        database.set_authorizer(lambda action, *_: int(action not in _ALLOWED))
        yield database
    finally:
        database.close()


def _named(condition: str) -> list[str]:
    words = set(re.findall(r"\w+", re.sub(r"'.*?'", "", condition).lower()))
    return [name for name in (*_LABELS, *_NUMBERS) if name in words]


def _shown(value: object) -> str:
    if value is None:
        return "not measured"
    return repr(value[:40]) if isinstance(value, str) else f"{value:.5g}"
