"""`voxmill cache`, alone and beside other work."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner

from caches import contents, fill, held, opened, value
from voxmill.cache import files, shard_store, shards
from voxmill.cache.pruning import Pruning
from voxmill.cli.main import app
from voxmill.errors import UsageError
from voxmill.hashing import digest
from voxmill.report.units import parse_age, parse_size

DAY = 86400


@pytest.fixture
def command(tmp_path):
    def run(*words, status=0):
        words = ["cache", *map(str, words), "--cache", str(tmp_path)]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == status
        return done.stdout

    return run


def aged(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)
    return path


def size(folder):
    return sum(map(len, contents(folder).values()))


def test_info_counts_by_step(tmp_path, command):
    assert json.loads(command("info", "--json"))["steps"] == {}
    fill(tmp_path, range(3), "pitch"), fill(tmp_path, [3], "pitch"), fill(tmp_path, [1], "mel")
    told = json.loads(command("info", "--json"))
    assert told["steps"]["pitch"] == {
        "entries": 4,
        "shards": 2,
        "bytes": size(tmp_path / "v1/pitch"),
    }
    assert (told["folder"], told["entries"], told["bytes"]) == (str(tmp_path), 5, size(tmp_path))
    assert command("info").splitlines()[-1].split()[:3] == ["Total", "5", "3"]


def test_verify_names_the_damage_and_prune_keeps_the_rest(tmp_path, command):
    flipped, cut, sound = (fill(tmp_path, [n, n + 1]) for n in (0, 2, 4))
    assert "none damaged" in command("verify")
    flipped.write_bytes(flipped.read_bytes().replace(b"value 1", b"valud 1", 1))
    os.truncate(cut, 200)
    index = next(tmp_path.rglob("*.index"))
    index.write_bytes(index.read_bytes()[:-1] + b"\1")
    before, told = contents(tmp_path), command("verify", status=1)
    assert [str(path) in told for path in (flipped, cut, index, sound)] == [True] * 3 + [False]
    assert "Would remove 3 files" in command("prune", "--dry-run")
    assert contents(tmp_path) == before
    command("prune"), command("verify")
    assert held(opened(tmp_path), range(6)) == [0, 4, 5]


def test_age_is_the_time_since_the_last_use(tmp_path, command):
    for number, days in enumerate((40, 40, 20)):
        aged(fill(tmp_path, [number]), days)
    assert held(opened(tmp_path), [1]) == [1]
    command("prune", "--older-than", "30d", "--dry-run")
    assert len(list(tmp_path.rglob("*.arrow"))) == 3
    command("prune", "--older-than", "30d")
    assert held(opened(tmp_path), range(3)) == [1, 2]


def test_a_size_removes_the_oldest_of_any_step(tmp_path, command):
    for kind, days in (("a", 1), ("b", 3), ("c", 2)):
        aged(fill(tmp_path, range(50), kind), days)
    limit = size(tmp_path) - 1
    command("prune", "--max-size", limit)
    assert size(tmp_path) <= limit
    assert [len(held(opened(tmp_path), range(50), kind)) for kind in "abc"] == [50, 0, 50]
    command("prune", "--max-size", "0")
    assert contents(tmp_path) == {}


def test_compaction_keeps_ages_and_each_key_once(tmp_path, command):
    runs = [opened(tmp_path) for _ in range(4)]
    for run, numbers, days in zip(runs, ([0, 1], [1, 2], [2, 3], [4]), (50, 50, 2, 2), strict=True):
        before = set(tmp_path.rglob("*.arrow"))
        for number in numbers:
            run.put("kind", digest(number), value(number))
        run.flush()
        aged(*set(tmp_path.rglob("*.arrow")) - before, days)
    command("prune")
    ages = {
        round((time.time() - path.stat().st_mtime) / DAY): set(shards.read_shard(path)[0])
        for path in tmp_path.rglob("*.arrow")
    }
    assert ages == {50: set(map(digest, [0, 1])), 2: set(map(digest, [2, 3, 4]))}
    assert json.loads(command("info", "--json"))["shards"] == 2
    assert "Nothing to prune" in command("prune")


def test_only_the_caches_own_files_are_touched(tmp_path, command):
    folder = tmp_path / "v1" / "data"
    folder.mkdir(parents=True)
    for name in ("train.arrow", "film.part", "notes.txt", f"../../{'a' * 32}.arrow"):
        (folder / name).write_bytes(b"mine")
        aged(folder / name, 99)
    table = pa.table({"text": ["mine"]})
    with pa.ipc.new_file(str(folder / f"{'b' * 32}.arrow"), table.schema) as writer:
        writer.write(table)
    (folder / f"{'c' * 32}.part").write_bytes(b"being written")
    before = contents(tmp_path)
    (abandoned := folder / f"{'d' * 32}.part").write_bytes(b"left")
    aged(abandoned, 1)
    command("prune", "--older-than", "0", "--max-size", "0")
    assert contents(tmp_path) == before


def test_a_file_that_will_not_go_is_named_and_left(tmp_path, command, monkeypatch):
    stuck, real = fill(tmp_path, [0]), Path.unlink
    fill(tmp_path, [1])

    def unlink(path, **options):
        if path == stuck:
            raise PermissionError(13, "In use")
        real(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink)
    assert f"Could not remove 1 file, such as {stuck}" in command("prune")
    assert held(opened(tmp_path), range(2)) == [0, 1]


@pytest.mark.parametrize("suffix", [files.INDEX, files.SHARD])
def test_a_file_that_cannot_be_opened_is_not_pruned_as_damaged(tmp_path, monkeypatch, suffix):
    fill(tmp_path, [0])
    before, real = contents(tmp_path), Path.open

    def refuse(path, *arguments, **options):
        if path.suffix == suffix:
            raise PermissionError(13, "In use")
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        (pruning := Pruning(tmp_path)).run(None, None)
    assert not pruning.removed
    assert contents(tmp_path) == before


def test_a_running_job_follows_its_values_through_compactions(tmp_path, command):
    fill(tmp_path, [0]), fill(tmp_path, [1])
    with opened(tmp_path) as job:
        for number in (2, 3):
            job.put("kind", digest(number), value(number))
            job.flush()
            command("prune")
        assert len(list(tmp_path.rglob("*.arrow"))) == 1
        assert held(job, range(4)) == [0, 1, 2, 3]


def test_a_prune_that_cannot_write_deletes_nothing(tmp_path, command, monkeypatch):
    fill(tmp_path, [0]), fill(tmp_path, [1])
    before = contents(tmp_path)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", full)
    with pytest.raises(OSError, match="cache could not be written"):
        command("prune")
    assert contents(tmp_path) == before


def test_two_prunes_beside_a_job_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(shard_store, "_OPEN_SHARDS", 1)  # Or the job never sees a shard vanish.

    def work():
        with opened(tmp_path) as job:
            for number in range(60):
                for each in {number, number // 2}:
                    job.put("kind", digest(each), value(each))
                job.flush()
                assert held(job, range(number)) == list(range(number))

    def prune():
        compacted = 0
        while not working.done():
            (pruning := Pruning(tmp_path)).run(None, None)
            compacted += pruning.written
            assert "damaged" not in pruning.removed
        return compacted

    with ThreadPoolExecutor(3) as pool:
        working = pool.submit(work)
        prunes = [pool.submit(prune) for _ in range(2)]
        working.result()
        assert sum(each.result() for each in prunes)
    assert held(opened(tmp_path), range(60)) == list(range(60))


def test_units_as_people_type_them():
    sizes = {"20GB": 20 * 10**9, "1.5 gib": 3 * 2**29, "500m": 5 * 10**8, "7": 7}
    assert {text: parse_size("--x", text) for text in sizes} == sizes
    ages = {"30d": 30 * DAY, "2 weeks": 14 * DAY, "1.5H": 5400, "90min": 5400, "0": 0}
    assert {text: parse_age("--x", text) for text in ages} == ages
    for parse, bad in ((parse_size, "-1GB|20 gigs|"), (parse_age, "30|6M|6m|soon|nan d")):
        for text in bad.split("|"):
            with pytest.raises(UsageError, match=f"--x: '{text}' is not"):
                parse("--x", text)
