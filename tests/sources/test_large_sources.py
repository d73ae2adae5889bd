"""The quick and the spilling ways of reading give what the plain ways give."""

import json
import os
import random
import tracemalloc
from contextlib import closing

import msgspec
import numpy as np
import pytest

import plain_protos
import voxmill
from voxmill.corpus import disk_map, disk_sort
from voxmill.corpus.clip import Clip
from voxmill.engine import stored_codes
from voxmill.formats.fish_speech.batches import inspect_many, read_many
from voxmill.formats.fish_speech.reading import read_sentence_codes
from voxmill.formats.fish_speech.writing import Shard, encode_sentence
from voxmill.sources import stems
from voxmill.sources.combine import reject_repeats
from voxmill.sources.locate import Locator


@pytest.fixture
def spilling(monkeypatch):
    def start():
        monkeypatch.setattr(disk_map, "_IN_MEMORY", 2)
        monkeypatch.setattr(disk_sort, "_RUN", 3)
        monkeypatch.setattr(disk_sort, "_PAGE", 2)
        monkeypatch.setattr(stems, "_MOST_IN_MEMORY", 2)

    return start


def write_shard(path, all_codes):
    offsets = []
    with closing(Shard(path)) as shard:
        shard.start_group("test", "ann")
        for number, codes in enumerate(all_codes):
            offsets.append(shard.size)
            shard.add(encode_sentence(["é" * (number % 90), "b"][: number % 3], codes))
    os.utime(path, (1e9, 1e9))
    return offsets


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def test_a_disk_map_is_a_dictionary_even_when_all_hashes_collide(spilling, monkeypatch):
    spilling()
    for mask in (0, disk_map._TAG_MASK):
        monkeypatch.setattr(disk_map, "_TAG_MASK", mask)
        monkeypatch.setattr(disk_map, "_BUCKET_MASK", 1)
        draw, ours, plain = random.Random(0).randrange, disk_map.DiskMap(), {}
        for value in range(200):
            key, other = (f"é\ud800{draw(60)}" for _ in range(2))
            ours[key] = plain[key] = value
            assert ours.get(other) == plain.get(other)
        assert sorted(ours.items()) == sorted(plain.items())


@pytest.mark.parametrize("count", [0, 2, 3, 6, 20])
def test_sorting_on_disk(spilling, count):
    spilling()
    items = [(number * 7 % 5, str(number)) for number in range(count)]
    assert list(disk_sort.sorted_on_disk(items)) == sorted(items)


def test_finding_repeats_keeps_no_object_for_a_clip(monkeypatch):
    monkeypatch.setattr(disk_map, "_IN_MEMORY", 100)
    monkeypatch.setattr(disk_map, "_BUCKET_MASK", 63)
    monkeypatch.setattr(disk_map, "_SEEN_MASK", 2**13 - 1)
    clips = (Clip(id=f"clip{n % 10_000}", source=f"list:{n}") for n in range(10_001))
    tracemalloc.start()
    try:
        (fault,) = (fault for clip in reject_repeats(clips) for fault in clip.faults)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "repeats list:0." in fault.message
    assert peak < 40 * 10_000


def test_sources_read_the_same_once_they_spill(tmp_path, spilling):
    folder, kaldi = tmp_path / "ann", tmp_path / "kaldi"
    (folder / "m").mkdir(parents=True)
    kaldi.mkdir()
    names = "a.wav a.txt a.original.txt b.wav b.mp3 b.lab lost.txt m/c.wav n.npy talk.wav z.wav"
    for name in names.split():
        (folder / name).write_text(name)
    (folder / "Talk.en.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    (kaldi / "wav.scp").write_text("".join(f"{n} {folder}/{n}.wav\n" for n in "abza"))
    (kaldi / "text").write_text("a one\nb two\nx three\nz four\nb other\nx again\n")
    calls = [folder, kaldi, [folder, kaldi]]
    plain = [list(voxmill.read(call)) for call in calls]
    assert any(clip.cues for clip in plain[0])
    spilling()
    assert [list(voxmill.read(call)) for call in calls] == plain


def test_an_exact_path_is_found_as_the_search_finds_it(tmp_path, monkeypatch):
    for name in ("home/a.wav", "home/a.npy", "home/b.wav", "home/w/c.x.WAV", "B.wav", "d.protos"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    locator = Locator(tmp_path / "home", None)
    for name in ("a.wav", "./a.npy", "w//c.x.WAV", (tmp_path / "d.protos").as_posix()):
        assert locator._as_written(name) == locator._search(name)
    assert [fault.code for fault in locator.find("b.wav").faults] == ["ambiguous-path"]


def test_a_line_means_the_same_with_a_field_that_is_not_known(tmp_path):
    for name in ("a.wav", "a.npy"):
        (tmp_path / name).touch()
    choices = {
        "id": ["x", " ", 7],
        "audio_filepath": ["a.wav", "gone.wav", "", None],
        "codes_filepath": ["a.npy", "", None],
        "codes_offset": [0, 9, -1, None],
        "text": ["Hi  there", "", " ", None],
        "offset": [0, 1.5, -1, "0:01"],
        "duration": [0, 2, 1e9],
        "channel": [0, 1.5],
        "split": ["dev", ""],
    }
    draw = random.Random(0)
    rows = [
        {key: draw.choice(values) for key, values in choices.items() if draw.random() < 0.5}
        for _ in range(2000)
    ]
    typed = list(voxmill.read(write_lines(tmp_path / "m.jsonl", rows)))
    write_lines(tmp_path / "m.jsonl", [row | {"mood": "calm"} for row in rows])
    clips = voxmill.read(tmp_path / "m.jsonl")
    assert [msgspec.structs.replace(clip, columns={}) for clip in clips] == typed


def test_many_sentences_decode_as_each_does_alone_whatever_is_damaged(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "a.protos"
    tops = [2, 128, 1000, 2**14, 2**20] * 40
    written = [rng.integers(0, top, (rng.integers(1, 5), rng.integers(1, 90))) for top in tops]
    places = [(str(path), offset) for offset in write_shard(path, written)]
    for codes, found in zip(written, read_many(places), strict=True):
        assert found is None if codes.max() >= 2**14 else np.array_equal(found, codes)
    whole = np.fromfile(path, np.uint8)
    for _ in range(10):
        damaged = whole.copy()
        damaged[rng.integers(0, len(whole), 300)] = rng.integers(0, 256, 300)
        damaged[:-5].tofile(path)
        inspected = zip(places, read_many(places), *inspect_many(places), strict=True)
        for place, found, rows, facts in inspected:
            if found is None:
                assert not facts.any()
                continue
            assert np.array_equal(found, read_sentence_codes(*place))
            assert facts.tolist() == [*found.shape, np.bitwise_or.reduce(found, axis=None)]
            copied = plain_protos.TextData.FromString(encode_sentence([], rows)).sentences[0]
            assert [list(row.values) for row in copied.semantics] == found.tolist()


def test_checks_of_shards_are_cached_until_the_shard_changes(tmp_path, monkeypatch):
    path, reads = tmp_path / "a.protos", []
    offsets = write_shard(path, [np.full((2, 5), 200)] * 5)
    rows = [{"codes_filepath": path.name, "codes_offset": at, "text": "Hi"} for at in offsets]
    manifest = write_lines(tmp_path / "m.jsonl", rows)
    monkeypatch.setattr(stored_codes, "_BLOCK", 2)
    monkeypatch.setattr(
        stored_codes, "inspect_many", lambda at: reads.extend(at) or inspect_many(at)
    )

    def rejected():
        reads.clear()
        report = voxmill.check("fish-speech", manifest, cache=tmp_path / "cache")
        return [entry.code for entry in report.rejected], len(reads)

    assert [rejected(), rejected()] == [([], 5), ([], 0)]
    path.write_bytes(path.read_bytes()[:-1] + b"\xff")
    os.utime(path, (1e9 + 1, 1e9 + 1))
    assert [rejected(), rejected()] == [(["bad-codes"], 5), (["bad-codes"], 0)]


def test_two_manifests_may_share_a_shard(tmp_path):
    offsets = write_shard(tmp_path / "a.protos", [np.ones((2, 5), int)] * 2)
    manifests = [
        write_lines(tmp_path / f"{n}.jsonl", [{"codes_filepath": "a.protos", "codes_offset": at}])
        for n, at in enumerate([*offsets, offsets[0]])
    ]
    assert [len(clip.faults) for clip in voxmill.read(manifests)] == [0, 0, 1]
