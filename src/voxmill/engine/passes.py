"""Runs passes over a corpus, shows their progress, and counts computed and cached results."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.spool import Spool
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.engine.blocks import Blocks
from voxmill.engine.decode_order import order_to_compute
from voxmill.engine.runner import Outcome, Runner
from voxmill.steps.base import Arrays, Step

_SAMPLE = 256

Progress: TypeAlias = Callable[[Iterator[Outcome], str, int], Iterable[Outcome]]
"""A function that wraps a pass's outcomes to show progress, given its title and their number."""


def no_progress(outcomes: Iterator[Outcome], _title: str, _count: int) -> Iterable[Outcome]:
    return outcomes


class Passes:
    def __init__(self, runner: Runner, progress: Progress) -> None:
        self._runner, self._blocks, self._progress = runner, Blocks(runner), progress
        self._tally: dict[str, dict[str, int]] = defaultdict(lambda: {"computed": 0, "cached": 0})
        self._asked_for: set[Step] = set()
        self.model_workers = runner.model_workers

    def run(
        self,
        corpus: Corpus,
        steps: Callable[[Clip], Mapping[str, Step]],
        title: str,
        watch: Callable[[Iterable[Outcome]], Iterable[Outcome]] = iter,
    ) -> Iterator[Outcome]:
        """Yield an outcome for each clip, in their order. `watch` sees them as they are made."""
        earlier = frozenset(self._asked_for)  # A result that is fetched again is no second hit.
        last: Mapping[str, Step] = {}

        def noting(clip: Clip) -> Mapping[str, Step]:
            """Give equal steps as the very same mapping, which is quicker to recognise."""
            nonlocal last
            if (wanted := steps(clip)) is not last and wanted != last:
                last = wanted
                self._asked_for.update([step for step in wanted.values() if step.cached])
            return last

        def outcomes(clips: Corpus) -> Iterable[Outcome]:
            # Stored codes are read in blocks of their own.
            has_audio = any(clips.take(range(min(len(clips), _SAMPLE))).stream("audio"))
            run = self._blocks.run if has_audio else self._runner.run
            return self._progress(run(clips, noting), title, len(clips))

        order = order_to_compute(corpus, self._runner.tars_at_once)
        found: Collection[Step] = ()
        hits: list[tuple[dict[str, int], bool]] = []
        for outcome in _in_order(corpus, order, lambda clips: watch(outcomes(clips))):
            if outcome.found is not found:
                found = outcome.found
                hits = [(self._tally[step.name], step not in earlier) for step in found]
            for counts, is_new in hits:
                counts["cached"] += is_new
            for step in outcome.stored:
                self._tally[step.name]["computed"] += 1
            yield outcome

    def compute(
        self, corpus: Corpus, step: Step, title: str
    ) -> Iterator[tuple[Arrays | None, list[Fault]]]:
        wanted = {"result": step}
        for outcome in self.run(corpus, lambda _: wanted, title):
            yield outcome.results.get("result"), outcome.faults

    def write_no_records(self) -> None:
        """Spare this run the tenth that it costs to make the next one quicker."""
        self._blocks.writes_records = False

    def is_cached(self, step: Step, clip: Clip) -> bool:
        return self._runner.is_cached(step, clip)

    def tally(self) -> dict[str, dict[str, int]]:
        return {name: dict(counts) for name, counts in sorted(self._tally.items())}


def _in_order(
    corpus: Corpus, order: Array | None, run: Callable[[Corpus], Iterable[Outcome]]
) -> Iterator[Outcome]:
    """Run the rows in `order`, and yield outcomes in the corpus's. Early ones wait on disk."""
    if order is None:
        yield from run(corpus)
        return
    places, due, aside = np.full(len(corpus) + 1, -1), 0, _Aside()
    for row, outcome in zip(order.data, run(corpus.take(order)), strict=True):
        if row != due:
            places[row] = aside.put(outcome)
            continue
        yield outcome
        while (place := places[due := due + 1]) >= 0:
            yield aside.take(place)


class _Aside:
    """Keeps outcomes on disk until they are due, and frees the disk whenever none is left."""

    def __init__(self) -> None:
        self._spool, self._bounds, self._waiting = Spool(), array("q", [0]), 0
        self._numbers: dict[Step, int] = {}  # Pickle cannot name a step that a notebook defined.
        self._steps: list[Step] = []

    def put(self, outcome: Outcome) -> int:
        """Store an outcome, and return the place from which to take it."""
        numbered = [list(map(self._number, each)) for each in (outcome.found, outcome.stored)]
        parts = outcome.clip, outcome.results, outcome.faults, numbered
        self._bounds.append(self._spool.append(pickle.dumps(parts, pickle.HIGHEST_PROTOCOL)))
        self._waiting += 1
        return len(self._bounds) - 2

    def take(self, place: int) -> Outcome:
        packed = self._spool.read(*self._bounds[place : place + 2])
        clip, results, faults, numbered = pickle.loads(packed)
        self._waiting -= 1
        if not self._waiting:
            self._spool, self._bounds = Spool(), array("q", [0])
        found, stored = ([self._steps[number] for number in numbers] for numbers in numbered)
        return Outcome(clip, results, faults, found, stored)

    def _number(self, step: Step) -> int:
        if step not in self._numbers:
            self._numbers[step] = len(self._steps)
            self._steps.append(step)
        return self._numbers[step]
