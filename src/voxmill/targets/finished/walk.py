"""The files under a folder, for trainers that search at any depth."""

import os
from collections.abc import Iterator
from pathlib import Path


def files_under(top: Path) -> Iterator[tuple[str, str]]:
    """Each one's folder and name. Like the trainers' `rglob`, it enters no link to a folder."""
    for folder, _, names in os.walk(top):
        yield from ((folder, name) for name in names)


def is_text(name: str) -> bool:
    """False for a file's name that is not UTF-8, which no table or clip can hold."""
    return name == name.encode(errors="replace").decode()
