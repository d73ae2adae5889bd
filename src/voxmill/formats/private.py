"""Writes files that only their owner can read."""

import os
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path


def write_private(path: Path, content: bytes) -> None:
    """Replace the file at once, with one that no other account could ever open."""
    # Not by `tempfile`, which on Windows retries a forbidden folder for hours.
    staged = path.with_name(f"{path.name}{uuid.uuid4().hex[:8]}.part")
    try:
        with open(staged, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)
    except BaseException:
        with suppress(OSError):
            staged.unlink()
        raise
