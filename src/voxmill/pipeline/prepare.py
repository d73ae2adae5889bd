"""The entrances to the pipeline: from a name, paths and options to a run."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError
from voxmill.options import DeviceOptions, ReadOptions, RunOptions, refuse_unknown, take
from voxmill.pipeline.runner import open_runner
from voxmill.pipeline.stages import Progress, Stages
from voxmill.report.account import Report
from voxmill.sources.registry import read_sources
from voxmill.targets.base import Request, Target
from voxmill.targets.folder import OutputFolder
from voxmill.targets.registry import TARGETS

PathLike: TypeAlias = str | os.PathLike[str]


def prepare(
    target: str, sources: PathLike | Iterable[PathLike] = (), *, out: PathLike, **options: Any
) -> Report:
    """Write the training data of `target`, a trainer, for the clips of `sources`.

    The options are those of `voxmill prepare TARGET --help`, with underscores for hyphens.
    Raises `VoxmillError`, and leaves any earlier output whole, if nothing can be written.
    """
    return run(target, TARGETS.load(target), sources, out, options)


def read(sources: PathLike | Iterable[PathLike], **options: Any) -> Iterator[Clip]:
    """The clips of `sources`, bad ones with their `faults`. No audio is decoded."""
    reading = take(ReadOptions, options)
    refuse_unknown(options)
    return read_sources(_as_paths(sources), reading, Ledger())


def _as_paths(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))


def run(
    name: str,
    target_type: type[Target],
    sources: PathLike | Iterable[PathLike],
    out: PathLike,
    options: Mapping[str, Any],
    progress: Progress = lambda outcomes, _title, _count: outcomes,
) -> Report:
    given = dict(options)
    running, reading = take(RunOptions, given), take(ReadOptions, given)
    devices = take(DeviceOptions, given) if target_type.uses_models else None
    own = take(target_type.options_type, given)
    refuse_unknown(given)
    request = Request(_as_paths(sources), Path(out), reading)
    if request.out.is_file():
        raise UsageError(f"--out: {request.out} is a file. Name a folder.")

    ledger = Ledger()
    target = target_type(request, own, ledger)
    corpus = Corpus.of(target.read())
    ledger.clips_in = len(corpus)
    models = list(target.models())
    with (
        OutputFolder(request.out, target.owner or name, force=running.force) as folder,
        open_runner(running, ledger, devices) as runner,
    ):
        runner.rehearse(models)
        stages = Stages(name, target, runner, progress, strict=running.strict)
        return stages.run(corpus, folder)
