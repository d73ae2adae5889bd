import numpy as np
import parselmouth
import pytest

from voxmill.audio.decode import decode
from voxmill.audio.sound import AudioFormat
from voxmill.audio.span import Span
from voxmill.dsp.praat_pitch import praat_pitch

TIME = np.arange(30_000) / 44100
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def sine(hertz):
    return np.sin(2 * np.pi * np.cumsum(np.broadcast_to(hertz, len(TIME))) / 44100)


SIGNALS = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.3,
    "one sample": np.ones(1),
    "noise": NOISE,
    "faint": 1e-20 * sine(220),
    "peaks with two tops": sine(66 + 2 * TIME),
    "at the ceiling": sine(1090 + 30 * TIME),
    "more peaks than places": sine(5000),
    "hiss over a voice": sine(150) + 0.3 * sine(15_000) + 0.1 * NOISE,
    "a sweep": sine(30 * np.exp(7 * TIME)),
    "gaps": sine(300) * (TIME * 9 % 1 < 0.5),
    "a fade": sine(300) * 10 ** (-5 * TIME),
    "clicks": np.arange(len(TIME)) % 200 == 0,
}
SETTINGS = [
    (44100, 512, 65, 1100),
    (48000, 480, 40, 2000),
    (24000, 64, 80.5, 750),
    (16000, 161, 150, 800),  # The window is too short for the sincs.
]


def assert_equals_praat(samples, rate, hop, floor, ceiling):
    """Compare on DiffSinger's padding, which centres frames on samples. Return the pitch."""
    lead = int(np.ceil(1.5 / floor * rate))
    padded = np.pad(np.float32(samples), (lead, lead + 1 + -len(samples) % hop))
    theirs = parselmouth.Sound(padded, rate).to_pitch_ac(
        hop / rate, floor, voicing_threshold=0.6, pitch_ceiling=ceiling
    )
    ours = praat_pitch(padded, rate, hop, floor, ceiling)
    tolerance = 2 ** (0.001 / 12) - 1
    np.testing.assert_allclose(ours, theirs.selected_array["frequency"], rtol=tolerance)
    return ours


@pytest.mark.parametrize("name", SIGNALS)
def test_hard_signals_have_praats_pitch(name):
    assert_equals_praat(SIGNALS[name], *SETTINGS[0])


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("file", ["singing/wavs/haru_01.wav", "speech/mfa/cold_corpus_24bit.wav"])
def test_voices_have_praats_pitch(shared, file, settings):
    sound = decode(Span.of(shared / "data" / file, duration=7))
    samples = AudioFormat(settings[0]).convert(sound).samples
    assert assert_equals_praat(samples, *settings).any()
