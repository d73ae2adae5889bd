"""The main job: read, measure, judge, arrange, compute, write."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError, VoxmillError
from voxmill.options import ReadOptions, RunOptions, refuse_unknown, take
from voxmill.pipeline.runner import Outcome, Runner, open_runner
from voxmill.report.account import Report, write_report
from voxmill.sources.registry import read_sources
from voxmill.targets.base import Item, Request, Target
from voxmill.targets.folder import OutputFolder
from voxmill.targets.registry import TARGETS

PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[Iterator[Outcome], str, int], Iterable[Outcome]]
"""Passes a stage's outcomes through, given its title and their number."""


class NothingWrittenError(VoxmillError):
    """The clips were judged, and no output came of them. `report` says why."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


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
    own = take(target_type.options_type, given)
    refuse_unknown(given)
    request = Request(_as_paths(sources), Path(out), reading)
    if request.out.is_file():
        raise UsageError(f"--out: {request.out} is a file. Name a folder.")

    ledger = Ledger()
    target = target_type(request, own, ledger)
    corpus = Corpus.of(target.read())
    ledger.clips_in = len(corpus)
    with (
        OutputFolder(request.out, target.owner or name, force=running.force) as folder,
        open_runner(running, ledger) as runner,
    ):
        stages = _Stages(name, target, runner, progress, strict=running.strict)
        return stages.run(corpus, folder)


class _Stages:
    def __init__(
        self, name: str, target: Target, runner: Runner, progress: Progress, *, strict: bool
    ) -> None:
        self._name = name
        self._target = target
        self._ledger = target.ledger
        self._runner = runner
        self._progress = progress
        self._strict = strict
        self._steps: dict[str, dict[str, int]] = defaultdict(lambda: {"computed": 0, "cached": 0})
        self._items_offered = 0

    def run(self, corpus: Corpus, folder: OutputFolder) -> Report:
        kept = Corpus.of(self._measure_and_judge(corpus))
        summary: Mapping[str, Any] = {}
        try:
            self._require_usable()
            arranged = self._target.arrange(kept)
            self._require_usable()
            expected = self._ledger.kept
            summary = self._target.write(self._items(arranged), folder) or {}
            self._require_usable()
        except VoxmillError as error:
            raise self._give_up(error, summary, folder) from None
        if self._items_offered != expected:
            raise RuntimeError(
                f"The {self._name} target wrote {self._items_offered} of {expected} clips."
            )
        report = self._report(folder.path / f"{folder.report_stem}.json", summary, written=True)
        write_report(report, folder.stage)
        folder.publish()
        return report

    def _measure_and_judge(self, corpus: Corpus) -> Iterator[Clip]:
        outcomes = self._runner.run(corpus, self._target.measures)
        for outcome in self._progress(outcomes, "Measuring", len(corpus)):
            self._count(outcome, is_writing=False)
            measured = {
                name: float(value)
                for arrays in outcome.results.values()
                for name, value in arrays.items()
                if value.ndim == 0 and value.dtype.kind in "biuf"
            }
            clip = msgspec.structs.replace(outcome.clip, measured=measured)
            if self._ledger.judge(clip, [*clip.faults, *outcome.faults, *self._target.rules(clip)]):
                yield clip

    def _items(self, corpus: Corpus) -> Iterator[Item]:
        outcomes = self._runner.run(corpus, self._target.steps)
        for outcome in self._progress(outcomes, "Writing", len(corpus)):
            self._count(outcome, is_writing=True)
            self._items_offered += 1
            if self._ledger.judge(outcome.clip, outcome.faults):
                yield outcome.clip, outcome.results

    def _count(self, outcome: Outcome, *, is_writing: bool) -> None:
        """Tally the steps. A measurement that is fetched again for writing is not a second hit."""
        for step in outcome.found:
            if not (is_writing and step in self._target.measures(outcome.clip).values()):
                self._steps[step.name]["cached"] += 1
        for step in outcome.stored:
            self._steps[step.name]["computed"] += 1

    def _require_usable(self) -> None:
        ledger = self._ledger
        if not ledger.kept:
            raise VoxmillError("No clip is usable." if ledger.clips_in else "There are no clips.")
        if self._strict and (faults := [*ledger.rejected, *ledger.strict_warnings]):
            codes = ", ".join(dict.fromkeys(entry.code for entry in faults))
            raise VoxmillError(f"--strict allows none of these: {codes}.")

    def _give_up(
        self, error: VoxmillError, summary: Mapping[str, Any], folder: OutputFolder
    ) -> NothingWrittenError:
        """Leave the account, without passing it off as that of any earlier output."""
        has_output = folder.has_output()
        name = folder.report_stem + (".failed.json" if has_output else ".json")
        report = self._report(folder.path / name, summary, written=False)
        folder.discard()
        write_report(report, folder.stage)
        folder.publish(replace_output=not has_output)
        return NothingWrittenError(f"{error} No data was written. Report: {report.path}", report)

    def _report(self, path: Path, summary: Mapping[str, Any], *, written: bool) -> Report:
        ledger = self._ledger
        return Report(
            path=path,
            target=self._name,
            written=written,
            clips_in=ledger.clips_in,
            kept=ledger.kept,
            rejected=ledger.rejected,
            warnings=ledger.warnings,
            steps=dict(sorted(self._steps.items())),
            summary=summary,
        )
