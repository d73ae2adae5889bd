"""The command, run as a user runs it."""

import json
import subprocess
import sys

import pytest

from songs import data_bytes

VOXMILL = [sys.executable, "-m", "voxmill"]


def voxmill(*words, **options):
    done = subprocess.run(
        [*VOXMILL, *map(str, words)], capture_output=True, encoding="utf-8", **options
    )
    assert "Traceback" not in done.stderr
    return done


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "voxmill", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pyarrow", "rich", "msgspec"}


@pytest.mark.slow
def test_the_summary_names_the_line_and_shows_control_codes_as_text(song):
    song.edit("phrase_2", "name", None, "[red]\x1b[2J")
    done = voxmill("prepare", "diffsinger", song.raw, "--out", song.out)
    assert (done.returncode, done.stdout) == (0, "")
    assert f"{song.table}:3: [red]\\x1b[2J: There is no" in done.stderr
    assert "Kept 3 of 4 clips." in done.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("prepare diffsinger song --out out --quiet", 0, ""),
        ("prepare diffsinger song --out out --strict", 1, "--strict allows none of these"),
        ("prepare diffsinger song --out song/dictionary.txt/x", 1, "dictionary.txt"),
        ("prepare diffsinger song", 2, "--out"),
        ("prepare diffsinger nowhere --out out", 2, "nowhere does not exist"),
        ("prepare diffsinger song --out out --kind vocoder", 2, "acoustic"),
        ("prepare difsinger song --out out", 2, "Use one of: "),
        ("compat diffsinger-binarize --config none.yaml", 2, "none.yaml cannot be read"),
    ],
)
@pytest.mark.slow
def test_exit_statuses(song, words, status, message):
    song.wav("phrase_4").unlink()
    done = voxmill(*words.split(), cwd=song.raw.parent)
    assert done.returncode == status
    assert message in done.stderr if message else not done.stderr


@pytest.mark.slow
def test_a_recipe_holds_the_options_and_flags_override_it(song, tmp_path):
    recipe = "sources = ['song']\nout = 'out'\nspeaker = 'a'\nlanguage = 'ja'\nlength-tolerance = 1"
    (tmp_path / "r.toml").write_text(recipe)
    voxmill("prepare", "diffsinger", "--recipe", "r.toml", "--speaker", "b", cwd=tmp_path)
    maps = [json.loads((song.out / f"{name}_map.json").read_text()) for name in ("spk", "lang")]
    assert maps == [{"b": 0}, {"ja": 1}]


def test_compat_writes_what_prepare_writes_over_the_trainers_own_files(song):
    config = song.config()
    song.out.mkdir()
    (song.out / "train.data").write_text("from the trainer's script")
    assert voxmill("compat", "diffsinger-binarize", "--config", config).returncode == 0
    assert not (song.out / "config.yaml").exists()
    written = data_bytes(song.out)
    song.prepare(config=config)
    assert data_bytes(song.out) == written
