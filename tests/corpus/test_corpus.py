from collections import Counter

import numpy as np
import pytest

from voxmill.audio.span import Span, Stamp
from voxmill.corpus import spool
from voxmill.corpus.clip import Clip, Curve, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.split import split_chance, split_chances
from voxmill.corpus.stable_random import draw
from voxmill.corpus.table import Corpus


def test_clips_survive_the_columns():
    full = Clip(
        id="歌",
        source="a.csv:2",
        audio=Span("a.wav", Stamp(1, 2**62, 3), 0.5, 1.0, 1),
        notes=(None, 60.23),
        curves={"f0": Curve(0.005, np.float32([1, 2]).tobytes())},
        measured={"first_voiced": np.inf},
        faults=(Fault("code", "message", rejects=False),),
    )
    clips = [full, *(Clip(id=str(n), source="") for n in range(600))]
    corpus = Corpus.of(clips)
    assert list(corpus) == clips
    assert list(corpus.take([600, 0])) == [clips[600], full]


def test_a_clip_is_rejected_once_for_all_its_faults():
    ledger = Ledger(clips_in=2)
    faults = [Fault("a", "First."), Fault("w", "Mild.", rejects=False), Fault("b", "Second.")]
    assert not ledger.judge(Clip(id="x", source="f:1"), faults + faults)
    assert ledger.judge(Clip(id="y", source="f:2"), faults[1:2])
    ((entry,), kept) = ledger.rejected, ledger.kept
    assert (entry.code, entry.also, entry.message, kept) == ("a", ("b",), "First. Also: Second.", 1)


def test_draws_are_uniform_and_with_replacement():
    indices, chances = zip(*draw(range(2000), 2000, "salt"), strict=True)
    # Of 2000 independent draws from 2000 names, a share of 1/e miss any one name.
    assert abs(1 - len(set(indices)) / 2000 - 1 / np.e) < 0.03
    assert np.abs(np.sort(chances) - np.linspace(0, 1, 2000)).max() < 0.04


def test_one_more_name_disturbs_few_draws():
    before, after = (Counter(draw(range(n), 150, "salt")) for n in (200, 201))
    assert (before - after).total() <= 4


@pytest.mark.parametrize("row", [0, 1234, 19_999])
def test_a_field_of_one_clip_is_found_wherever_it_is_packed(row, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY", 1000)
    monkeypatch.setattr(spool, "_SEARCHED", 97 + row % 5)
    corpus = Corpus.of(Clip(id=str(n), take="a" * (n == row)) for n in range(20_000))
    assert corpus.any("take")
    assert not corpus.take([1]).any("take")
    assert not corpus.may_have("split")


def test_a_spool_finds_bytes_that_lie_across_two_of_its_blocks(monkeypatch):
    monkeypatch.setattr(spool, "_SEARCHED", 4)
    for before in range(9):
        (written := spool.Spool()).append(bytes(before) + b"needle")
        assert (written.holds(b"needle"), written.holds(b"needles")) == (True, False)


def test_many_chances_are_those_of_each_alone():
    ids = ["", "a::b", "歌", *map(str, range(2000))]
    assert split_chances(ids).tolist() == list(map(split_chance, ids))
