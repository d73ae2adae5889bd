"""The entrances to the pipeline: from a name, paths and options to a run."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError
from voxmill.options import DeviceOptions, ReadOptions, RunOptions, refuse_unknown, take
from voxmill.pipeline.passes import Passes, Progress, no_progress
from voxmill.pipeline.runner import open_runner
from voxmill.pipeline.screening import Screening
from voxmill.pipeline.stages import Stages
from voxmill.quality.options import CurationOptions
from voxmill.report.account import Report
from voxmill.sources.base import require_exists
from voxmill.sources.registry import read_sources
from voxmill.targets.base import Request, Target
from voxmill.targets.finished.registry import FINISHED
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


def check(
    target: str,
    paths: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike | None = None,
    **options: Any,
) -> Report:
    """What `target` would make of these sources, or of this finished folder. No model is loaded.

    `summary["passed"]` says whether every stage would keep every clip. With `out`, the report and
    its page are written there.
    """
    return run_check(target, paths, out, options)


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
    progress: Progress = no_progress,
) -> Report:
    call = _Call(target_type, _as_paths(sources), Path(out), options)
    models = list(call.target.models())
    with (
        OutputFolder(Path(out), call.target.owner or name, force=call.running.force) as folder,
        open_runner(call.running, call.target.ledger, call.devices) as runner,
    ):
        runner.rehearse(models)
        return call.screen(name, Passes(runner, progress)).write(folder, strict=call.running.strict)


def run_check(
    name: str,
    sources: PathLike | Iterable[PathLike],
    out: PathLike | None,
    options: Mapping[str, Any],
    progress: Progress = no_progress,
) -> Report:
    paths = _as_paths(sources)
    call = _Call(_checker(name, paths), paths, Path(out or os.devnull), options, is_check=True)
    with (
        OutputFolder(Path(out), f"check-{name}", force=call.running.force)
        if out
        else nullcontext() as folder,
        open_runner(call.running, call.target.ledger, call.devices) as runner,
    ):
        return call.screen(name, Passes(runner, progress)).check(folder)


def _checker(name: str, paths: Sequence[Path]) -> type[Target]:
    """The target itself for sources, and its reader of finished folders for those."""
    target = TARGETS.load(name)
    if name not in FINISHED.names():
        return target
    finished = FINISHED.load(name)
    kinds = {finished.recognises(require_exists(path)): path for path in paths}
    if len(kinds) > 1:
        raise UsageError(
            f"{kinds[True]} is a finished folder, and {kinds[False]} a source. Check them apart."
        )
    return finished if True in kinds else target


class _Call:
    """The options, checked; and the target, with the clips that it has read."""

    def __init__(
        self,
        target_type: type[Target],
        sources: Sequence[Path],
        out: Path,
        options: Mapping[str, Any],
        *,
        is_check: bool = False,
    ) -> None:
        given = dict(options)
        self.running, reading = take(RunOptions, given), take(ReadOptions, given)
        self.devices = take(DeviceOptions, given) if target_type.uses_models else None
        own, curation = take(target_type.options_type, given), take(CurationOptions, given)
        refuse_unknown(given)
        if out.is_file():
            raise UsageError(f"--out: {out} is a file. Name a folder.")
        self.target = target_type(Request(sources, out, reading, is_check), own, Ledger())
        self._screening = Screening(self.target, curation)
        self._corpus = Corpus.of(self.target.read())
        self.target.ledger.clips_in = len(self._corpus)

    def screen(self, name: str, passes: Passes) -> Stages:
        return Stages(name, self.target, self._corpus, self._screening, passes)
