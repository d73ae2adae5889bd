"""CSV and TSV files with a header, and Common Voice."""

from collections.abc import Iterator
from pathlib import Path

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.formats.table import find_header, read_table
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.listing import NOT_LISTS
from voxmill.sources.locate import Locator
from voxmill.sources.records import ALIASES, bad_line, canonical, clip_of

_COLUMNS = [alias for aliases in ALIASES.values() for alias in aliases]


class Table(Source):
    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        for table in _tables(path)[:1]:
            header = find_header(table, options.encoding, ALIASES["audio"], _COLUMNS)
            # In a list with no header, one field may well be a word like "audio".
            names = header.names if header else []
            return len(names) == 1 or len(set(names) & set(_COLUMNS)) > 1
        return False

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        if not (tables := _tables(self.path)):
            raise UsageError(f"{self.path} is not a table, and has none. Name the file itself.")
        home = tables[0].parent
        locator = Locator(home, self.options.audio_dir, home / "clips", home / "wavs")
        for table in tables:
            yield from self._read(table, locator)

    def _read(self, table: Path, locator: Locator) -> Iterator[Clip]:
        encoding, keys, texts = self.options.encoding, ALIASES["audio"], ALIASES["text"]
        header = find_header(table, encoding, keys, _COLUMNS)
        has_text = header and not set(texts).isdisjoint(header.names)
        for row in read_table(table, encoding, keys=keys, columns=_COLUMNS, prose=texts):
            source, record = f"{table}:{row.line}", canonical(row.cells)
            if "client_id" in row.cells:  # Common Voice has a file per split.
                record.setdefault("split", table.stem)
            if row.problem or (has_text and "text" not in record):
                short = "bad-row", "The row ends before its text. Give it a cell per column."
                yield bad_line(source, record.get("audio", ""), row.problem or short)
            else:
                yield clip_of({"audio": ""} | record, source, locator)


def _tables(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] * (path.suffix.lower() not in NOT_LISTS)
    # Common Voice's validated.tsv holds its three splits over again.
    for names in (["metadata.csv"], ["train.tsv", "dev.tsv", "test.tsv"], ["validated.tsv"]):
        if (path / names[0]).is_file():
            return [path / name for name in names if (path / name).is_file()]
    return []
