"""Tests what --transcribe and --slice do with what a source has already given a clip."""

import logging
import shutil

import numpy as np
import pytest

import voxmill
from speech import make, manifest
from standins import downloaded
from talks import joined
from voxmill.audio.span import Span, Stamp
from voxmill.corpus.clip import Clip
from voxmill.reshape.pieces import piece

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("silero")]
TINY = "openai/whisper-tiny"


def test_an_empty_label_is_transcribed_only_if_asked(shared, models, tmp_path, caplog):
    caplog.set_level(logging.INFO, "voxmill")
    downloaded(TINY, "model.safetensors")
    labels = {
        "lab/a.lab": " \n",
        "table/t.csv": "path,text\na.wav,\n",
        "list/t.list": "a.wav|amy|en|\nb.wav|amy|en|Known\nc.wav|amy|en|Known\n",
        "lj/metadata.csv": "a|\nb|Known\n",
        "kaldi/text": "a\n",
        "kaldi/wav.scp": "a a.wav\n",
    }
    sources = [tmp_path / n for n in ("lab", "table/t.csv", "list/t.list", "lj", "kaldi")]
    make(tmp_path, labels | {"lj/b.wav": 1, "list/b.wav": 1, "list/c.wav": 1})
    for folder in ("lab", "table", "list", "lj", "kaldi"):
        shutil.copy(shared / "data/speech/lj/LJ001-0002.wav", tmp_path / folder / "a.wav")
    options = {"out": tmp_path / "out", "quality": False, "language": "en"}
    report = voxmill.prepare("manifest", sources, **options)
    assert [entry.code for entry in report.rejected] == ["empty-text"] * 5
    voxmill.prepare("manifest", sources, transcribe=True, asr=TINY, **options)
    texts = sorted(row["text"] for row in manifest(tmp_path / "out").values())
    assert texts == ["Known"] * 3 + ["in being comparatively modern."] * 5
    assert "Transcribing should take about" in caplog.text


def test_a_recording_with_codes_is_sliced_unless_it_is_short(shared, tmp_path):
    source = make(tmp_path / "in", {f"{n}.npy": np.ones((2, 9), int) for n in ("long", "short")})
    joined(shared, "lj/LJ001-000[248].wav").save(source / "long.wav")
    joined(shared, "lj/LJ001-0002.wav").save(source / "short.wav")
    options = {"slice": True, "min_seconds": 1, "max_seconds": 6, "quality": False}
    voxmill.prepare("manifest", source, out=tmp_path / "out", **options)
    clips = manifest(tmp_path / "out")
    assert clips.pop("short")["codes_filepath"] == str(source / "short.npy")
    assert len(clips) > 1
    assert not any("codes_filepath" in row or row["duration"] > 6 for row in clips.values())


def test_a_piece_keeps_the_columns_and_not_the_pronunciation():
    audio = Span("a.wav", Stamp(0, 0, 0))
    whole = Clip(id="a", source="", audio=audio, columns={"mos": 4}, pronunciation="HH AY1")
    assert (piece(whole, 0, 1).columns, piece(whole, 0, 1).pronunciation) == ({"mos": 4}, "")
