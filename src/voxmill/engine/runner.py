"""Streams clips through their steps, with results from the cache or else from an executor."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from voxmill.cache import values
from voxmill.cache.store import Store
from voxmill.corpus.clip import Clip, Fault
from voxmill.engine import remote_results, stored_codes
from voxmill.engine.jobs import Executor, Job, Pace, Result, Results, run_here, run_jobs, unreadable
from voxmill.engine.keys import Keys
from voxmill.errors import ClipError
from voxmill.hashing import digest
from voxmill.steps.base import Arrays, Step, dependencies
from voxmill.steps.model import ModelStep

# Cached clips that may wait behind a slow one. A large result counts as several.
_CACHED_CLIPS, _CLIP_BYTES = 256, 2**19
_SHORT_SECONDS, _SHORT_BYTES = 10.0, 2**19


class Outcome(msgspec.Struct):
    """Holds the results and faults of one clip's steps."""

    clip: Clip
    results: dict[str, Arrays]
    """The arrays of each wanted step, by name. One is missing only if there are `faults`."""
    faults: list[Fault]
    found: Collection[Step] = ()
    """The steps whose results were found in the cache."""
    stored: Collection[Step] = ()
    """The steps whose results were computed and then cached."""
    keys: Mapping[Step, bytes] = {}
    """The keys of some of those steps."""


@dataclass
class _Task:
    """Holds the jobs that go to one worker together."""

    jobs: list[Job] = field(default_factory=list)
    seconds: float = 0.0
    future: Future[list[Results]] | None = None


@dataclass
class _Waiting:
    clip: Clip
    wanted: Mapping[str, Step]
    known: Results = field(default_factory=dict)
    missing: dict[Step, bytes] = field(default_factory=dict)
    """The steps to compute, with their keys."""
    faults: list[Fault] = field(default_factory=list)
    task: _Task | None = None
    place: int = 0
    size: int = 0
    """The size of the known results, in bytes."""

    def weight(self) -> int:
        """Return how much this clip counts towards the limit on waiting cached clips."""
        return 0 if self.task else 1 + self.size // _CLIP_BYTES

    def is_ready(self) -> bool:
        return self.task is None or (self.task.future is not None and self.task.future.done())


class Runner:
    def __init__(self, cache: Store, executor: Executor) -> None:
        self.cache = cache
        self._executor = executor
        self.tars_at_once, self.model_workers = executor.tars_at_once, executor.model_workers
        self.keys = Keys(cache)
        self._filling = _Task()
        self._under_way = 0

    def try_models(self, steps: Iterable[ModelStep]) -> None:
        """Load models that have never loaded on these devices, so that a bad one fails now."""
        keys = {step: digest(self.keys.identity(step), self._executor.devices) for step in steps}
        if untried := [step for step, key in keys.items() if not self.cache.get("models", key)]:
            self._executor.load(untried)
        for step in untried:
            self.cache.put("models", keys[step], b"loads")

    def is_cached(self, step: Step, clip: Clip) -> bool:
        """Say whether a step's result for a clip is in the cache, without reading it."""
        try:
            return self.cache.has(step.name, self.keys.of(step, clip))
        except (ClipError, OSError):
            return False

    def run(
        self, clips: Iterable[Clip], steps: Callable[[Clip], Mapping[str, Step]]
    ) -> Iterator[Outcome]:
        """Yield an outcome for each clip, in order, while later clips are being computed."""
        queue: deque[_Waiting] = deque()
        held, tasks, trivial = 0, 1, None
        for clip, wanted, ready in stored_codes.read_ahead(clips, steps, self.cache):
            if isinstance(ready, dict) and not queue:
                yield Outcome(clip, dict.fromkeys(wanted, ready), [])
                continue
            # Most targets give every clip the very same mapping.
            is_free = not (queue or ready)
            if is_free and (wanted is trivial or all(map(_is_trivial, wanted.values()))):
                trivial = wanted
                yield _outcome(clip, wanted, [run_here(s, s.labels(clip)) for s in wanted.values()])
                continue
            if is_free and (outcome := self._from_cache(clip, wanted)):
                yield outcome
                continue
            queue.append(waiting := self._look_up(clip, wanted, ready))
            if waiting.missing:
                self._enqueue(waiting, pace := self._executor.pace(waiting.missing))
                tasks = pace.tasks
            held += waiting.weight()
            while queue and (
                queue[0].is_ready() or self._under_way >= tasks or held > _CACHED_CLIPS
            ):
                held -= queue[0].weight()
                yield self._finish(queue.popleft())
        self._submit()
        while queue:
            yield self._finish(queue.popleft())

    def _from_cache(self, clip: Clip, wanted: Mapping[str, Step]) -> Outcome | None:
        """Return the outcome of a clip whose every result is cached, and is no error."""
        results, keys = {}, {}
        for name, step in wanted.items():
            try:
                stored = step.cached and self.cache.get(step.name, key := self.keys.of(step, clip))
            except (ClipError, OSError):
                return None
            if not (stored and isinstance(result := values.unpack(stored), dict)):
                return None
            results[name], keys[step] = result, key
        return Outcome(clip, results, [], keys, keys=keys)

    def _look_up(self, clip: Clip, wanted: Mapping[str, Step], ready: Result | None) -> _Waiting:
        waiting = _Waiting(clip, wanted)
        if ready:
            waiting.known, waiting.size = dict.fromkeys(wanted.values(), ready), size_of(ready)
        to_find = list(reversed(list(wanted.values())))
        while to_find:
            step = to_find.pop()
            if step in waiting.known or step in waiting.missing:
                continue
            if not step.cached and _is_trivial(step):
                waiting.known[step] = run_here(step, step.labels(clip))
                waiting.size += size_of(waiting.known[step])
                continue
            try:
                key = self.keys.of(step, clip)
            except ClipError as error:
                waiting.faults.append(Fault.of(error))
                continue
            except OSError as error:
                if clip.audio is None:
                    raise
                waiting.faults.append(unreadable(clip.audio, error))
                continue
            is_kept = step.cached or remote_results.is_kept(step, clip, wanted.values())
            kind = step.name if step.cached else remote_results.KIND
            stored = self.cache.get(kind, key) if is_kept else None
            while stored and values.is_outdated(stored):  # A key's value never changes.
                stored = self.cache.get(kind, key := digest(key, stored))
            if stored:
                waiting.known[step] = values.unpack(stored)
                waiting.size += len(stored)
            else:  # Only now are its dependencies needed.
                waiting.missing[step] = key
                to_find.extend(dependencies(step).values())
        if waiting.missing and all(map(_is_light, waiting.missing)):
            labels = {step: step.labels(clip) for step in waiting.missing}
            waiting.known |= run_jobs([Job(None, labels, waiting.known)])[0]
            waiting.missing, waiting.size = {}, sum(map(size_of, waiting.known.values()))
        return waiting

    def _enqueue(self, waiting: _Waiting, pace: Pace) -> None:
        clip, wanted = waiting.clip, waiting.wanted.values()
        labels = {step: step.labels(clip) for step in waiting.missing}
        passing = [step for step in labels if not step.cached and step not in wanted]
        job = Job(clip.audio, labels, {}, passing, expected_seconds(clip))
        task = waiting.task = self._filling
        waiting.place = len(task.jobs)
        task.jobs.append(job.given(waiting.known))
        task.seconds += job.seconds
        most = max(pace.clips, pace.short_clips) if _is_short(clip) else pace.clips
        if len(task.jobs) >= most or task.seconds >= pace.seconds:
            self._submit()

    def _submit(self) -> None:
        if self._filling.jobs:
            self._filling.future = self._executor.submit(self._filling.jobs)
            self._filling = _Task()
            self._under_way += 1

    def _finish(self, waiting: _Waiting) -> Outcome:
        if waiting.task is self._filling:
            self._submit()
        computed: Results = {}
        if waiting.task and (future := waiting.task.future):
            while not future.done() and not wait([future], timeout=0.5).done:
                self.cache.flush_if_due()
            computed = future.result()[waiting.place]
            self._under_way -= waiting.place == len(waiting.task.jobs) - 1
        found, stored = [step for step in waiting.known if step.cached], []
        for step, result in computed.items():
            if step.cached and not isinstance(result, Fault):
                self.cache.put(step.name, waiting.missing[step], values.pack(result))
                stored.append(step)
            elif remote_results.is_kept(step, waiting.clip, waiting.wanted.values()):
                remote_results.keep(self.cache, waiting.missing[step], result)
        clip, known = waiting.clip, waiting.known | computed
        wanted = {name: known.get(step) for name, step in waiting.wanted.items()}
        results = {name: result for name, result in wanted.items() if isinstance(result, dict)}
        faults = [_fault(r, step, clip) for step, r in known.items() if not isinstance(r, dict)]
        return Outcome(clip, results, waiting.faults + faults, found, stored)


def expected_seconds(clip: Clip) -> float:
    """Return a clip's length as far as it is known without decoding it, or else one second."""
    return clip.measured.get("seconds", (clip.audio and clip.audio.duration) or 1.0)


def size_of(result: Result) -> int:
    return sum(array.nbytes for array in result.values()) if isinstance(result, dict) else 0


def _is_short(clip: Clip) -> bool:
    if not (span := clip.audio):
        return False
    seconds = clip.measured.get("seconds", span.duration)
    return span.stamp.size <= _SHORT_BYTES if seconds is None else seconds <= _SHORT_SECONDS


def _is_light(step: Step) -> bool:
    """Say whether running a step costs less than a cache look-up or a trip to a worker."""
    return not (step.cached or step.audio_format() or isinstance(step, ModelStep))


def _is_trivial(step: Step) -> bool:
    return _is_light(step) and not dependencies(step)


def _outcome(clip: Clip, wanted: Mapping[str, Step], results: Sequence[Result]) -> Outcome:
    outcome = Outcome(clip, {}, [])
    for name, result in zip(wanted, results):  # noqa: B905 - a keyword makes it much slower
        if isinstance(result, dict):
            outcome.results[name] = result
        else:
            outcome.faults.append(_fault(result, wanted[name], clip))
    return outcome


def _fault(failure: ClipError | Fault, step: Step, clip: Clip) -> Fault:
    if isinstance(failure, Fault):
        return failure
    # A cached error is keyed by content, so it cannot hold the file's current name.
    name = f"{Path(clip.audio.path).name}: " if clip.audio and step.audio_format() else ""
    return Fault(failure.code, name + failure.message)
