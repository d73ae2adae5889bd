"""Which sound track is read, and when it starts."""

import tarfile

import numpy as np
import pytest

import voxmill
from speech import encode, tone
from videos import RATE, film
from voxmill.audio.decode import decode
from voxmill.audio.span import Span
from voxmill.audio.tracks import Tracks, read_tracks
from voxmill.cache.digests import file_digest, sound_digest
from voxmill.cache.store import Cache

SOUND, SILENCE = tone(1, rate=RATE), np.zeros(RATE, "f4")


@pytest.mark.parametrize("delay", [0, 0.9, 3])
@pytest.mark.parametrize(
    ("name", "codec", "start"),
    [("a.mp4", "aac", 0), ("a.mkv", "libopus", 0), ("a.mkv", "aac", 10), ("a.ts", "mp2", 600)],
)
def test_the_delay_leads_from_a_sample_to_the_players_time(tmp_path, name, codec, start, delay):
    late = np.concatenate([SILENCE[: RATE // 2], SOUND])
    span = Span.of(film(tmp_path / name, late, codec=codec, start=start, delay=delay))
    onset = (np.abs(decode(span).samples[:, 0]) > 0.1).argmax() / RATE
    found = read_tracks(span).delay
    assert onset + found == pytest.approx(0.5 + delay, abs=0.003 if delay else 0.025)
    assert delay or found == 0


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.aac", "aac"), ("a.webm", "libopus")]
)
def test_an_encoders_priming_is_no_delay(tmp_path, name, codec):
    assert read_tracks(Span.of(encode(tmp_path / name, SOUND, codec))) == Tracks(1, 0, 0)


@pytest.mark.parametrize("name", ["a.mp4", "a.MKV"])
@pytest.mark.parametrize(("default", "hertz"), [(None, 300), (0, 300), (1, 500), (2, 700)])
def test_the_default_track_is_read_and_only_another_has_new_keys(tmp_path, name, default, hertz):
    tracks = (tone(1.1, own, RATE) for own in (300, 500, 700))
    span = Span.of(film(tmp_path / name, *tracks, default=default))
    assert np.abs(np.fft.rfft(decode(span).samples[:RATE, 0])).argmax() == hertz
    with Cache(tmp_path / "cache", print) as cache:
        assert (sound_digest(span, cache) == file_digest(span, cache)) == (not default)


@pytest.mark.parametrize("is_in_tar", [False, True])
def test_the_first_tracks_cached_results_are_not_the_defaults(tmp_path, is_in_tar):
    def rejected(path):
        report = voxmill.check("manifest", path, cache=tmp_path / "cache", quality=False)
        return [entry.code for entry in report.rejected]

    path = film(tmp_path / "a.mp4", SILENCE, SOUND, default=1)
    # Under this name, the same bytes give their first track, as all did in 0.1.0.
    (first := tmp_path / "b.m4a").write_bytes(path.read_bytes())
    assert rejected(first) == ["silent-audio"]
    if is_in_tar:
        with tarfile.open(tmp_path / "a.tar", "w") as tar:
            tar.add(path, "a.mp4")
    assert rejected(tmp_path / "a.tar" if is_in_tar else path) == []


@pytest.mark.parametrize(
    ("tracks", "default", "advice"),
    [([SILENCE], 0, None), ([SILENCE, SOUND], 0, "0:a:1"), ([SOUND, SILENCE], 1, "0:a:0")],
)
def test_silence_points_to_another_track_if_there_is_one(tmp_path, tracks, default, advice):
    path = film(tmp_path / "a.mkv", *tracks, default=default)
    (entry,) = voxmill.check("manifest", path).rejected
    assert entry.code == "silent-audio"
    assert entry.message.count("2 sound tracks") == bool(advice)
    assert not advice or f"ffmpeg -i FILE -map {advice} " in entry.message


def test_no_speech_points_to_another_track(tmp_path, silero):
    path = film(tmp_path / "a.ts", SILENCE, SOUND)
    (entry,) = voxmill.check("manifest", path, slice=True).rejected
    assert entry.code == "no-speech" and "-map 0:a:1" in entry.message
