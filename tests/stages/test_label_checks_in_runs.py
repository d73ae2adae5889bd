import shutil

import numpy as np
import pytest
import soundfile

import voxmill
from songs import Song, codes
from voxmill.quality.measures import LABEL_CODES
from whole_songs import copy_songs, read_lab, write_lab

TARGETS = pytest.mark.parametrize("target", ["diffsinger", "diffsinger-raw"])
pytestmark = pytest.mark.slow


def about_clips(entries):
    return [(entry.id.partition("_0000")[0], entry.code) for entry in entries if entry.id]


@pytest.fixture
def songs(shared, tmp_path):
    """A good song, a shifted one, one with another's labels, and one that lacks its last phrase."""
    source = shared / "data/songs"
    folder = copy_songs(source, tmp_path / "in", ["pjs001", "pjs004", "pjs014", "pjs029"])
    late = [(a and a + 0.1, b + 0.1, name) for a, b, name in read_lab(folder / "pjs001.lab")]
    write_lab(folder / "pjs001.lab", [*late[:-1], (late[-1][0], 16, "pau")])
    shutil.copyfile(source / "lab/pjs025.lab", folder / "pjs014.lab")
    write_lab(folder / "pjs029.lab", [r for r in read_lab(folder / "pjs029.lab") if r[0] < 12.8])
    return folder, {"dictionary": [str(source / "dictionary.txt")], "slice": True}


@TARGETS
def test_whole_songs_are_checked_once_before_they_are_cut(songs, target):
    report = voxmill.check(target, songs[0], **songs[1])
    assert about_clips(report.rejected) == [("pjs014", "wrong-labels")]
    warned = [entry for entry in about_clips(report.warnings) if entry[1] in LABEL_CODES]
    assert set(warned) == {("pjs001", "labels-shifted"), ("pjs029", "pause-over-singing")}
    assert warned.count(("pjs029", "pause-over-singing")) == 1
    (entry,) = (entry for entry in report.warnings if entry.code == "pause-over-singing")
    start = int(entry.id.partition("_")[2][:8]) / 1000
    assert f"from {start + entry.places[0][0]:.2f} to" in entry.message


def test_songs_obey_reject_and_no_quality(songs, tmp_path):
    folder, options = songs
    report = voxmill.prepare(
        "diffsinger-raw", folder, out=tmp_path / "a", reject=["labels-shifted"], **options
    )
    assert ("pjs001", "labels-shifted") in about_clips(report.rejected)
    report = voxmill.prepare("diffsinger-raw", folder, out=tmp_path / "b", quality=False, **options)
    assert about_clips([*report.rejected, *report.warnings]) == []


@pytest.fixture
def rows(shared, tmp_path):
    raw = Song(tmp_path / "raw", tmp_path / "out")
    ignored = shutil.ignore_patterns("prefer_ds", "source")
    shutil.copytree(shared / "data/singing", raw.raw, ignore=ignored, copy_function=shutil.copyfile)
    raw.edit("haru_02", "note_seq", "rest G4 A4", "rest C4 C5")
    raw.edit("haru_03", "ph_seq", "s a k u SP", "s a k SP SP")
    return raw


@TARGETS
def test_rows_get_each_fault_once(rows, target):
    warned = about_clips(voxmill.check(target, rows.raw).warnings)
    assert warned == [*[("haru_02", "off-pitch")] * 2, ("haru_03", "pause-over-singing")]


@pytest.mark.parametrize(("note", "hertz", "limit"), [("G6", 1568, "f0_max"), ("A1", 55, "f0_min")])
def test_a_true_note_beyond_the_tracker_blames_the_range(rows, note, hertz, limit):
    time = np.arange(44100) / 44100
    sung = [sum(np.sin(2 * np.pi * f * n * time) / n for n in (1, 2, 3)) / 4 for f in (440, hertz)]
    soundfile.write(rows.raw / "wavs/far.wav", np.pad(np.concatenate(sung), 8820), 44100)
    (rows.raw / "transcriptions.csv").write_text(
        "name,ph_seq,ph_dur,ph_num,note_seq,note_dur\n"
        f"far,SP a i SP,0.2 1 1 0.2,1 1 1 1,rest A4 {note} rest,0.2 1 1 0.2\n"
    )
    warnings = {e.code: e.message for e in voxmill.check("diffsinger", rows.raw).warnings if e.id}
    assert not warnings.keys() & {"off-pitch", "octave-jump"}
    assert all(word in warnings["pitch-out-of-range"] for word in (note, limit))
    raw = voxmill.check("diffsinger-raw", rows.raw)  # It has no config to widen.
    assert not raw.warnings.counts.keys() & {"off-pitch", "pitch-out-of-range"}


def test_rows_obey_reject_where_and_no_quality(rows):
    def check(**options):
        return voxmill.check("diffsinger", rows.raw, **options)

    assert codes(check(reject=["pause-over-singing"]).rejected) == {"haru_03": "pause-over-singing"}
    assert codes(check(where="label_faults < 2").rejected) == {"haru_02": "not-selected"}
    report = check(quality=False, where="pitch_error < 5")
    assert about_clips([*report.rejected, *report.warnings]) == [("haru_02", "not-selected")]


def test_a_jump_of_the_trainers_tracker_has_its_time_in_the_recording(shared, tmp_path):
    source = shared / "data/songs"
    folder = copy_songs(source, tmp_path / "in", ["pjs058", "pjs033"])
    options = {"dictionary": [str(source / "dictionary.txt")], "slice": True}
    report = voxmill.check("diffsinger", folder, **options)
    jumps = [entry for entry in report.warnings if entry.code == "octave-jump"]
    assert {entry.id[:6] for entry in jumps} == {"pjs058"}  # pjs033 leaps an octave.
    assert " from 6.7" in jumps[0].message
