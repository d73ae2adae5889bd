"""Streaming clips through their steps: from the cache where possible, else from an executor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path

from voxmill.cache import values
from voxmill.cache.store import Cache
from voxmill.corpus.clip import Clip, Fault
from voxmill.errors import ClipError
from voxmill.pipeline.jobs import Executor, Job, Results, unreadable
from voxmill.pipeline.keys import Keys
from voxmill.steps.base import Arrays, Step, dependencies

# How far to look ahead of a slow clip: enough to keep the workers busy, with memory bounded.
_TASKS_PER_WORKER = 8
_CACHED_CLIPS = 256


@dataclass
class Outcome:
    """What became of one clip's steps."""

    clip: Clip
    wanted: Mapping[str, Step]
    cached: Results = field(default_factory=dict)
    computed: Results = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    @property
    def results(self) -> dict[str, Arrays]:
        """Of the wanted steps that succeeded, which is all of them unless there are `faults`."""
        known = self.cached | self.computed
        found = {name: known.get(step) for name, step in self.wanted.items()}
        return {name: result for name, result in found.items() if isinstance(result, dict)}


@dataclass
class _Task:
    """Jobs that go to one worker together."""

    jobs: list[Job] = field(default_factory=list)
    future: Future[list[Results]] | None = None


@dataclass
class _Waiting:
    outcome: Outcome
    missing: dict[Step, bytes]
    """The steps to compute, with their keys."""
    task: _Task | None = None
    place: int = 0

    def is_ready(self) -> bool:
        return self.task is None or (self.task.future is not None and self.task.future.done())


class Runner:
    def __init__(self, cache: Cache, executor: Executor) -> None:
        self._cache = cache
        self._executor = executor
        self._keys = Keys(cache)
        self._filling = _Task()

    def run(
        self, clips: Iterable[Clip], steps: Callable[[Clip], Mapping[str, Step]]
    ) -> Iterator[Outcome]:
        """An outcome per clip, in their order, while later ones are being computed."""
        queue: deque[_Waiting] = deque()
        jobs, limit = 0, 1
        for clip in clips:
            queue.append(waiting := self._look_up(clip, steps(clip)))
            if waiting.missing:
                batch_size = max(step.batch_size for step in waiting.missing)
                self._enqueue(waiting, batch_size)
                jobs, limit = jobs + 1, _TASKS_PER_WORKER * self._executor.workers * batch_size
            while queue and (
                queue[0].is_ready() or jobs >= limit or len(queue) - jobs > _CACHED_CLIPS
            ):
                jobs -= bool(queue[0].missing)
                yield self._finish(queue.popleft())
        self._submit()
        while queue:
            yield self._finish(queue.popleft())

    def _look_up(self, clip: Clip, wanted: Mapping[str, Step]) -> _Waiting:
        outcome = Outcome(clip, wanted)
        missing: dict[Step, bytes] = {}
        to_find = list(reversed(list(wanted.values())))
        while to_find:
            step = to_find.pop()
            if step in outcome.cached or step in missing:
                continue
            try:
                key = self._keys.of(step, clip)
            except ClipError as error:
                outcome.faults.append(Fault(error.code, error.message))
                continue
            except OSError as error:
                if clip.audio is None:
                    raise
                outcome.faults.append(unreadable(clip.audio, error))
                continue
            if (stored := self._cache.get(step.name, key)) is not None:
                outcome.cached[step] = values.unpack(stored)
            else:  # Only now are its dependencies needed.
                missing[step] = key
                to_find.extend(dependencies(step).values())
        return _Waiting(outcome, missing)

    def _enqueue(self, waiting: _Waiting, batch_size: int) -> None:
        clip, cached = waiting.outcome.clip, waiting.outcome.cached
        needed = {other for step in waiting.missing for other in dependencies(step).values()}
        labels = {step: step.labels(clip) for step in waiting.missing}
        task = waiting.task = self._filling
        waiting.place = len(task.jobs)
        task.jobs.append(Job(clip.audio, labels, {s: cached[s] for s in needed & cached.keys()}))
        if len(task.jobs) >= batch_size:
            self._submit()

    def _submit(self) -> None:
        if self._filling.jobs:
            self._filling.future = self._executor.submit(self._filling.jobs)
            self._filling = _Task()

    def _finish(self, waiting: _Waiting) -> Outcome:
        outcome = waiting.outcome
        if waiting.task is self._filling:
            self._submit()
        if waiting.task and (future := waiting.task.future):
            while not wait([future], timeout=0.5).done:
                self._cache.flush_if_due()
            outcome.computed = future.result()[waiting.place]
        for step, result in outcome.computed.items():
            if not isinstance(result, Fault):
                self._cache.put(step.name, waiting.missing[step], values.pack(result))
        for step, result in (outcome.cached | outcome.computed).items():
            if not isinstance(result, dict):
                outcome.faults.append(_fault(result, step, outcome.clip))
        return outcome


def _fault(failure: ClipError | Fault, step: Step, clip: Clip) -> Fault:
    if isinstance(failure, Fault):
        return failure
    # A cached verdict is about content, and cannot know what the file is called today.
    name = f"{Path(clip.audio.path).name}: " if clip.audio and step.audio_format() else ""
    return Fault(failure.code, name + failure.message)
