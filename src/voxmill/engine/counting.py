"""Replaces the cache and the workers in a dry run, so that work is counted and not done."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future

from voxmill.cache.store import Store
from voxmill.corpus.clip import Clip, Fault
from voxmill.engine.jobs import Job, Pace, Results, run_jobs
from voxmill.engine.runner import Outcome
from voxmill.steps.base import Step
from voxmill.steps.model import ModelStep

PENDING = Fault(code="pending", message="It has yet to be computed.")  # It reaches no report.
_HASHING_SECONDS = 20.0


class ReadOnlyCache:
    """Wraps a cache, and keeps all writes in memory."""

    def __init__(self, cache: Store) -> None:
        self.bytes_put = 0
        self._cache, self._held = cache, dict[tuple[str, bytes], bytes]()
        self._hashes_until = time.monotonic() + _HASHING_SECONDS

    def get(self, kind: str, key: bytes) -> bytes | None:
        value = self._held.get((kind, key)) or self._cache.get(kind, key)
        if value is None and kind == "files" and time.monotonic() > self._hashes_until:
            return key  # Hashing a whole corpus takes too long, so unseen files count as new.
        return value

    def has(self, kind: str, key: bytes) -> bool:
        return (kind, key) in self._held or self._cache.has(kind, key)

    def put(self, kind: str, key: bytes, value: bytes) -> None:
        self._held[kind, key] = value
        self.bytes_put += len(key) + len(value)

    def shard_of(self, kind: str, key: bytes) -> str | None:
        return None

    def use_shard(self, kind: str, name: str) -> bool:
        return self._cache.use_shard(kind, name)

    def take_room(self, kind: str, size: int) -> bool:
        return False

    def flush_if_due(self) -> None:
        pass


class CountingExecutor:
    """Counts the cached steps that it is asked to run, and runs none of them."""

    devices: Sequence[str] = ()
    tars_at_once = model_workers = 1

    def __init__(self) -> None:
        self.to_compute = Counter[str]()
        self.recordings: set[int] = set()
        """The recordings, as `recording_of` gives them, that have a clip with a pending step."""
        self._in_this_pass = Counter[str]()

    def pace(self, steps: Collection[Step]) -> Pace:
        return Pace(clips=1, seconds=1.0, tasks=1)

    def load(self, steps: Sequence[ModelStep]) -> None:
        pass

    def submit(self, jobs: list[Job]) -> Future[list[Results]]:
        future: Future[list[Results]] = Future()
        future.set_result(list(map(self._count, jobs)))
        return future

    def watch(self, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
        for outcome in outcomes:
            if PENDING in outcome.faults:
                self.recordings.add(recording_of(outcome.clip))
            yield outcome
        self.to_compute |= self._in_this_pass  # A later pass asks for some of them again.
        self._in_this_pass.clear()

    def _count(self, job: Job) -> Results:
        if not (names := [step.name for step in job.labels if step.cached]):
            return run_jobs([job])[0]
        self._in_this_pass.update(names)
        return dict.fromkeys(job.labels, PENDING)


def recording_of(clip: Clip) -> int:
    return hash(clip.audio.path if clip.audio else clip.id)
