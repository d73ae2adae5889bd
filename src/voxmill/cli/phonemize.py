"""`voxmill phonemize`."""

import io
import sys
from pathlib import Path

from voxmill.cli.terminal import show_entries
from voxmill.corpus.ledger import Ledger
from voxmill.errors import VoxmillError
from voxmill.formats.text import lines_of, read_lines
from voxmill.options import ReadOptions, RunOptions
from voxmill.pipeline.phonemize import phonemize_lines
from voxmill.sources.base import require_exists
from voxmill.steps.phonemes import Phonemize


def phonemize(file: Path | None, step: Phonemize, reading: ReadOptions, run: RunOptions) -> None:
    """Output is UTF-8 whatever the console's code page, few of which have IPA."""
    encoding, ledger = reading.encoding, Ledger()
    if file and str(file) != "-":
        name, lines = str(file), read_lines(require_exists(file), encoding)
    else:
        stream = io.TextIOWrapper(sys.stdin.buffer, encoding, errors="surrogateescape")
        name, lines = "standard input", lines_of(stream, "Standard input", encoding)
    for phonemes in phonemize_lines(lines, name, step, reading.language or "", run, ledger):
        sys.stdout.buffer.write(phonemes.encode() + b"\n")
    sys.stdout.buffer.flush()
    show_entries(ledger)
    if ledger.rejected:
        raise VoxmillError(f"{len(ledger.rejected)} lines failed, and are empty in the output.")
