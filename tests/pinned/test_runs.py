"""The reports and the output of prepare, check, --shard and --dry-run, with no model."""

import numpy as np
import soundfile

import finished
from pinning import describe_page, show
from songs import read_split
from speech import make

SELECTION = {
    "where": "year != 2008 and seconds < 3.5",
    "dedupe": True,
    "reject": ["clipped"],
    "best_minutes": 0.15,
    "min_seconds": 1.2,
    "trim_silence": True,
    "loudness": -23.0,
}


def test_a_corpus_is_checked_and_prepared(corpus, run, pin, tmp_path):
    lines = run("check", "ljspeech", corpus, out="checked")
    lines += run("prepare", "ljspeech", corpus, strict=True, out="refused")
    lines += run("prepare", "ljspeech", corpus)
    lines += run("prepare", "manifest", corpus, quality=False, out="unmeasured")
    pin("corpus", lines)
    pin("page-of-speech", describe_page(tmp_path / "out/voxmill-report.html"))


def test_corrections_reach_every_entrance(corpus, corrections, run, pin):
    lines = []
    for options in (
        {"dry_run": True},
        {"shard": "0/2"},
        {"dry_run": True, "shard": "1/2"},
        {"shard": "1/2"},
        {},
    ):
        lines += run("prepare", "ljspeech", corpus, corrections=corrections, **options)
    lines += run("check", "ljspeech", corpus, corrections=corrections, out=None)
    pin("corrections", lines)


def test_selection_reaches_every_entrance(corpus, corrections, run, pin):
    lines, options = [], SELECTION | {"corrections": corrections}
    for more in {"dry_run": True}, {"shard": "0/2"}, {}:
        lines += run("prepare", "ljspeech", corpus, inexact=[".wav"], **options | more)
    lines += run("check", "ljspeech", corpus, out=None, **options)
    pin("selection", lines)


def test_stored_codes_are_used_as_they_are(run, pin, tmp_path):
    def codes(frames):
        return np.arange(8 * frames, dtype="<i8").reshape(8, frames) % 1000

    lengths = {"a": (1, 22), "b": (2, 43), "c": (3, 65), "stale": (1, 90), "twin": (2, 43)}
    for name, (seconds, frames) in lengths.items():
        files = {".wav": seconds, ".npy": codes(frames), ".lab": f"Said in {name}."}
        make(tmp_path / "coded/amy", {name + ending: content for ending, content in files.items()})
    make(tmp_path / "coded/amy", {"unheard.npy": codes(50), "unheard.lab": "No audio."})
    lines = run("prepare", "fish-speech", "coded", dry_run=True)
    lines += run("prepare", "fish-speech", "coded", shard="0/2")
    lines += run("prepare", "fish-speech", "coded")
    lines += run("check", "fish-speech", "coded", out=None, min_seconds=1.5, reject=["quiet"])
    lines += run("check", "fish-speech", "out", out=None)
    pin("stored-codes", lines)


def test_finished_folders_are_checked(run, pin, tmp_path):
    def chosen(cases, names):
        return {name: cases[name] for name in names.split()}

    names = "plain units32 rate2 unknown no-text no-wav only-text no-bert silent features-nan"
    finished.sovits(tmp_path / "sovits", chosen(finished.SOVITS | finished.SOVITS_DAMAGE, names))
    names = "a/phones7 a/phones8 a/phones48 a/no-codes alone/0 a/no-phones a/code1024"
    finished.vall_e(tmp_path / "vall-e", chosen(finished.VALL_E | finished.VALL_E_DAMAGE, names))
    names = "rate5 rate6 digits no-phonemes no-acoustic no-tokens only-tokens hertz75"
    finished.soundstorm(tmp_path / "storm/train", chosen(finished.SOUNDSTORM, names))
    lines = run("check", "gpt-sovits", "sovits")
    lines += run("check", "gpt-sovits", "sovits", out=None, quality=False, min_seconds=0.8)
    lines += run("check", "vall-e", "vall-e", out=None)
    lines += run("check", "soundstorm", "storm", out=None)
    pin("finished", lines)


def test_songs_are_prepared_and_checked(song, run, pin):
    samples, rate = soundfile.read(song.wav("phrase_2"), dtype="int16")
    soundfile.write(
        song.wav("phrase_2"), (samples.astype("i4") * 9).clip(-32768, 32767).astype("i2"), rate
    )
    samples, rate = soundfile.read(song.wav("phrase_3"), dtype="int16")
    soundfile.write(song.wav("phrase_3"), samples // 60, rate)
    rows = song.rows()
    rows[3]["note_seq"] = rows[3]["note_seq"].replace("4", "5")
    song.save(rows)

    lines = run("prepare", "diffsinger", "song", dry_run=True)
    lines += run("prepare", "diffsinger", "song", shard="0/2")
    lines += run("prepare", "diffsinger", "song", inexact=[".data", ".meta", ".yaml", ".jpg"])
    for split in "train", "valid":
        items, meta = read_split(song.out, split)
        lines.append(f"{split}: {show({key: meta[key] for key in sorted(meta)})}")
        for item in items:
            lines += (_describe_array(name, np.asarray(value)) for name, value in item.items())
    lines += run("check", "diffsinger", "out", out=None)
    pin("songs", lines)
    pin("page-of-songs", describe_page(song.out / "voxmill-report.html"))


def _describe_array(name, array):
    mean = f", mean {array.mean():.1f}" if array.dtype.kind in "biuf" else ""
    return f"  {name}: {array.dtype.kind}{array.shape}{mean}"
