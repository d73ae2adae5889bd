"""A measure that is added to `MEASURES`, and nowhere else, works throughout a run."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from msgspec.structs import replace

import voxmill
from rumble import RUMBLE, Rumble
from voxmill.errors import UsageError
from voxmill.quality import faults
from voxmill.quality.measures import MEASURES
from voxmill.quality.options import CurationOptions


@pytest.fixture
def declare():
    built_in = list(MEASURES)
    faults._checks_for.cache_clear()
    yield MEASURES.append
    MEASURES[:] = built_in
    faults._checks_for.cache_clear()


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    """Prepares three tones, in which rumble has none, a fifth and half of the power."""
    folder = tmp_path_factory.mktemp("rumble")
    (folder / "in").mkdir()
    times = np.arange(16_000) / 16_000
    for name, hertz, level in (("clean", 300, 0), ("faint", 400, 0.1), ("loud", 500, 0.2)):
        wave = 0.2 * np.sin(2 * np.pi * hertz * times) + level * np.sin(2 * np.pi * 50 * times)
        soundfile.write(folder / f"in/{name}.wav", wave * np.hanning(len(wave)), 16_000)
        (folder / f"in/{name}.txt").write_text("A short tone.")

    def run(**options):
        places = {"out": tmp_path_factory.mktemp("out"), "cache": folder / "cache"}
        return voxmill.prepare("manifest", folder / "in", **places, **options)

    return run


def found(entries, code):
    return {entry.id: entry.message for entry in entries if entry.code == code}


def test_it_gives_a_warning_a_gauge_and_a_chart(declare, prepare):
    declare(RUMBLE)
    report = prepare()
    assert found(report.warnings, "rumbling") == {
        "faint": "20% of its power is rumble.",
        "loud": "50% of its power is rumble.",
    }
    page = report.path.with_suffix(".html").read_text(encoding="utf-8")
    assert re.findall(r"<dt>Rumble</dt> <dd><mark>(.*?)</mark>", page) == ["50%", "20%"]
    assert re.search(r"<figcaption><h3>Rumble</h3> <span[^>]*>median 20%</span>", page)


def test_where_can_name_its_value(declare, prepare):
    with pytest.raises(UsageError, match="no such column: rumble"):
        prepare(where="rumble < 0.3")
    declare(RUMBLE)
    report = prepare(where="rumble < 0.3")
    assert list(found(report.rejected, "not-selected")) == ["loud"]
    assert report.kept == 2


def test_reject_can_name_its_code(declare, prepare):
    with pytest.raises(UsageError, match="'rumbling' is not one of"):
        prepare(reject=["rumbling"])
    declare(RUMBLE)
    report = prepare(reject=["rumbling"])
    assert list(found(report.rejected, "rumbling")) == ["faint", "loud"]
    assert report.kept == 1


def test_an_optional_measure_runs_only_with_its_flag_and_errors_name_the_flag(declare):
    @dataclass(frozen=True)
    class Options(CurationOptions):
        find_rumble: bool = False

    declare(replace(RUMBLE, option="--find-rumble"))
    assert Rumble() not in Options().quality_steps().values()
    assert Options(find_rumble=True).quality_steps()["_rumble"] == Rumble()
    assert Options(find_rumble=True).listening_flags == ["--find-rumble"]
    with pytest.raises(UsageError, match="names rumbling, which is found only with --find-rumble"):
        Options(reject=["rumbling"])
    with pytest.raises(UsageError, match="names rumble, which is measured only with --find-rumble"):
        Options(where="rumble < 0.3").require_known_columns([])
    with pytest.raises(UsageError, match="--dnsmos and --find-rumble need --quality"):
        Options(find_rumble=True, quality=False)
