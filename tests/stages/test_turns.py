"""One podcast through the real models, with --speakers and --voice, at each entrance."""

import runpy
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile

import voxmill
from speech import encode, manifest
from talks import RATE, spans, srt
from voxmill.errors import UsageError, VoxmillError
from voxmill.review.loading import open_editor


class Show:
    def __init__(self, shared, folder, model):
        self.voices, self.path = shared / "data/voices", folder / "episodes/show.wav"
        make = runpy.run_path(str(shared / "cases/make_podcast.py"))["make"]
        self.truth = make(self.voices, self.path, 4, 2)
        self.me, self.guest = self.truth["speakers"]
        self.sample, self.other = (self.voices / file for file in self.truth["samples"].values())
        absent = (p for p in sorted(self.voices.glob("speakers/*/*")) if p.stat().st_size > 10**5)
        self.stranger = next(p for p in absent if p.parent.name not in self.truth["speakers"])
        self.options = {"speaker_model": model, "cache": folder / "cache", "quality": False}

    def prepare(self, out, source=None, **options):
        options = {"slice": True} | self.options | options
        return voxmill.prepare("manifest", source or self.path, out=out, **options)

    def heard(self, clips):
        seconds = Counter()
        for turn in self.truth["turns"]:
            for start, end in clips:
                seconds[turn["speaker"]] += max(
                    0, min(end, turn["end"]) - max(start, turn["start"])
                )
        return +seconds

    def assert_is_only(self, name, clips):
        seconds = self.heard(clips)
        assert seconds[name] >= 0.98 * seconds.total()
        assert seconds[name] >= 0.75 * self.heard([(0, np.inf)])[name]

    def assert_are_apart(self, out):
        clips = manifest(out)
        names, times = {clip["speaker"] for clip in clips.values()}, spans(clips)
        assert len(names) == 2
        for name in names:
            own = [times[key] for key, clip in clips.items() if clip["speaker"] == name]
            self.assert_is_only(self.heard(own).most_common(1)[0][0], own)


@pytest.fixture(scope="module")
def show(shared, tmp_path_factory, speaker_model):
    return Show(shared, tmp_path_factory.mktemp("show"), speaker_model)


def test_each_clip_has_one_voice_and_overlaps_are_listed(show, tmp_path):
    report = show.prepare(tmp_path, speakers="auto")
    show.assert_are_apart(tmp_path)
    listed = [e.id[5:].split("-") for e in report.rejected if e.code == "overlapped-speech"]
    for planted in show.truth["overlaps"]:
        middle = 500 * (planted["start"] + planted["end"])
        assert any(int(start) < middle < int(end) for start, end in listed)
    assert report.clips_in == report.kept + len(report.rejected)
    checked = voxmill.check("manifest", show.path, slice=True, speakers=2, **show.options)
    assert list(checked.rejected) == list(report.rejected)
    assert not any(counts["computed"] for counts in checked.steps.values())


def test_one_person_on_each_channel(show, tmp_path):
    sound = soundfile.read(show.path)[0]
    is_mine = np.zeros(len(sound), bool)
    for turn in show.truth["turns"]:
        is_mine[round(turn["start"] * RATE) : round(turn["end"] * RATE)] |= (
            turn["speaker"] == show.me
        )
    soundfile.write(path := tmp_path / "two.wav", np.c_[sound * is_mine, sound * ~is_mine], RATE)
    show.prepare(tmp_path / "out", path, speakers="auto")
    show.assert_are_apart(tmp_path / "out")


def test_a_video_as_the_sample_keeps_one_voice_and_measures_no_other(show, tmp_path):
    sound = soundfile.read(show.sample, dtype="float32")[0].repeat(3)
    sample = encode(tmp_path / "me.mp4", sound, "aac", video=True)
    report = show.prepare(tmp_path / "out", voice=sample, speaker="me", quality=True)
    clips = manifest(tmp_path / "out")
    show.assert_is_only(show.me, spans(clips).values())
    assert {clip["speaker"] for clip in clips.values()} == {"me"}
    others = report.rejected.counts["not-selected"]
    assert 0 < others == report.clips_in - sum(report.steps["quality"].values())


def test_cut_clips_are_kept_if_they_hold_only_the_voice(show, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    mine = soundfile.read(
        show.voices / next(t for t in show.truth["turns"] if t["speaker"] == show.me)["files"][0]
    )[0]
    theirs = soundfile.read(show.other)[0]
    soundfile.write(folder / "mine.wav", mine, RATE)
    soundfile.write(folder / "theirs.wav", theirs, RATE)
    show.prepare(tmp_path / "out", folder, slice=False, voice=show.sample, strict=True)
    soundfile.write(folder / "both.wav", np.r_[mine, theirs[: 2 * RATE]], RATE)
    show.prepare(tmp_path / "out", folder, slice=False, voice=show.sample)
    assert list(manifest(tmp_path / "out")) == ["mine"]

    for name in ("mine", "theirs", "both"):  # Rejected for their text, which a review mends.
        (folder / f"{name}.txt").write_text(" ")
    options = {"voice": show.sample}
    with open_editor([folder], file := tmp_path / "mended.jsonl", show.options | options) as editor:
        rows = editor.find("", 0, 9)[1]
        firsts = {row.id: row.faults[0].code for row in rows}
        assert firsts == {"mine": "empty-text", "both": "empty-text", "theirs": "not-selected"}
        for row in rows:
            editor.relabel(row.key, text="Mended.")
    show.prepare(tmp_path / "out", folder, slice=False, corrections=file, **options)
    assert list(manifest(tmp_path / "out")) == ["mine"]


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("silent", "Nobody"), ("short", "needs 2 s"), ("two", "second voice"), ("text", "cannot be")],
)
def test_a_bad_sample_stops_the_run_before_the_recordings_are_heard(show, tmp_path, kind, cause):
    mine, theirs = (soundfile.read(path)[0][: 4 * RATE] for path in (show.sample, show.other))
    sounds = {"silent": 0 * mine, "short": mine[: 3 * RATE // 2], "two": np.r_[mine, theirs]}
    (sample := tmp_path / "me.wav").write_text("no sound")
    if kind in sounds:
        soundfile.write(sample, sounds[kind], RATE)
    with pytest.raises(UsageError, match=f"--voice: .*me.wav.*{cause}"):
        show.prepare(tmp_path / "out", voice=sample)


def test_a_sample_of_nobody_is_an_error_though_it_lies_among_the_recordings(show, tmp_path):
    episodes = shutil.copytree(show.path.parent, tmp_path / "episodes")
    sample = shutil.copy(show.stranger, episodes)
    with pytest.raises(VoxmillError, match="nobody in the recordings sounds like"):
        show.prepare(tmp_path / "out", episodes, voice=sample)
    assert show.prepare(tmp_path / "out", voice=sample, shard="0/1").kept == 0
    report = show.prepare(tmp_path / "out", episodes, voice=show.sample)
    (absent,) = (entry for entry in report.warnings if entry.code == "voice-absent")
    assert absent.source.endswith(show.stranger.name)


def test_a_dry_run_counts_the_turns_and_a_shard_computes_them(show, tmp_path):
    options = {"voice": show.other, "cache": tmp_path / "cache"}
    source = show.path.with_name("..").resolve() / "start.wav"
    soundfile.write(source, soundfile.read(show.path, start=8 * RATE, stop=30 * RATE)[0], RATE)
    forecast = show.prepare(tmp_path / "out", source, dry_run=True, **options).summary["dry_run"]
    assert not forecast["is_cut"] and forecast["seconds"] > 0
    show.prepare(tmp_path / "out", source, shard="0/1", **options)
    report = show.prepare(tmp_path / "out", source, **options)
    assert report.kept and not any(counts["computed"] for counts in report.steps.values())


def test_subtitles_keep_their_text_and_one_voice(show, tmp_path):
    path, turns = shutil.copy(show.path, tmp_path / "show.wav"), show.truth["turns"]
    cues = [
        (turn["start"], turn["end"], f"{turn['speaker']} said {n}") for n, turn in enumerate(turns)
    ]
    path.with_suffix(".srt").write_text(srt(cues))
    show.prepare(tmp_path / "out", path, speakers="auto")
    clips = manifest(tmp_path / "out")
    assert len(clips) >= 3
    for name, span in spans(clips).items():
        assert set(clips[name]["text"].split()[::3]) == set(show.heard([span]))


def test_corrections_keep_their_speaker_at_other_lengths_and_let_no_other_voice_in(show, tmp_path):
    def reviewed(name, **options):
        options = show.options | {"slice": True, "max_seconds": 15} | options
        with open_editor([show.path], file := tmp_path / name, options) as editor:
            for row in editor.find("", 0, 99)[1]:
                editor.relabel(row.key, text="mended")
        return file

    file, out = reviewed("apart.jsonl", speakers="auto"), tmp_path / "out"
    show.prepare(out, speakers="auto", corrections=file, min_seconds=1, max_seconds=16)
    show.assert_are_apart(out)
    assert {clip["text"] for clip in manifest(out).values()} == {"mended"}
    file = reviewed("mixed.jsonl", speaker_model=None)
    report = show.prepare(out, voice=show.sample, corrections=file, force=True)
    assert report.rejected.counts["several-voices"]
    assert show.heard(spans(manifest(out)).values())[show.guest] < 0.2
