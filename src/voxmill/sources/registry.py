"""The sources, by their names for `--format`, and which one reads a path."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.options import ReadOptions
from voxmill.registry import Registry
from voxmill.sources.base import Source

SOURCES: Registry[Source] = Registry(
    "source",
    {
        "diffsinger": "voxmill.sources.diffsinger:DiffSingerRaw",
    },
)


def read_sources(paths: Sequence[Path], options: ReadOptions, ledger: Ledger) -> Iterator[Clip]:
    if not paths:
        raise UsageError("Name at least one source.")
    return join([_open(path, options) for path in paths], ledger)


def join(sources: Sequence[Source], ledger: Ledger) -> Iterator[Clip]:
    """The clips of all. Where there are several, an id starts with its source's number: `1:a`."""
    for number, source in enumerate(sources):
        prefix = f"{number}:" if len(sources) > 1 else ""
        for clip in source.clips(ledger):
            yield msgspec.structs.replace(clip, id=prefix + clip.id, dataset=number)


def _open(path: Path, options: ReadOptions) -> Source:
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    if options.format:
        return SOURCES.load(options.format)(path, options)
    names = [name for name in SOURCES.names() if SOURCES.load(name).recognises(path)]
    if len(names) != 1:
        choices = ", ".join(names or SOURCES.names())
        raise UsageError(f"The layout of {path} is not clear. Name it with --format: {choices}")
    return SOURCES.load(names[0])(path, options)
