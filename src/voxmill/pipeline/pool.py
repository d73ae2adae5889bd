"""Worker processes on this machine.

Each is a plain child with pipes of its own, not a member of a `multiprocessing` pool. So its death
is an end of file that concerns one task, and the calling script needs no `__main__` guard.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Self, TypeVar, cast

from voxmill.audio.span import Span
from voxmill.corpus.clip import Fault
from voxmill.errors import SetupError, VoxmillError
from voxmill.pipeline.jobs import Decoded, Job, Results, decode_all, load_models, run_jobs
from voxmill.steps.model import ModelStep

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_In = TypeVar("_In")
_Out = TypeVar("_Out")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Knows of a cluster job's share of the machine.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def with_threads(count: int) -> dict[str, str]:
    """An environment. Workers fill the cores, and a full thread pool in each would only fight."""
    return dict.fromkeys(_THREAD_LIMITS, str(count))


class ProcessPool:
    """Workers start when there is work for them, so a run from the cache starts none."""

    def __init__(self, environments: Sequence[Mapping[str, str]]) -> None:
        """A worker for each of these sets of variables."""
        self.workers = len(environments)
        self._threads = ThreadPoolExecutor(self.workers)  # Each waits on one worker.
        self._unclaimed = iter(environments)
        self._environments: dict[int, Mapping[str, str]] = {}
        self._by_thread: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._by_thread.values():
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._by_thread.values():
            worker.close()

    def submit(self, jobs: list[Job]) -> Future[list[Results]]:
        return self._threads.submit(self._run, jobs)

    def submit_timed(self, jobs: list[Job]) -> Future[tuple[list[Results], float]]:
        """Also gives the seconds that they took, less any wait for a worker."""

        def run() -> tuple[list[Results], float]:
            start = time.monotonic()
            return self._run(jobs), time.monotonic() - start

        return self._threads.submit(run)

    def decode(self, spans: Sequence[Span]) -> Future[Sequence[Decoded | None]]:
        def run() -> Sequence[Decoded | None]:
            try:
                return self._call(decode_all, spans)
            except _DiedError:  # Each clip then gets its own try, with its job.
                return [None] * len(spans)

        return self._threads.submit(run)

    def load(self, steps: Sequence[ModelStep]) -> None:
        def run() -> None:
            try:
                self._call(load_models, steps)
            except _DiedError:  # As with a job, once may be chance.
                self._call(load_models, steps)

        loads = [self._threads.submit(run) for _ in range(self.workers)]
        try:
            for load in loads:
                load.result()
        except _DiedError as death:
            raise SetupError(
                f"A worker died while it loaded the models ({death}). If memory ran out, use "
                "fewer --workers-per-device."
            ) from None

    def _run(self, jobs: list[Job]) -> list[Results]:
        try:
            return self._call(run_jobs, jobs)
        except _DiedError:
            # It may have been another clip of the batch, or no clip's doing at all.
            return [self._run_alone(job) for job in jobs]

    def _run_alone(self, job: Job) -> Results:
        try:
            return self._call(run_jobs, [job])[0]
        except _DiedError as death:
            if not death.started:
                raise VoxmillError(f"A worker process could not start ({death}).") from None
            message = (
                f"A worker died on this clip, twice ({death}). If memory ran out, shorten the "
                "clip or use fewer --workers. The next run tries again."
            )
            return dict.fromkeys(job.labels, Fault("worker-died", message))

    def _call(self, function: Callable[[_In], _Out], argument: _In) -> _Out:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise VoxmillError("The run was stopped.")
            if thread not in self._environments:
                self._environments[thread] = next(self._unclaimed)
            if thread not in self._by_thread:
                self._by_thread[thread] = _Worker(self._environments[thread])
            worker = self._by_thread[thread]
        try:
            return worker.call(function, argument)
        except _DiedError:
            with self._lock:
                self._by_thread.pop(thread).close()
            raise


class _DiedError(Exception):
    def __init__(self, message: str, *, started: bool) -> None:
        super().__init__(message)
        self.started = started


class _Worker:
    def __init__(self, variables: Mapping[str, str]) -> None:
        environment = {**os.environ, **variables}
        environment["PYTHONPATH"] = os.pathsep.join(path or os.curdir for path in sys.path)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "voxmill.pipeline.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._started = False

    def call(self, function: Callable[[_In], _Out], argument: _In) -> _Out:
        try:
            self._started = self._started or pickle.load(self._replies) == "ready"
            pickle.dump((function, argument), self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()
            reply = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _DiedError(self._last_words(), started=self._started) from None
        if isinstance(reply, SetupError):
            raise reply
        return cast(_Out, reply)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        for file in (self._requests, self._replies, self._log):
            with contextlib.suppress(OSError):
                file.close()
        self._process.wait()

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        status = self._process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        # A native crash states its cause above the stack; a Python error, below it.
        causes = [line for line in lines if "fatal" in line.lower()] or lines
        return ": ".join([f"exit status {status}", *causes[-1:]])
