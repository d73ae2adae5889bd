import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import assume, given
from hypothesis import strategies as st

from songs import CURVE_LIMITS, curve_errors
from voxmill.audio.span import Span
from voxmill.dsp.curves import decibels, rms, smooth, tension
from voxmill.dsp.framing import cosine_window
from voxmill.dsp.fundamental import NUTTALL, fundamental
from voxmill.dsp.world.knots import Tolerance, choose_knots
from voxmill.dsp.world.noise import world_noise
from voxmill.dsp.world.pulses import place_pulses
from voxmill.dsp.world.separation import separate
from voxmill.dsp.world.smoothing import boxes, convolve
from voxmill.dsp.world.spectra import Windower
from voxmill.engine.jobs import Job, run_jobs
from voxmill.steps.levels import Separation
from voxmill.steps.pitch import Pitch

LOW_VOICES = [
    "libri61/61-70968-0000.flac",
    "mfa/cold_corpus_24bit.wav",
    "cv_en/common_voice_en_22058264.mp3",
]
HIGHER_VOICES = ["lj/LJ001-0004.wav", "mls_es/13697_11991_000000.opus"]


@pytest.mark.slow
def test_noise_is_xorshift128_across_a_page_boundary():
    x, y, z, w, expected = 123456789, 362436069, 521288629, 88675123, []
    for _ in range(2**19 + 200):
        total = 0
        for _ in range(12):
            t = (x ^ (x << 11)) & 0xFFFFFFFF
            x, y, z, w = y, z, w, w ^ (w >> 19) ^ t ^ (t >> 8)
            total += w >> 4
        expected.append(total / 2**28 - 6)
    np.testing.assert_array_equal(world_noise(len(expected)), np.float32(expected))


@given(st.floats(0.3, 20))
def test_moving_average_integrates_a_staircase(width):
    row = np.random.default_rng(0).random(64)
    mirrored = np.pad(row, 32, "reflect")
    edges, totals = np.arange(129) - 32.5, np.append(0, np.cumsum(mirrored))
    bins = np.arange(64)
    area = np.interp(bins + width / 2, edges, totals) - np.interp(bins - width / 2, edges, totals)
    found = convolve(row[None].astype(np.float32), boxes(np.array([width])))
    np.testing.assert_allclose(found[0], area / width, atol=1e-5)


@given(st.integers(1, 50), st.integers(-20, 20), st.booleans())
def test_a_piece_beyond_an_end_holds_that_ends_sample(size, offset, is_last):
    signal, centre = np.arange(size, dtype="f4") ** 2, offset + is_last * (size - 1)
    piece = signal[np.arange(centre - 19, centre + 20).clip(0, size - 1)]
    (found,) = Windower(signal, 20).cut(np.array([centre]), np.ones((1, 39), "f4"))
    np.testing.assert_allclose(found, piece - piece.mean(), atol=1e-3)


@given(st.integers(2, 200), st.integers(0, 70))
def test_smoothing_mirrors_a_row_of_any_length(bins, reach):
    rng = np.random.default_rng(0)
    rows, halves = rng.random((2, bins), "f4"), rng.random((2, reach + 1), "f4")
    kernels = np.hstack([halves[:, :0:-1], halves])
    for row, kernel, found in zip(rows, kernels, convolve(rows, kernels), strict=True):
        expected = np.convolve(np.pad(row, reach, "reflect"), kernel, "valid")
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_smoothing_keeps_a_weak_bin_beside_a_strong_one():
    row = np.repeat(np.float32([1e6, 1e-12]), 40)
    found = convolve(row[None], boxes(np.array([5.5])))
    np.testing.assert_allclose(found[0, 44:], 1e-12, rtol=1e-5)


@given(st.sampled_from([(64, 16), (64, 24), (128, 20)]), st.floats(0.5, 40))
def test_the_fundamental_is_a_masked_stft(sizes, centre):
    window, hop = sizes
    signal = np.random.default_rng(0).standard_normal(20 * hop, np.float32)
    taper, padded = cosine_window(window, *NUTTALL), np.pad(signal, window // 2, "reflect")
    offsets = np.arange(window // 2 + 1) - np.float32(centre)
    mask = (offsets >= -3.5) & (offsets < 3.5) & (centre >= 1)
    assume(np.abs(np.append(np.abs(offsets) - 3.5, centre - 1)).min() > 1e-3)
    total, weight = np.zeros((2, len(padded)))
    for start in range(0, len(signal) + 1, hop):
        piece = slice(start, start + window)
        total[piece] += np.fft.irfft(np.fft.rfft(padded[piece] * taper) * mask) * taper
        weight[piece] += taper**2
    inner = slice(window // 2, -window // 2)
    found = fundamental(signal, np.full(20, centre), rate=window, window=window, hop=hop)
    np.testing.assert_allclose(found, total[inner] / weight[inner], atol=1e-4)


def test_no_silent_pulse_shares_the_filter_of_a_loud_one():
    pulses = place_pulses(np.zeros(60), rate=44100, hop=512, size=2048)
    for onset in range(2, 58):  # The onset falls at every distance from a pulse.
        envelope = np.repeat(np.float32([[1e-16] * 1025, [1] * 1025]), [onset, 60 - onset], axis=0)
        knots, place, _ = choose_knots(envelope, envelope[:, 0], pulses, 512, Tolerance(1e-3, 0.05))
        is_silent = pulses.sample <= (onset - 1) * 512
        assert is_silent[knots[np.ceil(place[is_silent]).astype(int)]].all()


@pytest.mark.parametrize("hz", [80, 220, 900])
def test_a_buzz_is_harmonic_and_a_hiss_is_noise(hz):
    time = np.arange(512 * 60) / 44100
    buzz = sum(0.2 / k**1.5 * np.sin(2 * np.pi * k * hz * time) for k in range(1, 20000 // hz))
    hiss = 0.05 * np.random.default_rng(1).standard_normal(len(time))
    signal, f0 = np.float32(np.append(buzz, hiss)), np.repeat([hz, 0.0], 60)
    parts = separate(signal, f0, rate=44100, hop=512, size=2048)
    whole, harmonic, noise = (decibels(rms(y, 2048, 512)) for y in (signal, *parts))
    assert abs((harmonic - whole)[10:50].mean()) < 2
    assert (noise - whole)[10:50].max() < -25
    assert abs((noise - whole)[70:110].mean()) < 2
    assert (harmonic - whole)[70:110].max() < -60


@given(st.lists(st.sampled_from([0.0, 25.0, 66.0, 440.0, 3000.0]), min_size=1, max_size=12))
def test_any_pitch_track_over_digital_silence_stays_finite(f0):
    parts = separate(np.zeros(512 * len(f0), "f4"), np.array(f0), rate=44100, hop=512, size=2048)
    assert [len(part) for part in parts] == [512 * len(f0)] * 2
    assert np.abs(parts).max() < 1e-3


@pytest.mark.usefixtures("pyworld")
@pytest.mark.parametrize(
    ("files", "rate", "hop", "size"),
    [
        (LOW_VOICES, 44100, 512, 2048),
        (HIGHER_VOICES, 44100, 512, 2048),
        (LOW_VOICES[:1] + HIGHER_VOICES[:1], 48000, 480, 2048),
        (LOW_VOICES[:1] + HIGHER_VOICES[:1], 24000, 128, 1024),
    ],
)
def test_other_voices_and_rates_agree_with_pyworld(shared, files, rate, hop, size):
    # Of the one long recording, a part is enough.
    spans = [
        Span.of(shared / "data" / "speech" / file, duration=8 if "cold" in file else None)
        for file in files
    ]
    assert_engines_agree(spans, rate, hop, size)


@pytest.mark.usefixtures("pyworld")
@pytest.mark.parametrize("speed", [1 / 2.6, 2], ids=["bass", "soprano"])
def test_transposed_singing_agrees_with_pyworld(shared, tmp_path, speed):
    spans = []
    for file in sorted((shared / "data" / "singing" / "wavs").iterdir())[5:7]:
        samples = soxr.resample(soundfile.read(file)[0], speed, 1)[:400_000]
        samples += 1e-4 * np.random.default_rng(5).standard_normal(len(samples))
        soundfile.write(tmp_path / file.name, samples, 44100, "FLOAT")
        spans.append(Span.of(tmp_path / file.name))
    assert_engines_agree(spans, 44100, 512, 2048)


@pytest.mark.usefixtures("pyworld")
def test_singing_that_is_cut_in_mid_vowel_agrees_with_pyworld_to_its_ends(shared):
    files = sorted((shared / "data" / "singing" / "wavs").iterdir())
    # The last frame lies from one sample to most of a hop before the end.
    spans = [
        Span.of(file, start=2, duration=(512 * 40 + 1 + 50 * number) / 44100)
        for number, file in enumerate(files)
    ]
    pitch = Pitch("parselmouth", 44100, 512, 65, 1100)
    engines = [Separation(pitch, None, e, 44100, 512, 2048, 2048) for e in ("voxmill", "pyworld")]
    results = run_jobs([Job(span, dict.fromkeys([pitch, *engines]), {}) for span in spans])
    assert sum(result[pitch]["f0"][[0, -2]].all() for result in results) >= 3
    for part, limit in ("harmonic", 0.1), ("noise", 0.5):
        ours, theirs = (
            decibels(np.array([result[engine][part][[0, 1, -2, -1]] for result in results]))
            for engine in engines
        )
        assert abs(ours - theirs).max() < limit


def assert_engines_agree(spans, rate, hop, size):
    pitch = Pitch("parselmouth", rate, hop, 65, 1100)
    engines = [Separation(pitch, None, e, rate, hop, size, size) for e in ("voxmill", "pyworld")]
    results = run_jobs([Job(span, dict.fromkeys([pitch, *engines]), {}) for span in spans])
    frames = [len(result[engines[0]]["noise"]) - 2 for result in results]
    curves = {
        "breathiness": lambda levels: decibels(levels["noise"]),
        "voicing": lambda levels: decibels(levels["harmonic"]),
        "tension": lambda levels: tension(levels["harmonic"], levels["fundamental"]),
    }
    unvoiced = [r[pitch]["f0"][:n] == 0 for r, n in zip(results, frames, strict=True)]
    width = round(0.06 * rate / hop)
    for name, curve in curves.items():
        ours, theirs = (
            [smooth(curve(r[e]), width)[:n] for r, n in zip(results, frames, strict=True)]
            for e in engines
        )
        errors = curve_errors(ours, theirs, unvoiced)
        print(name, errors.round(3))
        assert (errors <= CURVE_LIMITS[name]).all(), (name, errors)
