"""Short clips share a trip to a worker. A long one, or one for a user's step, ends its task."""

import numpy as np
import pytest

import voxmill
from speech import make
from voxmill.audio.span import Span
from voxmill.audio.stream import StreamFormat
from voxmill.engine.jobs import Job, run_jobs
from voxmill.engine.workers.devices import LocalWorkers


class Own(voxmill.Step):
    def compute(self, inputs):
        return {"one": np.asarray(1)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measures", "expected"), [({}, [4, 2, 1]), ({"own": Own()}, [1] * 7)], ids=["ours", "own"]
)
def test_the_clips_in_each_task(tmp_path, monkeypatch, measures, expected):
    sizes, submit = [], LocalWorkers.submit
    monkeypatch.setattr(
        LocalWorkers, "submit", lambda self, jobs: sizes.append(len(jobs)) or submit(self, jobs)
    )
    seconds = [1, 1.1, 1.2, 1.3, 1.4, 40, 1.5]
    source = make(tmp_path / "in", {f"{n}.wav": each for n, each in enumerate(seconds)})
    options = {"cache": tmp_path / "cache", "workers": 1, "quality": False}
    assert voxmill.check("manifest", source, measures=measures, **options).kept == 7
    assert sizes == expected


class Streamed(voxmill.Step):
    def audio_format(self):
        return StreamFormat(8000)

    def is_users(self):
        return False

    def compute(self, inputs):
        return {"samples": sum(map(len, inputs.blocks))}


def test_a_bad_file_takes_no_audio_from_the_others_in_its_task(tmp_path):
    folder = make(tmp_path, {"a.wav": 1, "c.wav": 2})
    (folder / "b.wav").write_bytes(b"no audio")
    step = Streamed()
    first, bad, last = run_jobs(
        [Job(Span.of(folder / f"{n}.wav"), {step: None}, {}) for n in "abc"]
    )
    assert (first[step]["samples"], bad[step].code, last[step]["samples"]) == (
        8000,
        "bad-audio",
        16000,
    )
