"""Runs worker processes on this machine.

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
from concurrent.futures import Future
from typing import IO, cast

from voxmill.audio.span import Span
from voxmill.engine.jobs import Decoded, decode_all
from voxmill.engine.workers.pool import DiedError, In, Out, Pool
from voxmill.errors import SetupError, VoxmillError
from voxmill.storage.scratch import scratch

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_TUNING = {
    # glibc keeps freed arrays for the next clip, as it would of itself only after a large one.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    # A waiting thread soon sleeps, as the one that it waits for may need its core.
    "GOMP_SPINCOUNT": "10000",
}


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Knows of a cluster job's share of the machine.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def with_threads(count: int) -> dict[str, str]:
    """Return the variables that limit a worker's threads, since workers already fill the cores."""
    return dict.fromkeys(_THREAD_LIMITS, str(count))


class ProcessPool(Pool):
    """Starts worker processes when there is work for them, so a run from the cache starts none."""

    def __init__(self, environments: Sequence[Mapping[str, str]]) -> None:
        """Allow one worker for each set of environment variables."""
        super().__init__(len(environments), len(environments))  # A thread for each worker.
        self._unclaimed = ({**each, **scratch().environment()} for each in environments)
        self._environments: dict[int, Mapping[str, str]] = {}
        self._by_thread: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._by_thread.values():
                worker.kill()
        super().__exit__()
        for worker in self._by_thread.values():
            worker.close()

    def decode(self, spans: Sequence[tuple[Span, bool]]) -> Future[Sequence[Decoded | None]]:
        def run() -> Sequence[Decoded | None]:
            try:
                return self._call(decode_all, spans)[0]
            except DiedError:  # Each clip then gets its own try, with its job.
                return [None] * len(spans)

        return self._threads.submit(run)

    def _call(self, function: Callable[[In], Out], argument: In) -> tuple[Out, float]:
        thread, start = threading.get_ident(), time.monotonic()
        with self._lock:
            if self._closed:
                raise VoxmillError("The run was stopped.")
            if thread not in self._environments:
                self._environments[thread] = next(self._unclaimed)
            if thread not in self._by_thread:
                self._by_thread[thread] = _Worker(self._environments[thread])
            worker = self._by_thread[thread]
        try:
            return worker.call(function, argument), time.monotonic() - start
        except DiedError:
            with self._lock:
                self._by_thread.pop(thread).close()
            raise


class _Worker:
    def __init__(self, variables: Mapping[str, str]) -> None:
        environment = {**_TUNING, **os.environ, **variables}
        environment["PYTHONIOENCODING"] = "utf-8:backslashreplace"
        environment["PYTHONPATH"] = os.pathsep.join(path or os.curdir for path in sys.path)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "voxmill.engine.workers.worker", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._started = False

    def call(self, function: Callable[[In], Out], argument: In) -> Out:
        try:
            self._started = self._started or pickle.load(self._replies) == "ready"
            pickle.dump((function, argument), self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()
            reply = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise DiedError(self._exit_cause(), started=self._started) from None
        if isinstance(reply, SetupError):
            raise reply
        return cast(Out, reply)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        for file in (self._requests, self._replies, self._log):
            with contextlib.suppress(OSError):
                file.close()
        self._process.wait()

    def _exit_cause(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        status = self._process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        # A native crash states its cause above the stack; a Python error, below it.
        causes = [line for line in lines if "fatal" in line.lower()] or lines
        return ": ".join([f"exit status {status}", *causes[-1:]])
