"""Passes over a corpus, with their progress and a tally of their steps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.table import Corpus
from voxmill.pipeline.runner import Outcome, Runner
from voxmill.steps.base import Arrays, Step

Progress: TypeAlias = Callable[[Iterator[Outcome], str, int], Iterable[Outcome]]
"""Passes a stage's outcomes through, given its title and their number."""


def no_progress(outcomes: Iterator[Outcome], _title: str, _count: int) -> Iterable[Outcome]:
    return outcomes


class Passes:
    def __init__(self, runner: Runner, progress: Progress) -> None:
        self._runner, self._progress = runner, progress
        self._tally: dict[str, dict[str, int]] = defaultdict(lambda: {"computed": 0, "cached": 0})
        self._asked_for: set[Step] = set()

    def run(
        self, corpus: Corpus, steps: Callable[[Clip], Mapping[str, Step]], title: str
    ) -> Iterator[Outcome]:
        earlier = frozenset(self._asked_for)  # A result that is fetched again is no second hit.
        last = None

        def noting(clip: Clip) -> Mapping[str, Step]:
            nonlocal last
            if (wanted := steps(clip)) is not last:
                last = wanted
                self._asked_for.update([step for step in wanted.values() if step.cached])
            return wanted

        for outcome in self._progress(self._runner.run(corpus, noting), title, len(corpus)):
            for step in outcome.found:
                self._tally[step.name]["cached"] += step not in earlier
            for step in outcome.stored:
                self._tally[step.name]["computed"] += 1
            yield outcome

    def compute(
        self, corpus: Corpus, step: Step, title: str
    ) -> Iterator[tuple[Arrays | None, list[Fault]]]:
        for outcome in self.run(corpus, lambda _: {"result": step}, title):
            yield outcome.results.get("result"), outcome.faults

    def tally(self) -> dict[str, dict[str, int]]:
        return {name: dict(counts) for name, counts in sorted(self._tally.items())}
