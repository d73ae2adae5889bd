"""Short clips share a trip to a worker. A long one, or one for a user's step, ends its task."""

import numpy as np
import pytest

import voxmill
from speech import make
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
