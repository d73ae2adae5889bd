"""What is done in the editor is in the file at once, and the next run shows it."""

import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from msgspec.structs import replace

import voxmill
from speech import make, manifest
from voxmill.corpus.clip import Fault
from voxmill.errors import VoxmillError
from voxmill.review.loading import open_editor
from voxmill.stages import correct
from voxmill.stages.cut import Cut
from voxmill.stages.transcribe import TranscribeClips

QUICK = {"quality": False, "workers": 1}
THIRDS = [(0.5, 3.0), (3.5, 6.0), (6.5, 9.5)]
HEADER = '{"voxmill_corrections": 2}\n'


class Talk:
    """One recording, which a list cuts into clips."""

    def __init__(self, root):
        self.root, self.source, self.file = root, root / "list.jsonl", root / "fixes.jsonl"
        soundfile.write(root / "talk.wav", np.random.default_rng(0).normal(0, 0.1, 80_000), 8000)
        self.cut(THIRDS)

    def cut(self, spans, name="c", text="one two three four"):
        entries = (
            {"id": f"{name}{n}", "audio_filepath": "talk.wav", "text": text and f"{text} {n}"}
            | {"offset": start, "duration": round(end - start, 6), "speaker": "amy"}
            for n, (start, end) in enumerate(spans)
        )
        self.source.write_text("".join(json.dumps(entry) + "\n" for entry in entries))

    def edit(self, **options):
        return open_editor([self.source], self.file, QUICK | options)

    def run(self, **options):
        options = QUICK | {"corrections": self.file} | options
        return voxmill.prepare("manifest", self.source, out=self.root / "out", **options)

    def clips(self):
        return [
            (name, own["offset"], round(own["offset"] + own["duration"], 3), own["text"])
            for name, own in manifest(self.root / "out").items()
        ]


@pytest.fixture
def talk(tmp_path):
    return Talk(tmp_path)


def codes(entries):
    return [entry.code for entry in entries]


def rows(editor, query=""):
    return editor.find(query, 0, 1000)[1]


def key(editor, clip_id):
    return next(row.key for row in rows(editor) if row.id == clip_id)


def test_the_next_run_shows_each_change_and_measures_only_the_moved_clip(talk):
    cache = {"cache": talk.root / "cache"}
    editor = talk.edit(**cache)
    editor.relabel(key(editor, "c0"), text=" Héllo\n你好 ", speaker="bo", language="EN_us")
    editor.move(key(editor, "c1"), 3.25, 5.5)
    editor.drop(key(editor, "c2"), True)
    report = talk.run(strict=True, **cache)
    assert talk.clips() == [("c0", 0.5, 3, "Héllo 你好"), ("c1", 3.25, 5.5, "one two three four 1")]
    first = manifest(talk.root / "out")["c0"]
    assert (first["speaker"], first["language"]) == ("bo", "en")
    assert (codes(report.rejected), report.clips_in) == (["dropped"], 3)
    assert report.steps["audio"] == {"computed": 1, "cached": 1}
    assert "Héllo 你好" in talk.file.read_text(encoding="utf-8").split("\n")[1]
    checked = voxmill.check("manifest", talk.source, corrections=talk.file, **QUICK)
    assert (checked.summary["passed"], checked.kept) == (True, 2)


def test_split_merge_and_undo(talk):
    with talk.edit() as editor:
        before = rows(editor)
        halves = editor.split(key(editor, "c0"), 1.5, None)
        assert [row.text for row in halves] == ["one two", "three four 0"]
        (merged,) = editor.merge(halves[1].key)
        assert merged.key == halves[1].key
        talk.run()
        assert talk.clips()[:2] == [
            ("c0_part1", 0.5, 1.5, "one two"),
            ("c0_part2", 1.5, 6, "three four 0 one two three four 1"),
        ]
        assert [row.id for row in editor.undo()] == ["c0_part2", "c1"]
        editor.merge(halves[0].key)  # The halves are the source's clip again.
        assert (rows(editor), talk.file.read_text()) == (before, HEADER)
        assert [row.text for row in editor.split(before[0].key, 2, 2)] == [
            "on",
            "e two three four 0",
        ]


def test_a_new_editor_shows_the_edits_and_changes_them_again(talk):
    with talk.edit() as editor:
        editor.split(key(editor, "c1"), 5, None)
        shown = rows(editor)
        with pytest.raises(VoxmillError, match="Another review"):
            talk.edit()
    with talk.edit() as editor:
        assert rows(editor) == shown
        editor.move(key(editor, "c1_part2"), 5.2, 6.4)
    talk.run()
    assert [own[1:3] for own in talk.clips()[1:3]] == [(3.5, 5), (5.2, 6.4)]


def test_queries_pages_and_a_bulk_drop(talk):
    talk.cut([*THIRDS, (9.6, 12)])
    with talk.edit() as editor:
        editor.split(key(editor, "c0"), 1.5, None)
        editor.relabel(key(editor, "c2"), speaker="Amy Lee")
        everyone = rows(editor)
        assert [row.id for row in everyone] == ["c3", "c0_part1", "c0_part2", "c1", "c2"]
        for offset in range(7):
            assert editor.find("", offset, 2) == (5, everyone[offset : offset + 2])
        for query, expected in {
            "TWO four": "c3 c1 c2",
            "code:truncated-audio": "c3",
            "code:truncated": "",
            "is:flagged": "c3",
            'speaker:"amy lee"': "c2",
            "speaker:amy is:edited": "c0_part1 c0_part2",
        }.items():
            assert [row.id for row in rows(editor, query)] == expected.split(), query
        saved = talk.file.read_bytes()
        assert (editor.drop_matching("four"), editor.drop_matching("four")) == (4, 0)
        assert [row.id for row in rows(editor, "is:dropped")] == ["c3", "c0_part2", "c1", "c2"]
        editor.undo()
        assert (rows(editor), talk.file.read_bytes()) == (everyone, saved)


def test_bad_requests_change_nothing(talk):
    with talk.edit() as editor:
        first, last = key(editor, "c0"), key(editor, "c2")
        for request, message in [
            (lambda: editor.move(first, 0.5, 4), "overlap c1"),
            (lambda: editor.move(last, 7, 11), "within its recording"),
            (lambda: editor.move(first, float("nan"), 2), "cannot run"),
            (lambda: editor.move(first, 2, 1), "cannot run"),
            (lambda: editor.split(first, 3, None), "cannot be split"),
            (lambda: editor.split(first, 2, 99), "no place 99"),
            (lambda: editor.merge(last), "last clip"),
            (lambda: editor.relabel(first, text=" "), "empty"),
            (lambda: editor.relabel(first, text="\ud800"), "no character"),
            (lambda: editor.find("is:bad", 0, 1), "is:dropped"),
            (editor.undo, "nothing to undo"),
        ]:
            with pytest.raises(VoxmillError, match=message):
                request()
        for unknown in ("", "9-00000000", "0-00000000", f"{first}-p1", "../x"):
            with pytest.raises(KeyError):
                editor.span(unknown)
    assert talk.file.read_text() == HEADER


def test_a_change_that_is_not_saved_is_not_shown(talk, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    with talk.edit() as editor:
        with monkeypatch.context() as patch, pytest.raises(VoxmillError, match="No space"):
            patch.setattr(os, "fsync", full)
            editor.drop(key(editor, "c0"), True)
        assert (rows(editor, "is:edited"), talk.file.read_text()) == ([], HEADER)
        talk.file.write_text(HEADER + '{"id": "typed by hand"}\n')
        with pytest.raises(VoxmillError, match="Another program"):
            editor.drop(key(editor, "c0"), True)


def test_threads_lose_no_change(talk):
    talk.cut([(n / 2, n / 2 + 0.4) for n in range(16)])
    with talk.edit() as editor, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: editor.relabel(row.key, text=row.id), rows(editor)))
    talk.run()
    assert [own[3] for own in talk.clips()] == [f"c{n}" for n in range(16)]


def test_another_slicing_keeps_the_corrections_and_accounts_for_the_rest(talk):
    with talk.edit() as editor:
        editor.relabel(key(editor, "c0"), text="mine")
        editor.move(key(editor, "c1"), 3.5, 5)
        editor.relabel(key(editor, "c2"), speaker="bo")
    talk.cut([(0.45, 3.05), (3.2, 7), (7.2, 8), (8.2, 9.6)], "new", "other")
    report = talk.run()
    assert talk.clips() == [
        ("new0", 0.5, 3, "mine"),
        ("new1_00003500-00006000", 3.5, 5, "one two three four 1"),
        ("new2", 7.2, 8, "other 2"),
        ("new3", 8.2, 9.6, "other 3"),
    ]
    assert [(entry.id, entry.code) for entry in report.rejected] == [
        ("new1_00003200-00003500", "dropped"),
        ("new1_00006000-00007000", "text-cut"),
    ]
    speakers = [own["speaker"] for own in manifest(talk.root / "out").values()]
    assert speakers == ["amy", "amy", "bo", "bo"]
    (stale,) = report.warnings
    assert (stale.code, stale.source) == ("stale-correction", f"{talk.file}:4")
    with talk.edit() as editor:
        editor.relabel(key(editor, "new1_00006000-00007000"), text="rest")
    assert len(talk.run().rejected) == 1


def test_a_merge_never_leaves_half_of_a_clip_without_its_words(talk):
    talk.cut(THIRDS, text="")
    with talk.edit() as editor:
        (first,) = editor.relabel(key(editor, "c0"), text="one")
        with pytest.raises(VoxmillError, match="c1 has no text"):
            editor.merge(first.key)
        editor.relabel(key(editor, "c1"), text="two")
        assert [row.text for row in editor.merge(first.key)] == ["one two"]


def test_a_bulk_return_passes_over_a_half_that_the_other_has_covered(talk):
    with talk.edit() as editor:
        first, second = editor.split(key(editor, "c0"), 2, None)
        editor.drop(second.key, True)
        editor.move(first.key, 0.5, 2.5)
        editor.drop_matching("")
        assert editor.drop_matching("", dropped=False) == 3
        assert [row.id for row in rows(editor, "is:dropped")] == ["c0_part2"]


def test_a_split_with_no_text_does_not_give_both_halves_a_later_text(talk):
    talk.cut(THIRDS, text="")
    with talk.edit() as editor:
        editor.split(key(editor, "c0"), 2, None)
    assert talk.run().kept == 4
    talk.cut(THIRDS)
    assert codes(talk.run().warnings) == ["stale-correction"] * 2
    assert talk.clips()[0] == ("c0", 0.5, 3, "one two three four 0")


def test_what_corrections_leave_with_no_text_is_transcribed(talk, silero, monkeypatch):
    def run(_self, corpus, _context):
        return (own if own.texts else replace(own, texts=("heard",)) for own in corpus)

    with talk.edit() as editor:
        editor.relabel(key(editor, "c0"), text="mine")
    talk.cut([(0.5, 5)])
    monkeypatch.setattr(Cut, "run", lambda _self, clips, _context: clips)
    monkeypatch.setattr(TranscribeClips, "run", run)
    assert not talk.run(transcribe=True).rejected
    assert [own[1:] for own in talk.clips()] == [(0.5, 3, "mine"), (3, 5, "heard")]


def test_a_whole_file_whose_transcription_failed_can_be_saved(tmp_path, silero, monkeypatch):
    def run(_self, corpus, _context):
        faults = Fault("asr-loop", "It loops."), Fault("forced-cut", "It is cut.", False)
        return (replace(own, texts=("la la la",), faults=faults) for own in corpus)

    monkeypatch.setattr(Cut, "run", lambda _self, clips, _context: clips)
    monkeypatch.setattr(TranscribeClips, "run", run)
    monkeypatch.setattr(TranscribeClips, "models", lambda *_: [])
    source, file = make(tmp_path / "in", {"a.wav": 2}), tmp_path / "fixes.jsonl"
    with open_editor([source], file, QUICK | {"transcribe": True}) as editor:
        (row,) = editor.relabel(key(editor, "a"), text="la")
        assert (codes(row.faults), row.has_audio, row.end) == (["forced-cut"], True, 2)
        assert not editor.move(row.key, 0.5, 2)[0].faults
    voxmill.prepare("manifest", source, out=tmp_path, corrections=file, transcribe=True, **QUICK)
    assert manifest(tmp_path)["a"]["duration"] == 1.5


def test_a_corrected_text_outlasts_another_transcription(tmp_path, silero, monkeypatch):
    def run(_self, corpus, _context):
        return (replace(own, texts=(heard,)) for own in corpus)

    monkeypatch.setattr(Cut, "run", lambda _self, clips, _context: clips)
    monkeypatch.setattr(TranscribeClips, "run", run)
    monkeypatch.setattr(TranscribeClips, "models", lambda *_: [])
    source, file = make(tmp_path / "in", {"a.wav": 2, "b.wav": 1}), tmp_path / "fixes.jsonl"
    heard = "wood blocks"
    with open_editor([source], file, QUICK | {"transcribe": True}) as editor:
        editor.relabel(key(editor, "a"), text="mine")
    heard, moved = "woodblocks", shutil.copytree(source, tmp_path / "moved")
    voxmill.prepare("manifest", moved, out=tmp_path, corrections=file, transcribe=True, **QUICK)
    assert [own["text"] for own in manifest(tmp_path).values()] == ["mine", "woodblocks"]


def test_corrections_follow_the_audio_and_not_its_name(tmp_path, monkeypatch):
    files = {"a.wav": 1, "a.lab": "", "b.wav": 1.1, "b.lab": "b", "c.wav": 1.2, "gone.lab": "x"}
    source = make(tmp_path / "in", files)
    file = source / "corrections.jsonl"
    with open_editor([source], file, QUICK) as editor:
        assert not editor.relabel(key(editor, "a"), text="mended")[0].faults
        editor.relabel(key(editor, "b"), text="for the old sound")
        editor.drop(key(editor, "gone"), True)
    (source / "a.wav").rename(source / "z.wav")
    (source / "a.lab").unlink()
    soundfile.write(source / "b.wav", np.sin(np.arange(17600)) / 2, 16000)
    hashed, digest = [], correct.file_digest
    monkeypatch.setattr(
        correct, "file_digest", lambda s, cache: hashed.append(s) or digest(s, cache)
    )
    report = voxmill.prepare("manifest", source, out=tmp_path, corrections=file, **QUICK)
    texts = {name: own["text"] for name, own in manifest(tmp_path).items()}
    assert texts == {"b": "b", "c": "", "z": "mended"}
    assert (codes(report.warnings), codes(report.rejected)) == (["stale-correction"], ["dropped"])
    assert [span.path[-5:] for span in hashed] == ["b.wav", "z.wav"]
    with open_editor([source], file, QUICK) as editor:  # The stale line may fit again one day.
        editor.drop(key(editor, "c"), True)
        assert (len(editor.stale), "old sound" in file.read_text()) == (1, True)


def test_dropping_a_copy_never_drops_the_original(tmp_path):
    source, file = make(tmp_path / "in", {"x/a.wav": 1, "y/a.wav": 1}), tmp_path / "fixes.jsonl"
    with open_editor([source], file, QUICK) as editor:
        editor.drop(key(editor, "y/a"), True)
    for _ in range(2):
        voxmill.prepare("manifest", source, out=tmp_path, corrections=file, **QUICK)
        assert list(manifest(tmp_path)) == ["x/a"]
        shutil.rmtree(source / "y", ignore_errors=True)


def test_a_moved_clip_loses_its_stored_codes(tmp_path):
    files = {"a.wav": 1, "a.npy": np.ones((8, 21), int), "b.wav": 2, "b.npy": np.ones((8, 43), int)}
    source, file = make(tmp_path / "in", files), tmp_path / "fixes.jsonl"
    with open_editor([source], file, QUICK) as editor:
        editor.move(key(editor, "a"), 0.2, 1)
        editor.relabel(key(editor, "b"), text="b")
    voxmill.prepare("manifest", source, out=tmp_path, corrections=file, **QUICK)
    assert ["codes_filepath" in own for own in manifest(tmp_path).values()] == [False, True]


def test_shards_and_dry_runs_apply_them(talk):
    with talk.edit() as editor:
        editor.split(key(editor, "c0"), 2, None)
        editor.drop(key(editor, "c1"), True)
    assert talk.run(dry_run=True).clips_in == 4
    shards = [talk.run(shard=f"{rank}/2") for rank in range(2)]
    assert sorted((own.clips_in, own.kept) for own in shards) == [(0, 0), (4, 3)]
    assert not any(own.warnings for own in shards)


def test_a_clip_with_timed_labels_keeps_its_span(song):
    file = song.out.with_name("fixes.jsonl")
    with open_editor([song.raw], file, QUICK) as editor:
        first, second, *_ = rows(editor)
        assert first.is_timed
        assert first.text.split() == list(next(voxmill.read(song.raw)).phonemes)
        editor.drop(first.key, True)
        with pytest.raises(VoxmillError, match="timed labels"):
            editor.move(second.key, 0.2, 0.8)
        editor.drop(second.key, True)
    file.write_text(file.read_text().replace('"drop": true', '"start": 0.2, "was": [[0, null]]', 1))
    report = voxmill.check("diffsinger", song.raw, corrections=file, **QUICK)
    assert codes(report.rejected) == ["dropped"]
    assert ["timed labels" in own.message for own in report.warnings].count(True) == 1


def test_a_file_from_notepad(talk):
    with talk.edit() as editor:
        editor.relabel(key(editor, "c0"), text="a")
    header, line = talk.file.read_text().replace('"a"', '"é"').replace("0.5", "1").splitlines()
    talk.file.write_bytes(f"\r\n{header} \r\n\r\n{line}\r\n{line}".encode("utf-8-sig"))
    talk.run()
    assert ("c0_00001000-00003000", 1, 3, "é") in talk.clips()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no"),
        (HEADER + '{"id": "a", "sliced": [5, 2]}', "no range of lengths"),
        ('{"voxmill_corrections": 4}\n', "Upgrade"),
        ('{"audio_filepath": "a.wav"}\n', "not a corrections file"),
        (HEADER + '{"id": "a", "te', ":2 is not a correction"),
        (HEADER + '{"id": "a", "txet": "b"}', "txet"),
        (HEADER + '{"id": "a", "start": 2, "end": 1}', "ends at 1 s"),
    ],
)
def test_an_unusable_file_is_an_error_and_is_left_alone(talk, content, message):
    if content:
        talk.file.write_text(content)
        with pytest.raises(VoxmillError, match=message):
            talk.edit()
        assert talk.file.read_text() == content
    with pytest.raises(VoxmillError, match=message):
        talk.run()


def random_edit(editor, chance):
    row = chance.choice(rows(editor))
    start, end = (round(time + chance.uniform(-0.6, 0.6), 2) for time in (row.start, row.end))
    with suppress(VoxmillError):
        chance.choice([
            lambda: editor.relabel(row.key, text=f"said at {start} s"),
            lambda: editor.relabel(row.key, speaker=chance.choice(["amy", "bo"])),
            lambda: editor.move(row.key, start, end),
            lambda: editor.move(row.key, row.start, end),
            lambda: editor.split(row.key, round((start + end) / 2, 2), None),
            lambda: editor.merge(row.key),
            lambda: editor.drop(row.key, not row.is_dropped),
            lambda: editor.drop_matching(f"{row.id} speaker:bo"),
            editor.undo,
        ])()  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_and_slicings_a_run_gives_what_the_editor_shows(talk, seed):
    chance = random.Random(seed)
    for name in "abc":
        cuts = sorted(chance.sample(range(21), 7))
        talk.cut([(a / 2, b / 2 - chance.choice([0, 0.2])) for a, b in pairwise(cuts)], name)
        with talk.edit() as editor:
            for _ in range(15):
                random_edit(editor, chance)
            shown = rows(editor)
        with talk.edit() as editor:
            assert rows(editor) == shown
        assert len({row.key for row in shown}) == len({row.id for row in shown}) == len(shown)
        live = sorted((row.start, row.end) for row in shown if not row.is_dropped)
        assert all(one[1] <= other[0] + 0.002 for one, other in pairwise(live))
        report = voxmill.check("manifest", talk.source, corrections=talk.file, **QUICK)
        lost = {row.id for row in shown if row.is_dropped or row.faults}
        assert (report.clips_in, {own.id for own in report.rejected}) == (len(shown), lost)
