"""Makes the short hashes, or marks, that tell a clip from its byte-identical copies."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from voxmill.formats.corrections import Correction
from voxmill.hashing import digest

_SEPARATOR = re.compile(f"[/{re.escape(os.sep)}]")


def file_mark(path: str) -> bytes | None:
    """Hash what a rename keeps and a copy does not: the file's number, with its time."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return digest(str(status.st_ino), status.st_mtime_ns)[:8] if status.st_ino else None


def text_mark(start: float, texts: Sequence[str]) -> bytes:
    """Hash a clip's start time with the text that the source gives it."""
    return digest(round(start * 1000), "".join(texts[:1]))[:8]


def group_mark(members: Iterable[tuple[str, str]]) -> str:
    """Hash the names and speakers of a set of copies, to see later whether it is the same set."""
    names, speakers = zip(*sorted(members), strict=True)
    # A speaker of them all tells none apart, and may be only the name of the corpus's folder.
    return digest(names, speakers if len(set(speakers)) > 1 else ())[:8].hex()


def backwards(path: str) -> tuple[str, ...]:
    return tuple(_SEPARATOR.split(path)[::-1])


def endings(paths: Iterable[str]) -> dict[str, str]:
    """Give each path its shortest ending that none of the others has."""
    ordered = sorted((backwards(path), path) for path in paths)  # Like endings are neighbours.
    found = {}
    for place, (mine, path) in enumerate(ordered):
        near = [other for other, _ in ordered[max(place - 1, 0) : place + 2] if other is not mine]
        depths = (n for n in range(1, len(mine)) if all(other[:n] != mine[:n] for other in near))
        found[path] = "/".join(reversed(mine[: next(depths, len(mine))]))
    return found


def correction_mark(line: Correction) -> str:
    """Hash what a correction does, without what only finds its clip."""
    labels = line.drop, line.text, line.speaker, line.language
    return digest(labels, line.part, line.start, line.end, line.was)[:8].hex()
