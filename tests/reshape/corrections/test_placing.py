"""Which file applies, and which of several identical clips a correction goes to."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import voxmill
from reviewed import write_corpus
from speech import make, manifest
from voxmill.errors import VoxmillError
from voxmill.review.loading import open_editor

QUICK = {"quality": False, "workers": 1}
RELEASED = Path(__file__).with_name("released")


def retype(source, file, clip_id, text="mended"):
    with open_editor([source], file, QUICK) as editor:
        (row,) = (own for own in editor.find("", 0, 99)[1] if own.id == clip_id)
        editor.relabel(row.key, text=text)


def run(source, file, **options):
    """Return the texts by id, and how many corrections were reported."""
    out = file.with_name("out")
    report = voxmill.prepare("manifest", source, out=out, corrections=file, **QUICK, **options)
    texts = {name: own["text"] for name, own in manifest(out).items()}
    return texts, report.warnings.counts.get("stale-correction", 0)


def test_a_file_that_the_first_release_wrote_gives_what_it_gave_then(tmp_path):
    source, file = (
        write_corpus(tmp_path),
        Path(shutil.copy(RELEASED / "corrections.jsonl", tmp_path)),
    )
    then = list(map(json.loads, (RELEASED / "clips.jsonl").read_bytes().splitlines()))

    then_keys = set().union(*then)

    def now():
        assert run(source, file, strict=True)[1] == 0
        written = manifest(tmp_path / "out").values()
        return [{k: v for k, v in own.items() if k in then_keys} for own in written]

    assert now() == then
    with open_editor([source], file, QUICK) as editor:
        rows = editor.find("", 0, 99)[1]
        kept = [(row.id, row.text) for row in rows if not row.is_dropped]
        assert kept == [(own["id"], own["text"]) for own in then]
        assert "mended, then dropped" in [row.text for row in rows]
        assert not editor.unplaced()
        editor.drop_matching("said")
        editor.undo()
    assert file.read_bytes().count(b'"origin"') == 13
    assert now() == then


@pytest.fixture
def copies(tmp_path):
    """Return a function that makes a and b of one sound, and corrects a."""

    def made(other_text):
        source = make(tmp_path / "in", {"a.wav": 1, "a.lab": "one", "b.lab": other_text})
        shutil.copy2(source / "a.wav", source / "b.wav")
        retype(source, tmp_path / "fixes.jsonl", "a")
        return source, tmp_path / "fixes.jsonl"

    return made


def elsewhere(source, **names):
    """Copy clips to another folder under new names, as a script or another machine would."""
    (folder := source.with_name("there")).mkdir()
    for old, new in names.items():
        for suffix in (".wav", ".lab"):
            shutil.copyfile(source / f"{old}{suffix}", folder / f"{new}{suffix}")
    return folder


@pytest.mark.parametrize(
    ("other", "names", "texts", "reported"),
    [
        ("one", {"a": "a", "b": "b"}, {"a": "mended", "b": "one"}, 0),
        ("two", {"a": "b", "b": "a"}, {"a": "two", "b": "mended"}, 0),
        ("one", {"a": "0", "b": "a"}, {"0": "one", "a": "one"}, 1),
        ("one", {"b": "a"}, {"a": "one"}, 1),
        ("two", {"b": "a"}, {"a": "two"}, 1),
    ],
)
def test_copies_that_are_written_anew_go_by_text_and_name(copies, other, names, texts, reported):
    source, file = copies(other)
    assert run(elsewhere(source, **names), file) == (texts, reported)


def test_a_copy_that_is_made_later_is_left_alone(tmp_path):
    source, file = make(tmp_path / "in", {"b.wav": 1, "b.lab": "one"}), tmp_path / "fixes.jsonl"
    retype(source, file, "b")
    for suffix in (".wav", ".lab"):
        (source / f"b{suffix}").rename(source / f"c{suffix}")
        shutil.copy2(source / f"c{suffix}", source / f"b{suffix}")
    assert run(source, file) == ({"b": "one", "c": "mended"}, 0)


def test_sounds_that_trade_places_without_their_texts_are_in_doubt(copies):
    source, file = copies("two")
    for old, new in ("ax", "ba", "xb"):
        (source / f"{old}.wav").rename(source / f"{new}.wav")
    assert run(source, file) == ({"a": "one", "b": "two"}, 1)
    with pytest.raises(VoxmillError, match="--strict allows none of these: stale-correction"):
        run(source, file, strict=True)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["two", "one"], ({"0": "two", "1": "mended"}, 0)), (["two"], ({"0": "two"}, 1))],
)
def test_a_file_that_is_listed_twice_and_renumbered(tmp_path, texts, expected):
    def listing(*texts):
        rows = ({"id": str(n), "audio_filepath": "a.wav", "text": t} for n, t in enumerate(texts))
        return make(tmp_path, {"list.jsonl": "\n".join(map(json.dumps, rows))}) / "list.jsonl"

    make(tmp_path, {"a.wav": 1})
    retype(listing("one", "two"), tmp_path / "fixes.jsonl", "0")
    assert run(listing(*texts), tmp_path / "fixes.jsonl") == expected


def test_an_id_alone_does_not_carry_a_correction_to_another_clip(tmp_path):
    codes = {"1.npy": np.ones((8, 21), int), "1.lab": "one"}
    source, file = make(tmp_path / "in", codes), tmp_path / "fixes.jsonl"
    retype(source, file, "1")
    assert run(source, file) == ({"1": "mended"}, 0)
    assert run(make(source, {"1.lab": "two"}), file) == ({"1": "two"}, 1)


def test_the_usual_file_is_applied_unless_it_is_declined_or_of_another_corpus(
    tmp_path, monkeypatch
):
    def texts(source, **options):
        report = voxmill.prepare("manifest", source, out="out", strict=True, **QUICK, **options)
        return [own["text"] for own in manifest(tmp_path / "out").values()], " ".join(report.notes)

    monkeypatch.chdir(tmp_path)
    source = make(tmp_path / "in", {"a.wav": 1, "a.lab": "one"})
    retype(source, Path("corrections.jsonl"), "a")
    said, notes = texts(source)
    assert said == ["mended"] and "--no-corrections" in notes
    assert texts(source, no_corrections=True) == (["one"], "")
    said, notes = texts(make(tmp_path / "other", {"b.wav": 2, "b.lab": "two"}))
    assert said == ["two"] and "about other recordings" in notes


def test_a_corrected_manifest_keeps_its_clips_and_the_texts_edited_there(tmp_path):
    source, file = write_corpus(tmp_path), tmp_path / "corrections.jsonl"
    with open_editor([source], file, QUICK) as editor:
        keys = {row.id: row.key for row in editor.find("", 0, 99)[1]}
        editor.relabel(keys["t0"], text="retyped")
        editor.relabel(keys["whole"], text="retyped")
        editor.move(keys["t1"], 1.4, 2.6)
        editor.split(keys["t2"], 3.5, 4)
        editor.merge(keys["t3"])
        editor.drop(keys["t6"], True)
    texts, _ = run(source, file)
    edited = tmp_path / "edited.jsonl"
    edited.write_text((tmp_path / "out/clips.jsonl").read_text().replace('"text":"', '"text":"so '))
    wanted = {name: f"so {text}" for name, text in texts.items()}
    assert {"t1", "t2_part2", "t3"} <= wanted.keys() - {"t4", "t6"} == wanted.keys()
    assert run(edited, file) == (wanted, 0)

    retype(source, file, "t0", "later")
    assert run(edited, file) == (wanted | {"t0": "later"}, 0)


def test_corrections_of_a_recording_are_not_stale_for_the_files_cut_from_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    row = {"id": "talk_00001000-00003000", "audio_filepath": "talk.wav", "offset": 1, "duration": 2}
    make(tmp_path, {"talk.wav": 4, "list.jsonl": json.dumps(row | {"text": "one"})})
    retype(Path("list.jsonl"), Path("corrections.jsonl"), row["id"])
    cut = make(tmp_path / "cut", {f"{row['id']}.wav": 2})
    report = voxmill.check("manifest", cut, **QUICK)
    assert not report.warnings
    assert any("about other recordings" in note for note in report.notes)

    make(tmp_path, {"talk.wav": 5})
    assert "stale-correction" in voxmill.check("manifest", "list.jsonl", **QUICK).warnings.counts
