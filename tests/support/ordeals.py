"""Running the real command, killing it, and judging what it leaves."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from songs import EXAMPLE

REPORT = "voxmill-report.json"
_PATH = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
ENVIRONMENT = os.environ | {"PYTHONPATH": _PATH.rstrip(os.pathsep)}


def data(folder):
    """Every file that a trainer could read."""
    files = (path for path in folder.rglob("*") if ".voxmill" not in path.parts and path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if not path.name.startswith("voxmill-report")
    }


def lingering(processes):
    """Those that are alive after some seconds' grace. Nobody may be there to reap an orphan."""
    deadline = time.monotonic() + 20
    while (alive := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return alive


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition, process):
    """Its value once that is true; None if the process ends first."""
    while process.poll() is None:
        if found := condition():
            return found
        time.sleep(0.01)
    return None


def workers_of(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children()
    return []


class Ordeal:
    """One command, and what an unbroken run of it writes: `new`. Another one writes `old`."""

    def __init__(self, home, words, other_words):
        self.out, self.cache, self._home = home / "out", home / "cache", home
        self.words = words
        self.old = self._keep("old", other_words)
        shutil.rmtree(self.cache)
        self.cold_seconds = self._timed()
        self.new = data(self.out)
        self._cache_copy = shutil.copytree(self.cache, home / "warm")
        self.warm_shards, self.warm_seconds = len(self.shards()), self._timed()
        assert self.old != self.new == data(self.out)

    @classmethod
    def of_songs(cls, home):
        words = ["diffsinger", EXAMPLE, "--curves"]
        return cls(home, [*words, "energy"], [*words, "none"])

    @classmethod
    def of_small_files(cls, home):
        home.mkdir(exist_ok=True)
        for name, count in (("new", 300), ("old", 340)):
            (home / f"{name}.toy").write_text("\n".join("x" * n for n in range(1, count + 1)))
        old = ["scattered", home / "old.toy", "--factor", "3"]
        return cls(home, ["scattered", home / "new.toy"], old)

    def reset(self, cache="cold", *, over_old=True, chance=None):
        """`cache` is cold, warm, or partial, which takes `chance`."""
        for folder in (self.out, self.cache):
            shutil.rmtree(folder, ignore_errors=True)
        if over_old:
            shutil.copytree(self._home / "old", self.out)
        if cache != "cold":
            shutil.copytree(self._cache_copy, self.cache)
        if cache == "partial":
            shards = self.shards()
            for shard in chance.sample(shards, (len(shards) + 1) // 2):
                shard.unlink()

    def shards(self):
        return sorted(self.cache.rglob("*.arrow"))

    def start(self, words=None, *, out=None, before=(), module=("voxmill",), **options):
        places = ["--out", out or self.out, "--cache", self.cache, "--workers", 1, "--quiet"]
        command = [*before, sys.executable, "-m", *module, "prepare", *(words or self.words)]
        return subprocess.Popen(
            list(map(str, command + places)),
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=ENVIRONMENT,
            **options,
        )

    def finish(self, process, status=0):
        """What it said."""
        try:
            said = process.communicate(timeout=120)[1]
        finally:
            process.kill()
        assert process.returncode == status, f"status {process.returncode}: {said}"
        assert "Traceback" not in said, said
        return said

    def report(self):
        return json.loads((self.out / REPORT).read_bytes())

    def require_sound(self):
        """Every file is whole, and a report vouches for the data of one run."""
        found = data(self.out)
        for name, content in found.items():
            assert content in (self.old.get(name), self.new.get(name)), f"{name} is half-written"
        for page in self.out.glob("*.html"):
            assert page.read_bytes().rstrip().endswith(b"</html>")
        if (self.out / REPORT).exists():
            assert found in (self.old, self.new), "a report lies beside unfinished data"
            assert self.report()["written"]

    def require_recovery(self):
        self.require_sound()
        self.finish(self.start())
        self._require_finished()

    def kill_main(self, delay):
        """The phase that the kill met, or None if the run had ended."""
        before, process = self._traces(), self.start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(delay)
        workers = workers_of(process)
        process.kill()
        phase = self._after_kill(process, before)
        assert not lingering(workers), "a worker outlived the run"
        return phase

    def kill_at_change(self, number, folder):
        before = self._traces()
        return self._after_kill(self.start(module=("doomed", number, folder)), before)

    def kill_worker(self, delay):
        """So long after one has started. The run itself must get over it."""
        before, process, phase = self._traces(), self.start(), None
        if workers := wait_for(lambda: workers_of(process), process):
            time.sleep(delay)
            if _is_alive(workers[0]):
                with contextlib.suppress(psutil.NoSuchProcess):
                    workers[0].kill()
                    phase = self._phase(before)
        self.finish(process)
        self._require_finished()
        return phase

    def _after_kill(self, process, before):
        is_killed = process.wait() == -signal.SIGKILL
        self.finish(process, -signal.SIGKILL if is_killed else 0)
        self.require_sound()
        return self._phase(before) if is_killed else None

    def _require_finished(self):
        assert data(self.out) == self.new, "the data is not that of an unbroken run"
        assert (self.report()["written"], self.report()["rejected"]) == (True, [])
        assert not list(self.out.rglob("*.part"))

    def _traces(self):
        patterns = REPORT, ".voxmill/*.json", ".voxmill/*.staging"
        paths = (next(self.out.glob(pattern), None) for pattern in patterns)
        return [path and path.stat().st_ctime_ns for path in paths]

    def _phase(self, before):
        with contextlib.suppress(FileNotFoundError):  # The run may be going on.
            report, listing, staging = (
                now not in (None, then) for now, then in zip(self._traces(), before, strict=True)
            )
            if not report:
                if not staging:
                    return "starting"
                if not any(self.out.glob(".voxmill/*.staging/*/*")):
                    return "measuring"
                listed = json.loads(next(self.out.glob(".voxmill/*.json")).read_bytes())["files"]
                return "publishing" if listing and listed else "writing"
        return "ending"

    def _keep(self, name, words):
        self.finish(self.start(words))
        return data(self.out.rename(self._home / name))

    def _timed(self):
        start = time.monotonic()
        self.finish(self.start())
        return time.monotonic() - start
