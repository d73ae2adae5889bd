"""Feeds the model workers from the ordinary workers, so that decoding overlaps inference."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import ClassVar, Self

from voxmill.engine.jobs import Job, Loaded, Pace, Results
from voxmill.engine.workers.decoders import Decoders
from voxmill.engine.workers.pool import Pool
from voxmill.engine.workers.processes import ProcessPool, with_threads
from voxmill.engine.workers.read_ahead import ReadAhead
from voxmill.models import device
from voxmill.options import DeviceOptions
from voxmill.steps.base import Step, dependencies
from voxmill.steps.model import ModelStep
from voxmill.storage import blocks

_PLAIN_TASKS = 8  # Per worker: enough to keep them all busy behind one slow clip.
_MODEL_TASKS = 3  # Per worker: one being decoded, one in the model and one being written.
_DECODED_TOGETHER, _SHORT_CLIPS = 8, 4
# A task should take a few seconds, which is all that a kill loses, yet fill a quick GPU.
_TASK_SECONDS, _LEAST_AUDIO, _MOST_AUDIO = 4.0, 30.0, 600.0


class Workers:
    """Runs jobs on two pools, local or remote: one for plain steps, and one for models."""

    reads_ahead: ClassVar[bool] = False
    """True if the workers can see what this process has fetched."""

    def __init__(self, plain: Pool, models: Pool, devices: Sequence[str], decoders: int) -> None:
        self.devices, self.tars_at_once, self.model_workers = devices, 1, models.workers
        self._plain, self._models = plain, models
        self._decoders = Decoders(decoders)
        tasks = _MODEL_TASKS * models.workers + _PLAIN_TASKS * plain.workers
        self._relays = ThreadPoolExecutor(tasks)
        self._ahead = ReadAhead(self._start, tasks)
        self._speeds: dict[frozenset[str], float] = {}
        self._loaded: set[str] = set()
        self.on_load: Callable[[Sequence[Loaded]], None] = lambda _: None
        """A callback that runs in the caller's thread, before any clip reaches the new models."""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(blocks.forget)
            # Last to close: a relay ends when the worker that it waits for has been stopped.
            stack.callback(self._relays.shutdown, cancel_futures=True)
            for pool in (self._plain, self._models, *self._decoders.pools):
                stack.enter_context(pool)
            stack.callback(self._ahead.close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def pace(self, steps: Collection[Step]) -> Pace:
        clips = max(step.batch_size for step in steps)
        if not (models := _model_names(steps)):
            return Pace(clips, math.inf, _PLAIN_TASKS * self._plain.workers)
        seconds = min(max(self._speeds.get(models, 0) * _TASK_SECONDS, _LEAST_AUDIO), _MOST_AUDIO)
        return Pace(clips, seconds, _MODEL_TASKS * self._models.workers)

    def load(self, steps: Sequence[ModelStep]) -> None:
        self.on_load(self._models.load(steps))
        self._loaded |= _model_names(steps)

    def submit(self, jobs: list[Job]) -> Future[list[Results]]:
        models = {s.name: s for job in jobs for s in job.labels if isinstance(s, ModelStep)}
        if new := [step for name, step in models.items() if name not in self._loaded]:
            self.load(new)
        return self._ahead.submit(jobs) if self.reads_ahead else self._start(jobs)

    def _start(self, jobs: list[Job]) -> Future[list[Results]]:
        decoded = self._decoders.start(jobs)
        if any(isinstance(step, ModelStep) for job in jobs for step in job.labels):
            return self._relays.submit(lambda: self._relay(decoded() if decoded else jobs))
        if decoded:
            return self._relays.submit(lambda: self._plain.submit(decoded()).result())
        return self._plain.submit(jobs)

    def _relay(self, jobs: list[Job]) -> list[Results]:
        """Run the steps that need no model on the ordinary workers, and then the rest."""
        before, after = zip(*map(_divide, jobs), strict=True)
        done: list[Results] = [{} for _ in jobs]
        if any(job.labels for job in before):
            starts = range(0, len(jobs), _DECODED_TOGETHER)
            parts = [self._plain.submit(list(before[i : i + _DECODED_TOGETHER])) for i in starts]
            done = [results for part in parts for results in part.result()]
        rest = [job.given(results) for job, results in zip(after, done, strict=True)]
        finished, took = self._models.submit_timed(rest).result()
        models = _model_names([step for job in jobs for step in job.labels])
        self._speeds[models] = sum(job.seconds for job in jobs) / max(took, 1e-3)
        return [job.worth_keeping(a | b) for job, a, b in zip(jobs, done, finished, strict=True)]


class LocalWorkers(Workers):
    """Runs jobs in processes on this machine."""

    reads_ahead = True

    def __init__(self, cores: int, options: DeviceOptions) -> None:
        devices = options.per_worker()
        threads = with_threads(max(1, cores // len(devices)))
        models = ProcessPool([threads | {device.VARIABLE: name} for name in devices])
        decoders = 0 if cores == len(devices) == 1 else cores  # A lone worker meets clips in order.
        super().__init__(ProcessPool([with_threads(1)] * cores), models, devices, decoders)

    def pace(self, steps: Collection[Step]) -> Pace:
        if any(step.is_users() for step in steps):  # It may be slow, however short the clip.
            return super().pace(steps)
        return super().pace(steps)._replace(short_clips=_SHORT_CLIPS)


def _model_names(steps: Collection[Step]) -> frozenset[str]:
    return frozenset(step.name for step in steps if isinstance(step, ModelStep))


def _divide(job: Job) -> tuple[Job, Job]:
    early = {step: labels for step, labels in job.labels.items() if not _waits(step, job.labels)}
    late = {step: labels for step, labels in job.labels.items() if step not in early}
    rest = job if any(s.audio_format() for s in late) else replace(job, sound=None, content=None)
    return replace(job, labels=early, passing=()).given({}), replace(rest, labels=late)


def _waits(step: Step, to_run: Mapping[Step, object]) -> bool:
    """Say whether a step has yet to run, and is a model or depends on one that has yet to."""
    return step in to_run and (
        isinstance(step, ModelStep) or any(_waits(s, to_run) for s in dependencies(step).values())
    )
