"""A long lossy recording's clips get the same audio, whichever process decodes them."""

import numpy as np
import pytest
import soundfile

from voxmill.audio.span import Span
from voxmill.engine.jobs import Job, run_jobs
from voxmill.engine.workers.decoders import Decoders
from voxmill.steps.encoded import Encoded
from voxmill.steps.fingerprint import Fingerprint
from voxmill.steps.polarity import Polarity
from voxmill.steps.probe import Probe


@pytest.mark.slow
def test_audio_is_mixed_before_it_is_sent_only_if_every_step_would_mix_it(tmp_path):
    voice = np.random.default_rng(0).uniform(-0.3, 0.3, 14 * 8000)
    soundfile.write(path := tmp_path / "a.mp3", np.stack([voice, -0.8 * voice], axis=1), 8000)
    wanted = [Probe(), Fingerprint()], [Probe(), Polarity(in_blocks=False)], [Encoded(None, "wav")]
    spans = (Span.of(path, start=start, duration=1) for start in (11, 12, 12.5))
    jobs = [Job(span, dict.fromkeys(steps), {}) for span, steps in zip(spans, wanted, strict=True)]
    decoders = Decoders(1)
    with decoders.pools[0]:
        decoded = decoders.start(jobs)()
    assert [job.sound.samples.shape[1] for job in decoded[:2]] == [1, 2]
    for ours, plain in zip(run_jobs(decoded), run_jobs(jobs), strict=True):
        assert all(isinstance(result, dict) and result for result in plain.values())
        np.testing.assert_equal(ours, plain)
