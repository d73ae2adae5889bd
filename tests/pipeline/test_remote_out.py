"""`--out URL` gives what a local folder gets, and no option makes a folder of a URL."""

import gzip
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import voxmill
from model_options import NEED_MODELS, model_options
from songs import EXAMPLE
from speech import make
from voxmill.cli.main import app
from voxmill.errors import UsageError
from voxmill.extras import require
from voxmill.storage import connections
from voxmill.targets.registry import TARGETS


@pytest.fixture(autouse=True)
def _no_folder_of_a_url(tmp_path, monkeypatch):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    yield
    assert not list(here.iterdir())


def talk(root, speakers=("amy", "bob"), seconds=1.5):
    names = [f"{speaker}{n}.wav" for speaker in speakers for n in range(2)]
    lines = "\n".join(f"{name}|{name[:3]}|en|The cat sat down." for name in names)
    audio = {name: seconds + n / 100 for n, name in enumerate(names)}
    return make(root, audio | {"a.list": lines}) / "a.list"


def codes(root, phones="A B"):
    files = {f"s/{n}.npy": np.full((8, 20), n) for n in range(4)}
    return make(root, files | {f"s/{n}.{e}": phones for n in range(4) for e in ("txt", "phn.txt")})


def data(files):
    """Leave out the records and reports, and unpack the lists."""
    kept = (name for name in files if not name.startswith((".voxmill", "voxmill-report")))
    return {n: gzip.decompress(files[n]) if n.endswith(".gz") else files[n] for n in kept}


@pytest.mark.parametrize("name", sorted({*TARGETS.built_in} - {*NEED_MODELS} | {"packed"}))
def test_a_target_writes_its_local_bytes(s3, tmp_path, name):
    options, source = {"quality": False, "workers": 1}, talk(tmp_path / "in", seconds=2.5)
    if name.startswith("diffsinger"):
        source, options = EXAMPLE, options | ({"curves": "none"} if name == "diffsinger" else {})
    elif name in ("fish-speech", "packed"):
        source = codes(tmp_path / "codes")
    local, url = tmp_path.resolve() / "out", s3.url("out")
    voxmill.prepare(name, source, out=local, **options)
    report = voxmill.prepare(name, source, out=url, **options)

    files = (path for path in local.rglob("*") if path.is_file())
    expected = data({path.relative_to(local).as_posix(): path.read_bytes() for path in files})
    for file, content in expected.items():
        content = content.replace(b'"type":"file"', b'"type":"url"')
        expected[file] = content.replace(local.as_posix().encode(), url.encode())
    found = {key.removeprefix("out/"): s3.get(key) for key in s3.keys("out")}
    assert data(found) == expected
    assert str(report.path) == f"{url}/voxmill-report.json" == s3.url(s3.requests("PUT")[-1])
    assert url in "".join(report.next_steps)
    assert not any(b"voxmill-upload-" in content for content in found.values())


def test_a_rerun_with_an_empty_cache_moves_only_the_report(s3, tmp_path):
    source, options = talk(tmp_path / "in"), {"quality": False, "shard_size": "80KB", "workers": 1}
    for cache in ("first", "second"):
        s3.log.clear()
        voxmill.prepare("webdataset", source, out=s3.url("out"), cache=tmp_path / cache, **options)
    assert len(s3.keys("out/train")) > 1
    assert sum(".staging/" in key for key in s3.requests("PUT")) == 2  # The report and its page.
    assert not [request for request in s3.log if request.key.endswith(".tar")]


@pytest.mark.parametrize(
    ("name", "count"),
    [("webdataset", "sum(1 for _ in samples)"), ("huggingface", "len(dataset['train'])")],
)
def test_the_line_of_python_loads_from_the_bucket(s3, tmp_path, monkeypatch, name, count):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "hf")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    options = {"out": s3.url("my out"), "quality": False, "valid_share": 0, "workers": 1}
    line = voxmill.prepare(name, talk(tmp_path / "in"), **options).next_steps[-1]
    exec(f"{line.strip()}; count = {count}", names := {})
    assert names["count"] == 4


def test_a_failed_run_leaves_the_output_and_most_clips_cannot_be_lost(s3, tmp_path):
    source, options = talk(tmp_path / "in"), {"out": s3.url("out"), "quality": False}
    voxmill.prepare("ljspeech", source, **options)
    before = {key: s3.get(key) for key in s3.keys("out") if ".voxmill" not in key}
    for name in ("amy0", "amy1", "bob0"):
        (source.parent / f"{name}.wav").unlink()
    with pytest.raises(voxmill.VoxmillError, match="would lose 3") as failure:
        voxmill.prepare("ljspeech", source, cache=tmp_path / "empty", **options)
    assert {key: s3.get(key) for key in before} == before
    assert str(failure.value.report.path) == s3.url("out/voxmill-report.failed.json")
    assert not json.loads(failure.value.report.path.read_text())["written"]
    voxmill.prepare("ljspeech", source, force=True, **options)
    assert s3.keys("out/wavs") == ["out/wavs/bob1.wav"]
    assert not s3.keys("out/voxmill-report.failed")


def test_the_numbers_of_speakers_and_symbols_are_kept(s3, tmp_path):
    def prepare(name, source, **options):
        voxmill.prepare(name, source, out=s3.url(name), quality=False, workers=1, **options)

    for speakers in (["cat", "bob"], ["amy", "bob", "cat"]):
        prepare("piper", talk(tmp_path / "in", speakers))
        folders = [shutil.copytree(EXAMPLE, tmp_path / s, dirs_exist_ok=True) for s in speakers]
        prepare("diffsinger", folders, curves="none")
    rows = s3.get("piper/metadata.csv").decode().splitlines()
    assert list(dict.fromkeys(row.split("|")[1] for row in rows)) == ["cat", "bob", "amy"]
    assert json.loads(s3.get("diffsinger/spk_map.json")) == {"cat": 0, "bob": 1, "amy": 2}

    prepare("packed", codes(tmp_path / "codes", "A C"))
    with pytest.raises(voxmill.VoxmillError, match=f"--symbols {s3.url('packed')},"):
        prepare("packed", more := codes(tmp_path / "codes", "A B C"))
    prepare("packed", more, symbols=s3.url("packed"))
    symbols = s3.get("packed/symbols.json")
    assert symbols.index(b'"C"') < symbols.index(b'"B"')
    s3.refuse("symbols.json")  # Earlier output that cannot be read must not pass for none.
    with pytest.raises(voxmill.VoxmillError, match="was refused"):
        prepare("packed", more)


def test_fitted_centres_are_kept_on_another_machine(s3, tmp_path, request):
    options = model_options("soundstorm", request, None) | {"fit_kmeans": 4, "quality": False}
    voxmill.prepare("soundstorm", talk(tmp_path / "a"), out=s3.url("out"), **options)
    (key,) = s3.keys("out/hubert")
    centres, others = s3.get(key), talk(tmp_path / "b", ["cat", "dan"], seconds=2)
    report = voxmill.prepare(
        "soundstorm", others, out=s3.url("out"), cache=tmp_path / "c", **options
    )
    assert any(f"{s3.url(key)} were kept" in note for note in report.notes)
    assert s3.get(key) == centres


def test_sources_in_the_bucket_are_never_replaced_and_the_output_is_not_read(s3, tmp_path):
    options = {"quality": False, "force": True, "workers": 1}
    voice = s3.put_folder(make(tmp_path / "in", {"wavs/a.wav": 2, "wavs/a.txt": "A cat."}), "voice")
    listing = s3.put("voice/wavs/a.list", b"a.wav|amy|en|A cat.")
    original = s3.get("voice/wavs/a.wav")
    for source in (voice, f"{voice}/wavs", listing):
        with pytest.raises(voxmill.VoxmillError, match="among the sources"):
            voxmill.prepare("piper", source, out=voice, **options)
    assert s3.get("voice/wavs/a.wav") == original
    s3.delete("voice/wavs/a.list")
    for _ in range(2):
        report = voxmill.prepare("piper", f"{voice}/wavs", out=f"{voice}/wavs/out", **options)
    assert report.clips_in == 1
    assert "output-skipped" in report.warnings.counts


def test_check_uploads_its_report_which_prepare_replaces(s3, tmp_path):
    words = ["piper", str(talk(tmp_path / "in")), "--out", s3.url("out") + "/", "--no-quality"]
    said = CliRunner().invoke(app, ["check", *words], catch_exceptions=False).output
    assert f"Report: {s3.url('out')}/voxmill-report.json" in said
    assert f"--out {s3.url('out')} " in s3.get("out/voxmill-report.json").decode()
    assert CliRunner().invoke(app, ["prepare", *words], catch_exceptions=False).exit_code == 0
    assert s3.keys("out/voxmill") == ["out/voxmill-report.html", "out/voxmill-report.json"]
    assert s3.keys("out/.voxmill") == ["out/.voxmill/piper.ids", "out/.voxmill/piper.json"]


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("bucket", "The bucket s3://absent does not exist"),
        (None, "was refused"),
        ("PUT", "list, read, write and delete"),
        ("POST", "list, read, write and delete"),
        ("object", "is a file"),
        ("extra", "`s3` extra"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_any_reading(
    s3, tmp_path, monkeypatch, trouble, message
):
    monkeypatch.setattr(TARGETS.load("piper"), "read", lambda _: pytest.fail("It was read."))
    if trouble == "object":
        s3.put("out", b"")
    elif trouble == "extra":
        monkeypatch.setattr(connections, "require", lambda _, **told: require("absent", **told))
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-dummy")  # Or a client is reused.
    elif trouble != "bucket":
        s3.refuse(method=trouble)
    out = "s3://absent/out" if trouble == "bucket" else s3.url("out")
    for entrance in (voxmill.prepare, voxmill.check):
        with pytest.raises(voxmill.VoxmillError, match=message):
            entrance("piper", talk(tmp_path / "in"), out=out)


@pytest.mark.parametrize(
    "command",
    [
        "prepare manifest . --out o --cache s3://b/c",
        "prepare manifest . --out o --corrections s3://b/c",
        "prepare manifest . --out o --recipe s3://b/c",
        "prepare soundstorm . --out o --hubert s3://b/c",
        "review . --corrections s3://b/c",
        "compat fish-build-dataset --input . --output s3://b/c",
        "compat diffsinger-binarize --config s3://b/c",
        "phonemize s3://b/c --scheme gpt-sovits --cache s3://b/c --lexicon s3://b/c",
        "cache prune --cache s3://b/c",
    ],
)
def test_a_url_is_refused_where_a_local_path_must_be(command):
    with pytest.raises(UsageError, match="takes a path on this machine, and s3://b/c is a URL"):
        CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_a_file_url_is_a_local_folder(tmp_path):
    out = tmp_path / "my out"
    report = voxmill.check("manifest", talk(tmp_path / "in"), out=out.as_uri(), quality=False)
    assert report.path == out / "voxmill-report.json"
