"""A block's record gives what looking up each clip would, whatever has changed since."""

import itertools
import os
import shutil
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import voxmill
from voxmill import AudioFormat, Clip, ClipError, Corpus, Span, Step
from voxmill.cache import contents
from voxmill.cache.pruning import Pruning
from voxmill.cache.store import Cache
from voxmill.corpus.blocks import in_blocks
from voxmill.corpus.clip import Cue
from voxmill.engine.blocks import Blocks
from voxmill.engine.counting import CountingExecutor
from voxmill.engine.jobs import run_jobs
from voxmill.engine.passes import Passes, no_progress
from voxmill.engine.runner import Runner
from voxmill.hashing import digest

CLIPS, RATE, LONG_AGO = 40, 8000, (10**9, 10**9)


@dataclass(frozen=True)
class Letters(Step):
    def labels(self, clip):
        return clip.text

    def compute(self, inputs):
        if not inputs.labels:
            raise ClipError("empty-text", "It has none.")
        return {"codes": np.array(list(inputs.labels.encode()), ">u2"), "none": np.empty((0, 2))}


@dataclass(frozen=True)
class Level(Step):
    scale: int = 1
    letters: Letters = field(default_factory=Letters)

    def audio_format(self):
        return AudioFormat()

    def compute(self, inputs):
        level = inputs.audio.samples.sum() * self.scale * self.version
        return {"level": np.asarray(level), **inputs.results["letters"]}


@dataclass(frozen=True)
class Nothing(Step):
    def compute(self, inputs):
        return {}


@pytest.fixture(autouse=True, scope="module")
def keyed_by_version():
    with patch("voxmill.engine.keys.code_digest", lambda _: None):  # As built-in steps are.
        yield


class Here(CountingExecutor):
    def submit(self, jobs):
        future = Future()
        future.set_result(run_jobs(jobs))
        return future


class Counted(Cache):
    look_ups = 0

    def get(self, kind, key):
        self.look_ups += 1
        return super().get(kind, key)


def write(path, sound, *, settled=True):
    with path.open("wb") as file:  # Given a path, soundfile would wait for the disk.
        soundfile.write(file, sound, RATE, format="WAV")
    if settled:
        os.utime(path, LONG_AGO)
    return path


def plain(outcomes):
    def arrays(result):
        return {name: (type(a), a.dtype, a.shape, a.tobytes()) for name, a in result.items()}

    return [
        (o.clip, {name: arrays(result) for name, result in o.results.items()}, o.faults)
        for o in outcomes
    ]


@dataclass
class Work:
    folder: object
    scale: int = 1

    def __post_init__(self):
        self.numbers, self.cache, self.rows = itertools.count(1), self.folder / "cache", []
        for place in range(CLIPS):
            self.add(place)

    def add(self, place):
        number = next(self.numbers)
        path = write(self.folder / f"{number}.wav", np.full(80, number / 256))
        self.rows.insert(place, {"path": path, "text": "ab"[: 1 + number % 2], "start": 0.0})

    def remove(self, place):
        del self.rows[place]

    def rewrite(self, place, settled=True):
        write(self.rows[place]["path"], np.full(80, next(self.numbers) / 256), settled=settled)

    def rewrite_just_now(self, place):
        self.rewrite(place, settled=False)

    def damage(self, place):
        (path := self.rows[place]["path"]).write_bytes(bytes(path.stat().st_size))
        os.utime(path, LONG_AGO)

    def retype(self, place):
        self.rows[place]["text"] = "xyz"[: place % 4]

    def trim(self, place):
        self.rows[place]["start"] += 0.001

    def swap(self, place):
        self.rows[0], self.rows[place] = self.rows[place], self.rows[0]

    def rescale(self, _):
        self.scale += 1

    def upgrade(self, _):
        Level.version += 1

    def prune(self, _):
        Pruning(self.cache).run(None, None)

    def forget(self, _):
        shutil.rmtree(self.cache / "v1" / "Level")

    def run(self, cache, *, in_blocks=True):
        """Return the outcomes, the counts for the report, and the number of look-ups."""
        steps = {"level": Level(self.scale), "nothing": Nothing()}
        corpus = Corpus.of(
            Clip(id=path.stem, audio=Span.of(path, start=start), texts=(text,))
            for path, text, start in map(dict.values, self.rows)
        )
        with Counted(cache, lambda *_: None) as store:
            passes = Passes(runner := Runner(store, Here()), no_progress)
            if not in_blocks:
                passes._blocks = runner
            return plain(passes.run(corpus, lambda _: steps, "")), passes.tally(), store.look_ups


EDITS = [Work.add, Work.remove, Work.rewrite, Work.rewrite_just_now, Work.damage, Work.retype]
EDITS += [Work.trim, Work.swap, Work.rescale, Work.upgrade, Work.prune, Work.forget]


@settings(max_examples=4)
@given(st.permutations(EDITS), st.randoms())
def test_every_change_is_noticed(tmp_path_factory, edits, random):
    work = Work(tmp_path_factory.mktemp("work"))
    work.run(work.cache)
    for number, edit in enumerate(edits[:4]):
        edit(work, random.randrange(len(work.rows)))
        twin = shutil.copytree(work.cache, work.folder / f"twin{number}")
        outcomes, counts, _ = work.run(work.cache)
        assert counts == work.run(twin, in_blocks=False)[1]
        assert outcomes == work.run(work.folder / f"empty{number}", in_blocks=False)[0]


@pytest.mark.parametrize("edit", EDITS)
def test_the_run_after_a_change_looks_up_no_clip_again(tmp_path, edit):
    work = Work(tmp_path)
    work.run(work.cache)
    edit(work, 5)
    changed, _, _ = work.run(work.cache)
    again, counts, look_ups = work.run(work.cache)
    assert changed == again == work.run(tmp_path / "empty", in_blocks=False)[0]
    assert counts["Nothing"] == {"computed": 0, "cached": len(work.rows)}
    assert look_ups < 8


def test_reading_a_record_keeps_the_results_behind_it_from_being_pruned(tmp_path):
    work = Work(tmp_path)
    work.run(work.cache)
    before = contents.usage_by_kind(work.cache)
    del before["Letters"]  # A dependency is read only on a miss.
    for shard in work.cache.rglob("*.arrow"):
        os.utime(shard, (time.time() - 7200,) * 2)
    assert work.run(work.cache)[2] == 1
    Pruning(work.cache).run(3600, None)
    assert contents.usage_by_kind(work.cache) == before
    assert not any(damage for _, damage in contents.verify(work.cache))


def test_records_do_not_pile_up_over_prunes_that_join_shards(tmp_path):
    work = Work(tmp_path)
    for turn in range(3):
        work.run(work.cache)
        assert contents.usage_by_kind(work.cache)["blocks"].entries == 1
        with Cache(work.cache, lambda *_: None) as store:
            store.put("Level", digest(turn), b"another run's")
        (pruning := Pruning(work.cache)).run(30 * 86400, None)
        assert pruning.removed["outdated"] == 1


def test_labels_that_cannot_be_read_cost_only_their_clip(tmp_path, monkeypatch):
    def labels(self, clip):
        if clip.id == "7":
            raise FileNotFoundError(2, "No such file")
        return clip.text

    monkeypatch.setattr(Letters, "labels", labels)
    outcomes, _, _ = Work(tmp_path).run(tmp_path / "cache")
    assert [clip.id for clip, _, faults in outcomes if faults] == ["7"]


def test_a_recording_that_wants_no_step_does_not_end_the_workers_stream(tmp_path, monkeypatch):
    streams, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda *call: streams.append(call) or run(*call))
    clips = [Clip(id=str(n), texts=("a",), cues=(Cue(0, 1, "a", ""),)) for n in range(6)]
    with Cache(tmp_path, lambda *_: None) as store:
        outcomes = Blocks(Runner(store, Here())).run(
            clips, lambda clip: {"letters": Letters()} if int(clip.id) % 2 else {}
        )
        assert [len(outcome.results) for outcome in outcomes] == [0, 1] * 3
    assert len(streams) == 1


def test_an_added_clip_changes_one_block():
    clips = [Clip(id=str(number)) for number in range(5000)]
    before = list(in_blocks(clips))
    after = list(in_blocks([*clips[:100], Clip(id="new"), *clips[100:]]))
    assert len(before) > 10
    assert sum(block not in before for block in after) == 1


@pytest.mark.slow
def test_a_whole_rerun_judges_as_an_empty_cache_does(tmp_path):
    rng = np.random.default_rng(0)
    sounds = rng.normal(0, 0.1, (CLIPS, RATE // 2)) * rng.random((CLIPS, 20)).repeat(200, 1)
    sounds[1] = sounds[0] / 2
    (folder := tmp_path / "clips").mkdir()
    for number, sound in enumerate(sounds):
        write(folder / f"{number}.wav", sound)

    def verdicts(cache):
        report = voxmill.check("manifest", folder, cache=tmp_path / cache, workers=1)
        found = [(entry.id, entry.code, entry.message) for entry in report.warnings]
        return found + list(report.rejected)

    def flagged(found):
        return {name: code for name, code, _ in found if code in ("duplicate", "out-of-phase")}

    assert flagged(first := verdicts("cache")).keys() in ({"0"}, {"1"})
    assert verdicts("cache") == first
    write(folder / "1.wav", sounds[2] / 2)
    write(folder / "3.wav", np.stack([sounds[3], -sounds[3]], axis=1))
    assert (changed := verdicts("cache")) == verdicts("empty")
    assert flagged(changed).keys() in ({"1", "3"}, {"2", "3"})
