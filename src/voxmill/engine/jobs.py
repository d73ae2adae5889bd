"""Runs steps on clips. A job is the work for one clip that an executor sends to a worker."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from voxmill.audio.sound import AudioFormat, Sound, mixed
from voxmill.audio.span import Span
from voxmill.audio.stream import StreamFormat
from voxmill.corpus.clip import Fault
from voxmill.dsp.arrays import Floats
from voxmill.errors import ClipError, SetupError
from voxmill.models import device
from voxmill.models.bridge.process import TrainerError
from voxmill.steps.base import Arrays, Inputs, Step, dependencies
from voxmill.steps.model import ModelStep
from voxmill.steps.users_code import place_of

Result: TypeAlias = Arrays | ClipError | Fault
"""A step's arrays, a `ClipError`, which is cached, or a `Fault`, which the next run retries."""
Results: TypeAlias = dict[Step, Result]
Decoded: TypeAlias = Sound | ClipError | Fault

_NO_SOUND = Sound(np.empty(0, np.float32), 0)


@dataclass(frozen=True)
class Job:
    """Holds what is left to compute for one clip."""

    audio: Span | None
    labels: dict[Step, object]
    """The steps to run, each with the labels that it reads."""
    known: Results
    """The results that those steps depend on, where already known."""
    passing: Collection[Step] = ()
    """Steps whose results only feed other steps. They can be large, so they stay in the worker."""
    seconds: float = 1.0
    """The amount of work, in seconds of audio."""
    sound: Decoded | None = None
    """The audio, if it has been decoded elsewhere."""
    content: bytes | None = None
    """The recording's bytes, if they have been read elsewhere."""

    def given(self, results: Results) -> Self:
        """Return a copy that knows only the results its steps need, from `known` and `results`."""
        needed = {other for step in self.labels for other in dependencies(step).values()}
        known = self.known | results
        return replace(self, known={step: known[step] for step in needed & known.keys()})

    def worth_keeping(self, results: Results) -> Results:
        return {s: r for s, r in results.items() if not (s in self.passing and isinstance(r, dict))}


class Pace(NamedTuple):
    """Limits a task's clips and seconds of audio, and the number of tasks under way."""

    clips: int
    seconds: float
    tasks: int
    short_clips: int = 0
    """A higher limit for short clips, whose work costs little more than a trip to a worker."""


class Executor(Protocol):
    devices: Sequence[str]
    tars_at_once: int
    """The number of tars that it reads side by side."""
    model_workers: int

    def pace(self, steps: Collection[Step]) -> Pace: ...

    def load(self, steps: Sequence[ModelStep]) -> None:
        """Run `load_models(steps)` on every device, and wait for it."""

    def submit(self, jobs: list[Job]) -> Future[list[Results]]:
        """Start `run_jobs(jobs)` on a worker, and return its future."""


class Loaded(NamedTuple):
    """Says where a worker has put a model, with a warning if that leaves a GPU unused."""

    placement: device.Placement
    warning: str | None


def load_models(steps: Sequence[ModelStep]) -> list[Loaded]:
    """Load the steps' models, and return the placement of each that has one."""
    placements = [getattr(step.model, "placement", None) for step in steps]
    return [
        Loaded(placement, device.unused_gpu(placement))
        for placement in placements
        if isinstance(placement, device.Placement)
    ]


def run_jobs(jobs: Sequence[Job]) -> list[Results]:
    """Run the jobs, and return each one's new results. A step whose dependency failed has none."""
    clips = [_Working(job) for job in jobs]
    for step in sorted(dict.fromkeys(step for job in jobs for step in job.labels), key=_depth):
        ready = {clip: inputs for clip in clips if (inputs := clip.inputs(step))}
        for clip, result in zip(ready, _compute(step, ready), strict=True):
            clip.results[step] = result
    return [job.worth_keeping(clip.results) for job, clip in zip(jobs, clips, strict=True)]


def decode_all(spans: Sequence[tuple[Span, bool]]) -> list[Decoded]:
    """Decode each span. Mix it to one channel if it is paired with True, to halve what is sent."""
    found = []
    for span, is_mixed in spans:
        if isinstance(sound := _decode(span), Sound) and is_mixed:
            sound = Sound(mixed(sound.samples)[:, None], sound.rate)
        found.append(sound)
    return found


def run_here(step: Step, labels: object) -> Result:
    """Run a step that needs neither audio nor another step, without a job's overhead."""
    try:
        result = step.compute(Inputs(_NO_SOUND, labels, {}))
        return _as_arrays(step, result) if step.is_users() else result
    except Exception as error:
        return _step_failure(step, error)


def unreadable(span: Span, error: OSError) -> Fault:
    fix = "Close any program that is writing it, check"
    if span.stamp.version:
        fix = "Check the connection and"
    return Fault(
        "unreadable-audio",
        f"{span.path} could not be read: {error.strerror or error}. {fix} its permissions, and "
        "run again.",
    )


def _depth(step: Step) -> int:
    return 1 + max(map(_depth, dependencies(step).values()), default=0)


def _compute(step: Step, batch: Mapping["_Working", Inputs]) -> Sequence[Result]:
    if not batch:
        return []
    try:
        return [
            result if isinstance(result, ClipError) else _as_arrays(step, result)
            for result in step.compute_batch(list(batch.values()))
        ]
    except SetupError:
        raise
    except Exception as error:
        if len(batch) > 1:  # With fresh inputs, as the first try may have used up their blocks.
            return [_compute(step, {clip: clip.inputs(step) or batch[clip]})[0] for clip in batch]
        return [_step_failure(step, error)]


def _as_arrays(step: Step, result: Arrays) -> Arrays:
    if not isinstance(result, Mapping):
        raise TypeError(f"it returned {type(result).__name__}, and not a dict of arrays")
    arrays = {name: np.asarray(value) for name, value in result.items()}
    for name, array in arrays.items() if step.cached else ():
        if array.dtype.hasobject or not isinstance(name, str):
            kind = type(result[name]).__name__
            raise TypeError(f"it returned {kind} as {name!r}, and not a named number or array")
    return arrays


def _step_failure(step: Step, error: Exception) -> ClipError | Fault:
    is_known = isinstance(error, ClipError | _RetryableError) or device.advice(error)
    if is_known or not step.is_users():
        return _failure(f"The {step.name} step", error)
    cause = f"{type(error).__name__}: {error}"
    return Fault("step-failed", f"Your {step.name} step failed{place_of(error)} with {cause}")


def _failure(what: str, error: Exception) -> ClipError | Fault:
    if isinstance(error, ClipError):
        return error
    if isinstance(error, _RetryableError):
        return error.fault
    if fix := device.advice(error, has_precision=not isinstance(error, TrainerError)):
        fix += " The next run tries again."
    else:
        fix = "The next run tries again; if it fails again, please report this with the clip."
    return Fault("step-failed", f"{what} failed with {type(error).__name__}: {error}. {fix}")


class _Working:
    """Holds a job under way. Its audio is decoded once, and converted once per format."""

    def __init__(self, job: Job) -> None:
        self.results: Results = {}
        self._job = job
        self._decoded = job.sound
        self._converted: dict[AudioFormat | None, Sound] = {None: _NO_SOUND}

    def inputs(self, step: Step) -> Inputs | None:
        """Gather a step's inputs, or return None if the step is not to run on this clip."""
        if step not in self._job.labels:
            return None
        needed = {}
        for name, dependency in dependencies(step).items():
            result = self.results.get(dependency, self._job.known.get(dependency))
            if not isinstance(result, dict):
                return None
            needed[name] = result
        wanted = step.audio_format()
        if isinstance(wanted, StreamFormat) and self._job.audio:
            return Inputs(
                _NO_SOUND,
                self._job.labels[step],
                needed,
                _blocks(wanted, self._job.audio, self._job.content),
            )
        if wanted and self._job.audio and wanted not in self._converted:
            self._decoded = self._decoded or _decode(self._job.audio, self._job.content)
            if not isinstance(self._decoded, Sound):
                self.results[step] = self._decoded
                return None
            self._converted[wanted] = wanted.convert(self._decoded)
        inputs = Inputs(self._converted[wanted], self._job.labels[step], needed)
        # Other steps share these arrays, and a user's may change them in place.
        return deepcopy(inputs) if step.is_users() else inputs


class _RetryableError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


def _blocks(form: StreamFormat, span: Span, content: bytes | None) -> Iterator[Floats]:
    try:
        try:
            yield from form.blocks(span, content)
        finally:
            span.require_unchanged()
    except OSError as error:
        raise _RetryableError(unreadable(span, error)) from None


def _decode(span: Span, content: bytes | None = None) -> Decoded:
    from voxmill.audio.decode import decode

    try:
        try:
            return decode(span, content)
        finally:  # Neither audio nor a `ClipError` may be cached under the hash of other content.
            span.require_unchanged()
    except OSError as error:
        return unreadable(span, error)
    except Exception as error:
        return _failure("Decoding", error)
