"""The report of a run, and its files."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from voxmill.corpus.ledger import Entry

VERSION = 1
MAX_LISTED = 10_000
"""Beyond this many entries, the lists move from the JSON file to a Parquet file beside it."""


@dataclass(frozen=True)
class Report:
    """The account of a run. `clips_in` equals `kept` plus the number `rejected`."""

    path: Path
    """Of the JSON file; `Path()` for a check that wrote none."""
    target: str
    written: bool
    """Whether the output folder now holds this run's data."""
    clips_in: int
    kept: int
    rejected: list[Entry]
    warnings: list[Entry]
    steps: dict[str, dict[str, int]]
    """For each cached step, how often it was `computed` and how often it was `cached`."""
    summary: Mapping[str, Any]
    """The target's own figures."""


def write_report(report: Report, stage: Callable[[str], Path]) -> None:
    """`stage` says where a file of a given name is to be written."""
    stem, moved = report.path.stem, {}
    lists = {"rejected": report.rejected, "warnings": report.warnings}
    if sum(map(len, lists.values())) > MAX_LISTED:
        import pyarrow as pa
        import pyarrow.parquet

        rows = [{"list": kind} | asdict(entry) for kind in lists for entry in lists[kind]]
        moved = {"rejected": [], "warnings": [], "entries_file": f"{stem}.parquet"}
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), stage(f"{stem}.parquet"))
    stage(f"{stem}.json").write_bytes(report_json(report, **moved))


def report_json(report: Report, **instead: object) -> bytes:
    document: dict[str, Any] = {"version": VERSION} | vars(report)
    del document["path"]
    document["counts"] = {
        kind: dict(Counter(entry.code for entry in document[kind]))
        for kind in ("rejected", "warnings")
    }
    text = json.dumps(document | instead, default=asdict, ensure_ascii=False, indent=1)
    return f"{text}\n".encode(errors="backslashreplace")
