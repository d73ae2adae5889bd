"""Defines `voxmill phonemize`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from voxmill.cli.flags import command_of, flags, paths
from voxmill.cli.panels import Command
from voxmill.cli.terminal import show_entries
from voxmill.corpus.ledger import Ledger
from voxmill.errors import VoxmillError
from voxmill.formats.text import lines_of, read_lines
from voxmill.options import ReadOptions, RunOptions, pop_options
from voxmill.pipeline.phonemize import phonemize_lines
from voxmill.sources.base import require_exists
from voxmill.steps.phonemes import Phonemize
from voxmill.storage.urls import refuse_url


@dataclass(frozen=True)
class _Options:
    """Turn lines of text into lines of phonemes, on standard output."""

    scheme: Annotated[str, "gruut, arpabet, espeak, gpt-sovits or gpt-sovits-v1.", "NAME"]
    language: Annotated[str, "The text's language, such as en, de or pt-BR.", "CODE"] = "en"
    lexicon: Annotated[Path | None, "Pronunciations to use before the scheme's.", "FILE"] = None


def command(name: str) -> Command:
    parameters = [
        paths("file", "FILE", "The text to read [default: standard input].", many=False),
        *flags(_Options, panel="Phonemes"),
        *flags(ReadOptions, RunOptions, only=["encoding", "cache", "workers"]),
    ]
    example = "voxmill phonemize lines.txt --scheme espeak --language de"
    return command_of(name, _phonemize, parameters, _Options.__doc__, example)


def _phonemize(options: dict[str, Any]) -> None:
    """Print each line's phonemes in UTF-8, since few of a console's code pages have IPA."""
    asked, encoding = pop_options(_Options, options), pop_options(ReadOptions, options).encoding
    step, ledger = Phonemize.of(asked.scheme, asked.lexicon), Ledger()
    run = pop_options(RunOptions, options)
    if (file := options.get("file")) and str(file) != "-":
        refuse_url("`phonemize`", file)
        name, lines = str(file), read_lines(require_exists(file), encoding)
    else:
        name, lines = "standard input", lines_of(sys.stdin.buffer, "Standard input", encoding)
    for phonemes in phonemize_lines(lines, name, step, asked.language, run, ledger):
        sys.stdout.buffer.write(phonemes.encode() + b"\n")
    sys.stdout.buffer.flush()
    show_entries(ledger)
    if ledger.rejected:
        raise VoxmillError(f"{len(ledger.rejected)} lines failed, and are empty in the output.")
