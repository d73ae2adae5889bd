"""The stages of a run: measure, judge, arrange, compute, write."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.table import Corpus
from voxmill.errors import VoxmillError
from voxmill.pipeline.runner import Outcome, Runner
from voxmill.report.account import Report, write_report
from voxmill.steps.base import Arrays, Step
from voxmill.targets.base import Item, Target
from voxmill.targets.folder import OutputFolder

Progress: TypeAlias = Callable[[Iterator[Outcome], str, int], Iterable[Outcome]]
"""Passes a stage's outcomes through, given its title and their number."""


class NothingWrittenError(VoxmillError):
    """The clips were judged, and no output came of them. `report` says why."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


class Stages:
    """One run of a target over a corpus."""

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
        self._fitted_on: set[Step] = set()
        self._items_offered = 0

    def run(self, corpus: Corpus, folder: OutputFolder) -> Report:
        kept = Corpus.of(self._measure_and_judge(corpus))
        summary: Mapping[str, Any] = {}
        try:
            self._require_usable()
            arranged = self._target.arrange(kept)
            self._require_usable()
            self._target.fit(arranged, self._compute)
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
            clip = self._target.with_results(outcome.clip, outcome.results)
            if self._ledger.judge(clip, [*clip.faults, *outcome.faults, *self._target.rules(clip)]):
                yield clip

    def _compute(
        self, corpus: Corpus, step: Step, title: str
    ) -> Iterator[tuple[Arrays | None, list[Fault]]]:
        self._fitted_on.add(step)
        outcomes = self._runner.run(corpus, lambda _: {"result": step})
        for outcome in self._progress(outcomes, title, len(corpus)):
            self._count(outcome, is_writing=False)
            yield outcome.results.get("result"), outcome.faults

    def _items(self, corpus: Corpus) -> Iterator[Item]:
        outcomes = self._runner.run(corpus, self._target.steps)
        for outcome in self._progress(outcomes, "Writing", len(corpus)):
            self._count(outcome, is_writing=True)
            self._items_offered += 1
            if self._ledger.judge(outcome.clip, outcome.faults):
                yield outcome.clip, outcome.results

    def _count(self, outcome: Outcome, *, is_writing: bool) -> None:
        """Tally the steps. A result that is fetched again for writing is not a second hit."""
        for step in outcome.found:
            if not is_writing or not (
                step in self._fitted_on or step in self._target.measures(outcome.clip).values()
            ):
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
