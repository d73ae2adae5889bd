import logging
from pathlib import Path

import pytest

from voxmill.audio.span import Span
from voxmill.cli.terminal import progress_bars
from voxmill.corpus.clip import Clip
from voxmill.engine.runner import Outcome
from voxmill.stages.time_left import with_time_left


@pytest.fixture
def clip():
    return Clip(id="a", source="talk.wav", audio=Span.of(Path(__file__), start=20.0, duration=6.0))


def watch(clip, uncached, *, cached=0, quiet=False, foresee=lambda length: 0.8 * length):
    """Run tasks of five clips, which take 30 s each, after a load of 100 s."""
    now = 100

    def outcomes():
        nonlocal now
        yield from [Outcome(clip, {}, [], found=["step"])] * cached
        for number in range(uncached):
            now += 0 if number % 5 else 30
            yield Outcome(clip, {}, [], stored=["step"])

    with progress_bars(quiet=quiet):
        clips = [clip] * uncached
        watched = with_time_left(outcomes(), "Transcribing", clips, foresee, lambda: now)
        assert len(list(watched)) == cached + uncached


@pytest.fixture(autouse=True)
def restored_level(caplog):
    caplog.set_level(logging.NOTSET, "voxmill")


def test_the_estimate_leaves_out_loading_and_cached_clips_and_needs_no_terminal(clip, capsys):
    watch(clip, 150, cached=1000)
    assert capsys.readouterr().err.splitlines() == [
        "Transcribing 150 clips, with 15.0 min of audio.",
        "Transcribing should take about 12.0 min.",
        "Transcribing will take about 14.0 min more.",
        "Transcribing will take about 4.0 min more.",
    ]


def test_the_first_estimate_comes_before_any_clip_is_computed(clip, capsys):
    def outcomes():
        assert "should take about 10.0 s." in capsys.readouterr().err
        yield Outcome(clip, {}, [], stored=["step"])

    with progress_bars(quiet=False):
        assert next(with_time_left(outcomes(), "Transcribing", [clip] * 2, lambda _: 5.0))


def test_without_a_first_estimate_the_pace_still_gives_one(clip, capsys):
    watch(clip, 15, foresee=lambda _: None)
    assert capsys.readouterr().err.splitlines()[1:] == ["Transcribing will take about 30.0 s more."]


def test_a_quiet_or_cached_run_says_nothing(clip, capsys):
    watch(clip, 150, quiet=True, foresee=pytest.fail)
    watch(clip, 0, cached=150, foresee=pytest.fail)
    assert not capsys.readouterr().err
