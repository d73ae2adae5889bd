"""Subtitles of a video whose sound starts after its picture."""

import json

import pytest

import voxmill
from speech import manifest
from talks import joined, spans, srt
from videos import RATE, film

pytestmark = pytest.mark.usefixtures("silero")


@pytest.fixture(scope="module")
def talk(shared):
    talk = joined(shared, "lj/*", rate=RATE)
    talk.parts = talk.parts[:5]
    talk.samples = talk.samples[: round((talk.parts[-1][1] + 0.5) * RATE)]
    return talk


@pytest.fixture(scope="module")
def video(talk, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "talk.mp4"
    return film(path, talk.samples, delay=3).read_bytes()


def cut(folder, video, labels, ending=".srt"):
    (folder / "talk.mp4").write_bytes(video)
    (folder / f"talk{ending}").write_text(labels, encoding="utf-8")
    report = voxmill.prepare("manifest", folder / "talk.mp4", out=folder / "out", quality=False)
    return report, sorted(spans(manifest(folder / "out")).values())


def later(parts, seconds):
    return [(start + seconds, end + seconds, text) for start, end, text in parts]


def times(parts):
    return [pytest.approx((start, end), abs=0.35) for start, end, _ in parts]


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("kind", ["a player's", "Whisper's"])
def test_each_text_gets_its_own_sound(talk, video, tmp_path, kind, count):
    parts = talk.parts[-count:]
    if kind == "Whisper's":
        segments = [{"start": start, "end": end, "text": text} for start, end, text in parts]
        _, found = cut(tmp_path, video, json.dumps({"segments": segments}), ".json")
    else:
        _, found = cut(tmp_path, video, srt(later(parts, 3)))
    assert found == times(parts)


def test_an_srt_that_was_made_of_the_extracted_sound_is_not_moved(talk, video, tmp_path):
    assert cut(tmp_path, video, srt(talk.parts))[1] == times(talk.parts)


def test_a_cue_from_before_the_sound_is_rejected(talk, video, tmp_path):
    (_, end, text), *rest = later(talk.parts, 3)
    report, found = cut(tmp_path, video, srt([(0.2, 1, "Hello."), (1.5, end, text), *rest]))
    assert [entry.code for entry in report.rejected] == ["cue-past-end"] * 2
    assert all("the sound track at 0:00:02.9" in entry.message for entry in report.rejected)
    assert found == times(talk.parts[1:])
